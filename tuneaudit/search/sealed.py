"""A test set that can be looked at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, indexable

from tuneaudit.search.aliases import Data, Indices, Model
from tuneaudit.search.display import Displayable, SummaryTable, interval
from tuneaudit.search.holdout_scores import score_with_interval
from tuneaudit.search.metrics import last_step, scoring_name
from tuneaudit.search.nested import chosen_scoring
from tuneaudit.search.splitting import split_rows
from tuneaudit.search.units import Units, units_of

_LOOKS: dict[str, int] = {}
"""For each test set that this process has scored, by its fingerprint."""


class HoldoutReuseError(RuntimeError):
    """A sealed test set was asked for a second look."""


class HoldoutScore(NamedTuple):
    model: str
    metric: str
    score: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class HoldoutScores(Displayable):
    """`score`, `low` and `high` are there when one model was scored by one metric."""

    scores: tuple[HoldoutScore, ...]
    rows: int
    look: int

    @property
    def reused(self) -> bool:
        return self.look > 1

    @property
    def score(self) -> float:
        return self._only().score

    @property
    def low(self) -> float:
        return self._only().low

    @property
    def high(self) -> float:
        return self._only().high

    def _only(self) -> HoldoutScore:
        if len(self.scores) > 1:
            raise AttributeError("There are several models or metrics: see `scores`.")
        return self.scores[0]

    def layout(self) -> SummaryTable:
        title = f"Test set of {self.rows:,} rows, " + (
            f"REUSED (look {self.look})" if self.reused else "first look"
        )
        lines = [f"{s.model}: {s.metric} {interval(s.score, s.low, s.high)}" for s in self.scores]
        notes = []
        if self.reused:
            notes.append("Whatever an earlier look led you to change has made this optimistic.")
        if len({score.model for score in self.scores}) > 1:
            notes.append("Report them all. The best of several test scores is optimistic.")
        return SummaryTable(title, lines, notes=notes)


@dataclass(frozen=True, repr=False, eq=False)
class TrainingSide:
    X: Data
    y: Data
    groups: Data
    indices: Indices
    """Positions in the data that was split."""

    def __repr__(self) -> str:
        return f"<training side of {len(self.indices):,} rows>"


class SealedTest:
    """Held-out rows that are only ever shown to finished models."""

    def __init__(self, X: Data, y: Data, indices: Indices, units: Units, fingerprint: str) -> None:
        self._X, self._y, self._indices, self._units = X, y, indices, units
        self._fingerprint, self._looks = fingerprint, 0

    @property
    def looks(self) -> int:
        """At these rows, through any call of `holdout` in this process, or before a pickle."""
        return max(self._looks, _LOOKS.get(self._fingerprint, 0))

    def __len__(self) -> int:
        return len(self._indices)

    def __repr__(self) -> str:
        return f"<sealed test set of {len(self):,} rows, looks: {self.looks}>"

    def score(
        self, models: Model | Mapping[str, Model], scoring: Any = None, *, reuse: bool = False
    ) -> HoldoutScores:
        """Score one fitted model, or a dict of them fixed in advance, with 95% intervals.

        `scoring` is a metric, or a list or dict of them. By default it is a search's own metric,
        or the model's `score`. A call that fails does not count as a look.

        Raises
        ------
        HoldoutReuseError
            On any later call, unless `reuse=True`. The result then says that it is reuse.
        """
        if self.looks and not reuse:
            raise HoldoutReuseError(
                "This test set has been scored already, and a choice made since then would be "
                "fitted to it. Compare models on the training side, with compare() or a search. "
                "To look again anyway, pass reuse=True: the result will be marked as reused."
            )
        named = (
            models if isinstance(models, Mapping) else {type(last_step(models)).__name__: models}
        )
        scores = []
        for name, given in named.items():
            is_search = isinstance(given, BaseSearchCV)
            asked = chosen_scoring(given) if is_search and scoring is None else scoring
            if is_search and not hasattr(given, "best_estimator_"):
                raise NotFittedError(f"{name} has no refitted winner. Fit it with refit on.")
            model = given.best_estimator_ if is_search else given
            for label, each in _metrics(asked, model).items():
                values = score_with_interval(model, each, self._X, self._y, self._units)
                scores.append(HoldoutScore(str(name), label, *values))
        if not scores:
            raise ValueError("There is nothing to score: give one or more models and metrics.")
        self._looks = _LOOKS[self._fingerprint] = self.looks + 1
        return HoldoutScores(tuple(scores), len(self), self._looks)


def _metrics(scoring: Any, model: Model) -> Mapping[str, Any]:
    if isinstance(scoring, Mapping):
        return scoring
    several = scoring if isinstance(scoring, list | tuple | set) else [scoring]
    return {scoring_name(each, model): each for each in several}


class HoldoutSplit(NamedTuple):
    train: TrainingSide
    test: SealedTest


def holdout(
    X: Data,
    y: Data = None,
    *,
    test_size: float = 0.2,
    stratify: Data = "auto",
    groups: Data = None,
    time: Data = None,
    random_state: Any = 0,
) -> HoldoutSplit:
    """Split off a sealed test set: `train, test = holdout(X, y)`.

    Parameters
    ----------
    test_size : float or int, default=0.2
        A share or a number of rows. Whole groups and equal times make it approximate.
    stratify : "auto", bool or array, default="auto"
        "auto" keeps the classes in proportion if `y` holds classes and each is large enough.
    groups : array, optional
        Rows of one group stay on one side, and the interval allows for their likeness.
    time : True or array, optional
        The latest rows are the test set, and the training side comes in time order. True means
        that the rows are already in order.
    random_state : int, default=0
        Fixed, so that running the program again does not deal a new test set.
    """
    ordered = time is not None and time is not False
    X, y, groups = indexable(X, y, groups)
    times = (np.arange(_num_samples(X)) if time is True else time) if ordered else None
    train, test = split_rows(X, y, test_size, stratify, groups, times, random_state)

    def take(data: Data, rows: Indices) -> Data:
        return None if data is None else _safe_indexing(data, rows)

    units = units_of(len(test), take(groups, test), ordered=ordered)
    return HoldoutSplit(
        TrainingSide(take(X, train), take(y, train), take(groups, train), train),
        SealedTest(take(X, test), take(y, test), test, units, _fingerprint(X, y, test)),
    )


def _fingerprint(X: Data, y: Data, test: Indices) -> str:
    """Knows a test set by its positions and the labels, so that new features do not renew it."""
    if y is None or issparse(y):
        return str(joblib.hash((np.sort(test), X if y is None else y)))
    labels = np.asarray(y).ravel()
    # The hash of objects would depend on which of them are the same object.
    return str(
        joblib.hash((np.sort(test), labels.astype(str) if labels.dtype == object else labels))
    )
