"""Finds a step's result in a later table, by values that only that step could have made.

Row and column hashes are lost when a table is filtered and its columns are picked, or when it is
cut into windows. The long decimals that a scaler or a mean has left in it are not.
"""

from typing import Any

import numpy as np

from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import Floats, Marked

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 20, 8192, 4
_WIDEST_SEARCHED = 64
_FEW = 64
"""Up to this many markers, one match is too unlikely to be chance."""


def _long_decimals(cells: Floats) -> Any:
    """In single precision, so that they survive a cast to it and a trip through a CSV file."""
    with np.errstate(all="ignore"):
        return cells[(cells != cells.round(4)) & np.isfinite(cells)].astype(np.float32)


class _OutputSample:
    """The first columns of a step's result. Most are dropped before their markers are needed."""

    def __init__(self, made: Floats, given: Floats, share: float) -> None:
        self._cells: tuple[Floats, Floats] | None = made, given
        self._markers: list[Any] = []
        self.share = share
        """Of the rows, that the markers were taken from."""

    def markers(self) -> list[Any]:
        if self._cells:
            (made, given), self._cells = self._cells, None
            old = _long_decimals(given)
            columns = (np.setdiff1d(_long_decimals(column), old) for column in made.T)
            self._markers = [column for column in columns if len(column)]
        return self._markers


class Markers:
    """Those of the latest steps that have been applied only to the rows they learned from."""

    def __init__(self) -> None:
        self._results: Recent[int, _OutputSample] = Recent(16)

    def add(self, token: int, result: Any, source: Any) -> None:
        size = length(result)
        if size < _FEWEST_ROWS or {family(result), family(source)} & {"sparse", "list", ""}:
            return
        widest = max(int(np.prod(data.shape[1:])) for data in (result, source))
        step = -(-size // max(256, min(_MOST_ROWS, 4 * _MOST_ROWS // widest)))
        made, given = (numbers(data, slice(0, size, step)) for data in (result, source))
        self._results.put(token, _OutputSample(made[:, :_MOST_COLUMNS].copy(), given, 1 / step))

    def drop(self, token: int | None) -> None:
        """The step has been applied to other rows, so its values no longer tell which it saw."""
        self._results.pop(token or 0, None)

    def found_in(self, sample: Floats) -> Marked:
        if not self._results:
            return ()
        with np.errstate(all="ignore"):
            cells = sample[:, :_WIDEST_SEARCHED].astype(np.float32)
        found = []
        for token, result in self._results.items():
            columns = {n for each in result.markers() for n in _holding(cells, each, result.share)}
            if columns:
                found.append((token, frozenset(columns)))
        return tuple(found)


def _holding(cells: Any, markers: Any, share: float) -> list[int]:
    hits = markers[np.minimum(np.searchsorted(markers, cells), len(markers) - 1)] == cells
    touched = np.flatnonzero(hits.any(axis=0)).tolist()
    if len(markers) <= _FEW:
        return [int(n) for n in touched]
    needed = max(4, share * len(cells) / 4)
    return [
        n for n in touched if hits[:, n].sum() >= needed and len(set(cells[hits[:, n], n])) >= 4
    ]
