"""Ties the array that a metric is given to the predictions that it was made from."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import numpy as np

from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.observe.fingerprints import hash_sample
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import CallStack, Fingerprint, Floats, PredictionFingerprint
from tuneaudit.workflow.events import Apply

_MOST_COLUMNS = 32
_MOST_COMPARED = 8
_MOST_POOLED = 1 << 14


class Prediction(NamedTuple):
    apply: Apply
    call: CallContext
    where: CallStack
    X: Fingerprint | None = None
    """Without its hashes."""
    made: PredictionFingerprint | None = None

    @property
    def size(self) -> int:
        return self.made.size if self.made else self.apply.rows.extent.size or 0


class Relation(Enum):
    """How a metric's array relates to the predictions that it is tied to."""

    SAME = auto()
    """They are of the same rows: one array, or several that were blended."""
    POOLED = auto()
    """Each is of some of the rows, as those of folds or batches are."""
    SLICE = auto()
    """It holds some of their rows, or a resample of them."""


class Match(NamedTuple):
    predictions: Sequence[Prediction]
    relation: Relation = Relation.SAME
    variant: int | None = None
    """A digest of the array, if a threshold or the weights of a blend went into it."""


class Predictions:
    def __init__(self) -> None:
        self._exact: Recent[tuple[int | None, int], Prediction] = Recent(4096)
        self._latest: deque[Prediction] = deque(maxlen=128)
        self._matched: Recent[Apply, bool] = Recent(4096)
        """Those that a metric has been given, and whether alone."""
        self._by_code: Recent[Hashable, deque[Prediction]] = Recent(16)

    def add(self, prediction: Prediction) -> None:
        if made := prediction.made:
            self._exact.put((made.address, made.sample_hash), prediction)
            self._exact.put((None, made.sample_hash), prediction)
        self._latest.appendleft(prediction)
        code = prediction.where.places, prediction.apply.model.kind
        earlier = self._by_code.get(code) or deque(maxlen=_MOST_POOLED)
        self._by_code.put(code, earlier).appendleft(prediction)

    def find(
        self, given: PredictionFingerprint, labels: int, reaches: Callable[[Prediction], bool]
    ) -> Match | None:
        """`reaches` tells whether the source sends a prediction to this metric."""
        match = self._find(given, labels, reaches)
        for prediction in match.predictions if match else ():
            if match and not self._matched.get(prediction.apply):
                self._matched.put(prediction.apply, len(match.predictions) == 1)
        return match

    def _find(
        self, given: PredictionFingerprint, labels: int, reaches: Callable[[Prediction], bool]
    ) -> Match | None:
        # Metrics are often given their two arguments the wrong way round.
        for key in (given.address, given.sample_hash), (None, given.sample_hash), (None, labels):
            if prediction := self._exact.get(key):
                return Match([prediction])
        alike = [p for p in self._latest if p.size == given.size]
        alike = [p for p in alike if p.made] if any(p.made for p in alike) else []
        if match := _derived(given, alike[:_MOST_COMPARED]) or _blended(given, alike):
            return match
        reaching = [p for p in alike if reaches(p)]
        runs = [run for each in reversed(self._by_code.values()) if (run := _run(each, given.size))]
        if runs and not reaching:
            best = max(runs, key=lambda run: (reaches(run[0]), _share_of(given, run)))
            awaited = best[0].apply.rows.held_out and best[0].apply not in self._matched
            if awaited or not best[0].made or reaches(best[0]) or _share_of(given, best):
                return Match(best[::-1], Relation.POOLED)
        if reaching:
            # Earlier passes of a loop that were each scored alone are not part of this one.
            latest, alone = reaching[0], self._matched.get
            members = _on_same_rows(
                [
                    p
                    for p in reaching
                    if p is latest or p.call is not latest.call or not alone(p.apply)
                ]
            )
            if len(members) == 1 and _is_resample(given, latest):
                return Match(members, Relation.SLICE)
            return Match(members, variant=given.sample_hash if len(members) > 1 else None)
        larger = (p for p in islice(self._latest, _MOST_COMPARED) if p.size > given.size)
        whole = next((p for p in larger if reaches(p) or _share_of(given, [p]) > 0.1), None)
        return Match([whole], Relation.SLICE) if whole else None


