"""The marks that statistics of a whole table leave in its values.

A range of 0 to 1, a spike at the median, or copied rows turn up in honest data too. Those are no
faults, but a report that has seen them cannot call the score clean.
"""

from itertools import takewhile
from typing import Any

import numpy as np

from tuneaudit.runtime.observe.fingerprints import cell_hashes, sample_of
from tuneaudit.runtime.observe.values import family, length, numbers
from tuneaudit.runtime.records import Floats, Hashes, Sign

_MOST_READ = 3
"""Whole columns read for each sign before giving up: noise passes the test on the sample."""
_FEWEST_ROWS, _LARGE = 20, 50_000
_MOST_MARKED = 4
_COPIES = "multiplied, with many exact copies"
_RANGE = "scaled by the minimum and maximum of all of them"
_MEDIAN = "filled with the median of all of them"


def signs_in(data: Any, hashes: Hashes | None) -> tuple[Sign, ...]:
    if family(data) in ("sparse", "list") or length(data) < _FEWEST_ROWS:
        return ()
    sample = sample_of(data)
    with np.errstate(all="ignore"):
        mean, spread = sample.mean(axis=0), sample.std(axis=0)
        ordered = np.sort(sample, axis=0)
        same = ordered[1:] == ordered[:-1]
        # Whole numbers and short decimals can equal their own mean by symmetry.
        repeated = same & (ordered[1:] != ordered[1:].round(4))
        # When the sample is the table itself, it need not be read again to rule a column out.
        slack = 1e-5 if len(sample) == length(data) else 0.3
        central = (repeated & (abs(ordered[1:] - mean) <= slack * spread)).any(axis=0)
        standard = (abs(mean) < slack) & (abs(spread - 1) < 0.4)
        precise = (ordered != ordered.round(4)).any(axis=0)
        continuous = np.flatnonzero(precise & (len(sample) - same.sum(axis=0) > 30))
        copied = len(continuous) >= 3 and hashes is not None and _has_many_copies(hashes)
        bounded = (ordered[0] >= 0) & (ordered[-1] <= 1) & precise
        bounded &= (ordered[0] < slack) & (ordered[-1] > 1 - 2 * slack)
        middle = ordered[len(sample) // 2]
        spiked = ((ordered == middle).sum(axis=0) >= 5) & (same.sum(axis=0) < 0.7 * len(sample))
        found = (
            Sign("z-score", _confirmed(data, standard, _is_z_scored)),
            Sign("mean", _confirmed(data, central, _is_filled_with_mean)),
            Sign(_COPIES, frozenset(continuous.tolist() if copied else ()), certain=False),
            Sign(_RANGE, _confirmed(data, bounded, _spans_one), certain=False),
            Sign(_MEDIAN, _confirmed(data, spiked, _has_spike_at_median), certain=False),
        )
    return tuple(sign for sign in found if sign.columns)


def markers_in(result: Any, source: Any) -> Hashes | None:
    """Long decimals that a step has made. They show where its result went, in any order of rows."""
    if "sparse" in (family(result), family(source)) or length(result) < _FEWEST_ROWS:
        return None
    made = sample_of(result)[:, :_MOST_MARKED]
    with np.errstate(all="ignore"):
        made = made[(made != made.round(4)) & (made == made)]
    return np.setdiff1d(cell_hashes(made), cell_hashes(sample_of(source)))


def _confirmed(data: Any, plausible: Any, test: Any) -> frozenset[int]:
    columns = np.flatnonzero(plausible)[:_MOST_READ].tolist()
    # In a large table, each read is a pass over all its memory, so one miss ends the search.
    passing = takewhile if length(data) > _LARGE else filter
    return frozenset(passing(lambda column: test(_column(data, column)), columns))


def _column(data: Any, position: int) -> Floats:
    if len(data.shape) == 2:
        data = (data.iloc if family(data) == "frame" else data)[:, position]
    elif len(data.shape) > 2:
        data = data[(slice(None), *np.unravel_index(position, data.shape[1:]))]
    return numbers(data, slice(None))[:, 0]


def _is_z_scored(column: Floats) -> bool:
    if not abs(column.mean()) < 1e-7:
        return False
    spread, size = column.std(), len(column)
    unit = min(abs(spread - 1), abs(spread * (size / (size - 1)) ** 0.5 - 1)) < 1e-7
    return bool(unit and (abs(column) != 1).any())  # A balanced column of -1 and 1 is not one.


def _has_many_copies(hashes: Hashes) -> bool:
    # A row and its copies have one hash, so a slice of the hashes' range is a fair sample.
    some = hashes[hashes <= np.uint64((2**64 - 1) // (len(hashes) // 4096 + 1))]
    return len(set(some.tolist())) < 0.95 * len(some)


def _spans_one(column: Floats) -> bool:
    return bool(column.min() == 0 and column.max() == 1)


def _has_spike_at_median(column: Floats) -> bool:
    values, counts = np.unique(column, return_counts=True)
    top = counts.argmax()
    stands_out = len(values) > 10 and counts[top] >= 3 * np.delete(counts, top).max()
    return bool(stands_out and values[top] != 0 and values[top] == np.median(column))


def _is_filled_with_mean(column: Floats) -> bool:
    mean = column.mean()
    filled = np.count_nonzero(abs(column - mean) <= 1e-11 * abs(mean))
    return bool(mean != mean.round(4) and 2 <= filled < len(column) - 2)
