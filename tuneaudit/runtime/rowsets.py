"""Concrete sets of rows. Every row that an audit meets gets a number, and a set is their bits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.runtime.bitsets import bits_of, positions_of
from tuneaudit.runtime.records import Positions
from tuneaudit.workflow.rows import Answer, Extent, Rows

_MOST_DOUBT = 0.9


class RowSet(Extent):
    __slots__ = ("_size", "base", "bits", "content", "doubt")

    def __init__(self, base: int, bits: int, content: int, doubt: int = 0) -> None:
        lowest = (bits & -bits).bit_length() - 1 if bits else 0
        self.base, self.bits = base + lowest, bits >> lowest
        self.content = content
        """A digest of the rows' values."""
        self.doubt = doubt
        """How many rows have duplicates elsewhere, and so may be rows of another number."""
        self._size = bits.bit_count()

    @classmethod
    def of(cls, ids: Positions | range, content: int, doubt: int = 0) -> RowSet:
        if isinstance(ids, range):
            return cls(ids.start, (1 << len(ids)) - 1, content, doubt)
        base = int(ids.min()) if len(ids) else 0
        return cls(base, bits_of(ids - base), content, doubt)

    @property
    def size(self) -> int:
        return self._size

    @property
    def digest(self) -> str:
        return f"{self.content:016x}"

    def ids(self) -> Positions:
        return positions_of(self.bits) + self.base

    def shared(self, other: RowSet) -> int:
        if other is self:
            return self._size
        low, high = (self, other) if self.base <= other.base else (other, self)
        return ((low.bits >> (high.base - low.base)) & high.bits).bit_count()

    def equals(self, other: RowSet) -> bool:
        return self.base == other.base and self.bits == other.bits

    def union(self, other: RowSet) -> RowSet:
        if self.shared(other) == other.size:
            return self
        base = min(self.base, other.base)
        bits = self.bits << (self.base - base) | other.bits << (other.base - base)
        return RowSet(base, bits, (self.content + other.content) % 2**64, self.doubt + other.doubt)

    def copy(self) -> RowSet:
        return RowSet(self.base, self.bits, self.content, self.doubt)

    def include(self, other: RowSet) -> None:
        """Says that `other` are among these rows, though they were given numbers of their own."""
        whole = self.union(other)
        self.base, self.bits = whole.base, whole.bits

    def overlaps(self, other: Extent) -> Answer:
        if not isinstance(other, RowSet):
            return Answer.UNKNOWN
        if self.shared(other):
            return Answer.YES
        # Had the two shared rows, some of those that can be placed would have shown it.
        return Answer.UNKNOWN if self._mostly_doubtful or other._mostly_doubtful else Answer.NO

    @property
    def _mostly_doubtful(self) -> bool:
        return self.doubt > _MOST_DOUBT * self._size

    def covers(self, other: Extent) -> Answer:
        if not isinstance(other, RowSet):
            return Answer.UNKNOWN
        outside = other.size - self.shared(other)
        if not outside:
            return Answer.YES
        if outside == other.size:
            return self.overlaps(other)
        return Answer.UNKNOWN if outside <= self.doubt + other.doubt else Answer.NO


class GroupedRows(RowSet):
    """The rows that a statistic is taken of, group by group.

    They overlap others only if a group lies partly among those: a group that is held out whole
    tells the training rows nothing.
    """

    __slots__ = ("_groups", "_ids")

    def __init__(self, rows: RowSet, ids: Positions, groups: Positions) -> None:
        super().__init__(rows.base, rows.bits, rows.content, rows.doubt)
        self._ids, self._groups = ids, groups

    def overlaps(self, other: Extent) -> Answer:
        answer = super().overlaps(other)
        if answer is not Answer.YES or not isinstance(other, RowSet):
            return answer
        inside = np.isin(self._ids, other.ids())
        straddles = np.isin(self._groups[inside], self._groups[~inside]).any()
        return Answer.YES if straddles else Answer.NO


def joined_rows(earlier: Rows, later: Rows) -> Rows:
    """The rows of both, with the name and role of the later ones."""
    if not (isinstance(earlier.extent, RowSet) and isinstance(later.extent, RowSet)):
        return later
    return replace(
        later,
        extent=earlier.extent.union(later.extent),
        learned=earlier.learned | later.learned,
        copied=earlier.copied | later.copied,
    )


def content_of_part(whole: RowSet, bits: int) -> int:
    """A digest for rows that are known only by their positions in a table."""
    return xxh3_64_intdigest(bits.to_bytes(bits.bit_length() // 8 + 1), seed=whole.content)


class Unseen(Extent):
    """Rows that the tracer could not read."""

    def overlaps(self, other: Extent) -> Answer:
        return Answer.UNKNOWN

    def covers(self, other: Extent) -> Answer:
        return Answer.UNKNOWN


NO_ROWS = Rows(Unseen())
