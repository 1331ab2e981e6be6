"""Which columns a frame is known to hold, and which columns a value is computed from."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple


class ColumnOrigin(NamedTuple):
    """A column of a loaded table, one version of an assigned column, or a lag or window."""

    table: object
    name: str
    inputs: frozenset[ColumnOrigin] = frozenset()
    """What it is computed from."""
    offset: float | None = None
    """For a lag or a window, the latest row of its inputs that it reads. None is the same row."""

    def __hash__(self) -> int:
        return hash(self.name)

    @classmethod
    def at_offset(cls, inputs: frozenset[ColumnOrigin], offset: float) -> ColumnOrigin:
        return cls(object(), "", inputs or UNKNOWN_ORIGINS, offset)


UNKNOWN_ORIGINS = frozenset({ColumnOrigin(None, "")})
"""Stands among a value's origins for whatever else it depends on."""


def same_row_columns(origins: Iterable[ColumnOrigin]) -> set[ColumnOrigin]:
    """The named columns whose own row goes into a value with these origins."""
    found: set[ColumnOrigin] = set()
    waiting = list(origins)
    while waiting:
        origin = waiting.pop()
        if origin.name and origin not in found:
            found.add(origin)
            waiting += origin.inputs
    return found


def _latest_reads(origins: Iterable[ColumnOrigin]) -> dict[ColumnOrigin, float]:
    """For each origin that has no inputs, the latest of its rows that is read."""
    latest: dict[ColumnOrigin, float] = {}
    waiting = [(origin, 0.0) for origin in origins]
    while waiting:
        origin, offset = waiting.pop()
        if origin not in latest or offset > latest[origin]:
            latest[origin] = offset
            waiting += ((source, offset + (origin.offset or 0)) for source in origin.inputs)
    return {origin: offset for origin, offset in latest.items() if not origin.inputs}


def sole_sources(origins: frozenset[ColumnOrigin]) -> list[ColumnOrigin]:
    """The columns that alone decide a value, and whose own row is the latest that it reads."""
    chain: list[ColumnOrigin] = []
    links = origins
    while len(links) == 1:
        [link] = links
        if link.offset:
            return chain
        chain += [link] if link.name else []
        links = link.inputs
    match list(_latest_reads(links).items()):
        case [(root, 0)] if root.name:
            chain.append(root)
    return chain


class Schema(NamedTuple):
    """The columns that are certainly there. An operation that may drop others discards it."""

    table: object
    kept: frozenset[str] | None = None
    """All the columns, once they have been listed."""
    dropped: frozenset[str] = frozenset()
    assigned: Mapping[str, ColumnOrigin] = {}
    filters: tuple[Callable[[str], bool], ...] = ()
    """The tests that the names of the loaded columns had to pass."""
    numeric: bool = False
    """Whether only the columns that hold numbers are left."""

    @property
    def version(self) -> Hashable:
        """Equal for two schemas of the same columns."""
        assigned = tuple(self.assigned.values())
        return self.table, self.kept, self.dropped, assigned, self.filters, self.numeric

    def origin(self, name: str) -> ColumnOrigin:
        return self.assigned.get(name) or ColumnOrigin(self.table, name)

    def lists(self, name: str) -> bool:
        """Whether a column of this name is still there, if the table ever had one."""
        listed = name not in self.dropped if self.kept is None else name in self.kept
        return name in self.assigned or (listed and all(test(name) for test in self.filters))

    def holds(self, origin: ColumnOrigin) -> bool:
        return self.lists(origin.name) and self.origin(origin.name) == origin

    def keeping(self, names: Iterable[str]) -> Schema:
        kept = frozenset(names)
        assigned = {name: origin for name, origin in self.assigned.items() if name in kept}
        return Schema(self.table, kept, self.dropped, assigned)

    def passing(self, test: Callable[[str], bool]) -> Schema:
        failed = [name for name in self.assigned if not test(name)]
        return self.dropping(failed)._replace(filters=(*self.filters, test))

    def dropping(self, names: Iterable[str]) -> Schema:
        gone = frozenset(names)
        return self._replace(
            kept=None if self.kept is None else self.kept - gone,
            dropped=self.dropped | gone,
            assigned={name: origin for name, origin in self.assigned.items() if name not in gone},
        )

    def assigning(self, name: str, inputs: frozenset[ColumnOrigin]) -> Schema:
        # A fresh token makes each version differ at once, without comparing its ancestry.
        return self._replace(
            kept=None if self.kept is None else self.kept | {name},
            assigned={**self.assigned, name: ColumnOrigin(object(), name, inputs)},
        )

    def at(self, position: int) -> ColumnOrigin:
        """The origin of the column at this position."""
        return ColumnOrigin(self.version, f"{_POSITION}{position}")

    def between(self, start: float, stop: float | None) -> Schema:
        """The columns at a slice of positions. Tables are taken to be wider than it cuts off."""

        def inside(name: str) -> bool:
            if not is_position(name):
                return False
            position = int(name.removeprefix(_POSITION))
            if position < 0:
                return (start >= 0 or start <= position) and position < _end(stop, negative=True)
            return 0 <= start <= position < _end(stop, negative=False)

        return Schema(self.version, filters=(inside,))

    def computed_from(self, sources: Iterable[ColumnOrigin]) -> list[str]:
        """The names of the columns that are one of `sources`, or are computed from its own row."""
        wanted = dict.fromkeys(sources)
        names = [origin.name for origin in wanted if self.holds(origin) or self._whole(origin)]
        for name, origin in self.assigned.items():
            if not same_row_columns([origin]).isdisjoint(wanted):
                names.append(name)
        return list(dict.fromkeys(names))

    def _whole(self, origin: ColumnOrigin) -> bool:
        return is_position(origin.name) and origin.table == self.version


_POSITION = "#"


def is_position(name: str) -> bool:
    """Whether the name stands for a column that is known by its position alone."""
    return name.startswith(_POSITION) and name[1:].lstrip("-").isdigit()


def _end(stop: float | None, *, negative: bool) -> float:
    """A slice's end, as far as it is known when counting from the back or from the front."""
    if stop is None:
        return math.inf
    return stop if (stop < 0) is negative else -math.inf
