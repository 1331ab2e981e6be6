"""Finds held-out rows with a copy among the training rows, where that raises the score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.inspection.columns import codes_of, column_names, is_among, row_hashes
from tuneaudit.runtime.inspection.holdout import Holdout, Sample
from tuneaudit.runtime.inspection.labels import Labels, ModelResult
from tuneaudit.runtime.inspection.neighbours import (
    Dependence,
    Neighbours,
    NeighboursCache,
    nearest,
    squared_distances,
)
from tuneaudit.runtime.observe.values import family
from tuneaudit.runtime.records import Floats, Mask, Positions
from tuneaudit.workflow.inspections import Copies
from tuneaudit.workflow.naming import may_mean_entity

_FEWEST_COPIES = 5
_MANY_ROWS = 100
"""With fewer rows that have no copy, the model's score on them says too little."""
_CHANCE = 0.2
"""Copies count if shuffling each column leaves less than this share of them."""
_JUMP, _JUMP_IN_TEXT = 0.45, 0.7
"""Near-copies are closer than this share of the distance to the next row."""


class Twins(NamedTuple):
    """Copies that a model could profit from."""

    sample: Sample
    rows: Positions
    """Among the sample's held-out rows, those that were examined."""
    copied: Mask
    exact: bool
    dependence: Dependence

    def for_model(self, model: ModelResult) -> Copies | None:
        """None if this model does not profit from them."""
        sample, rows, copied, exact, dependence = self
        labels, losses = sample.labels, sample.losses(model)
        counts = int(copied.sum()), len(copied), exact
        if losses is not None and (~copied).sum() >= _FEWEST_COPIES:
            if _raises_the_score(labels, losses := losses[rows], copied):
                skills = labels.skill(losses[copied]), labels.skill(losses[~copied])
                return Copies(*counts, labels.contrast(*skills), own_model=True)
            if (~copied).sum() >= _MANY_ROWS:
                return None
        if dependence.cost >= 0.1 and dependence.helps(sample.skill(model)):
            contrast = labels.contrast(dependence.skill, dependence.honest_skill)
            return Copies(*counts, contrast, own_model=False)
        return None


def without_row_ids(holdout: Holdout) -> Holdout:
    """A copy gets an id of its own, which a pipeline usually leaves out."""
    X = holdout.train.X
    names = column_names(X) if family(X).endswith("frame") else []
    ids = [
        name
        for name in filter(may_mean_entity, names)
        if name in holdout.others
        and len(np.unique(codes_of(head := holdout.others[name][0][:2000]))) == len(head)
    ]
    kept = [name for name in X.columns if name not in ids] if ids else []
    if not kept or column_names(holdout.test.X) != names:
        return holdout
    train, test = (side._replace(X=side.X[kept]) for side in (holdout.train, holdout.test))
    return replace(holdout, train=train, test=test)


def exact_copies(holdout: Holdout, cache: NeighboursCache) -> Twins | None:
    train, test = row_hashes(holdout.train.X), row_hashes(holdout.test.X)
    if is_among(test[holdout.sample.test], train).sum() < _FEWEST_COPIES:
        return None
    sample = holdout.sample_sharing(train, test)
    keys = sample.pick(train, test)
    copied = is_among(keys[sample.cut :], keys[: sample.cut])
    if _equal_by_chance(sample) > _CHANCE * copied.sum():
        return None
    neighbours = cache.of(sample)
    twins = keys[neighbours.queries, None] == keys
    twins[np.arange(len(twins)), neighbours.queries] = False
    return _if_they_could_matter(neighbours, twins, np.arange(len(copied)), copied, exact=True)


def near_copies(holdout: Holdout, cache: NeighboursCache) -> Twins | None:
    """Rows that are far closer to a few others than to the rest, as reworded or noisy ones are."""
    sample = holdout.sample
    neighbours = cache.of(sample)
    jump = _JUMP_IN_TEXT if sample.features.documents else _JUMP
    close = _before_the_jump(neighbours.distances, jump)
    held = neighbours.queries >= sample.cut
    copied = (close & (neighbours.nearest < sample.cut))[held].sum(axis=1) > 0
    # Held-out rows that equal each other have the same distances, and are one piece of evidence.
    distinct = len(np.unique(neighbours.distances[held][copied].round(3), axis=0))
    if distinct < _FEWEST_COPIES or _close_by_chance(sample) > _CHANCE * close[:, 0].mean():
        return None
    twins = np.zeros((len(close), len(sample.labels.values)), bool)
    np.put_along_axis(twins, neighbours.nearest, close, axis=1)
    rows = neighbours.queries[held] - sample.cut
    return _if_they_could_matter(neighbours, twins, rows, copied, exact=False)


def _if_they_could_matter(
    neighbours: Neighbours, twins: Mask, rows: Positions, copied: Mask, *, exact: bool
) -> Twins | None:
    """`twins` pairs each query with its copies."""
    labels = neighbours.sample.labels
    queries, partners = np.nonzero(twins)
    agreement = labels.skill(labels.loss(labels.values[partners], neighbours.queries[queries]))
    dependence = neighbours.dependence(twins)
    # Near-copies shade into rows that are merely alike, so more is asked of them.
    if agreement >= 0.8 and dependence.cost >= (0.04 if exact else 0.12) and dependence.z >= 3:
        return Twins(neighbours.sample, rows, copied, exact, dependence)
    return None


def _raises_the_score(labels: Labels, losses: Floats, copied: Mask) -> bool:
    rest = losses[~copied].mean()
    error = (losses.var() * (1 / copied.sum() + 1 / (~copied).sum())) ** 0.5
    # With a rare class, accuracy barely moves however much the model gains.
    least = min(0.02, 0.1 * labels.naive_loss)
    return bool(rest - losses.mean() >= least and rest - losses[copied].mean() >= 3 * error)


def _equal_by_chance(sample: Sample) -> int:
    features = sample.features
    if features.documents or (features.cells.shape[1] == 1 and features.categorical[0]):
        return 0  # A text is one cell, and two are not equal by chance.
    keys = row_hashes(np.random.default_rng(0).permuted(features.cells, axis=0))
    return int(is_among(keys[sample.cut :], keys[: sample.cut]).sum())


def _before_the_jump(distances: Floats, jump: float) -> Mask:
    """Of each row's neighbours in order, those before the last great step in distance."""
    steps = np.zeros(distances.shape, bool)
    # Below this, a distance is the rounding error of single precision.
    steps[:, :-1] = (distances[:, :-1] < jump * distances[:, 1:]) & (distances[:, 1:] > 0.02)
    return np.logical_or.accumulate(steps[:, ::-1], axis=1)[:, ::-1]


def _close_by_chance(sample: Sample) -> float:
    """The share of rows with a near-copy once each column is shuffled."""
    if sample.features.documents:
        return 0.0
    order = np.random.default_rng(0).permutation
    points = np.hstack([block[order(len(block))] for block in sample.features.blocks])
    _, distances = nearest(squared_distances(points[:200], points), 16)
    return float(_before_the_jump(distances[:, 1:], _JUMP)[:, 0].mean())
