"""Moves rows across a split, so that copies of a row, or the rows of one entity, stay together."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from tuneaudit.runtime.inspection.columns import row_hashes
from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.lineage import Assembly, ReplayTable, StepOutput, TablePart
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.observe.values import family
from tuneaudit.runtime.records import Fitted, Positions, Resampled

_MOST_EQUAL_BY_CHANCE = 0.2
_MOST_UNKNOWN = 0.01
_FEWEST_ROWS = 5
_UNLIKE = "the two sides were prepared in different ways, so no row can change sides"


class RowGrouper(NamedTuple):
    """What ties rows together."""

    of: Callable[[Any, Any], Positions]
    """Takes features and labels, and gives equal numbers to rows that belong together."""
    added: bool = False
    """Whether the program made the copies, so that a score counts each real row once."""


class RowGroups:
    """Each group follows one of its rows, drawn at random. A row on its own stays where it is."""

    def __init__(self, grouping: RowGrouper, X: Any, y: Any) -> None:
        _, groups = np.unique(grouping.of(X, y), return_inverse=True)
        order = np.random.default_rng(0).permutation(len(groups))
        _, first = np.unique(groups[order], return_index=True)
        if len(first) == len(groups):
            raise CannotReplay("the rows that belong together could not be told")
        self._leaders, self._added = order[first][groups], grouping.added

    def sides(self, train: Positions, test: Positions) -> tuple[Positions, Positions]:
        train, test = (np.flatnonzero(np.isin(self._leaders, side)) for side in (train, test))
        if self._added:
            test = test[self._leaders[test] == test]
        if min(len(train), len(test)) < _FEWEST_ROWS:
            raise CannotReplay("the rows fall into too few groups to be split")
        return train, test


def equal_rows(X: Any, y: Any) -> Positions:
    return _numbered(tables.row_keys(X))


def same_entity(inspected: Iterable[Mapping[int, int]], X: Any, y: Any) -> Positions:
    """Each inspected split numbers its own rows' entities, by row hash. One must know these rows.

    An unknown row stays where it is, and so keeps its leak: only a few may.
    """
    hashes = row_hashes(X).tolist()
    entity_of = max(inspected, key=lambda known: len(known.keys() & hashes))
    if sum(row not in entity_of for row in hashes) > _MOST_UNKNOWN * len(hashes):
        raise CannotReplay("the entities of these rows are not known")
    return np.array([entity_of.get(row, -1 - n) for n, row in enumerate(hashes)])


def added_copies(X: Any, y: Any) -> Positions:
    """Copies share their values, their label and, in a frame that has kept it, their index."""
    rows, labels = tables.row_keys(X), _numbered(tables.row_keys(y))
    if family(X) == "frame" and X.index.has_duplicates:
        return _numbered(list(zip(rows, labels.tolist(), X.index, strict=True)))
    groups = _numbered(list(zip(rows, labels.tolist(), strict=True)))
    classes = (groups[labels == label] for label in range(min(int(labels.max()) + 1, 100)))
    if all(len(np.unique(each)) < (1 - _MOST_EQUAL_BY_CHANCE) * len(each) for each in classes):
        raise CannotReplay("the copies cannot be told from rows that are equal by chance")
    return groups


def _numbered(keys: list[Any]) -> Positions:
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def pooled(train: ReplayTable, test: ReplayTable) -> ReplayTable:
    """One table of the training rows and then the held-out rows, made as each of them was."""
    if isinstance(train, Assembly) and _is_wrapper(train):
        inner = pooled(train.parts[0].source, test.parts[0].source if _is_wrapper(test) else test)
        return Assembly(inner.value, inner.labels, parts=(TablePart(inner, None),))
    if test.labels is not None:
        raise CannotReplay("the rows were also resampled before they were split")
    match train, test:
        case StepOutput(step=Resampled()), _:
            source = pooled(train.source, test)
            return StepOutput(source.value, train.labels, step=train.step, source=source)
        case _ if train.labels is not None:
            raise CannotReplay(_UNLIKE)
        case StepOutput(step=Fitted()), StepOutput():
            source = pooled(train.source, test.source)
            return StepOutput(
                tables.stacked(train.value, test.value), step=train.step, source=source
            )
        case Assembly(), Assembly() if len(train.parts) == len(test.parts):
            parts = tuple(map(_pooled_part, train.parts, test.parts))
            return Assembly(tables.stacked(train.value, test.value), parts=parts, kept=train.kept)
    if type(train) is type(test) is ReplayTable:
        return ReplayTable(tables.stacked(train.value, test.value))
    raise CannotReplay(_UNLIKE)


def _is_wrapper(table: ReplayTable) -> TypeGuard[Assembly]:
    """Whether it only stands for the whole result of a step."""
    first = table.parts[0] if isinstance(table, Assembly) else None
    return first is not None and first.rows is None and first.columns is None


def _pooled_part(train: TablePart, test: TablePart) -> TablePart:
    if train.columns != test.columns:
        raise CannotReplay(_UNLIKE)
    if train.rows is None and test.rows is None:
        return train._replace(source=pooled(train.source, test.source))
    if train.rows is None or test.rows is None or train.source.value is not test.source.value:
        raise CannotReplay(_UNLIKE)
    return train._replace(rows=np.concatenate([train.rows, test.rows]))
