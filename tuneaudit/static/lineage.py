"""Which columns a frame is known to hold, and which columns a value is computed from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple


class ColumnOrigin(NamedTuple):
    """A column of a loaded table, or one version of a column that was assigned."""

    table: object
    name: str
    inputs: frozenset[ColumnOrigin] = frozenset()
    """For an assigned column, the columns of the same row that it is computed from."""

    def __hash__(self) -> int:
        return hash(self.name)

    def ancestry(self) -> set[ColumnOrigin]:
        found, waiting = {self}, [self]
        while waiting:
            fresh = waiting.pop().inputs - found
            found |= fresh
            waiting += fresh
        return found


class Schema(NamedTuple):
    """Every operation that cannot say what it does to columns discards the schema."""

    table: object
    kept: frozenset[str] | None = None
    """All the columns, once they have been listed."""
    dropped: frozenset[str] = frozenset()
    assigned: Mapping[str, ColumnOrigin] = {}

    @property
    def version(self) -> Hashable:
        """Equal for two schemas of the same columns."""
        return self.table, self.kept, self.dropped, tuple(self.assigned.values())

    def origin(self, name: str) -> ColumnOrigin:
        return self.assigned.get(name) or ColumnOrigin(self.table, name)

    def holds(self, origin: ColumnOrigin) -> bool:
        listed = origin.name not in self.dropped if self.kept is None else origin.name in self.kept
        return listed and self.origin(origin.name) == origin

    def keeping(self, names: Iterable[str]) -> Schema:
        kept = frozenset(names)
        return self._replace(
            kept=kept, assigned={k: v for k, v in self.assigned.items() if k in kept}
        )

    def dropping(self, names: Iterable[str]) -> Schema:
        gone = frozenset(names)
        kept = None if self.kept is None else self.kept - gone
        assigned = {name: origin for name, origin in self.assigned.items() if name not in gone}
        return Schema(self.table, kept, self.dropped | gone, assigned)

    def assigning(self, name: str, inputs: frozenset[ColumnOrigin]) -> Schema:
        kept = None if self.kept is None else self.kept | {name}
        # A fresh token makes each version differ at once, without comparing its ancestry.
        assigned = {**self.assigned, name: ColumnOrigin(object(), name, inputs)}
        return Schema(self.table, kept, self.dropped - {name}, assigned)


def telling_features(features: Schema, target: frozenset[ColumnOrigin]) -> tuple[str, ...]:
    """The features that are the target, are computed from it, or are all it is computed from."""
    if len(target) != 1:
        return ()
    chain = list(target)
    while len(chain[-1].inputs) == 1:
        chain += chain[-1].inputs
    chain = [origin for origin in chain if origin.table is not None]
    names = [origin.name for origin in chain if features.holds(origin)]
    names += (n for n, made in features.assigned.items() if not made.ancestry().isdisjoint(chain))
    return tuple(dict.fromkeys(names))
