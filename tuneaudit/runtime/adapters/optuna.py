"""Handlers for optuna, whether it is driven by `optimize` or by `ask` and `tell`."""

import math
import weakref
from datetime import datetime
from typing import Any

from tuneaudit.runtime.observe.calls import ObservedCall, Unwound
from tuneaudit.runtime.observe.estimators import setting_of
from tuneaudit.runtime.observe.fitted import new_token
from tuneaudit.runtime.observe.spaces import axis_of
from tuneaudit.runtime.observe.targets import Steps, Target, Targets
from tuneaudit.runtime.records import CallStack, Tried
from tuneaudit.workflow.searches import Candidate

_studies: weakref.WeakKeyDictionary[Any, tuple[str, CallStack]] = weakref.WeakKeyDictionary()


def _introduce(call: ObservedCall, study: Any) -> tuple[str, CallStack]:
    """Names are not unique, and with `n_jobs` trials run in threads, far from the user's call."""
    if study not in _studies:
        _studies[study] = f"{new_token():x}", call.where
    return _studies[study]


def optimize(call: ObservedCall) -> Steps:
    name, _ = _introduce(call, study := call.values[0])
    _studies[study] = name, call.where
    yield from ()


def ask(call: ObservedCall) -> Steps:
    name, _ = _introduce(call, call.values[0])
    call.hide()
    trial = yield
    call.scope.trial = name, trial.number


def tell(call: ObservedCall) -> Steps:
    name, where = _introduce(call, study := call.values[0])
    call.hide()
    call.scope.trial = None
    try:
        yield
    except Unwound:
        return
    number = getattr(call.values[1], "number", call.values[1])
    trial = study.get_trials(deepcopy=False)[number]
    state, values = trial.state, trial.values
    if not where.places:
        return
    complete = state.name == "COMPLETE"
    candidate = Candidate(
        {key: setting_of(value, key) for key, value in trial.params.items()},
        (float(values[0]) if complete else math.nan,) if complete or state.name == "FAIL" else (),
        (datetime.now() - trial.datetime_start).total_seconds() if trial.datetime_start else None,
    )
    axes = tuple(axis_of(key, space) for key, space in trial.distributions.items())
    maximise = study.directions[0].name == "MAXIMIZE" if len(study.directions) == 1 else None
    call.emit(Tried(where, (name, trial.number), candidate, axes, state.name == "FAIL", maximise))


TARGETS: Targets = {
    "optuna.study:Study.optimize": Target(optimize),
    "optuna.study:Study.ask": Target(ask, placeless=True),
    "optuna.study._tell:_tell_with_warning": Target(tell, placeless=True),
}
