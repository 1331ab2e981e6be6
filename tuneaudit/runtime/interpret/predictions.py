"""Ties the array that a metric is given to the model that predicted it."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.observe.fingerprints import hash_sample
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import Fingerprint, Floats, PredictionFingerprint
from tuneaudit.workflow.events import Apply, Split
from tuneaudit.workflow.rows import Role


class Prediction(NamedTuple):
    apply: Apply
    X: Fingerprint | None = None
    """Without its hashes."""
    role: Role | None = None
    """What the source calls the rows."""


class Match(NamedTuple):
    prediction: Prediction
    threshold: int | None = None
    """A digest of the decisions, if they were made from the prediction by a threshold."""


class Predictions:
    def __init__(self) -> None:
        self._exact: Recent[tuple[int | None, int], Prediction] = Recent(4096)
        self._samples: deque[tuple[PredictionFingerprint, Prediction]] = deque(maxlen=8)
        self._folds: Recent[Split, list[Apply]] = Recent(8)

    def add(self, prediction: Prediction, predicted: PredictionFingerprint | None) -> None:
        if predicted:
            self._exact.put((predicted.address, predicted.sample_hash), prediction)
            self._exact.put((None, predicted.sample_hash), prediction)
            self._samples.appendleft((predicted, prediction))
        rows = prediction.apply.rows
        if rows.role is Role.FOLD and rows.split:
            self._folds.put(rows.split, self._folds.get(rows.split, [])).append(prediction.apply)

    def find(self, predicted: PredictionFingerprint, y: PredictionFingerprint) -> Match | None:
        """Metrics are often given their two arguments the wrong way round."""
        keys = (
            (predicted.address, predicted.sample_hash),
            (y.address, y.sample_hash),
            (None, predicted.sample_hash),
        )
        for key in keys:
            if prediction := self._exact.get(key):
                return Match(prediction)
        alike = [(made.sample, p) for made, p in self._samples if made.size == predicted.size]
        for sample, prediction in alike:
            if any(
                hash_sample(column, predicted.size) == predicted.sample_hash
                for column in _columns(sample)
            ):
                return Match(prediction)
        for sample, prediction in alike:
            if _follows_from(predicted.sample, sample):
                decisions = len(np.unique(predicted.sample)) <= 2
                return Match(prediction, predicted.sample_hash if decisions else None)
        return None

    def out_of_fold(self, size: int) -> list[Apply]:
        """The latest prediction for each fold, if together they are as many as `size`."""
        for applies in reversed(self._folds.values()):
            latest = {apply.rows.extent: apply for apply in applies}
            if len(latest) > 1 and sum(extent.size or 0 for extent in latest) == size:
                return list(latest.values())
        return []


def _columns(sample: Floats) -> Iterator[Floats]:
    return (sample[:, n : n + 1] for n in reversed(range(min(sample.shape[1], 32))))


def _follows_from(derived: Floats, sample: Floats) -> bool:
    """Whether a threshold, a rounding, a change of units or `argmax` could have made `derived`."""
    if derived.shape[1] != 1 or len(derived) < 8 or (derived == derived[0]).all():
        return False
    if sample.shape[1] > 1 and (sample.argmax(axis=1) == derived[:, 0]).all():
        return True
    order = np.argsort(sample[:, -1], kind="stable")
    given, made = sample[order, -1], derived[order, 0]
    ties = given[1:] == given[:-1]
    return bool((made[1:] >= made[:-1]).all() and (made[1:] == made[:-1])[ties].all())
