"""Statistics that the user's code takes of a table, and what it then does with them.

Taking one is no step: most are only printed. It becomes a step when it is subtracted from rows,
divides them, fills them or is mapped onto them.
"""

import math
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.fitted import new_token
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    CallStack,
    CodePosition,
    EstimatorSpec,
    Fingerprint,
    FitReference,
    Fitted,
    Positions,
    Transformed,
)
from tuneaudit.workflow.events import Step

STATISTICS = ("mean", "median", "std", "var", "min", "max", "quantile")
"""The methods of a frame or a column that are watched."""
FEWEST_ROWS = 20
_MOST_VISITS = 32
"""A line that takes more statistics than this works on windows or groups, and is left alone."""
_MOST_VALUES = 256
_ENDS = ("min", "max", "quantile")


class Statistic(NamedTuple):
    kind: str
    where: CallStack
    rows: Fingerprint
    column: str = ""
    groups: Positions | None = None
    """The group of each row, if it is taken within groups."""
    aligned: Callable[[Any], bool] = lambda data: False
    """Whether another column is known to hold the same rows in the same order."""


class _Taken(NamedTuple):
    statistic: Statistic
    result: Any
    values: frozenset[float]
    """The numbers in the result that are too precise to be typed in, or to recur by chance."""


class Summaries:
    """The latest statistics of one scope."""

    def __init__(self) -> None:
        self._taken: deque[_Taken] = deque(maxlen=64)
        self._visits: Counter[tuple[CodePosition, ...]] = Counter()
        self._tokens: Recent[tuple[str, int], int] = Recent(256)

    def wants(self, call: ObservedCall, data: Any) -> bool:
        if length(data) < FEWEST_ROWS:
            return False
        self._visits[call.where.places] += 1
        return self._visits[call.where.places] <= _MOST_VISITS

    def add(self, statistic: Statistic, result: Any) -> None:
        if family(result) and length(result) > _MOST_VALUES:
            self._taken.appendleft(_Taken(statistic, weakref.ref(result), frozenset()))
        elif family(result) or isinstance(result, float | np.number):
            self._taken.appendleft(_Taken(statistic, result, frozenset(_precise(result))))

    def find(self, operand: Any) -> Statistic | None:
        """The statistic that the operand is, holds, or is the range between."""
        if not self._taken:
            return None
        parts = list(operand.values())[:_MOST_VALUES] if isinstance(operand, dict) else []
        for taken in self._taken:
            result = taken.result() if isinstance(taken.result, weakref.ref) else taken.result
            if result is not None and any(result is part for part in (operand, *parts)):
                return taken.statistic
        values = {value for part in parts or [operand] for value in _precise(part)}
        for taken in self._taken if values else ():
            if not values.isdisjoint(taken.values):
                return taken.statistic
        return self._range(operand) if isinstance(operand, float | np.number) else None

    def _range(self, operand: Any) -> Statistic | None:
        ends = [t for t in list(self._taken)[:4] if isinstance(t.result, float | np.number)]
        for high, low in permutations((t for t in ends if t.statistic.kind in _ENDS), 2):
            same_rows = high.statistic.rows.key == low.statistic.rows.key
            if same_rows and math.isclose(operand, high.result - low.result, rel_tol=1e-6):
                return high.statistic
        return None

    def applied(
        self, call: ObservedCall, statistic: Statistic, rows: Fingerprint, result: Any
    ) -> int | None:
        """Records that the statistic made `result` from `rows`, and gives the step's token."""
        fingerprints = call.scope.fingerprints
        key = statistic.kind, statistic.rows.key
        token = self._tokens.get(key) if statistic.groups is None else None
        if token and rows.size != statistic.rows.size:
            fingerprints.markers.drop(token)
        output = fingerprints.of(result, whole=True)
        if not output or output.key == rows.key:
            return None
        if token is None:
            token = self._tokens.put(key, new_token())
            spec = EstimatorSpec(
                statistic.kind,
                step=Step.STATISTIC,
                predicts=False,
                function=True,
                column=statistic.column,
            )
            call.emit(
                Fitted(statistic.where, spec, token, statistic.rows, None, groups=statistic.groups)
            )
        call.emit(Transformed(call.where, FitReference(statistic.kind, token), rows, output))
        return token


def _precise(value: Any) -> Iterator[float]:
    if isinstance(value, float | np.floating):
        cells = [float(value)]
    elif family(value).endswith("series") and 0 < length(value) <= _MOST_VALUES:
        cells = numbers(value, slice(None)).ravel().tolist()
    else:
        return
    yield from (cell for cell in cells if math.isfinite(cell) and cell != round(cell, 6))


def column_name(data: Any) -> str:
    name = data.name if family(data).endswith("series") else None
    return name if isinstance(name, str) else ""


def taken(call: ObservedCall) -> Steps:
    """A method such as `mean` of a frame or a column."""
    data, summaries = call.values[0], call.scope.state(Summaries)
    if call.named().get("axis") in (1, "columns") or not summaries.wants(call, data):
        return
    call.hide()
    result = yield
    if rows := call.scope.fingerprints.of(data, whole=True):
        summaries.add(Statistic(call.name, call.where, rows, column_name(data)), result)


def used(call: ObservedCall) -> Steps:
    """A method such as `fillna` or `__sub__`, whose arguments may be statistics."""
    summaries, data = call.scope.state(Summaries), call.values[0]
    found = next(filter(None, map(summaries.find, call.values[1:3])), None)
    if found is None:
        return
    call.hide()
    if length(data) < FEWEST_ROWS or summaries.find(data):  # As in `max - min`.
        summaries.add(found, (yield))
        return
    if found.kind == "min" and "sub" in call.name:  # An origin. A range would divide next.
        yield
        return
    rows = call.scope.fingerprints.of(data, whole=True)
    if rows and found.aligned(data):
        found = found._replace(rows=rows)
    before = numbers(data, slice(None)) if rows and rows.size * rows.width <= 1 << 20 else None
    # pandas counts the references to a frame that is changed in place, to warn if it is a copy.
    changed, call.values = weakref.ref(data), ()
    del data
    result = yield
    result = changed() if result is None else result
    token = summaries.applied(call, found, rows, result) if rows else None
    if token and rows and rows.size == found.rows.size and found.groups is None:
        call.scope.fingerprints.markers.add(token, result, before)
