"""What is known of a metric from its name, which is that of a scikit-learn metric or scorer."""

from collections.abc import Sequence
from math import inf
from typing import Any

Limits = tuple[float, float]
UNBOUNDED: Limits = (-inf, inf)
PROPORTION: Limits = (0.0, 1.0)
CORRELATION: Limits = (-1.0, 1.0)
LARGE_FOLD = 100
"""The rows, or rows of the rarest class, from which a fold's own score is close to unbiased."""

_BY_CLASS = (
    *("balanced_accuracy", "roc_auc", "average_precision"),
    *("f1", "fbeta", "precision", "recall", "jaccard"),
)
_LIMITS: dict[tuple[str, ...], Limits] = {
    ("accuracy", "top_k_accuracy", *_BY_CLASS): PROPORTION,
    ("matthews_corrcoef", "cohen_kappa"): CORRELATION,
    ("r2", "d2", "explained_variance"): (-inf, 1),
    ("brier",): (0, 2),
    ("log_loss", "max_error", "mean_absolute", "median_absolute"): (0, inf),
    ("mean_squared", "root_mean_squared"): (0, inf),
}
_LOSS_ENDINGS = ("error", "loss", "deviance", "entropy", "nloglik", "mse", "msle", "mae", "mape")
_LOSSES = frozenset(
    {"l1", "l2", "lq", "quantile", "expectile", "huber", "mphe", "fair", "poisson", "gamma"}
    | {"tweedie", "multiclass", "kullback_leibler", "cross_entropy_lambda"}
)
_ROW_MEANS = ("accuracy", "top_k_accuracy", "brier", "log_loss", "mean_")


def metric_name(scoring: Any, default: str, refit: object = None) -> str:
    """The name of a `scoring` argument, or `default` if it is None.

    Of several metrics, it is the one that `refit` names, or else the first.
    """
    match scoring:
        case None:
            return default
        case str():
            return scoring
        case list() | tuple() | set() | dict():
            return refit if isinstance(refit, str) else str(next(iter(scoring)))
    function, options = getattr(scoring, "_score_func", scoring), getattr(scoring, "_kwargs", {})
    return function_name(function, options.get("average"), getattr(scoring, "_sign", 1))


def function_name(function: object, average: object = None, sign: int = 1) -> str:
    """The name of the scorer made of a metric function, such as `f1_macro` or `neg_log_loss`."""
    name = str(getattr(function, "__name__", "score")).removesuffix("_score")
    if average not in (None, "binary"):
        name = f"{name}_{average}"
    return f"neg_{name}" if sign < 0 else name


def limits_of(metric: str) -> Limits:
    """The least and the most that the metric can be."""
    name = metric.removeprefix("neg_")
    low, high = next((v for starts, v in _LIMITS.items() if name.startswith(starts)), UNBOUNDED)
    return (low, high) if name == metric else (-high, -low)


def higher_is_better(metric: str) -> bool:
    """Also for the names that boosting libraries give, such as `l2` and `Quantile:alpha=0.9`."""
    name = metric.lower().partition(":")[0].partition("@")[0]
    # D² is the share of an error that is explained, and is named after that error.
    return name.startswith(("neg_", "d2_")) or not (name.endswith(_LOSS_ENDINGS) or name in _LOSSES)


def needs_large_folds(metric: str) -> bool:
    """Whether the mean of the metric over small folds is known to measure something else.

    On single rows RMSE is the absolute error, and recall is 0 for every negative row.
    """
    name = metric.removeprefix("neg_")
    is_mean = name.startswith(_ROW_MEANS) or name.endswith("_micro")
    return limits_of(metric) != UNBOUNDED and not is_mean


def depends_on_classes(metric: str) -> bool:
    """Whether a rare class makes the metric noisy, however many rows there are."""
    by_class = metric.startswith((*_BY_CLASS, "matthews_corrcoef", "cohen_kappa"))
    return by_class and not metric.endswith(("_micro", "_weighted", "_samples"))


def support(metric: str, class_counts: Sequence[int]) -> float:
    """How many right-or-wrong trials would make a proportion as noisy as this metric.

    For recall it is the number of positives, which are taken to be the rarest class.
    """
    counts = [count for count in class_counts if count]
    if not counts or not depends_on_classes(metric):
        return float(sum(counts))
    harmonic = len(counts) / sum(1 / count for count in counts)
    if metric.startswith("roc_auc"):
        # The placement of a row has a third of the variance of a right-or-wrong trial.
        return 3 * harmonic * (0.5 if len(counts) == 2 else len(counts))
    averaged = metric.endswith("_macro") or metric.startswith(("balanced", "matthews", "cohen"))
    rows = harmonic * len(counts) if averaged else min(counts)
    # F1 counts the predicted positives as well as the real ones.
    return 2.0 * rows if metric.startswith("f1") else float(rows)