def _derived(given: PredictionFingerprint, alike: list[Prediction]) -> Match | None:
    samples = [(p.made.sample, p) for p in alike if p.made]
    for sample, prediction in samples:
        if any(hash_sample(column, given.size) == given.sample_hash for column in _columns(sample)):
            return Match([prediction])
    for sample, prediction in samples:
        if _follows_from(given.sample, sample):
            decisions = len(np.unique(given.sample)) <= 2
            return Match([prediction], variant=given.sample_hash if decisions else None)
    return None


def _is_resample(given: PredictionFingerprint, prediction: Prediction) -> bool:
    assert prediction.made is not None
    values = np.unique(given.sample)
    return bool(np.isin(values, prediction.made.sample).mean() > 0.1)


def _on_same_rows(alike: list[Prediction]) -> list[Prediction]:
    """The latest prediction of each model, of those on the rows of the very latest."""
    rows = alike[0].apply.rows
    same = (p for p in reversed(alike) if p is alike[0] or p.apply.rows.meets(rows))
    return list({p.apply.model: p for p in same}.values())


def _blended(given: PredictionFingerprint, alike: list[Prediction]) -> Match | None:
    """A weighted sum of the predictions of several models."""
    members = _on_same_rows(alike) if alike else []
    target = given.sample[:, -1]
    if not 1 < len(members) < len(target) / 2:
        return None
    columns = np.column_stack([p.made.sample[:, -1] for p in members if p.made])
    if not (np.isfinite(columns).all() and np.isfinite(target).all() and target.std()):
        return None
    weights = np.linalg.lstsq(columns, target, rcond=None)[0]
    if (columns @ weights - target).std() > 1e-5 * target.std():
        return None
    used = [p for p, weight in zip(members, weights, strict=True) if abs(weight) > 1e-4]
    return Match(used, variant=given.sample_hash) if used else None


def _run(latest_first: deque[Prediction], size: int) -> list[Prediction]:
    """The last predictions from one line, on distinct rows, that together are as many as `size`."""
    run: dict[Hashable, Prediction] = {}
    total = 0
    for prediction in latest_first:
        extent = prediction.apply.rows.extent
        key = extent.digest if prediction.size > 1 else prediction.apply
        if run.setdefault(key, prediction) is prediction:
            total += prediction.size
            if total >= size:
                break
    return list(run.values()) if total == size and len(run) > 1 else []


def _share_of(given: PredictionFingerprint, run: Sequence[Prediction]) -> float:
    """How many of the distinct values in `given` are seen among those of the run."""
    samples = [p.made.sample.ravel() for p in run[:256] if p.made]
    values = np.unique(given.sample)
    if not samples or len(values) < 8:
        return 0.0
    with np.errstate(all="ignore"):
        seen = np.concatenate(samples).astype(np.float32)
        return float(np.isin(values.astype(np.float32), seen).mean())


def _columns(sample: Floats) -> Iterator[Floats]:
    return (sample[:, n : n + 1] for n in reversed(range(min(sample.shape[1], _MOST_COLUMNS))))


def _follows_from(derived: Floats, sample: Floats) -> bool:
    """Whether a threshold, a change of units, `argmax` or class names could make `derived`."""
    if derived.shape[1] != 1 or len(derived) < 8 or (derived == derived[0]).all():
        return False
    classes = sample.argmax(axis=1) if sample.shape[1] > 1 else sample[:, 0]
    pairs = set(zip(classes.tolist(), derived[:, 0].tolist(), strict=True))
    if len(pairs) == len(set(classes.tolist())) <= len(derived) / 4:
        return True
    # The softmax of two logits rises with their difference.
    scores = [sample[:, -1], *([sample[:, 1] - sample[:, 0]] if sample.shape[1] == 2 else [])]
    return any(_rises_with(derived[:, 0], each) for each in scores)


def _rises_with(derived: Floats, scores: Floats) -> bool:
    order = np.argsort(scores, kind="stable")
    given, made = scores[order], derived[order]
    ties = given[1:] == given[:-1]
    return bool((made[1:] >= made[:-1]).all() and (made[1:] == made[:-1])[ties].all())
