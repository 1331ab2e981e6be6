"""Handlers for the methods of estimators, and for metrics."""

from numbers import Real
from typing import Any

import numpy as np

from tuneaudit.libraries.modelling import STOPPING_ARGUMENTS
from tuneaudit.runtime.observe import estimators, searches
from tuneaudit.runtime.observe.baselines import baseline, labels_of
from tuneaudit.runtime.observe.calls import ObservedCall, Steps
from tuneaudit.runtime.observe.fingerprints import SAMPLE, predictions_of, sample_hash
from tuneaudit.runtime.observe.fitted import FITTED, new_token, signature
from tuneaudit.runtime.observe.frames import called_by_user, is_library_internal, is_users
from tuneaudit.runtime.observe.keeping import keep, with_result
from tuneaudit.runtime.observe.relations import telling_features
from tuneaudit.runtime.observe.signs import markers_in
from tuneaudit.runtime.observe.validation import refit, searches_in
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    Compared,
    EstimatorSpec,
    Fingerprint,
    FitReference,
    FitSignature,
    Fitted,
    ImportancesRead,
    MetricValue,
    Predicted,
    Scored,
    Stopped,
    TargetLeak,
    Transformed,
)
from tuneaudit.workflow.events import Step

_USES = ("predict", "transform", "fit_transform", "fit_predict", "score_samples")
_baselines: Recent[tuple[str, int], float | None] = Recent(256)


def _arguments(call: ObservedCall) -> tuple[Any, Any, Any]:
    estimator, X, y, *_ = call.positional()
    if X is None:  # The signature is `(self, *args, **kwargs)`.
        named = call.named()
        X, y = named.get("X"), named.get("y")
    return estimator, X, y


def _is_users_own(call: ObservedCall, estimator: object) -> bool:
    """A class of the user's that is no scikit-learn estimator may hold a whole experiment."""
    return is_users[call.frame.f_code.co_filename] and not hasattr(type(estimator), "get_params")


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
    nested = (
        [] if own else call.hide(estimator, listens=estimators.may_search(estimator, spec.settings))
    )
    rows = call.scope.fingerprints.of(X) if own else call.fingerprint(X)
    labels, previous, emitted = sample_hash(y), FITTED.token(estimator), call.scope.emitted
    live = keep(call, estimator, X, y, unfitted=True)
    watched = _watched(call, estimator) if type(estimator).__name__.endswith(_BOOSTED) else None
    target_leak = _target_leak(call, rows, labels, X, y) if spec.predicts else TargetLeak()
    result = yield
    if own and (call.scope.emitted > emitted or rows is None):
        return
    token = register(call, estimator)
    spec = estimators.as_step(spec, estimator, labelled=y is not None)
    inner, continues = searches_in(nested), call.name == "partial_fit"
    call.emit(
        Fitted(call.where, spec, token, rows, labels, previous, continues, inner, live, target_leak)
    )
    if "SearchCV" in spec.kind and not inner:
        call.note(f"`{spec.kind}` at {{at}} is not a search that the tracer can read.")
    if watched and (stopping := call.fingerprint(watched[0])):
        call.emit(Stopped(call.where, token, stopping, sample_hash(watched[1])))
    # The numbers of clusters may become a feature.
    transforms = call.name == "fit_transform" or (call.name == "fit_predict" and not spec.predicts)
    if transforms and rows and (output := call.scope.fingerprints.of(_first(result))):
        # A step of a few columns is likely to be put back into a frame, which may then be cut.
        in_frame = family(X).endswith(("frame", "series")) or rows.width == 1
        marker_hashes = (
            markers_in(_first(result), X) if in_frame and spec.step is Step.TRANSFORMER else None
        )
        kept = with_result(live and live._replace(estimator=estimator), result)
        call.emit(
            Transformed(
                call.where, FitReference(spec.kind, token), rows, output, kept, marker_hashes
            )
        )


def _target_leak(
    call: ObservedCall, rows: Fingerprint | None, labels: int | None, X: Any, y: Any
) -> TargetLeak:
    if rows is None or labels is None:
        return TargetLeak()
    known, key = call.scope.fingerprints.target_leak, (rows.key, labels)
    return known[key] if key in known else known.put(key, telling_features(X, y))


_BOOSTED = ("Classifier", "Regressor", "Ranker")


def _watched(call: ObservedCall, estimator: Any) -> tuple[Any, Any] | None:
    """The rows that early stopping is to watch."""
    variables = call.frame.f_code.co_varnames
    if "eval_set" not in variables and "X_val" not in variables:
        return None
    named = call.named()
    if named.get("X_val") is not None:
        return named["X_val"], named.get("y_val")
    settings = {**(estimators.parameters(estimator) or {}), **named}
    callbacks = (type(callback).__name__ for callback in settings.get("callbacks") or ())
    stops = any(settings.get(name) for name in STOPPING_ARGUMENTS)
    if (sets := named.get("eval_set")) and (stops or any("EarlyStop" in c for c in callbacks)):
        last = sets[-1] if isinstance(sets, list) else sets
        return last[:2] if isinstance(last, tuple) else None
    return None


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


