"""What the bootstrap may treat as independent."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tuneaudit.search.aliases import Array, Data, Indices, Split
from tuneaudit.stats.budget import repeats_among

MAX_UNITS = 1000
"""More rows or groups than this are pooled at random, which bounds a candidate's memory."""
TIME_BLOCKS = 50


class Units(NamedTuple):
    of_row: Indices
    total: int

    def add_up(self, rows: Indices, values: Array | None = None) -> Array:
        return np.bincount(self.of_row[rows], values, self.total)


def units_of(rows: int, groups: Data = None, *, ordered: bool = False) -> Units:
    """Groups if there are any, runs of neighbours if the rows are in time order, or else rows."""
    if groups is not None:
        codes = group_codes(groups)
    elif ordered:
        codes = np.arange(rows) * min(rows, TIME_BLOCKS) // rows
    else:
        codes = np.arange(rows)
    count = int(codes.max(initial=0)) + 1
    return Units(
        np.random.default_rng(0).permutation(count)[codes] % MAX_UNITS, min(count, MAX_UNITS)
    )


def runs_forward(splits: Sequence[Split]) -> bool:
    """Whether several folds each test on rows after those they train on."""
    return len(splits) > 1 and all(map(is_forward, splits))


def is_forward(split: Split) -> bool:
    train, test = split
    return bool(train.max(initial=-1) < test.min(initial=np.iinfo(np.intp).max))


def group_codes(groups: Data) -> Indices:
    """Numbers the groups from 0. Missing values are one group."""
    values = np.asarray(groups).ravel()
    if values.dtype == object:
        with suppress(TypeError):
            if (values == values).all():
                return np.unique(values, return_inverse=True)[1]
        values = values.astype(str)
    return np.unique(values, return_inverse=True)[1]


def _rows_tested(splits: Sequence[Split]) -> int:
    return int(np.count_nonzero(np.bincount(np.concatenate([test for _, test in splits]))))


def repeats_of(splits: Sequence[Split]) -> int:
    """How many times over the folds test the same rows, as a divisor of their number."""
    times = sum(len(test) for _, test in splits) / max(1, _rows_tested(splits))
    return repeats_among(len(splits), times)
