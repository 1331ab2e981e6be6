"""Handlers for the methods of estimators, and for metrics."""

from numbers import Real
from typing import Any

import numpy as np

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.runtime.adapters.baselines import baseline, labels_of
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.observe import estimators, searches
from tuneaudit.runtime.observe.calls import IN_A_FIT, ObservedCall
from tuneaudit.runtime.observe.fingerprints import (
    CONTAINERS,
    SAMPLE,
    predictions_of,
    sample_hash,
    sample_of,
    varied,
)
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.frames import called_by_user, is_library_internal, is_users
from tuneaudit.runtime.observe.keeping import keep, with_result
from tuneaudit.runtime.observe.relations import leaking_features
from tuneaudit.runtime.observe.stopping import early_stopping
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.observe.validation import refit, searches_in
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    BlindSpot,
    Compared,
    Fingerprint,
    FitReference,
    FitSignature,
    Fitted,
    ImportancesRead,
    LiveObjects,
    MetricValue,
    Predicted,
    Scored,
    TargetLeak,
    Transformed,
)

_USES = ("predict", "transform", "fit_transform", "fit_predict", "score_samples")
_EVALUATION_SETS = frozenset(
    name
    for role in ("eval_sets", "eval_data")
    for name in Entry(Does.MODEL).fit_signature.roles[role].names
)
_fitted_on: Recent[int, int] = Recent(64)
"""By token, the key of the table that a step learned from, until it is applied to another."""
_baselines: Recent[tuple[str, int], tuple[float | None, bool]] = Recent(256)


def _arguments(call: ObservedCall) -> tuple[Any, Any, Any]:
    estimator, X, y = call.positional()[:3]
    if X is None:  # The signature is `(self, *args, **kwargs)`.
        named = call.named()
        X, y = named.get("X"), named.get("y")
    return estimator, X, y


def _is_users_own(call: ObservedCall, estimator: object) -> bool:
    """A class of the user's that is no scikit-learn estimator may hold a whole experiment."""
    return is_users[call.function.code.co_filename] and not hasattr(type(estimator), "get_params")


def fit(call: ObservedCall) -> Steps:
    estimator, X, y = _arguments(call)
    if call.name == "fit" and estimators.is_search(estimator):
        yield from searches.search(call)
        return
    if call.outer and call.outer.counts_folds:
        yield from refit(call)
        return
    if (
        call.outer
        or is_library_internal(call.frame)
        or not any(hasattr(type(estimator), m) for m in _USES)
    ):
        return
    own, spec = _is_users_own(call, estimator), estimators.describe(estimator)
    fingerprints, entry = call.scope.fingerprints, estimators.entry_of(type(estimator))
    searching = IN_A_FIT if estimators.may_search(estimator, spec.settings) else ()
    nested = [] if own else call.hide(estimator, searching)
    rows = fingerprints.of(X) if own else call.fingerprint(X)
    labels, previous, emitted = (
        fingerprints.labels(X, y),
        FITTED.token(estimator),
        call.scope.emitted,
    )
    live = keep(call, estimator, X, y, unfitted=True)
    leak = target_leak(call, rows, labels, X, y) if spec.predicts else TargetLeak()
    result = yield
    if own and (call.scope.emitted > emitted or rows is None):
        return
    token = register(call, estimator)
    spec = estimators.as_step(spec, estimator, labelled=y is not None)
    inner, continues = searches_in(nested) if nested else (), call.name == "partial_fit"
    base = estimators.adjusted_model(estimator)
    adjusts = None if base is None else FITTED.known(base)
    call.emit(
        Fitted(
            call.where,
            spec,
            token,
            rows,
            labels,
            previous,
            continues,
            inner,
            live,
            leak,
            None,
            adjusts,
        )
    )
    if rows and spec.predicts and not continues:
        call.scope.state(Inspector).fitted(token, rows, X, y)
    if "SearchCV" in spec.kind and not inner:
        text = f"`{spec.kind}` at {{at}} is not a search that the tracer can read."
        call.emit(BlindSpot(call.where, text, everywhere=True))
    if not _EVALUATION_SETS.isdisjoint(call.function.names):
        arguments = entry.fit_signature.bind((), call.named())
        early_stopping(call, token, entry, arguments, estimators.parameters(estimator) or {})
    if rows and spec.step and not continues:
        _fitted_on.put(token, rows.key)
    # The numbers of clusters may become a feature.
    if call.name == "fit_transform" or (call.name == "fit_predict" and not spec.predicts):
        kept = live and live._replace(estimator=estimator)
        _transformed(call, FitReference(spec.kind, token), X, rows, result, kept)


def _transformed(
    call: ObservedCall,
    known: FitReference,
    X: Any,
    rows: Fingerprint | None,
    result: Any,
    live: LiveObjects | None,
) -> None:
    fingerprints, made = call.scope.fingerprints, first_output(result)
    if rows and (output := fingerprints.of(made)):
        call.emit(Transformed(call.where, known, rows, output, with_result(live, result)))
        if known.token and _fitted_on.get(known.token) == rows.key:
            fingerprints.markers.add(known.token, made, X)


def target_leak(
    call: ObservedCall, rows: Fingerprint | None, labels: int | None, X: Any, y: Any
) -> TargetLeak:
    if rows is None or labels is None:
        return TargetLeak()
    known, key = call.scope.fingerprints.target_leak, (rows.key, labels)
    if key in known:
        return known[key]
    contents = CONTAINERS.get(X)
    return known.put(key, contents.target_leak if contents else leaking_features(X, y))