def _first(result: Any) -> Any:
    """Cross decomposition returns the transformed target as well."""
    return result[0] if isinstance(result, tuple) and result else result


def _identify(call: ObservedCall, estimator: Any) -> FitReference | None:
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
    if is_library_internal(call.frame) or not (known := _identify(call, estimator)):
        return
    rows, live = call.scope.fingerprints.of(X), keep(call, estimator, X)
    result = yield
    if rows and (output := call.scope.fingerprints.of(_first(result))):
        call.emit(Transformed(call.where, known, rows, output, with_result(live, result)))


def scale(call: ObservedCall) -> Steps:
    """The function forms of the scalers."""
    if not called_by_user(call.frame):
        return
    call.hide()
    X = call.locals["X"]
    rows, live = call.fingerprint(X), keep(call, call.frame.f_globals[call.name], X)
    step = Step.TRANSFORMER if call.locals.get("axis", 0) == 0 else None
    result = yield
    if rows and (output := call.scope.fingerprints.of(result)):
        spec, token = EstimatorSpec(call.name, step=step, predicts=False), new_token()
        call.emit(Fitted(call.where, spec, token, rows, None, live=live))
        known = FitReference(call.name, token)
        call.emit(Transformed(call.where, known, rows, output, with_result(live, result)))


def predict(call: ObservedCall) -> Steps:
    estimator, X, _ = _arguments(call)
    if FITTED.token(estimator) is None and _is_internal(call):
        return
    if not (known := _identify(call, estimator)):
        return
    rows, live = call.fingerprint(X), keep(call, estimator, X)
    result = yield
    if rows:
        live = with_result(live, result)
        call.emit(Predicted(call.where, known, rows, predictions_of(_first(result)), live))


def _is_internal(call: ObservedCall) -> bool:
    """Scorers and plots predict with the user's models; an optimiser does so with its own."""
    caller = call.frame.f_back
    asked = caller is not None and caller.f_code.co_name.startswith("_get_response_values")
    return not asked and is_library_internal(call.frame)


def score(call: ObservedCall) -> Steps:
    estimator, X, y = _arguments(call)
    if _is_users_own(call, estimator) or not (known := _identify(call, estimator)):
        return
    rows, labels, live = call.fingerprint(X), sample_hash(y), keep(call, estimator, X, y)
    result = yield
    if rows and y is None:
        call.emit(Predicted(call.where, known, rows, None, live))
    elif rows:
        weighted = call.locals.get("sample_weight") is not None
        outcome = outcome_of(estimators.default_metric(estimator), result, y, labels, weighted)
        call.emit(Scored(call.where, known, rows, labels, outcome, live))


def metric(call: ObservedCall) -> Steps:
    call.hide()
    y, predicted, *_ = call.positional()
    options, name = call.locals, call.name.removesuffix("_score")
    if name in ("f1", "precision", "recall") and options["average"] != "binary":
        name = f"{name}_{options['average']}"
    unusual = (
        options.get("sample_weight") is not None
        or options.get("normalize") is False
        or options.get("pos_label") not in (None, 1)
    )
    truth, guessed = predictions_of(y), predictions_of(predicted)
    live = keep(call, call.frame.f_globals.get(call.name), predicted, y)
    result = yield
    if truth and guessed:
        outcome = outcome_of(name, result, y, truth.sample_hash, unusual)
        call.emit(Compared(call.where, truth, guessed, outcome, live))
    else:
        call.note(f"The predictions given to `{call.name}` at {{at}} could not be read.")


def outcome_of(name: str, result: object, y: Any, labels: int | None, unusual: bool) -> MetricValue:
    if not isinstance(result, Real):
        return MetricValue(name, None)
    if unusual or labels is None:
        return MetricValue(name, float(result))
    if length(y) > SAMPLE or (name, labels) not in _baselines:
        _baselines.put((name, labels), baseline(name, labels_of(y)))
    return MetricValue(name, float(result), _baselines.get((name, labels)))


def rank(call: ObservedCall) -> Steps:
    estimator = call.locals["self"]
    call.hide(estimator)
    weights = yield
    if called_by_user(call.frame) and (token := FITTED.token(estimator)):
        if call.locals.get("indices"):
            weights = np.bincount(weights, minlength=estimator.n_features_in_)
        known = FitReference(type(estimator).__name__, token)
        call.emit(ImportancesRead(call.where, known, np.array(weights, dtype=float)))


def copied(call: ObservedCall) -> Steps:
    estimator = call.locals["self"]
    if token := FITTED.token(estimator):
        call.emit(FitSignature(token, signature(estimator)))
    yield from ()


def inspect(call: ObservedCall) -> Steps:
    """Tools that query a model on rows of their own making, which are no scores of it."""
    call.hide()
    yield
