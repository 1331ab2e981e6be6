"""Fingerprints of tables: a hash for each row, and one for a sample of each column."""

import weakref
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.runtime.observe.markers import Markers
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.recent import ByIdentity, Recent
from tuneaudit.runtime.records import (
    Fingerprint,
    Floats,
    Hashes,
    Marked,
    Positions,
    PredictionFingerprint,
    SplitInput,
    SplitSide,
    TargetLeak,
)

SAMPLE = 256
"""At most this many rows, from all along it, stand for a table."""
_FLOAT = np.dtype(np.float64)
_BLOCK = 16_000
"""Cells hashed at a time: few enough to stay in the cache, and under malloc's mmap threshold."""
_FRAME_BLOCK = 1_000_000
"""Cells read from a frame at a time, as each read has a fixed cost for each column."""


def scramble(values: Hashes) -> Hashes:
    values = values * np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(29)
    values *= np.uint64(0xBF58476D1CE4E5B9)
    return values ^ (values >> np.uint64(32))


def _weights_at(positions: Any) -> Hashes:
    return scramble(positions.astype(np.uint64) + np.uint64(1)) | np.uint64(1)


@lru_cache(maxsize=32)
def _weights(count: int) -> Hashes:
    return _weights_at(np.arange(count))


def _bits(cells: Floats) -> Hashes:
    """Reuses `cells`. Zero stays zero, so a sparse matrix hashes as its dense twin does."""
    if (missing := np.isnan(cells)).any():
        cells[missing] = np.nan
    bits = cells.view(np.uint64)
    # Whole numbers differ only in their high bits, which a product would mostly discard.
    bits ^= bits >> np.uint64(32)
    return bits