def register(call: ObservedCall, estimator: Any) -> int:
    """A pipeline fits its steps in place, so whatever they had learned before is gone."""
    token = new_token()
    call.scope.fitted(token)
    pending = [estimator]
    while pending:
        FITTED.put(part := pending.pop(), token)
        if hasattr(part, "steps") or hasattr(part, "transformer_list"):
            pending += estimators.parts(part)
    return token


def first_output(result: Any) -> Any:
    """Cross decomposition returns the transformed target as well."""
    return result[0] if isinstance(result, tuple) and result else result


def identify(call: ObservedCall, estimator: Any) -> FitReference | None:
    """None for a mere shell around other estimators, whose own calls will tell the story."""
    known = FITTED.known(estimator)
    if known.token is None:
        steps = estimators.parts(estimator)
        if _is_users_own(call, estimator) or any(FITTED.token(step) for step in steps):
            return None
    call.hide(estimator)
    return known


def transform(call: ObservedCall) -> Steps:
    estimator, X, _ = _arguments(call)
    if is_library_internal(call.frame) or not (known := identify(call, estimator)):
        return
    fingerprints = call.scope.fingerprints
    if length(X) and known.token and _fitted_on.get(known.token):
        # Before the rows are read, which spares a search for its markers in them.
        fingerprints.markers.drop(known.token)
    rows, live = fingerprints.of(X), keep(call, estimator, X)
    if rows and known.token and _fitted_on.get(known.token) != rows.key:
        _fitted_on.pop(known.token, None)
    _transformed(call, known, X, rows, (yield), live)


def predict(call: ObservedCall) -> Steps:
    estimator, X, _ = _arguments(call)
    if FITTED.token(estimator) is None and _is_internal(call):
        return
    if not (known := identify(call, estimator)):
        return
    rows, live = call.fingerprint(X), keep(call, estimator, X)
    result = yield
    if rows:
        live = with_result(live, result)
        call.emit(Predicted(call.where, known, rows, predictions_of(first_output(result)), live))
        call.scope.state(Inspector).predicted(call, known, rows, X, first_output(result))


def _is_internal(call: ObservedCall) -> bool:
    """Scorers and plots predict with the user's models; an optimiser does so with its own."""
    caller = call.frame.f_back
    asked = caller is not None and caller.f_code.co_name.startswith("_get_response_values")
    return not asked and is_library_internal(call.frame)


def score(call: ObservedCall) -> Steps:
    estimator, X, y = _arguments(call)
    if _is_users_own(call, estimator) or not (known := identify(call, estimator)):
        return
    rows, labels, live = (
        call.fingerprint(X),
        call.scope.fingerprints.labels(X, y),
        keep(call, estimator, X, y),
    )
    result = yield
    if rows and labels is None:
        call.emit(Predicted(call.where, known, rows, None, live))
    elif rows:
        weighted = call.named().get("sample_weight") is not None
        outcome = outcome_of(estimators.default_metric(estimator), result, y, labels, weighted)
        call.emit(Scored(call.where, known, rows, labels, outcome, live))
        seen = ModelResult(None, outcome.metric, outcome.value)
        call.scope.state(Inspector).scored(call, known, (rows, X, y), seen)


def metric(call: ObservedCall) -> Steps:
    """A function of `sklearn.metrics`."""
    options, name = call.named(), call.name.removesuffix("_score")
    if name in ("f1", "precision", "recall") and options["average"] != "binary":
        name = f"{name}_{options['average']}"
    unusual = (
        options.get("sample_weight") is not None
        or options.get("normalize") is False
        or options.get("pos_label") not in (None, 1)
    )
    return compare(call, name, call.values[0], call.values[1], unusual=unusual)


def compare(call: ObservedCall, name: str, y: Any, predictions: Any, *, unusual: bool) -> Steps:
    """With `unusual` options, the score of a constant guess is not worked out."""
    call.hide()
    labels, predicted = sample_hash(y), predictions_of(predictions)
    live = keep(call, call.function.exported, predictions, y)
    result = yield
    if labels is not None and predicted:
        outcome = outcome_of(name, result, y, labels, unusual)
        call.emit(Compared(call.where, labels, predicted, outcome, live))
        call.scope.state(Inspector).compared(call, y, predictions)
    else:
        call.note(f"The predictions given to `{call.name}` at {{at}} could not be read.")


def outcome_of(name: str, result: object, y: Any, labels: int | None, unusual: bool) -> MetricValue:
    value = float(result) if isinstance(result, float | Real) else None
    if labels is None or y is None:
        return MetricValue(name, value)
    if (name, labels) not in _baselines or length(y) > SAMPLE:
        constant = None if value is None else baseline(name, labels_of(y))
        _baselines.put((name, labels), (constant, bool(varied(sample_of(y), 3).any())))
    constant, distinctive = _baselines[name, labels]
    return MetricValue(name, value, None if unusual or value is None else constant, distinctive)


def rank(call: ObservedCall) -> Steps:
    estimator = call.values[0]
    call.hide(estimator)
    weights = yield
    if called_by_user(call.frame) and (token := FITTED.token(estimator)):
        if call.named().get("indices"):
            weights = np.bincount(weights, minlength=estimator.n_features_in_)
        known = FitReference(type(estimator).__name__, token)
        call.emit(ImportancesRead(call.where, known, np.array(weights, dtype=float)))


def copied(call: ObservedCall) -> Steps:
    estimator = call.values[0]
    if token := FITTED.token(estimator):
        call.emit(FitSignature(token, FITTED.signature(estimator)))
    yield from ()


def inspect(call: ObservedCall) -> Steps:
    """Tools that query a model on rows of their own making, which are no scores of it."""
    call.hide()
    yield
