"""statsmodels: a model is given its rows when it is made, and `fit` returns the results."""

import inspect
from typing import Any

import numpy as np

from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe import estimators, models
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.estimators import ancestry
from tuneaudit.runtime.observe.fingerprints import (
    from_hashes,
    predictions_of,
    sample_hash,
    scramble,
)
from tuneaudit.runtime.observe.fitted import FITTED, StateReader
from tuneaudit.runtime.observe.targets import Steps, Target, Targets
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.recent import ByIdentity
from tuneaudit.runtime.records import Fingerprint, FitSignature, Fitted, Predicted

_RESULTS = frozenset({"Results", "VARResults", "ThetaModelResults", "STLForecastResults"})
_FORECASTERS = frozenset({"ThetaModel", "STLForecast"})
"""Models of a series that share no base class with the rest."""
_FORECASTER_OF: ByIdentity[Any] = ByIdentity()


def _inner(results: Any) -> Any:
    """Users hold a wrapper that adds pandas labels."""
    return vars(results).get("_results")


def _parameters(results: Any) -> bytes | None:
    found = getattr(results, "params", None)
    values = list(found.values()) if isinstance(found, dict) else [found]
    return (
        None
        if found is None
        else b"".join(np.asarray(v, float).tobytes() for v in values if not isinstance(v, str))
    )


def _is_series_model(model: Any) -> bool:
    return not ancestry(type(model)).isdisjoint({"TimeSeriesModel", *_FORECASTERS})


def _target(model: Any) -> Any:
    if hasattr(model, "data"):
        return model.data.orig_endog
    return model.endog_orig if hasattr(model, "endog_orig") else model._endog


def _settings(model: Any) -> dict[str, Any]:
    """What it was made with, as far as it has kept that under the parameters' names."""
    names = {*inspect.signature(type(model).__init__).parameters, "formula"} - {"endog", "exog"}
    kept = {name: vars(model).get(name, vars(model).get(f"_{name}")) for name in names}
    return {k: v for k, v in kept.items() if isinstance(v, str | int | float | list | tuple)}


def _fit(call: ObservedCall) -> Steps:
    model = call.values[0]
    call.hide()
    data, series = getattr(model, "data", None), _is_series_model(model)
    y, exog = _target(model), getattr(data, "orig_exog", None)
    frame = getattr(data, "frame", None)  # A formula picks its columns from it.
    X = y if series or exog is None else exog
    rows = call.fingerprint(X if frame is None or series else frame, whole=True)
    labels = None if series else sample_hash(y)
    results = yield
    spec = estimators.describe_settings(type(model).__name__, _settings(model))
    token = models.register(call, results)
    if not hasattr(model, "data"):
        _FORECASTER_OF.put(results, model)
    leak = models.target_leak(call, rows, labels, X, y)
    call.emit(Fitted(call.where, spec, token, rows, labels, target_leak=leak))
    if rows and not series and frame is None:
        call.scope.state(Inspector).fitted(token, rows, X, y)
    # `append`, `apply` and `filter` carry the parameters over to other rows.
    call.emit(FitSignature(token, FITTED.signature(results)))


def _predict(call: ObservedCall) -> Steps:
    results, options = call.values[0], call.named()
    call.hide()
    known = FITTED.known(results)
    model = _FORECASTER_OF.get(results) or results.model
    made = yield
    made = getattr(made, "predicted_mean", made)
    if not length(made):
        return
    if _is_series_model(model):
        rows = _periods(call, model, None if "forecast" in call.name else options, length(made))
    elif (exog := options.get("exog")) is not None:
        rows = call.fingerprint(exog)
    else:
        return
    if rows:
        known = known._replace(kind=type(model).__name__)
        call.emit(Predicted(call.where, known, rows, predictions_of(made)))
        if not _is_series_model(model):
            call.scope.state(Inspector).predicted(call, known, rows, options["exog"], made)


def _periods(
    call: ObservedCall, model: Any, options: dict[str, Any] | None, count: int
) -> Fingerprint | None:
    """The rows that `count` predictions are of: some of the model's own, or those after them."""
    series = call.fingerprint(_target(model), whole=True)
    if series is None or series.hashes is None:
        return None
    first = series.size
    if options is not None and hasattr(model, "data"):
        start = 0 if options.get("start") is None else options["start"]
        first = model._get_prediction_index(start, options.get("end"))[0]
    known = series.hashes[first : first + count]
    # A period that is yet to come has no values, so it is known by the last one and its distance.
    ahead = np.arange(first + len(known), first + count, dtype=np.uint64) - np.uint64(series.size)
    future = scramble(ahead + scramble(series.hashes[-8:]).sum(keepdims=True))
    return from_hashes(np.concatenate([known, future]), series.width)


_FIT, _PREDICT = Target(_fit), Target(_predict)


def methods_of(kind: type) -> Targets:
    names = {base.__name__ for base in kind.__mro__}
    if names & _RESULTS:
        return dict.fromkeys(("predict", "forecast", "get_prediction", "get_forecast"), _PREDICT)
    return (
        dict.fromkeys(("fit", "fit_regularized"), _FIT)
        if "Model" in names or names & _FORECASTERS
        else {}
    )


FITTED.readers["statsmodels"] = StateReader(_parameters, _inner)
TARGETS: Targets = {}
