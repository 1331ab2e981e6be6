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
from tuneaudit.runtime.measure.tape import CannotReplay, Tape, live, rewind
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.records import (
    Fitted,
    LiveObjects,
    Partitioned,
    Positions,
    Resampled,
    Transformed,
)


@dataclass(frozen=True, eq=False)
class Table:
    """As such, a table that no replayed step has a part in."""

    value: Any
    labels: Any = None
    """Set after a sampler. The table then stands for the real rows, and these are their labels."""

    def sources(self) -> Iterator[Table]:
        yield self


@dataclass(frozen=True, eq=False, kw_only=True)
class Output(Table):
    step: Fitted | Resampled
    source: Table

    def sources(self) -> Iterator[Table]:
        yield self
        yield from self.source.sources()


class Part(NamedTuple):
    source: Table
    rows: Positions | None
    columns: dict[int, int] | None = None
    """The source's column for each column that it fills; None if it is the whole table."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Assembly(Table):
    parts: tuple[Part, ...]
    kept: int = 0
    """How many columns come from none of the parts."""

    def sources(self) -> Iterator[Table]:
        yield self
        for part in self.parts:
            yield from part.source.sources()


class _Offer(NamedTuple):
    """Something that an earlier call returned."""

    value: Any
    explain: Callable[[], Part]
    step: str = ""


class Lineage(NamedTuple):
    tape: Tape
    refitted: Collection[int]
    """The tokens of the steps that a replay fits again."""
    bystanders: Collection[int]
    """The tokens of steps that learned something, but not into the tables under study."""

    def explain(self, value: Any, before: int) -> Table:
        keys = tables.column_keys(value) if family(value) != "sparse" else []
        missing = dict(enumerate(keys))
        parts: list[Part] = []
        wasted = ""
        for offer in self._offers(length(value), before):
            if not parts and tables.same(offer.value, value):
                return _assemble(value, [offer.explain()])
            if not missing or (
                family(offer.value) == "sparse" and tables.width(offer.value) > len(keys)
            ):
                continue
            offered = {key: n for n, key in enumerate(tables.column_keys(offer.value))}
            columns = {place: offered[key] for place, key in missing.items() if key in offered}
            if not columns:
                continue
            parts.append(part := offer.explain()._replace(columns=columns))
            missing = {place: key for place, key in missing.items() if place not in columns}
            if len(set(columns.values())) < len(offered) and type(part.source) is not Table:
                wasted = wasted or offer.step
            if not missing:
                break
        if wasted and missing:
            raise CannotReplay(f"code that was not traced changed columns that {wasted} made")
        return _assemble(value, parts or list(self._picked(value, before)))

    def _offers(self, rows: int, before: int) -> Iterator[_Offer]:
        for at, record in self.tape.before(before):
            call = live(record)
            if isinstance(record, Partitioned):
                for side, cut in enumerate((record.train, record.test)):
                    if len(cut.positions) == rows:
                        value = tables.take(call.X, cut.positions)
                        yield _Offer(value, partial(self._side, record, at, side))
            elif (offer := self._result(at)) and length(offer.value) == rows:
                yield offer

    def _result(self, at: int) -> _Offer | None:
        record = self.tape.records[at]
        call = live(record)
        match record:
            case Resampled() if hasattr(call.estimator, "fit_resample"):
                return _Offer(call.result[0], partial(self._resampled, record, at))
            case Transformed(by=by) if by.token not in self.bystanders:
                return _Offer(call.result, partial(self._transformed, record, at), f"`{by.kind}`")
        return None

    def _transformed(self, record: Transformed, at: int) -> Part:
        call, token = live(record), record.by.token
        source = self.explain(call.X, at)
        if type(source) is Table and token not in self.refitted:
            return Part(Table(call.result), None)
        step = (
            self.tape.records[self.tape.fitted_at[token]] if token in self.tape.fitted_at else None
        )
        if not isinstance(step, Fitted) or step.spec.kind != record.by.kind:
            raise CannotReplay(f"the fit of `{record.by.kind}` was not seen on its own")
        return Part(Output(call.result, source.labels, step=step, source=source), None)

    def _resampled(self, record: Resampled, at: int) -> Part:
        call = live(record)
        source = self.explain(call.X, at)
        labels = call.y if source.labels is None else source.labels
        return Part(Output(call.result[0], labels, step=record, source=source), None)

    def _side(self, record: Partitioned, at: int, side: int) -> Part:
        call = live(record)
        source = self.explain(call.X, at)
        if source.labels is None:
            return Part(source, (record.train, record.test)[side].positions)
        earlier = (r for _, r in self.tape.before(at) if isinstance(r, Partitioned))
        fold = sum(other.cut.token == record.cut.token for other in earlier)
        return Part(source, _split_again(call, source.labels)[fold][side])

    def _picked(self, value: Any, before: int) -> Iterator[Part]:
        """Rows taken by a slice, a mask or a shuffle of the user's own."""
        wanted = None
        for at, record in self.tape.before(before):
            offer = self._result(at)
            if not offer or length(offer.value) < length(value):
                continue
            if tables.width(offer.value) != tables.width(value):
                continue
            wanted = wanted or tables.row_keys(value)
            where = {key: n for n, key in enumerate(tables.row_keys(offer.value))}
            if not all(key in where for key in wanted):
                continue
            source = offer.explain().source
            if source.labels is not None:
                raise CannotReplay("the resampled rows were split by hand")
            if type(source) is not Table and len(where) < len({*tables.row_keys(live(record).X)}):
                raise CannotReplay(
                    f"{offer.step} made different rows equal, and they were then split by hand"
                )
            yield Part(source, np.array([where[key] for key in wanted]))
            return


def _assemble(value: Any, parts: list[Part]) -> Table:
    live_parts = tuple(part for part in parts if type(part.source) is not Table)
    if not live_parts:
        return Table(value)
    first = live_parts[0]
    filled = sum(len(part.columns or range(tables.width(value))) for part in live_parts)
    kept = tables.width(value) - filled
    if any(part.source.labels is not None for part in live_parts) and (kept or live_parts[1:]):
        raise CannotReplay("columns were added to the rows after they were resampled")
    labels = tables.take(first.source.labels, first.rows)
    return Assembly(value, labels, parts=live_parts, kept=kept)


def _split_again(call: LiveObjects, labels: Any) -> list[tuple[Positions, Positions]]:
    """The user's split, with the same options and seed, of the real rows alone."""
    from sklearn.model_selection import train_test_split

    rewind(call)
    rows = np.arange(length(labels))
    if call.estimator is not None:
        return list(call.estimator.split(rows, labels))
    if call.method != "train_test_split":
        raise CannotReplay(f"`{call.method}` cannot be repeated on the real rows")
    options = {k: call.options[k] for k in ("test_size", "train_size", "random_state", "shuffle")}
    stratify = None if call.options["stratify"] is None else labels
    train, test = train_test_split(rows, stratify=stratify, **options)
    return [(train, test)]
