"""Reads arrays, frames, sparse matrices and lists as numbers, without importing their libraries.

Equal values give equal numbers in any container: text stands in as a number made from its hash.
"""

from numbers import Real
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.libraries.objects import CONTAINERS
from tuneaudit.runtime.recent import Memo
from tuneaudit.runtime.records import Floats, Positions

_NUMERIC = "biuf"
_ROWS = ("list", "array")
_MISSING = ("NoneType", "NAType", "NaTType")


@Memo
def _families(kind: type) -> str:
    bases = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    return next((name for base, name in CONTAINERS.items() if base in bases), "")


def family(data: object) -> str:
    """The kind of container, or empty if it is one that the tracer does not read."""
    return _families[type(data)]


def length(data: Any) -> int:
    """The number of rows; 0 if there are none to read."""
    match family(data):
        case "":
            return 0
        case "list":
            return len(data)
        case _:
            return int(data.shape[0]) if data.shape and all(data.shape) else 0


def is_table(data: Any) -> bool:
    """Whether it has several columns, as features do and labels seldom do."""
    if family(data) == "list":
        return bool(data) and (family(data[0]) in _ROWS or type(data[0]) is dict)
    return len(data.shape) > 1 and data.shape[1] > 1


def numbers(data: Any, rows: slice | Positions) -> Floats:
    """Some rows of anything but a sparse matrix, as a new two-dimensional array."""
    match family(data):
        case "array":
            return _from_array(np.asarray(data)[rows])
        case "frame":
            return _from_frame(data if _is_all(rows, len(data)) else data.iloc[rows])
        case "series":
            plain = isinstance(data.dtype, np.dtype) and data.dtype.kind != "O"
            return _from_array(data.to_numpy()[rows]) if plain else _from_column(data.array[rows])
        case "sequence":
            return _from_column(data[rows])
        case "tensor":
            part = data.detach()[rows if isinstance(rows, slice) else rows.astype(np.int64)]
            return _from_array(part.cpu().to_dense().double().numpy())
        case "polars frame":
            return np.hstack([_from_polars(column) for column in data[rows].get_columns()])
        case "polars series":
            return _from_polars(data[rows])
        case _:
            return _from_list(data[rows] if isinstance(rows, slice) else [data[i] for i in rows])


def _is_all(rows: slice | Positions, count: int) -> bool:
    return isinstance(rows, slice) and rows.indices(count) == (0, count, 1)


def _from_array(array: Any) -> Floats:
    array = array.reshape(len(array), -1)
    if array.dtype.kind in _NUMERIC:
        # Adding zero turns -0.0 into 0.0, in the pass that makes the copy.
        return np.add(array, 0.0, dtype=np.float64, casting="unsafe")  # type: ignore[no-any-return]
    if array.dtype.kind in "mM":
        return _from_array(array.astype(f"{array.dtype.kind}8[us]").view(np.int64))
    return np.hstack([_from_objects(column.tolist()) for column in array.T])


def _from_frame(frame: Any) -> Floats:
    kinds = frame.dtypes.tolist()
    if all(isinstance(kind, np.dtype) and kind.kind in _NUMERIC for kind in kinds):
        return _from_array(frame.to_numpy(dtype=None if len(set(kinds)) == 1 else np.float64))
    cells = np.empty(frame.shape, order="F")
    for position, (_, column) in enumerate(frame.items()):
        cells[:, position : position + 1] = numbers(column, slice(None))
    return cells


def _from_column(column: Any) -> Floats:
    kind = column.dtype.kind
    if kind in _NUMERIC:
        return _from_array(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if kind == "M":
        return _from_array(column.to_numpy(dtype="M8[us]"))
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError):  # The cells are lists, or the like.
        return _from_objects(column.tolist())
    if not len(distinct):
        return np.full((len(codes), 1), np.nan)
    cells: Floats = np.append(_from_objects(distinct.tolist()), np.nan)[codes, None]
    return cells


def _from_polars(column: Any) -> Floats:
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return _from_array(column.to_numpy())
    return _from_objects(column.to_list())


def _from_list(items: Any) -> Floats:
    if type(items[0]) is dict and all(type(item) is dict for item in items):
        items = [list(item.values()) for item in items]  # As from `to_dict("records")`.
    if family(items[0]) in _ROWS:
        try:
            array = np.array(items)
            return _from_array(array if array.dtype.kind in _NUMERIC else np.array(items, object))
        except (ValueError, TypeError, RuntimeError):  # The rows differ in length or in kind.
            pass
    return _from_objects(items)


def _from_objects(items: Any) -> Floats:
    try:
        read: Any = {item: _number(item) for item in set(items)}.__getitem__
    except TypeError:
        read = _number
    return _from_array(np.fromiter(map(read, items), np.float64, len(items)))


def _number(item: Any) -> float:
    if type(item) is not str:
        if isinstance(item, Real | np.bool_):
            return float(item)
        if type(item).__name__ in _MISSING:
            return np.nan
        item = str(item.tolist() if isinstance(item, np.ndarray) else item)
    return float(xxh3_64_intdigest(item.encode(errors="surrogatepass")) >> 11)
