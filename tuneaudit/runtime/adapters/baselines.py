"""What always guessing the commonest class, or the mean, would score."""

import math
from typing import Any

import numpy as np

from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.records import Floats, Positions

_BY_CLASS = ("accuracy", "balanced_accuracy", "log_loss", "f1", "precision", "recall")
_CHANCE = {"r2": 0.0, "explained_variance": 0.0, "matthews_corrcoef": 0.0, "cohen_kappa": 0.0}


def labels_of(y: Any) -> Floats | None:
    """A single column of labels, as numbers."""
    if not length(y) or family(y) == "sparse":
        return None
    labels = numbers(y, slice(None))
    return labels[:, 0] if labels.shape[1] == 1 else None


def baseline(
    metric: str, labels: Floats | None, positions: Positions | None = None
) -> float | None:
    """`metric` is spelled as a scorer is: `neg_log_loss`, `f1_macro`."""
    if labels is None:
        return None
    with np.errstate(all="ignore"):
        value = _constant(
            metric.removeprefix("neg_"), labels if positions is None else labels[positions]
        )
    if value is None or not math.isfinite(value):
        return None
    return -value if metric.startswith("neg_") else value


def _constant(metric: str, labels: Floats) -> float | None:
    if not len(labels):
        return None
    if metric.startswith("roc_auc"):
        return 0.5
    if metric.startswith(_BY_CLASS):
        return _commonest(metric, labels)
    match metric:
        case "mean_squared_error":
            return float(labels.var())
        case "root_mean_squared_error":
            return float(labels.std())
        case "mean_absolute_error":
            return float(abs(labels - labels.mean()).mean())
        case "average_precision":
            return float((labels == 1).mean())
        case "brier_score" | "brier_score_loss" if labels.min() == 0 and labels.max() == 1:
            return float(labels.var())
    return _CHANCE.get(metric)


def _commonest(metric: str, labels: Floats) -> float | None:
    classes, counts = np.unique(labels, return_counts=True)
    share = float(counts.max() / len(labels))
    match metric:
        case "accuracy":
            return share
        case "balanced_accuracy":
            return 1 / len(classes)
        case "log_loss":
            return float(-(counts * np.log(counts / len(labels))).sum() / len(labels))
    name, _, average = metric.partition("_")
    own = {"precision": share, "recall": 1.0, "f1": 2 * share / (1 + share)}.get(name)
    if own is None:  # The user's own metric, such as `accuracy_at_5`.
        return None
    binary = None if 1 not in classes else own * float(classes[counts.argmax()] == 1)
    averages = {"": binary, "micro": share, "macro": own / len(classes), "weighted": own * share}
    return averages.get(average)
