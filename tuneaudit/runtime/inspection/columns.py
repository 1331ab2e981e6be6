"""Reads sampled rows of a model's input as columns, and places them in a space of distances."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.observe.fingerprints import Fingerprints
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.records import Floats, Hashes, Mask, Positions

Points = NDArray[np.float32]

MAX_COLUMNS = 256
"""A wider table is represented by evenly spaced columns."""
_HASHED_WIDTH = 256
_MAX_LEVELS = 24
_MAX_CHARACTERS = 400
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Features:
    cells: Floats
    """One column for each feature. A string stands in as a number made from its hash."""
    names: tuple[str, ...]
    """Empty if the columns have no names."""
    categorical: Mask
    documents: tuple[Points, ...] = ()
    """Unit vectors for each column of free text, or for a sparse matrix."""

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column}"

    @cached_property
    def blocks(self) -> list[Points]:
        """For each column its coordinates: standardised ranks, or one-hot levels."""
        return [
            _one_hot(column) if categorical else _ranked(column)
            for column, categorical in zip(self.cells.T, self.categorical, strict=True)
        ]

    @cached_property
    def points(self) -> Points:
        """The rows as points, such that like rows are close."""
        weight = np.float32(max(1.0, len(self.blocks) ** 0.5))
        return np.hstack([*self.blocks, *(vectors * weight for vectors in self.documents)])


NO_FEATURES = Features(np.empty((0, 0)), (), np.empty(0, bool))


def features_of(parts: Sequence[tuple[Any, Positions]]) -> Features:
    """The given rows of each table, stacked. The tables have the same columns."""
    first = parts[0][0]
    if family(first) == "sparse":
        vectors = np.vstack([_hashed_matrix(X.tocsr()[rows]) for X, rows in parts])
        return Features(np.empty((len(vectors), 0)), (), np.empty(0, bool), (vectors,))
    cells = np.vstack([numbers(X, rows) for X, rows in parts])
    kept = np.arange(cells.shape[1])[:: -(-cells.shape[1] // MAX_COLUMNS)]
    strings = _string_columns(first)
    texts = {
        n: [text for X, rows in parts for text in column_of(X, n)[rows].tolist()]
        for n in strings
        if _is_prose(column_of(first, n)[parts[0][1][:50]])
    }
    names = column_names(first)
    return Features(
        cells[:, kept],
        tuple(names[n] for n in kept) if names else (),
        np.isin(kept, strings),
        tuple(map(_hashed_words, texts.values())),
    )


def column_names(X: Any) -> list[str]:
    """Empty for an array, and for a frame whose columns are only numbered."""
    names = list(X.columns) if family(X).endswith("frame") else [getattr(X, "name", None)]
    return list(map(str, names)) if any(isinstance(name, str) for name in names) else []


def column_of(X: Any, position: int) -> NDArray[Any]:
    match family(X):
        case "frame":
            return np.asarray(X.iloc[:, position])
        case "polars frame":
            return np.asarray(X.to_series(position))
    array = np.asarray(X, dtype=object if family(X) == "list" else None)
    return array.reshape(len(array), -1)[:, position]


def array_of(values: Any) -> NDArray[Any]:
    return np.asarray(values.detach().cpu() if family(values) == "tensor" else values)


def rows_of(X: Any, positions: Positions) -> Any:
    match family(X):
        case "frame" | "series":
            return X.iloc[positions]
        case "list":
            return [X[n] for n in positions]
        case "sparse":
            return X.tocsr()[positions]
    return X[positions]


def row_hashes(X: Any) -> Hashes:
    fingerprint = Fingerprints().of(X, whole=True)
    assert fingerprint is not None and fingerprint.hashes is not None
    return fingerprint.hashes


def is_among(keys: NDArray[Any], pool: NDArray[Any]) -> Mask:
    """`np.isin`, without sorting the longer of the two."""
    if len(pool := pool.ravel()) > len(keys):
        pool = pool[is_among(pool, keys)]
    if not len(pool):
        return np.zeros(len(keys), bool)
    pool = np.sort(pool)
    return np.asarray(pool[np.searchsorted(pool, keys) % len(pool)] == keys)


def codes_of(values: NDArray[Any]) -> Positions:
    """Numbers from 0, equal where the values are. Gaps are a level of their own."""
    if values.dtype.kind not in "biu":
        values = numbers(values, slice(None))[:, 0]
    return np.unique(values, return_inverse=True)[1]


def is_missing(values: NDArray[Any]) -> Mask:
    if values.dtype.kind in "biu":
        return np.zeros(len(values), bool)
    if values.dtype.kind in "mM":
        return np.asarray(np.isnat(values))
    return np.asarray(np.isnan(numbers(values, slice(None))[:, 0]))


def _string_columns(X: Any) -> list[int]:
    match family(X):
        case "tensor":
            return []
        case "frame":
            return [n for n, kind in enumerate(X.dtypes) if kind.kind in "OUS"]
        case "polars frame":
            return [n for n, t in enumerate(X.dtypes) if not (t.is_numeric() or t.is_temporal())]
    head = rows_of(X, np.arange(min(20, length(X))))
    array = np.asarray(head, dtype=object if family(X) == "list" else None)
    if array.dtype.kind not in "OUS":
        return []
    columns = array.reshape(len(array), -1).T
    return [n for n, cells in enumerate(columns) if any(isinstance(c, str) for c in cells)]


def _is_prose(cells: NDArray[Any]) -> bool:
    texts = [cell for cell in cells.tolist() if isinstance(cell, str)]
    return len(set(texts)) > len(cells) / 2 and sum(t.count(" ") for t in texts) >= 3 * len(cells)


def _ranked(column: Floats) -> Points:
    """Ranks, as trees see a column: neither its scale nor its outliers matter."""
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes] / len(column)
    return ((ranks - 0.5) * 12**0.5).astype(np.float32)[:, None]


def _one_hot(column: Floats) -> Points:
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
    return np.asarray(codes[:, None] == common[counts[common] > len(column) / 200], np.float32)


def _hashed_words(texts: list[Any]) -> Points:
    """Each text's set of words, weighted by how rare they are."""
    words = [set(_WORD.findall(str(text)[:_MAX_CHARACTERS].lower())) for text in texts]
    hashes = np.array([crc32(w.encode(errors="replace")) for ws in words for w in ws], np.int64)
    _, codes, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    # A word that occurs once, such as a ticket number, cannot be learned from.
    weights = np.where(counts > 1, np.log(1 + len(texts) / counts), 0)[codes]
    return _hashed([len(ws) for ws in words], hashes, weights)


def _hashed_matrix(matrix: Any) -> Points:
    return _hashed(np.diff(matrix.indptr), matrix.indices.astype(np.int64), matrix.data)


def _hashed(lengths: Any, keys: NDArray[np.int64], weights: Floats) -> Points:
    """Sparse rows as unit vectors of a fixed width, by signed feature hashing."""
    mixed = (keys * 2654435761) >> 12
    slots = np.repeat(np.arange(len(lengths)) * _HASHED_WIDTH, lengths) + mixed % _HASHED_WIDTH
    signed = np.where(mixed & _HASHED_WIDTH, weights, -1.0 * weights)
    vectors = np.bincount(slots, signed, len(lengths) * _HASHED_WIDTH).reshape(len(lengths), -1)
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)
