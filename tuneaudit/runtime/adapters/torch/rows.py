"""Which rows a tensor, a data set or a loader holds."""

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tuneaudit.runtime.inspection.columns import rows_of
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe import estimators, splits
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.fingerprints import from_hashes, hash_rows
from tuneaudit.runtime.observe.fitted import new_token
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.records import (
    Fingerprint,
    Hashes,
    Introduced,
    Partitioned,
    SplitInput,
    SplitSpec,
    TargetLeak,
)

_CELLS_A_HASH = 100_000
"""Batches wait to be hashed together until they hold this many cells."""
_MAX_COPIED_CELLS = 5_000_000
"""A subset of a larger data set is not copied out for the checks of the data."""


class Batches:
    """The rows of the tensors that a network is given, where no data set names them."""

    def __init__(self) -> None:
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._counts: Any = np.empty(0)
        self._hashed: list[Hashes] = []
        self._waiting: list[Any] = []
        self._cells = self._width = 0

    def add(self, batch: Any) -> None:
        if self._waiting and batch is self._waiting[-1]:
            return
        if self._waiting and batch.shape[1:] != self._waiting[-1].shape[1:]:
            self._hash()
        self._waiting.append(batch)
        self._cells += batch.numel()
        if self._cells > _CELLS_A_HASH:
            self._hash()

    def _hash(self) -> None:
        if self._waiting:
            cells = numbers(sys.modules["torch"].cat(self._waiting), slice(None))
            self._hashed.append(hash_rows(cells))
            self._waiting, self._cells, self._width = [], 0, cells.shape[1]
        if sum(map(len, self._hashed)) > len(self._hashes):
            self._merge()

    def _merge(self) -> None:
        seen = np.concatenate([self._hashes, *self._hashed])
        weights = np.append(self._counts, np.ones(len(seen) - len(self._counts)))
        self._hashes, inverse = np.unique(seen, return_inverse=True)
        self._counts, self._hashed = np.bincount(inverse, weights), []

    def fingerprint(self, *, one_pass: bool) -> Fingerprint | None:
        """Equal rows are kept, since they tell how often another table's rows match by chance."""
        self._hash()
        if self._hashed:
            self._merge()
        if not len(self._hashes):
            return None
        passes = 1 if one_pass else np.quantile(self._counts, 0.05)
        copies = np.maximum(1, self._counts // passes).astype(np.int64)
        return from_hashes(np.repeat(self._hashes, copies), self._width)


@dataclass(eq=False)
class LoaderRows:
    """The rows of a `DataLoader`."""

    rows: Fingerprint | None
    """None until its first pass has ended, if they can only be read from its batches."""
    batches: Batches = field(default_factory=Batches)
    trains: bool = False
    shuffles: bool = False

    def fingerprint(self) -> Fingerprint | None:
        return self.rows or self.batches.fingerprint(one_pass=True)


def first_tensor(value: Any) -> Any:
    if family(value) == "tensor":
        return value
    members = value.values() if isinstance(value, dict) else value
    if isinstance(value, dict | list | tuple):
        for member in members:
            if (found := first_tensor(member)) is not None and found.ndim:
                return found
    return None


def features_in(inputs: Any) -> Any:
    """The first tensor, or several columns side by side, as a user and an item are."""
    first = first_tensor(inputs)
    if first is None or first.ndim != 1 or not isinstance(inputs, list | tuple):
        return first
    columns = [each for each in inputs if family(each) == "tensor" and each.shape == first.shape]
    return sys.modules["torch"].stack(columns, 1) if len(columns) > 1 else first


def _underlying(dataset: Any, indices: Any) -> tuple[Any, Any]:
    """The data set under any subsets, and the positions in it."""
    while "Subset" in estimators.ancestry(type(dataset)):
        own = np.asarray(dataset.indices)
        dataset, indices = dataset.dataset, own if indices is None else own[np.asarray(indices)]
    return dataset, indices


def _tables(dataset: Any) -> list[Any]:
    held = getattr(dataset, "tensors", None) or getattr(dataset, "__dict__", {}).values()
    return [table for table in held if length(table) == len(dataset)]


def _labels(dataset: Any) -> Any:
    """The one table that a data set holds beside its features."""
    others = [] if family(dataset) else [t for t in _tables(dataset) if t is not _features(dataset)]
    return others[0] if len(others) == 1 else None


def _features(dataset: Any) -> Any:
    """The table that a data set serves row by row, if it holds one."""
    if family(dataset) or not hasattr(type(dataset), "__len__"):
        return dataset if family(dataset) not in ("", "list") else None
    widest = max(
        _tables(dataset), key=lambda t: np.prod(getattr(t, "shape", (1,))[1:]), default=None
    )
    # One column may be the labels of rows that are read from elsewhere, and lists may be anything.
    return widest if len(getattr(widest, "shape", ())) > 1 else None


def rows_in(call: ObservedCall, dataset: Any, indices: Any) -> Fingerprint | None:
    dataset, indices = _underlying(dataset, indices)
    whole = call.scope.fingerprints.of(_features(dataset), whole=True)
    if whole is None:
        return None
    rows, X, y = whole, _features(dataset), _labels(dataset)
    if indices is not None:
        part = splits.part_of(whole, indices)
        call.emit(Introduced(whole, part))
        if whole.size * whole.width > _MAX_COPIED_CELLS:
            return part.tables[0]
        rows, X, y = (
            part.tables[0],
            *(t if t is None else rows_of(t, part.positions) for t in (X, y)),
        )
    call.scope.state(Inspector).keep(rows, X, y)
    return rows


def random_split(call: ObservedCall) -> Steps:
    parts = yield
    dataset, indices = _underlying(call.values[0], None)
    if not (whole := call.scope.fingerprints.of(_features(dataset), whole=True)):
        return
    if indices is not None:
        call.emit(Introduced(whole, part := splits.part_of(whole, indices)))
        assert whole.hashes is not None
        whole = part.tables[0]._replace(hashes=whole.hashes[part.positions])
    parent, cut = SplitInput(whole, None, TargetLeak(), False), SplitSpec(new_token(), False, True)
    sides = [splits.part_of(whole, part.indices) for part in parts]
    for number, side in enumerate(sides[1:], 1):
        place = number, len(sides)
        call.emit(Partitioned(call.where, cut, (parent,), sides[0], side, part=place))
