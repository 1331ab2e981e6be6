"""Pairs each scored holdout with the rows that its model was trained on, and examines it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.bitsets import positions_of
from tuneaudit.runtime.inspection.columns import array_of, rows_of
from tuneaudit.runtime.inspection.examination import Examination
from tuneaudit.runtime.inspection.holdout import Holdout, HoldoutSide, Order
from tuneaudit.runtime.inspection.inputs import LARGE, ModelInput, ModelInputs, cells_in
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.inspection.origins import Origins, RowSource
from tuneaudit.runtime.observe.calls import TraceScope
from tuneaudit.runtime.observe.frames import user_variables
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import (
    CallStack,
    Fingerprint,
    FitReference,
    FoldResult,
    Inspected,
    Positions,
)

_VISITS = 2
"""A line in a loop over folds or candidates is examined so often for each width of table."""
_MAX_VISITS = 6


class CallInScope(Protocol):
    """An observed call, as far as it matters here."""

    @property
    def scope(self) -> TraceScope: ...
    @property
    def where(self) -> CallStack: ...


class _HeldOutPrediction(NamedTuple):
    model: FitReference
    train: ModelInput
    test: ModelInput
    result: Any

    @property
    def key(self) -> object:
        return self.train.rows.key, self.test.rows.key, _name(self.train.y)


class Inspector:
    def __init__(self) -> None:
        self.origins = Origins()
        self._inputs = ModelInputs()
        self._trained_on: Recent[int, int] = Recent(256)
        self._unlabelled: Recent[int, _HeldOutPrediction] = Recent(4)
        self._examinations: Recent[object, tuple[Examination, str]] = Recent(4)
        self._visits: Counter[object] = Counter()

    def keep(self, rows: Fingerprint, X: Any, y: Any = None) -> None:
        """Holds on to a model's input until the model is scored."""
        if family(X):
            self._inputs.put(ModelInput(rows, X, y))

    def split(self, call: CallInScope, X: Any, y: Any, sides: Sequence[Positions]) -> None:
        if family(X) and self._may_visit(call, None):
            self.origins.add_split(X, y, sides, user_variables(), self._wanted(call, y))

    def fitted(self, token: int, rows: Fingerprint, X: Any, y: Any) -> None:
        self.keep(rows, X, y)
        self._trained_on.put(token, rows.key)

    def predicted(
        self, call: CallInScope, model: FitReference, rows: Fingerprint, X: Any, result: Any
    ) -> None:
        """Examined now if the labels are known, since they may never reach a metric."""
        if (made := self._prediction(call, model, rows, X, result)) is None:
            return
        if not self._examine(call, made, made.test.y, _result(result)):
            if cells_in(made.train) + cells_in(made.test) <= LARGE:
                self._unlabelled.put(id(result), made)

    def compared(self, call: CallInScope, y: Any, predictions: Any) -> None:
        alike = (key for key, made in self._unlabelled.items() if made.test.rows.size == length(y))
        key = id(predictions) if id(predictions) in self._unlabelled else [None, *alike][-1]
        if key is not None:
            made = self._unlabelled.pop(key)
            self._examine(call, made, y, _result(made.result))

    def scored(
        self,
        call: CallInScope,
        model: FitReference,
        held: tuple[Fingerprint, Any, Any],
        seen: ModelResult,
    ) -> None:
        rows, X, y = held
        if made := self._prediction(call, model, rows, X, None):
            self._examine(call, made, y, seen)

    def validated(
        self,
        call: CallInScope,
        whole: tuple[Fingerprint, Any, Any],
        folds: Sequence[FoldResult],
        seen: ModelResult,
    ) -> None:
        """One fold stands for all: the first or, of a backtest, the last."""
        rows, X, y = whole if family(whole[1]) else self._inputs.get(whole[0].key) or whole
        if not folds or length(y) != rows.size or not family(X) or family(y) == "sparse":
            return
        key = rows.key, folds[0].test, _name(y)
        if key not in self._examinations:
            if not self._may_visit(call, rows.width):
                return
            ends = [
                (positions_of(fold.train), positions_of(fold.test))
                for fold in (folds[0], folds[-1])
            ]
            rolling = len(folds) > 1 and all(_order(*sides) is Order.TAIL for sides in ends)
            origin = self.origins.find(X, y, user_variables(), self._wanted(call, y))
            train, test = (
                HoldoutSide(
                    rows_of(X, at),
                    array_of(y)[at],
                    {n: c[at] for n, c in origin.columns.items()},
                    at if origin.positions is None else origin.positions[at],
                )
                for at in ends[-rolling]
            )
            holdout = Holdout(
                train, test, None, Order.ROLLING if rolling else Order.UNKNOWN, call.scope.measuring
            )
            self._examinations.put(key, (Examination(holdout, call.scope.declared), _name(y)))
        self._report(call, key, seen)

    def _prediction(
        self, call: CallInScope, model: FitReference, rows: Fingerprint, X: Any, result: Any
    ) -> _HeldOutPrediction | None:
        """None if there is nothing to examine, or this line has been examined enough."""
        train = self._inputs.get(self._trained_on.get(model.token or 0, 0))
        test = ModelInput(rows, X, None) if family(X) else self._inputs.get(rows.key)
        if train is None or test is None or train.rows.key == rows.key:
            return None
        if train.rows.width != rows.width or length(train.y) != train.rows.size:
            return None
        if (family(train.X) == "sparse") != (family(test.X) == "sparse") or family(
            train.y
        ) == "sparse":
            return None
        made = _HeldOutPrediction(model, train, test, result)
        if made.key in self._examinations or self._may_visit(call, rows.width):
            return made
        self._inputs.examined()
        return None

    def _examine(
        self, call: CallInScope, made: _HeldOutPrediction, y: Any, seen: ModelResult
    ) -> bool:
        """False if the held-out labels are not known."""
        train, test, key = made.train, made.test, made.key
        if seen.predicted is not None and len(seen.predicted) != test.rows.size:
            seen = ModelResult()
        if key not in self._examinations:
            variables, wanted = user_variables(), self._wanted(call, train.y)
            trained = self.origins.find(train.X, train.y, variables, wanted)
            held = self.origins.find(test.X, y, variables, wanted)
            labels = array_of(y) if length(y) == test.rows.size else _labels(train.y, trained, held)
            if labels is None:
                return False
            target = _name(train.y)
            sides = (
                HoldoutSide(
                    X,
                    values,
                    {n: c for n, c in origin.columns.items() if n != target},
                    origin.positions,
                )
                for X, values, origin in (
                    (train.X, array_of(train.y), trained),
                    (test.X, labels, held),
                )
            )
            holdout = Holdout(
                next(sides),
                next(sides),
                seen.predicted,
                _order(trained.positions, held.positions),
                call.scope.measuring,
            )
            self._examinations.put(key, (Examination(holdout, call.scope.declared), target))
        self._inputs.examined()
        self.origins.release()
        self._report(call, key, seen, made)
        return True

    def _report(
        self,
        call: CallInScope,
        key: object,
        seen: ModelResult,
        made: _HeldOutPrediction | None = None,
    ) -> None:
        examination, target = self._examinations[key]
        names = frozenset(self.origins.names if any(call.scope.declared) else ())
        if (observations := examination.observations(seen)) or not examination.reported:
            examination.reported = True
            scored = made and (made.model, made.test.rows._replace(hashes=None))
            call.scope.emit(
                Inspected(call.where, scored, observations, target, names, examination.complete)
            )

    def _may_visit(self, call: CallInScope, width: int | None) -> bool:
        places, visits = call.where.places, self._visits
        if visits[places] >= _MAX_VISITS or call.scope.inside is not None:
            return False
        visits[places] += 1
        visits[places, width] += 1
        return visits[places, width] <= _VISITS

    def _wanted(self, call: CallInScope, y: Any) -> set[str]:
        return {name for name in (*call.scope.declared, _name(y)) if name}


def _result(predicted: Any) -> ModelResult:
    return ModelResult(array_of(predicted) if family(predicted) not in ("", "sparse") else None)


def _name(y: Any) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else ""


def _labels(y: Any, trained: RowSource, held: RowSource) -> NDArray[Any] | None:
    """The held-out labels, from wherever the training labels `y` stand unchanged."""
    for known, sought in (
        (trained.labels, held.labels),
        (trained.columns.get(_name(y)), held.columns.get(_name(y))),
    ):
        if known is not None and sought is not None and np.array_equal(known, array_of(y)):
            return sought
    return None


def _order(train: Positions | None, test: Positions | None) -> Order:
    if train is None or test is None or not (len(train) and len(test)):
        return Order.UNKNOWN
    return Order.TAIL if train.max() < test.min() else Order.UNKNOWN
