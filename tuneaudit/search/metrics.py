"""A scorer taken apart, so that one prediction yields both the score and each row's part in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from math import inf
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics._scorer import _PassthroughScorer, _Scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils._response import _get_response_values
from sklearn.utils.validation import _num_samples

from tuneaudit.search.aliases import Array, Data, Model, Params
from tuneaudit.search.shortcuts.fast_metrics import fast_score
from tuneaudit.search.steps import is_plain_pipeline
from tuneaudit.stats import influence
from tuneaudit.stats.metrics import depends_on_classes, function_name, metric_name, support


class _Known(NamedTuple):
    influence: Callable[..., Array]
    options: tuple[str, ...] = ()
    """The metric's arguments that `influence` takes too."""
    columns: bool = False
    """Whether the response may have a column for each class."""


_AVERAGED = ("average", "pos_label", "beta")
_KNOWN: dict[Callable[..., float], _Known] = {
    metrics.accuracy_score: _Known(influence.accuracy),
    metrics.balanced_accuracy_score: _Known(
        partial(influence.f_score, beta=inf, average="present")
    ),
    metrics.f1_score: _Known(influence.f_score, _AVERAGED),
    metrics.fbeta_score: _Known(influence.f_score, _AVERAGED),
    metrics.precision_score: _Known(partial(influence.f_score, beta=0), _AVERAGED),
    metrics.recall_score: _Known(partial(influence.f_score, beta=inf), _AVERAGED),
    metrics.matthews_corrcoef: _Known(influence.matthews),
    metrics.roc_auc_score: _Known(influence.roc_auc, columns=True),
    metrics.average_precision_score: _Known(influence.average_precision, ("pos_label",)),
    metrics.log_loss: _Known(influence.log_loss, columns=True),
    metrics.brier_score_loss: _Known(influence.brier, ("pos_label",), columns=True),
    metrics.r2_score: _Known(influence.r2),
    metrics.mean_squared_error: _Known(influence.squared_error),
    metrics.root_mean_squared_error: _Known(influence.root_squared_error),
    metrics.mean_absolute_error: _Known(influence.absolute_error),
    metrics.mean_absolute_percentage_error: _Known(influence.relative_error),
}
_ASSUMED = {"multi_class": "ovr", "zero_division": 0}
"""Arguments of a metric that its influence takes for granted."""


@dataclass(frozen=True)
class Metric:
    function: Callable[..., float]
    sign: int = 1
    options: Params = field(default_factory=dict)
    methods: str | tuple[str, ...] = "predict"
    pos_label: object = None
    weighted: bool = True

    @property
    def name(self) -> str:
        """For `stats.metrics`. Empty unless the function is scikit-learn's and keeps its scale."""
        own = getattr(self.function, "__module__", "").startswith("sklearn.")
        if not own or not self.options.get("normalize", True) or self.options.get("adjusted"):
            return ""
        return function_name(self.function, self.options.get("average"), self.sign)

    def support(self, y: Data, response: Data) -> float:
        """How many trials the score rests on: see `stats.metrics.support`."""
        name = self.name
        labels = _flat(response if name == "precision" else y) if depends_on_classes(name) else None
        if labels is None or labels.ndim != 1:
            return float(_num_samples(response if y is None else y))
        if self.pos_label is not None and self.options.get("average", "binary") == "binary":
            return support(name, [int(np.count_nonzero(labels == self.pos_label))])
        return support(name, np.unique(labels, return_counts=True)[1].tolist())

    def method_of(self, model: Model) -> str | None:
        """The one that `respond` calls."""
        methods = [self.methods] if isinstance(self.methods, str) else self.methods
        return next((name for name in methods if hasattr(model, name)), None)

    def respond(self, model: Model, X: Data) -> Data:
        if self.methods == "predict" and self.pos_label is None:
            return model.predict(X)
        label = None if is_regressor(model) else self.pos_label
        return _get_response_values(model, X, self.methods, pos_label=label)[0]

    def score(self, y: Data, response: Data, weights: Data = None) -> float:
        extra = {"sample_weight": weights} if weights is not None and self.weighted else {}
        usual = not self.options or self.options == {"average": "binary"}
        value = None
        if usual and not extra and isinstance(response, np.ndarray):
            value = fast_score(self.function, np.asarray(y), response)
        if value is None:
            value = self.function(y, response, **{**self.options, **extra})
        return self.sign * float(value)

    def influence(self, y: Data, response: Data, weights: Data = None) -> Array | None:
        """Each row's influence on a finite score, if the metric has a known form."""
        if (known := _KNOWN.get(self.function)) is None:
            return None
        options = {
            name: value
            for name, value in self.options.items()
            if name not in _ASSUMED or value != _ASSUMED[name]
        }
        y, response = _flat(y), _flat(response)
        shaped = y.ndim == 1 and response.ndim in (1, 1 + known.columns)
        if not shaped or not options.keys() <= set(known.options):
            return None
        weighted = weights is not None and self.weighted
        weights = np.asarray(weights, dtype=float) if weighted else np.ones(len(y))
        with np.errstate(all="ignore"):
            values = self.sign * known.influence(y, response, weights, **options)
        return values if np.isfinite(values).all() else None


def _flat(values: Data) -> Array:
    array = np.asarray(values)
    if array.dtype == object and array.ndim:
        array = np.array(array.tolist())
    return array[:, 0] if array.shape[1:] == (1,) else array


_ACCURACY, _R2 = Metric(metrics.accuracy_score), Metric(metrics.r2_score)
_OWN_SCORES: Mapping[object, Metric] = {
    ClassifierMixin.score: _ACCURACY,
    DummyClassifier.score: _ACCURACY,
    KNeighborsClassifier.score: _ACCURACY,
    RegressorMixin.score: _R2,
    DummyRegressor.score: _R2,
}


def only_predicts(scorer: Any) -> bool:
    """Whether the scorer is sure to use a model for nothing but its predictions or `score`."""
    return type(scorer) in (_Scorer, _PassthroughScorer)


def metric_of(scorer: Any) -> Metric | None:
    """None for a function, and for a scorer that leaves the choice to the model."""
    if type(scorer) is not _Scorer:
        return None
    methods = scorer._response_method
    return Metric(
        scorer._score_func,
        scorer._sign,
        scorer._kwargs,
        methods if isinstance(methods, str) else tuple(methods),
        scorer._get_pos_label(),
        "sample_weight" in signature(scorer._score_func).parameters,
    )


def last_step(model: Model) -> Model:
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def own_metric(model: Model) -> Metric | None:
    """What the model's `score` method computes, if that is known."""
    if is_plain_pipeline(model):
        return own_metric(model.steps[-1][1])
    return _OWN_SCORES.get(getattr(type(model), "score", None))


def metric_for(scorer: Any, model: Model) -> Metric | None:
    return own_metric(model) if type(scorer) is _PassthroughScorer else metric_of(scorer)


def scoring_name(scoring: object, model: Model) -> str:
    """A name to show for a `scoring` argument that holds one metric."""
    own = own_metric(model)
    return metric_name(scoring, own.name if own else "score")
