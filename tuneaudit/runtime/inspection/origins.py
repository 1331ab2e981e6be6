"""Finds the ids and dates of a model's rows in the tables that they came from.

A model seldom gets these columns, so they are sought in the frames that the program has cut up and
in its variables. A table counts only if one of its columns rises and falls with the model's rows.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.inspection.columns import array_of, column_names, row_hashes
from tuneaudit.runtime.inspection.dates import from_iso
from tuneaudit.runtime.inspection.inputs import LARGE, SMALL, held
from tuneaudit.runtime.observe.fingerprints import varied
from tuneaudit.runtime.observe.values import family, is_table, length, numbers
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import Positions
from tuneaudit.workflow.naming import may_mean_entity, may_mean_time

NamedColumns = dict[str, NDArray[Any]]

_PROBES = 64
_MANY_ROWS = 100_000
"""Of a longer table, only columns that are named as ids or hold dates are read."""
_MAX_TABLES = 12
_MAX_PROBED_COLUMNS = 64


class RowSource(NamedTuple):
    """What is known of some rows beyond the model's input."""

    columns: NamedColumns
    positions: Positions | None = None
    """In the longest table that holds them."""
    labels: NDArray[Any] | None = None


class _KnownSide(NamedTuple):
    shapes: set[bytes]
    whole: RowSource
    positions: Positions


class Origins:
    def __init__(self) -> None:
        self._frames: Recent[int, Callable[[], Any]] = Recent(4)
        self._sides: Recent[int, _KnownSide] = Recent(8)
        self._count = 0
        self._widest: Any = None
        self.names: set[str] = set()
        """Of the columns of every frame that has been seen."""

    def add_frame(self, frame: Any) -> None:
        """A small frame is kept, since it may be a local of a function that returns first."""
        rows, width = frame.shape
        if id(frame) not in self._frames:
            self.names.update(column_names(frame))
        self._frames.put(id(frame), held(frame, rows * width))
        wider = self._widest is None or width >= self._widest.shape[1]
        if SMALL < rows * width <= LARGE and wider:
            self._widest = frame

    def release(self) -> None:
        """Lets go of the one frame of medium size that was kept until a holdout was examined."""
        self._widest = None

    def add_split(
        self, X: Any, y: Any, sides: Iterable[Positions], scope: Mapping[str, Any], wanted: set[str]
    ) -> None:
        whole = self.find(X, y, scope, wanted)
        if length(X) > _MANY_ROWS and not whole.columns:
            return
        if length(y) == length(X) <= _MANY_ROWS and family(y) != "sparse":
            whole = whole._replace(labels=array_of(y))
        for positions in sides:
            self._count += 1
            shapes = _shapes([X, y], positions[_probes(len(positions))])
            self._sides.put(self._count, _KnownSide(shapes, whole, positions))

    def find(self, X: Any, y: Any, scope: Mapping[str, Any], wanted: set[str]) -> RowSource:
        """`scope` holds the program's variables, and `wanted` names columns to keep in any case."""
        size = length(X)
        shapes = _shapes([X, y], _probes(size))
        columns, positions, labels, longest = _named_arrays(scope, size, wanted), None, None, 0
        if family(X).endswith("frame"):
            columns |= _ids_and_dates(X, slice(None), wanted)
        aligned: dict[int, Positions] = {}
        # By length, since a table is often made of some columns of another.
        for table in self._tables(scope, size):
            self.names.update(column_names(table))
            if table is not X and (rows := _rows_in(table, X, y, shapes, aligned)) is not None:
                aligned[length(table)] = rows
                named = _named_arrays(scope, length(table), wanted)
                columns = {name: values[rows] for name, values in named.items()} | columns
                if family(table).endswith("frame"):
                    columns = _ids_and_dates(table, rows, wanted, columns) | columns
                if length(table) > longest:
                    positions, longest = rows, length(table)
        for side in reversed(self._sides.values()):
            if len(side.positions) == size and side.shapes & shapes:
                whole, positions = side.whole, side.positions
                columns |= {name: values[positions] for name, values in whole.columns.items()}
                labels = None if whole.labels is None else whole.labels[positions]
                break
        self.names.update(columns, column_names(X), column_names(y))
        return RowSource(columns, positions, labels)

    def _tables(self, scope: Mapping[str, Any], size: int) -> list[Any]:
        kept = (frame() for frame in reversed(self._frames.values()))
        tables = {
            id(value): value
            for value in (self._widest, *kept, *scope.values())
            if family(value) in ("frame", "polars frame", "array", "tensor")
            and length(value) >= size
            and len(value.shape) > 1
        }
        return sorted(tables.values(), key=lambda table: "frame" not in family(table))[
            :_MAX_TABLES
        ][::-1]


