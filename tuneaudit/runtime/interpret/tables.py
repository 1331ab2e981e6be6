"""A table that the audit has met, and the bounded store of them."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

import numpy as np

from tuneaudit.runtime.bitsets import positions_of
from tuneaudit.runtime.records import Hashes, Positions
from tuneaudit.runtime.rowsets import RowSet, content_of_part
from tuneaudit.workflow.events import Learn, Resample, Split
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role, Rows

Columns = frozenset[int] | None
"""Positions of columns; None for all of them. A selector, which changes no column, has none."""
StepColumns = Mapping[Learn, Columns]

_BYTES_A_ROW = 24
"""For hashes and row numbers. It leaves some of 32 for the bit sets that events hold."""
_SPARE_BYTES = 1 << 19
_MOST_TABLES = 2048
_SEARCHED = 96
"""How many of the latest tables are searched for the origin of a new one."""


class TableLink(Enum):
    """How a table's rows were traced to their origin."""

    EXACT = auto()
    """An observed call made the table."""
    INFERRED = auto()
    """Its rows or its columns match those of a known table."""
    LABELS = auto()
    """Only its labels match. The values were changed out of sight."""
    UNKNOWN = auto()
    """It was first seen as it is."""


@dataclass(eq=False, slots=True, kw_only=True)
class TracedTable:
    key: int
    width: int
    ids: Positions | range
    """The number of each row, in order."""
    extent: RowSet
    link: TableLink
    sample_hash: int = 0
    column_hashes: Hashes | None = None
    hashes: Hashes | None = None
    """Kept only where the values are new: a subset's rows can be found in its parent."""
    row_labels: Hashes | None = None
    role: Role = Role.UNKNOWN
    split: Split | None = None
    taints: StepColumns = field(default_factory=dict)
    """What was learned into which columns."""
    copied: frozenset[Resample] = frozenset()
    timed: Site | None = None
    marked: frozenset[Learn] = frozenset()
    """The steps among `taints` that are known only by their values, and not by their rows."""
    origin: tuple[RowSet, int] | None = None
    """For a side of a split: its parent's rows, and a digest of its positions among them."""
    parts: dict[int, RowSet] = field(default_factory=dict)
    """So that cross-validations on the same folds share their bit sets."""

    def rows(self, name: str = "") -> Rows:
        learned = frozenset(self.taints)
        return Rows(
            self.extent, name, self.role, self.split, learned, self.copied, timed=self.timed
        )

    def ids_at(self, positions: Positions | slice) -> Positions:
        if not isinstance(self.ids, range):
            return self.ids[positions]
        if isinstance(positions, slice):
            return np.arange(self.ids.start, self.ids.stop, dtype=np.uint32)[positions]
        return (positions + self.ids.start).astype(np.uint32)

    def part(self, bits: int) -> RowSet:
        """The rows whose positions are the set bits."""
        content, doubt = content_of_part(self.extent, bits), self.extent.doubt
        if known := self.parts.get(content):
            return known
        if isinstance(self.ids, range):
            part = RowSet(self.ids.start, bits, content, doubt)
        else:
            part = RowSet.of(self.ids[positions_of(bits)], content, doubt)
        self.parts[content] = part
        return part


class TableStore:
    """Tables by their key. Past its budget it forgets the derived ones used longest ago."""

    def __init__(self) -> None:
        self._tables: OrderedDict[int, TracedTable] = OrderedDict()
        self._numbered = 0
        self._bytes = 0
        self._holders: Counter[int] = Counter()
        """How many tables hold each array, by its address."""

    def number(self, count: int) -> range:
        """Numbers for rows that have not been met before."""
        self._numbered += count
        return range(self._numbered - count, self._numbered)

    def get(self, key: int) -> TracedTable | None:
        if table := self._tables.get(key):
            self._tables.move_to_end(key)
        return table

    def add(self, table: TracedTable) -> TracedTable:
        self._drop(table.key)
        self._tables[table.key] = table
        for array in _arrays(table):
            self._holders[id(array)] += 1
            self._bytes += array.nbytes * (self._holders[id(array)] == 1)
        if len(self._tables) > _MOST_TABLES:
            self._drop(next(iter(self._tables)))
        while self._bytes > _SPARE_BYTES + _BYTES_A_ROW * self._numbered:
            derived = (
                key for key, each in self._tables.items() if each.link is not TableLink.UNKNOWN
            )
            self._drop(next(derived, next(iter(self._tables))))
        return table

    def latest(self) -> Iterator[TracedTable]:
        return islice(reversed(self._tables.values()), _SEARCHED)

    def _drop(self, key: int) -> None:
        for array in _arrays(table) if (table := self._tables.pop(key, None)) else ():
            self._holders[id(array)] -= 1
            if not self._holders[id(array)]:
                del self._holders[id(array)]
                self._bytes -= array.nbytes


def _arrays(table: TracedTable) -> list[Hashes | Positions]:
    return [each for each in (table.hashes, table.ids) if isinstance(each, np.ndarray)]
