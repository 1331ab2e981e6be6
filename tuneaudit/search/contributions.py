"""Each unit's part in a candidate's cross-validated score, gathered from its folds.

Over small folds, the mean of a metric such as RMSE, R² or F1 is not the metric. Their
predictions are pooled instead, and scored once.
"""

from collections.abc import Sequence
from math import isfinite
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing

from tuneaudit.search.aliases import Array, Data, Indices, Split
from tuneaudit.search.metrics import Metric
from tuneaudit.search.units import Units, group_codes, repeats_of
from tuneaudit.stats.metrics import LARGE_FOLD, depends_on_classes, needs_large_folds


class FoldInfluence(NamedTuple):
    influence: Array
    """Of each unit, on the fold's score."""
    support: float


class FoldPredictions(NamedTuple):
    metric: Metric
    response: Array
    weights: Data


FoldPart = FoldInfluence | FoldPredictions | None
"""What a fold keeps of a candidate, beside its score. None if nothing is known of single rows."""


class Contributions(NamedTuple):
    scores: Array
    """For each fold. If predictions were pooled, they average to the pooled score."""
    influence: Array
    """Of each unit, on the mean of `scores`."""
    support: float


class ScoredRows:
    """The test rows of one set of folds."""

    def __init__(self, splits: Sequence[Split], y: Data, units: Units) -> None:
        self.units, self._y, self.repeats = units, y, repeats_of(splits)
        tests = [test for _, test in splits]
        self.rows, self._sizes = np.concatenate(tests), [len(test) for test in tests]
        trained = fmean(len(train) for train, _ in splits)
        self.training_share = min(1.0, max(trained, 1) / len(units.of_row))
        self.distinct = int(np.count_nonzero(np.bincount(self.rows)))
        self._fold_of = np.repeat(np.arange(len(tests)), self._sizes)
        self._shares = np.repeat(1 / np.maximum(self._sizes, 1) / len(tests), self._sizes)
        self.weights = units.add_up(self.rows, self._shares)
        """Each unit's share in a mean of fold scores."""
        self._by_fold: Array | None = None
        self._scored_labels: Array | None = None

    def are_small_for(self, metric: str) -> bool:
        """Whether the predictions of these folds must be pooled."""
        if self._y is None or not needs_large_folds(metric):
            return False
        if self._labels().shape not in ((len(self.rows),), (len(self.rows), 1)):
            return False
        counted = min(self.class_counts(metric), default=self.distinct)
        return counted * len(self.rows) < LARGE_FOLD * len(self._sizes) * self.distinct

    def class_counts(self, metric: str) -> list[int]:
        """Of the distinct rows. Empty unless the metric depends on them."""
        if self._y is None or not depends_on_classes(metric):
            return []
        labels = np.asarray(_safe_indexing(self._y, np.unique(self.rows)))
        if labels.shape not in ((self.distinct,), (self.distinct, 1)):
            return []
        counts: list[int] = np.bincount(group_codes(labels)).tolist()
        return counts

    def contributions(self, scores: Array, parts: Sequence[FoldPart]) -> Contributions | None:
        """From one candidate's score and part on each fold. None unless every fold has one."""
        predicted = [part for part in parts if isinstance(part, FoldPredictions)]
        known = [part for part in parts if isinstance(part, FoldInfluence)]
        if len(predicted) == len(parts):
            return self._pooled(scores, predicted)
        if len(known) < len(parts):
            return None
        within = np.mean([part.influence for part in known], axis=0)
        trials = sum(part.support for part in known) * self.distinct / len(self.rows)
        return Contributions(scores, within + self._between(scores), trials)

    def _between(self, scores: Array) -> Array:
        """Each unit's part in the differences between the folds."""
        if self._by_fold is None:
            cells = self._fold_of * self.units.total + self.units.of_row[self.rows]
            size = len(scores) * self.units.total
            self._by_fold = np.bincount(cells, self._shares, size).reshape(len(scores), -1)
        between: Array = (scores - scores.mean()) @ self._by_fold
        return between

    def _pooled(self, scores: Array, parts: Sequence[FoldPredictions]) -> Contributions | None:
        metric, y = parts[0].metric, self._labels()
        if len({part.response.shape[1:] for part in parts}) > 1:
            return None
        response = np.concatenate([part.response for part in parts])
        weighted = parts[0].weights is not None
        weights = np.concatenate([part.weights for part in parts]) if weighted else None
        if not np.isfinite(scores).all():
            return None
        if (of_rows := metric.influence(y, response, weights)) is None:
            return None
        # A fold's AUC is unbiased, and a pooled one would rank the rows of different models.
        if not metric.name.startswith("roc_auc"):
            if not isfinite(pooled := metric.score(y, response, weights)):
                return None
            scores = pooled + len(parts) * np.bincount(self._fold_of, of_rows, len(parts))
        trials = metric.support(y, response) * self.distinct / len(self.rows)
        return Contributions(scores, self.units.add_up(self.rows, of_rows), trials)

    def _labels(self) -> Array:
        if self._scored_labels is None:
            self._scored_labels = np.asarray(_safe_indexing(self._y, self.rows))
        return self._scored_labels


def fold_part(
    metric: Metric, y: Data, response: Data, weights: Data, rows: Indices, units: Units
) -> FoldInfluence | None:
    """For a fold that is large enough to be scored alone."""
    if (of_rows := metric.influence(y, response, weights)) is None:
        return None
    influence = units.add_up(rows, of_rows).astype(np.float32)
    return FoldInfluence(influence, metric.support(y, response))
