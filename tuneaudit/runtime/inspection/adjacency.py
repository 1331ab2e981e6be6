"""Finds runs of like rows that a shuffle has dealt to both sides, where no id names them.

Slices of one scan, or segments of one recording, stand next to each other in their table.
"""

from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.inspection.holdout import Holdout, Sample
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.inspection.neighbours import Dependence, NeighboursCache
from tuneaudit.runtime.records import Positions
from tuneaudit.workflow.inspections import AdjacentRows

_FEWEST_COLUMNS = 5
"""With fewer, sorting a table by one column is enough to bring like rows together."""


class Runs(NamedTuple):
    sample: Sample
    adjacent: AdjacentRows
    dependence: Dependence

    def for_model(self, model: ModelResult) -> AdjacentRows | None:
        return self.adjacent if self.dependence.helps(self.sample.skill(model)) else None


def adjacent_rows(holdout: Holdout, cache: NeighboursCache) -> Runs | None:
    train, test, sample = holdout.train.positions, holdout.test.positions, holdout.sample
    if train is None or test is None or sample.features.points.shape[1] < _FEWEST_COLUMNS:
        return None
    dealt = np.isin(test[sample.test] + 1, train).mean() > 0.3
    if not dealt or np.isin(test[sample.test], train).any():
        return None
    positions, neighbours = sample.pick(train, test), cache.of(sample)
    asked, reach = positions[neighbours.queries], min(60, (len(train) + len(test)) // 30)
    beside = np.abs(positions[neighbours.nearest[:, 0]] - asked) <= reach
    if beside.mean() < 0.7:
        return None
    found = neighbours.dependence(np.abs(asked[:, None] - positions) <= reach)
    if found.cost < 0.2 or found.z < 5 or not _classes_survive(sample, positions, reach):
        return None
    held = beside[neighbours.queries >= sample.cut]
    contrast = sample.labels.contrast(found.skill, found.honest_skill)
    return Runs(sample, AdjacentRows(int(held.sum()), len(held), contrast), found)


def _classes_survive(sample: Sample, positions: Positions, reach: int) -> bool:
    """False for a table sorted by small classes, where hiding nearby rows hides the class."""
    labels = sample.labels
    if not labels.classes:
        return True
    spans = [np.ptp(positions[labels.raw == n]) for n in np.unique(labels.raw)]
    return bool(np.median(spans) > 4 * reach)
