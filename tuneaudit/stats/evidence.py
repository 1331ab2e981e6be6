"""What the folds of a search show of its candidates, in the form that the bootstrap takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tuneaudit.stats.optimism import Floats


@dataclass(frozen=True)
class Evidence:
    """Candidates that were scored on the same folds. Higher is better, and NaN is a failure.

    A unit is what may be taken as independent: a row, a group, or a run of rows in time.
    """

    table: Floats
    """A row for each candidate and a column for each fold. Repeats follow one another."""
    support: Floats
    """For each candidate, the trials that its score rests on: see `metrics.support`."""
    repeats: int = 1
    influence: Floats | None = None
    """Of each unit on each candidate's mean score. Without it, the folds serve as units."""
    weights: Floats | None = None
    """Each unit's share of the scored rows. Given together with `influence`."""
    training_share: float = 1.0
    """How many rows a fold trains on, as a share of those that the refit gets."""

    @property
    def scores(self) -> Floats:
        means: Floats = self.table.mean(axis=1)
        return means

    @property
    def folds(self) -> int:
        """In one repeat."""
        return int(self.table.shape[1]) // self.repeats

    def of(self, chosen: Sequence[int] | NDArray[np.intp]) -> Self:
        """The evidence on some of the candidates."""
        at = np.asarray(chosen, dtype=np.intp)
        influence = None if self.influence is None else self.influence[at]
        return replace(self, table=self.table[at], support=self.support[at], influence=influence)

    def by_folds(self) -> Self:
        """The same, with the folds as units."""
        return replace(self, influence=None, weights=None)

    def by_unit(self) -> tuple[Floats, Floats]:
        """Each unit's influence on each candidate's score, and the units' weights."""
        if self.influence is not None and self.weights is not None:
            return self.influence, self.weights
        count = self.table.shape[1]
        return (self.table - self.scores[:, None]) / count, np.full(count, 1 / count)


def pool(parts: Sequence[Evidence]) -> Evidence:
    """The candidates of several searches on the same folds, in order."""
    known = [part.influence for part in parts if part.influence is not None]
    joined = replace(
        parts[0],
        table=np.vstack([part.table for part in parts]),
        support=np.concatenate([part.support for part in parts]),
    )
    if len(known) < len(parts):
        return joined.by_folds()
    return replace(joined, influence=np.vstack(known))
