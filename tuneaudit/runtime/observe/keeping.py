"""Copies of the user's objects, for replays. Nothing here runs unless measuring was asked for."""

import copy
from typing import Any

import numpy as np

from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.records import LiveObjects

_GIVEN = frozenset({"self", "estimator", "X", "y", "y_true", "y_pred", "y_score", "raw_documents"})
_PER_ROW = frozenset({"stratify", "groups", "sample_weight"})
"""These are options even when they are given the labels themselves."""


def keep(
    call: ObservedCall, estimator: Any, X: Any = None, y: Any = None, *, unfitted: bool = False
) -> LiveObjects | None:
    """The call's objects as they are now, since the program may go on to change them."""
    if not call.scope.measuring:
        return None
    if unfitted and hasattr(type(estimator), "get_params"):
        from sklearn.base import clone

        estimator = clone(estimator)
    options = {
        name: value
        for name, value in call.named().items()
        if name not in _GIVEN
        and (name in _PER_ROW or value is None or not (value is X or value is y))
    }
    state = np.random.get_state(legacy=False)
    return LiveObjects(
        estimator, copy.deepcopy(X), copy.deepcopy(y), None, options, call.name, state
    )


def with_result(live: LiveObjects | None, result: Any) -> LiveObjects | None:
    return live and live._replace(result=copy.deepcopy(result))
