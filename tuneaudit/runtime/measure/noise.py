"""How far a difference between two scores could be down to the rows that were drawn."""

from collections.abc import Callable, Sequence
from math import hypot, isfinite
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.records import Positions
from tuneaudit.stats.intervals import StandardError, fold_margin, student
from tuneaudit.stats.jackknife import jackknife

RowScorer = Callable[["Positions | None"], float]
"""A score on some of the held-out rows, or on all."""


class ReplayedScore(NamedTuple):
    values: Sequence[float]
    """One for each fold, or the only one."""
    on_rows: RowScorer | None = None
    rows: int = 0
    resplit: bool = False
    """Whether it is taken on other rows than the program's score."""

    @property
    def value(self) -> float:
        return fmean(self.values)


class Difference(NamedTuple):
    value: float
    standard_error: float | None
    stands_out: bool | None
    """By a two-sided t test at 5%."""


def difference(first: ReplayedScore, second: ReplayedScore) -> Difference:
    return judged(first.value - second.value, _error(first, second))


def judged(value: float, error: StandardError | None) -> Difference:
    if error is None or not isfinite(error.value):
        return Difference(value, None, None)
    return Difference(value, error.value, abs(value) > error.value * student(error.degrees) + 1e-12)


def row_error(score: RowScorer, rows: int) -> StandardError:
    return jackknife(score, np.random.default_rng(0).permutation(rows))


def _error(first: ReplayedScore, second: ReplayedScore) -> StandardError | None:
    if (folds := len(first.values)) == len(second.values) > 1:
        margin = fold_margin(stdev(np.subtract(first.values, second.values).tolist()), folds)
        return StandardError(margin / student(folds - 1), folds - 1)
    one, other = first.on_rows, second.on_rows
    if one is None or other is None:
        return None
    if (first.resplit, first.rows) == (second.resplit, second.rows):
        return row_error(lambda kept: one(kept) - other(kept), first.rows)
    errors = row_error(one, first.rows), row_error(other, second.rows)
    return StandardError(hypot(*(e.value for e in errors)), min(e.degrees for e in errors))
