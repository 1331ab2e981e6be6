"""Works out, by value, how a table was made from the results of earlier calls.

The code between two calls is not seen. It can be followed if it only picked rows, or moved
columns between containers.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.adapters import sklearn
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.measure.tape import Tape, live, restore_random_state
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.records import (
    Fitted,
    Partitioned,
    Positions,
    Resampled,
    Transformed,
)


@dataclass(frozen=True, eq=False)
class ReplayTable:
    """As such, a table that no replayed step has a part in."""

    value: Any
    labels: Any = None
    """Set after a sampler. The table then stands for the real rows, and these are their labels."""

    def sources(self) -> Iterator[ReplayTable]:
        yield self


@dataclass(frozen=True, eq=False, kw_only=True)
class StepOutput(ReplayTable):
    step: Fitted | Resampled
    source: ReplayTable

    def sources(self) -> Iterator[ReplayTable]:
        yield self
        yield from self.source.sources()


class TablePart(NamedTuple):
    source: ReplayTable
    rows: Positions | None
    columns: dict[int, int] | None = None
    """The source's column for each column that it fills; None if it is the whole table."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Assembly(ReplayTable):
    parts: tuple[TablePart, ...]
    kept: int = 0
    """How many columns come from none of the parts."""

    def sources(self) -> Iterator[ReplayTable]:
        yield self
        for part in self.parts:
            yield from part.source.sources()


class _EarlierResult(NamedTuple):
    """Something that an earlier call returned."""

    value: Any
    explain: Callable[[], TablePart]
    step: str = ""


class Lineage(NamedTuple):
    tape: Tape
    refitted: Collection[int]
    """The tokens of the steps that a replay fits again."""
    bystanders: Collection[int]
    """The tokens of steps that learned something, but not into the tables under study."""
    left_in: Collection[int] = ()
    """The positions of the fits and samplers whose results are taken as the program got them."""

    def explain(self, value: Any, before: int) -> ReplayTable:
        keys = tables.column_keys(value) if family(value) != "sparse" else []
        missing = dict(enumerate(keys))
        parts: list[TablePart] = []
        wasted = ""
        for earlier in self._earlier_results(length(value), before):
            if not parts and tables.same(earlier.value, value):
                return _assemble(value, [earlier.explain()])
            if not missing or (
                family(earlier.value) == "sparse" and tables.width(earlier.value) > len(keys)
            ):
                continue
            available = {key: n for n, key in enumerate(tables.column_keys(earlier.value))}
            columns = {place: available[key] for place, key in missing.items() if key in available}
            if not columns:
                continue
            parts.append(part := earlier.explain()._replace(columns=columns))
            missing = {place: key for place, key in missing.items() if place not in columns}
            if len(set(columns.values())) < len(available) and type(part.source) is not ReplayTable:
                wasted = wasted or earlier.step
            if not missing:
                break
        if wasted and missing:
            raise CannotReplay(f"code that was not traced changed columns that {wasted} made")
        return _assemble(value, parts or list(self._picked(value, before)))

    def _earlier_results(self, rows: int, before: int) -> Iterator[_EarlierResult]:
        for at, record in self.tape.before(before):
            call = live(record)
            if isinstance(record, Partitioned):
                for side, cut in enumerate((record.train, record.test)):
                    if len(cut.positions) == rows:
                        value = tables.take(call.X, cut.positions)
                        yield _EarlierResult(value, partial(self._side, record, at, side))
            elif (earlier := self._result(at)) and length(earlier.value) == rows:
                yield earlier

    def _result(self, at: int) -> _EarlierResult | None:
        record = self.tape.records[at]
        call = live(record)
        match record:
            case Resampled() if hasattr(call.estimator, "fit_resample"):
                return _EarlierResult(call.result[0], partial(self._resampled, record, at))
            case Transformed(by=by) if by.token not in self.bystanders:
                return _EarlierResult(
                    call.result, partial(self._transformed, record, at), f"`{by.kind}`"
                )
        return None

    def _transformed(self, record: Transformed, at: int) -> TablePart:
        call, token = live(record), record.by.token
        source = self.explain(call.X, at)
        kept = token in self.tape.fitted_at and self.tape.fitted_at[token] in self.left_in
        if kept or (type(source) is ReplayTable and token not in self.refitted):
            return TablePart(ReplayTable(call.result), None)
        step = (
            self.tape.records[self.tape.fitted_at[token]] if token in self.tape.fitted_at else None
        )
        if not isinstance(step, Fitted) or step.spec.kind != record.by.kind:
            raise CannotReplay(f"the fit of `{record.by.kind}` was not seen on its own")
        return TablePart(StepOutput(call.result, source.labels, step=step, source=source), None)

    def _resampled(self, record: Resampled, at: int) -> TablePart:
        call = live(record)
        if at in self.left_in:
            return TablePart(ReplayTable(call.result[0]), None)
        source = self.explain(call.X, at)
        labels = call.y if source.labels is None else source.labels
        return TablePart(StepOutput(call.result[0], labels, step=record, source=source), None)

    def _side(self, record: Partitioned, at: int, side: int) -> TablePart:
        call = live(record)
        source = self.explain(call.X, at)
        if source.labels is None:
            return TablePart(source, (record.train, record.test)[side].positions)
        earlier = (r for _, r in self.tape.before(at) if isinstance(r, Partitioned))
        fold = sum(other.cut.token == record.cut.token for other in earlier)
        restore_random_state(call)
        sides = sklearn.split_again(call, length(source.labels), source.labels)
        return TablePart(source, sides[fold][side])

    def _picked(self, value: Any, before: int) -> Iterator[TablePart]:
        """Rows taken by a slice, a mask or a shuffle of the user's own."""
        wanted = None
        for at, record in self.tape.before(before):
            earlier = self._result(at)
            if not earlier or length(earlier.value) < length(value):
                continue
            if tables.width(earlier.value) != tables.width(value):
                continue
            wanted = wanted or tables.row_keys(value)
            where = {key: n for n, key in enumerate(tables.row_keys(earlier.value))}
            if not all(key in where for key in wanted):
                continue
            source = earlier.explain().source
            if source.labels is not None:
                raise CannotReplay("the resampled rows were split by hand")
            if type(source) is not ReplayTable and len(where) < len(
                {*tables.row_keys(live(record).X)}
            ):
                raise CannotReplay(
                    f"{earlier.step} made different rows equal, and they were then split by hand"
                )
            yield TablePart(source, np.array([where[key] for key in wanted]))
            return


def _assemble(value: Any, parts: list[TablePart]) -> ReplayTable:
    live_parts = tuple(part for part in parts if type(part.source) is not ReplayTable)
    if not live_parts:
        return ReplayTable(value)
    first = live_parts[0]
    filled = sum(len(part.columns or range(tables.width(value))) for part in live_parts)
    kept = tables.width(value) - filled
    if any(part.source.labels is not None for part in live_parts) and (kept or live_parts[1:]):
        raise CannotReplay("columns were added to the rows after they were resampled")
    labels = tables.take(first.source.labels, first.rows)
    return Assembly(value, labels, parts=live_parts, kept=kept)
