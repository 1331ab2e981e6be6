"""Follows columns by their hashes: which tables share them, and what was learned into each."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from tuneaudit.runtime.interpret.tables import Columns, StepColumns, TracedTable
from tuneaudit.runtime.records import Fingerprint, Hashes
from tuneaudit.runtime.rowsets import GroupedRows, RowSet
from tuneaudit.workflow.events import Learn


class RelatedTable(NamedTuple):
    table: TracedTable
    shared: int
    """How many columns it has in common with the new table."""


def distinctive(column_hashes: Hashes | None) -> set[int]:
    return set() if column_hashes is None else set(column_hashes.tolist()) - {0}


def related_tables(new: Fingerprint, tables: Iterable[TracedTable]) -> list[RelatedTable]:
    """Tables of the same rows in the same order, to judge by their columns. Closest first."""
    own, found = distinctive(new.column_hashes), []
    for table in tables if own else ():
        # Equal samples under another key mean other rows somewhere, which only hashes can place.
        if (
            len(table.ids) == new.size
            and table.column_hashes is not None
            and table.sample_hash != new.sample_hash
        ):
            if own.isdisjoint(table.column_hashes.tolist()):
                continue
            theirs = distinctive(table.column_hashes)
            shared = len(own & theirs)
            if shared and 2 * shared >= min(len(own), len(theirs)):
                found.append(RelatedTable(table, shared))
    return sorted(found, key=lambda related: -related.shared)


def carried(source: TracedTable, column_hashes: Hashes | None) -> dict[Learn, Columns]:
    """The source's taints, in those of the new columns that are copies of tainted ones."""
    if source.column_hashes is None or column_hashes is None or not source.taints:
        return {}
    old, new, taints = source.column_hashes.tolist(), column_hashes.tolist(), {}
    for learn, columns in source.taints.items():
        tainted = set(old) if columns is None else {old[position] for position in columns}
        if hit := frozenset(n for n, hashed in enumerate(new) if hashed and hashed in tainted):
            taints[learn] = None if len(hit) == len(new) else hit
    return taints


def through(source: TracedTable, result: Fingerprint, learn: Learn | None) -> StepColumns:
    """The taints of a transformer's result. A column that passes unchanged gains nothing."""
    fresh: Columns = None
    if (old := distinctive(source.column_hashes)) and result.column_hashes is not None:
        fresh = frozenset(
            n for n, hashed in enumerate(result.column_hashes.tolist()) if hashed not in old
        )
    if fresh is None or len(fresh) == result.width:
        return dict.fromkeys((*source.taints, learn) if learn else source.taints)
    kept = carried(source, result.column_hashes)
    taints = merged(kept, dict.fromkeys(source.taints, fresh) if fresh else {})
    taints.update({old: at for old, at in source.taints.items() if at == frozenset() and not fresh})
    if learn:
        taints[learn] = fresh
    return taints


def merged(*taints: StepColumns) -> dict[Learn, Columns]:
    found: dict[Learn, Columns] = {}
    for each in taints:
        for learn, columns in each.items():
            earlier = found.get(learn, columns)
            found[learn] = None if earlier is None or columns is None else earlier | columns
    return found


def rebased(taints: StepColumns, source: TracedTable, extent: RowSet) -> StepColumns:
    """For a source that turns out to hold the same rows under other numbers.

    Two columns that were scaled one at a time are first seen as two unrelated tables.
    """
    if source.extent.shared(extent):
        return taints
    rows = source.rows()

    def moved(learn: Learn) -> Learn:
        saw_all = rows.within(learn.rows) and not isinstance(learn.rows.extent, GroupedRows)
        return replace(learn, rows=replace(learn.rows, extent=extent)) if saw_all else learn

    return {moved(learn): columns for learn, columns in taints.items()}