def hash_rows(cells: Floats) -> Hashes:
    step = max(1, _BLOCK // cells.shape[1])
    if len(cells) > step:
        return np.concatenate(
            [hash_rows(cells[at : at + step]) for at in range(0, len(cells), step)]
        )
    hashes: Hashes = np.einsum("ij,j->i", _bits(cells), _weights(cells.shape[1]))
    return hashes


def _dense_hashes(data: Any, size: int, width: int) -> Hashes:
    numeric = family(data) == "array" and data.dtype.kind != "O"
    step = max(1, (_BLOCK if numeric else _FRAME_BLOCK) // width)
    if family(data) == "list":
        step = size  # Whether its rows are ragged must be settled once.
    hashes = np.empty(size, np.uint64)
    for at in range(0, size, step):
        hashes[at : at + step] = hash_rows(numbers(data, slice(at, at + step)))
    return hashes


def _sparse_hashes(matrix: Any) -> Hashes:
    matrix = matrix.tocsr()
    size = matrix.shape[0]
    hashes = np.empty(size, np.uint64)
    step = max(1, _BLOCK * size // max(matrix.nnz, size))
    for at in range(0, size, step):
        bounds = matrix.indptr[at : at + step + 1]
        stored = slice(bounds[0], bounds[-1])
        terms = _bits(matrix.data[stored].real + np.float64(0)) * _weights_at(
            matrix.indices[stored]
        )
        totals = np.zeros(len(terms) + 1, np.uint64)
        np.cumsum(terms, out=totals[1:])
        hashes[at : at + step] = np.diff(totals[bounds - bounds[0]])
    return hashes


@lru_cache(maxsize=64)
def spaced(size: int) -> slice | Positions:
    """One row from each of `SAMPLE` equal stretches.

    A fixed step could fall in with folds such as `id % 4`, and take the same rows from two.
    """
    if size <= SAMPLE:
        return slice(0, size)
    starts = np.arange(SAMPLE + 1) * size // SAMPLE
    offsets = (_weights(SAMPLE) >> np.uint64(33)).astype(np.int64) % np.diff(starts)
    positions: Positions = starts[:-1] + offsets
    return positions


def sample_of(data: Any, positions: Positions | None = None) -> Floats:
    """The sample of dense data, or of the given rows of it."""
    if positions is None:
        return numbers(data, spaced(length(data)))
    return numbers(data, positions[spaced(len(positions))])


def hash_sample(sample: Floats, size: int) -> int:
    return xxh3_64_intdigest(sample.tobytes(), seed=size)


def varied(sample: Floats, turns: int) -> Any:
    """For each column, whether it rises and falls too often to be constant, sorted or a counter."""
    later, earlier = sample[1:], sample[:-1]
    return np.minimum((later > earlier).sum(axis=0), (later < earlier).sum(axis=0)) >= turns


def hash_columns(sample: Floats) -> Hashes:
    with np.errstate(all="ignore"):  # They are of single precision, to survive a cast to it.
        bits = sample.astype(np.float32).view(np.uint32).astype(np.uint64)
    column_hashes: Hashes = (_weights(SAMPLE)[: len(sample)] @ bits) * varied(sample, 6)
    return column_hashes


def from_hashes(
    hashes: Hashes,
    width: int,
    sample_hash: int = 0,
    column_hashes: Hashes | None = None,
    marked: Marked = (),
) -> Fingerprint:
    key = xxh3_64_intdigest(hashes.data, seed=width)
    digest = sum(
        int(scramble(hashes[at : at + _BLOCK]).sum()) for at in range(0, len(hashes), _BLOCK)
    )
    return Fingerprint(
        len(hashes), width, key, digest % 2**64, sample_hash, column_hashes, hashes, marked
    )


def _labelled(found: Fingerprint, data: Any) -> Fingerprint:
    """Adds a frame's row labels, if its rows are too alike to be told apart by their values."""
    if family(data) != "frame" or found.hashes is None:
        return found
    head = found.hashes[:SAMPLE].tolist()
    if 2 * len(set(head)) > len(head) or not data.index.is_unique or data.index.nlevels > 1:
        return found
    return found._replace(row_labels=hash_rows(numbers(data.index, slice(None))))


def _sampled(data: Any) -> tuple[Floats, int] | None:
    """The sample and the length of dense data."""
    if (
        type(data) is np.ndarray
        and data.dtype.char in "dlq"
        and data.size
        and data.ndim
        and len(data) <= SAMPLE
    ):
        # The usual case in a loop of tiny fits, where every microsecond shows.
        return (data + 0.0).reshape(len(data), -1), len(data)
    size = length(data)
    return (numbers(data, spaced(size)), size) if size and family(data) != "sparse" else None


def sample_hash(data: Any) -> int | None:
    if (
        type(data) is np.ndarray
        and data.dtype.char in "lq"
        and data.ndim == 1
        and 0 < len(data) <= SAMPLE
    ):
        return xxh3_64_intdigest(data.astype(_FLOAT).data, len(data))
    return hash_sample(*sampled) if (sampled := _sampled(data)) else None


def predictions_of(data: Any) -> PredictionFingerprint | None:
    if sampled := _sampled(data):
        return PredictionFingerprint(id(data), sampled[1], hash_sample(*sampled), sampled[0])
    return None


class Contents(NamedTuple):
    """What a library's container was made from, which cannot be read back from it."""

    rows: Fingerprint
    labels: int | None
    target_leak: TargetLeak


CONTAINERS: ByIdentity[Contents] = ByIdentity()


class Fingerprints:
    """Takes fingerprints, and spares a second pass over an object that looks unchanged."""

    def __init__(self) -> None:
        self.parents: Recent[tuple[int, int | None], SplitInput] = Recent(8)
        self.target_leak: Recent[tuple[int, int | None], TargetLeak] = Recent(64)
        self.sides: Recent[tuple[int, int | None, int], SplitSide] = Recent(64)
        """Of the folds of small tables, which loops over settings ask for again and again."""
        self.markers = Markers()
        self._small: Recent[tuple[int, int], Fingerprint] = Recent(64)
        self._objects: Recent[int, tuple[weakref.ref[Any], Fingerprint]] = Recent(256)

    def of(self, data: Any, *, whole: bool = False) -> Fingerprint | None:
        if type(data) is np.ndarray and data.ndim == 2 and len(data) <= SAMPLE and not whole:
            # In a loop of tiny fits, the same few tables come again and again.
            plain = data.dtype is _FLOAT and data.flags.c_contiguous
            if plain and (
                known := self._small.get((xxh3_64_intdigest(data.data, len(data)), data.shape[1]))
            ):
                return known
        if not (sampled := _sampled(data)):
            if length(data):
                return self._of_sparse(data, whole)
            return contents.rows if (contents := CONTAINERS.get(data)) else None
        sample, size = sampled
        width, seen = sample.shape[1], hash_sample(sample, size)
        if size <= SAMPLE:
            if known := self._small.get((seen, width)):
                return self._remember(data, known) if whole else known
            column_hashes = hash_columns(sample)
            marked = self.markers.found_in(sample)
            found = _labelled(
                from_hashes(hash_rows(sample), width, seen, column_hashes, marked), data
            )
            return self._small.put((seen, width), self._remember(data, found))
        if not whole and (known := self._recall(data, seen)):
            return known
        hashes, marked = _dense_hashes(data, size, width), self.markers.found_in(sample)
        found = _labelled(from_hashes(hashes, width, seen, hash_columns(sample), marked), data)
        return self._remember(data, found)

    def of_side(self, data: Any, parent: Fingerprint, positions: Positions) -> Fingerprint:
        """The fingerprint of rows taken from `parent`, without another pass over their values."""
        assert parent.hashes is not None
        hashes = parent.hashes[positions]
        if family(data) == "sparse":
            found = from_hashes(hashes, parent.width, _sparse_sample_hash(data))
        else:
            sample = sample_of(data)
            found = from_hashes(
                hashes, parent.width, hash_sample(sample, len(hashes)), hash_columns(sample)
            )
            if found.size <= SAMPLE:
                self._small.put((found.sample_hash, found.width), found)
        return self._remember(data, found)._replace(hashes=None)

    def labels(self, X: object, y: object) -> int | None:
        """The sample hash of `y`, or of the labels in the container `X`."""
        if y is not None:
            return sample_hash(y)
        return contents.labels if (contents := CONTAINERS.get(X)) else None

    def has_seen(self, data: object) -> bool:
        known = self._objects.get(id(data))
        return known is not None and known[0]() is data

    def _of_sparse(self, matrix: Any, whole: bool) -> Fingerprint:
        seen = _sparse_sample_hash(matrix)
        if not whole and (known := self._recall(matrix, seen)):
            return known
        return self._remember(matrix, from_hashes(_sparse_hashes(matrix), matrix.shape[-1], seen))

    def _recall(self, data: object, seen: int) -> Fingerprint | None:
        known = self._objects.get(id(data))
        return known[1] if known and known[0]() is data and known[1].sample_hash == seen else None

    def _remember(self, data: object, found: Fingerprint) -> Fingerprint:
        if found.sample_hash and family(data) != "list":
            self._objects.put(
                id(data), (weakref.ref(data), found._replace(hashes=None, row_labels=None))
            )
        return found


def _sparse_sample_hash(matrix: Any) -> int:
    if matrix.format not in ("csr", "csc") or not matrix.nnz:
        return 0
    stored = spaced(matrix.nnz)
    return hash_sample(np.append(matrix.data[stored], matrix.indices[stored]), matrix.nnz)
