"""Compares, cuts and rebuilds tables in whatever container the user keeps them."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tuneaudit.libraries.objects import SPARSE_MODULE
from tuneaudit.runtime.measure.adapters import sklearn
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.records import Positions


def take(data: Any, rows: "Positions | None") -> Any:
    if rows is None or data is None:
        return data
    return sklearn.rows_of(data.tocsr() if family(data) == "sparse" else data, rows)


def stacked(first: Any, second: Any) -> Any:
    """The rows of one table above those of another, in the first one's container."""
    match family(first):
        case "list":
            return [*first, *second]
        case "array":
            return np.concatenate([first, np.asarray(second)])
        case "sparse":
            return sys.modules[SPARSE_MODULE].vstack([first, second], format="csr")
        case _:
            return sys.modules[type(first).__module__.partition(".")[0]].concat([first, second])


def width(data: Any) -> int:
    if family(data) == "list":
        return len(data[0]) if family(data[0]) in ("list", "array") else 1
    return int(np.prod(data.shape[1:]))


def cells(data: Any) -> NDArray[np.float32]:
    """In single precision, so that a table is still known after a cast."""
    dense = data.toarray() if family(data) == "sparse" else data
    with np.errstate(over="ignore"):
        values = numbers(dense, slice(None)).astype(np.float32)
    values[np.isnan(values)] = np.nan
    return values


def same(a: Any, b: Any) -> bool:
    if not length(a) or length(a) != length(b) or width(a) != width(b):
        return False
    if family(a) == family(b) == "sparse":
        return bool((a != b).nnz == 0)
    return np.array_equal(cells(a), cells(b), equal_nan=True)


def column_keys(data: Any) -> list[int]:
    return _keys(cells(data).T)


def row_keys(data: Any) -> list[int]:
    if family(data) != "sparse":
        return _keys(cells(data))
    table = data.tocsr().sorted_indices()
    ends = table.indptr[1:-1]
    pieces = zip(np.split(table.indices.astype(int), ends), np.split(table.data, ends), strict=True)
    return [xxh3_64_intdigest(where.tobytes() + values.tobytes()) for where, values in pieces]


def _keys(lines: NDArray[np.float32]) -> list[int]:
    return [xxh3_64_intdigest(line.tobytes()) for line in np.ascontiguousarray(lines)]


def shaped_like(model: Any, data: Any) -> Any:
    """`data` in the container that the user put `model` in."""
    if family(data) == "sparse" and family(model) != "sparse":
        data = data.toarray()
    if family(model) == "array":
        array = np.asarray(data, dtype=model.dtype if model.dtype.kind == "f" else None)
        return array.ravel() if model.ndim == 1 else array
    if family(model) == "frame" and family(data) != "frame":
        names = model.columns if width(model) == width(data) else None
        return type(model)(np.asarray(data), columns=names).infer_objects()
    return data


def put(target: Any, places: list[int], source: Any, columns: list[int]) -> None:
    """Overwrites some columns of `target`, which must be a copy."""
    if family(target) not in ("array", "frame"):
        raise CannotReplay(f"the columns of a `{type(target).__name__}` cannot be replaced")
    values = source.toarray() if family(source) == "sparse" else np.asarray(source)
    values = values.reshape(len(values), -1)
    for place, column in zip(places, columns, strict=True):
        if family(target) == "frame":
            target.isetitem(place, values[:, column])
            target.isetitem(place, target.iloc[:, place].infer_objects())
        else:
            target.reshape(len(target), -1)[:, place] = values[:, column]
