"""A stand-in for a flexible model: a ridge fit, and the residuals of the nearest neighbours.

It tells what a score owes to some rows, since they can be hidden from it without a refit.
"""

from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.inspection.columns import Points
from tuneaudit.runtime.inspection.holdout import Sample
from tuneaudit.runtime.inspection.labels import z_score
from tuneaudit.runtime.records import Floats, Mask, Positions

MAX_QUERIES = 600
_VOTERS = 5
_KEPT = 32
_MAX_LINEAR_COLUMNS = 40


class Dependence(NamedTuple):
    """What the stand-in loses when some neighbours are hidden."""

    cost: float
    """As a share of the labels' variance."""
    z: float
    skill: float
    honest_skill: float
    """With those neighbours hidden."""
    honest_limit: float
    """A model whose skill is no higher shows no sign of using those neighbours."""

    def helps(self, model_skill: float | None) -> bool:
        return model_skill is None or model_skill > self.honest_limit


class Neighbours:
    def __init__(self, sample: Sample, points: Points, *, linear: bool = True) -> None:
        self.sample, self._labels = sample, sample.labels
        held, training = np.arange(sample.cut, len(points)), np.arange(sample.cut)
        order = np.random.default_rng(0).permutation
        self.queries: Positions = np.r_[order(held), order(training)][:MAX_QUERIES]
        """Held-out rows and, if those are few, training rows. Each is predicted from all others."""
        self._squared = squared_distances(points[self.queries], points)
        self._squared[np.arange(len(self.queries)), self.queries] = np.inf
        self.nearest, self.distances = nearest(self._squared, _KEPT)
        self._fitted = _ridge(points if linear else points[:, :0], self._labels.values)
        self._guesses = self._guess(self.nearest[:, :_VOTERS], self.distances[:, :_VOTERS])
        self.skill = self._labels.skill(self._labels.loss(self._guesses, self.queries))

    def dependence(self, hidden: Mask) -> Dependence:
        """`hidden` has a row for each query and a column for each row of the sample."""
        labels, rows, seen = self._labels, self.queries, self._guesses
        unseen = self._guess(*nearest(np.where(hidden, np.inf, self._squared), _VOTERS))
        costs = labels.squared_error(unseen, rows) - labels.squared_error(seen, rows)
        skill, honest = self.skill, labels.skill(labels.loss(unseen, rows))
        linear = min(labels.skill(labels.loss(self._fitted)), (honest + skill) / 2)
        limit = max(honest, linear) + 0.02
        return Dependence(float(costs.mean()), z_score(costs), skill, honest, limit)

    def _guess(self, voters: Positions, distances: Floats) -> Floats:
        weights = 1 / (distances + 0.1 * distances[:, -1:] + 1e-6)
        weights = np.nan_to_num(weights / weights.sum(axis=1, keepdims=True))
        residuals = (self._labels.values - self._fitted)[voters]
        return np.asarray(self._fitted[self.queries] + np.einsum("qv,qvk->qk", weights, residuals))


class NeighboursCache(dict[int, Neighbours]):
    """Several checks usually ask about the same sample."""

    def of(self, sample: Sample) -> Neighbours:
        if id(sample) not in self:
            points = sample.features.points
            # A ridge fit on many columns learns entities too, and nothing can be hidden from it.
            linear = sample.features.cells.shape[1] <= _MAX_LINEAR_COLUMNS
            self[id(sample)] = Neighbours(sample, points, linear=linear)
        return self[id(sample)]


def squared_distances(queries: Points, points: Points) -> Points:
    squared = queries @ (-2 * points.T)
    squared += (points**2).sum(axis=1)
    squared += (queries**2).sum(axis=1)[:, None]
    return squared


def nearest(squared: Points, count: int) -> tuple[Positions, Floats]:
    """For each row, the columns of its smallest entries in order, and their distances."""
    count = min(count, squared.shape[1] - 1)
    # Positive floats sort as their bits do. With its column in the low bits, each entry can go
    # through `partition`, which is several times as fast as `argpartition`.
    low_bits = (1 << squared.shape[1].bit_length()) - 1
    keys = squared.view(np.int32) & ~low_bits
    keys |= np.arange(squared.shape[1], dtype=np.int32)
    keys.partition(count, axis=1)
    found = keys[:, :count] & low_bits
    found = np.take_along_axis(found, np.take_along_axis(squared, found, 1).argsort(axis=1), 1)
    return found, np.sqrt(np.maximum(np.take_along_axis(squared, found, 1), 0), dtype=float)


def _ridge(points: Points, values: Floats) -> Floats:
    """The fitted values, shrunk enough that no row is fitted by heart."""
    centred, mean = points - points.mean(axis=0), values.mean(axis=0)
    gram = (centred.T @ centred).astype(float)
    penalty = 1 + 2 * np.trace(gram) / len(points)
    weights = np.linalg.solve(gram + penalty * np.eye(len(gram)), centred.T @ (values - mean))
    return np.asarray(mean + centred @ weights)
