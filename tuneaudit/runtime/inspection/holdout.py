"""A holdout with its training rows, and a sample of both in numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.inspection.columns import Features, features_of, is_among
from tuneaudit.runtime.inspection.labels import Labels, ModelResult, labels_of
from tuneaudit.runtime.records import Floats, Positions

MAX_TRAINING_ROWS = 4000
MAX_HELD_OUT_ROWS = 2000


class Order(Enum):
    """How the two sides stood in their table."""

    UNKNOWN = auto()
    TAIL = auto()
    """The held-out rows came after all the training rows."""
    ROLLING = auto()
    """They did in every fold, as in a backtest."""


class HoldoutSide(NamedTuple):
    X: Any
    y: NDArray[Any]
    others: Mapping[str, NDArray[Any]] = {}
    """By name, the columns of the table that these rows came from which could be ids or times."""
    positions: Positions | None = None
    """Where the rows stand in that table."""


class Sample(NamedTuple):
    """Some training rows, followed by some held-out rows."""

    train: Positions
    test: Positions
    features: Features
    labels: Labels

    @property
    def cut(self) -> int:
        """The first held-out row."""
        return len(self.train)

    def pick(self, train: NDArray[Any], test: NDArray[Any]) -> NDArray[Any]:
        """The sampled rows of a column that is given for each whole side."""
        return np.concatenate([train[self.train], test[self.test]])

    def losses(self, model: ModelResult) -> Floats | None:
        """Of the user's model, on each held-out row."""
        guesses = None if model.predicted is None else self.labels.read(model.predicted[self.test])
        return None if guesses is None else self.labels.loss(guesses, slice(self.cut, None))

    def skill(self, model: ModelResult) -> float | None:
        if (losses := self.losses(model)) is not None:
            return self.labels.skill(losses)
        if model.score is None:
            return None
        accuracy = self.labels.skill(np.array([1 - model.score]))
        skills = {"accuracy": accuracy, "r2": model.score, "roc_auc": 2 * model.score - 1}
        return skills.get(model.metric)


@dataclass(frozen=True)
class Holdout:
    train: HoldoutSide
    test: HoldoutSide
    predicted: NDArray[Any] | None = None
    """What some model gave for the held-out rows. It tells classes from whole numbers."""
    order: Order = Order.UNKNOWN
    measuring: bool = False
    """Whether a replay will need to know which rows belong together."""
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @cached_property
    def sample(self) -> Sample:
        return self._sample(
            self._draw(len(self.train.y), MAX_TRAINING_ROWS),
            self._draw(len(self.test.y), MAX_HELD_OUT_ROWS),
        )

    @cached_property
    def others(self) -> dict[str, tuple[NDArray[Any], NDArray[Any]]]:
        """The columns beside the features that are known for both sides."""
        held = self.test.others
        return {n: (values, held[n]) for n, values in self.train.others.items() if n in held}

    def sample_sharing(self, train_keys: NDArray[Any], test_keys: NDArray[Any]) -> Sample:
        """A sample in which held-out rows keep the training rows that have the same key.

        A random sample of a large table would lose nearly all of them.
        """
        usual = self.sample
        if usual.cut == len(train_keys):
            return usual
        test = self.random.permutation(usual.test)
        while True:
            sharing = np.flatnonzero(is_among(train_keys, test_keys[test]))
            if len(sharing) <= MAX_TRAINING_ROWS or len(test) < MAX_HELD_OUT_ROWS // 4:
                break
            test = test[: len(test) // 2]
        if len(sharing) > MAX_TRAINING_ROWS * 2 or not len(sharing):
            return usual  # So many share each key that a random sample has them too.
        kept = self.random.permutation(sharing)[:MAX_TRAINING_ROWS]
        rest = self.random.permutation(usual.train)[: MAX_TRAINING_ROWS - len(kept) // 2]
        return self._sample(np.union1d(kept, rest), np.sort(test))

    def _draw(self, size: int, most: int) -> Positions:
        if size <= most:
            return np.arange(size)
        return np.sort(self.random.choice(size, most, replace=False))

    def _sample(self, train: Positions, test: Positions) -> Sample:
        predicted = None if self.predicted is None else self.predicted[test]
        return Sample(
            train,
            test,
            features_of([(self.train.X, train), (self.test.X, test)]),
            labels_of(self.train.y[train], self.test.y[test], predicted),
        )