def _probes(size: int) -> Positions:
    return np.linspace(0, size - 1, min(size, _PROBES)).astype(np.intp)


def _shapes(tables: Iterable[Any], rows: Positions) -> set[bytes]:
    """How each column rises and falls over these rows, which scaling and encoding leave alone."""
    shapes: set[bytes] = set()
    for table in tables:
        if length(table) and family(table) != "sparse":
            cells = numbers(table, rows)
            cells = cells[:, :: -(-cells.shape[1] // _MAX_PROBED_COLUMNS)]
            steps = (cells[1:] > cells[:-1]).astype(np.int8) - (cells[1:] < cells[:-1])
            for column in steps.T[varied(cells, max(3, min(6, len(cells) // 4)))]:
                shapes |= {column.tobytes(), (-column).tobytes()}
    return shapes


def _rows_in(
    table: Any, X: Any, y: Any, shapes: set[bytes], aligned: Mapping[int, Positions]
) -> Positions | None:
    """Where the rows of `X` stand in the table, if it holds them."""
    probes = _probes(length(X))
    likely = [aligned[length(table)]] if length(table) in aligned else []
    for rows in chain(likely, _alignments(table, X, y)):
        if (rows >= 0).all() and shapes & _shapes([table], rows[probes]):
            return rows
    return None


def _alignments(table: Any, X: Any, y: Any) -> Iterator[Positions]:
    """By position, by index label, and by value."""
    if length(table) == length(X):
        yield np.arange(length(X))
    if family(table) == "frame" and table.index.is_unique:
        for part in (X, y):
            if family(part) in ("frame", "series") and part.index.nlevels == table.index.nlevels:
                yield table.index.get_indexer(part.index)
                return
    names = column_names(X)
    if family(table).endswith("frame") and names and set(names) <= set(table.columns):
        table = table[names]
    if length(X) < length(table) <= _MANY_ROWS and table.shape[1:] == getattr(X, "shape", ())[1:]:
        known, sought = row_hashes(table), row_hashes(X)
        order = np.argsort(known)
        rows = order[np.searchsorted(known, sought, sorter=order) % len(known)]
        # Equal rows cannot be told apart, and may belong to different entities.
        if len(np.unique(known)) > 0.99 * len(known):
            yield np.where(known[rows] == sought, rows, -1)


def _named_arrays(scope: Mapping[str, Any], size: int, wanted: set[str]) -> NamedColumns:
    """Variables such as `subject_ids`, with a value for each row."""
    return {
        name: np.asarray(value)
        for name, value in scope.items()
        if family(value) in ("array", "series", "list", "polars series")
        and length(value) == size
        and (name in wanted or may_mean_entity(name))
        and not is_table(value)
        and np.ndim(value) == 1
    }


def _ids_and_dates(
    frame: Any, rows: Positions | slice, wanted: set[str], known: Iterable[str] = ()
) -> NamedColumns:
    found = {}
    for name, column in _columns(frame):
        if name in known:
            continue
        dated, whole = _dtype(column)
        named = name in wanted or may_mean_entity(name)
        if family(column) != "polars series" and "period" in str(column.dtype):
            column, dated = column.array.to_timestamp(), True
        if dated:
            found[name] = numbers(column, rows)[:, 0].astype(np.int64).view("M8[us]")
        elif named or (whole and len(frame) <= _MANY_ROWS):
            found[name] = np.asarray(column)[rows]
            if found[name].dtype.kind == "O" and (may_mean_time(name) or name in wanted):
                found[name] = from_iso(found[name])
    return found


def _columns(frame: Any) -> Iterator[tuple[str, Any]]:
    if family(frame) != "frame":
        yield from zip(frame.columns, frame.get_columns(), strict=True)
        return
    for level, name in enumerate(frame.index.names):
        if (values := frame.index.get_level_values(level)).dtype.kind == "M" or name is not None:
            yield str(name or "index"), values
    if frame.shape[1] <= 10 * _MAX_PROBED_COLUMNS:
        yield from ((name, column) for name, column in frame.items() if isinstance(name, str))


def _dtype(column: Any) -> tuple[bool, bool]:
    """Whether the column holds dates, and whether it holds whole numbers or text."""
    if family(column) == "polars series":
        return str(column.dtype).startswith("Date"), not column.dtype.is_float()
    return column.dtype.kind == "M", column.dtype.kind in "iuOU"
