"""Labels as numbers, and the skill of guesses at them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.records import Floats
from tuneaudit.workflow.inspections import Contrast

_MAX_NUMBERED_CLASSES = 20
_MAX_CLASSES = 100


class UnreadableLabels(ValueError):
    """The labels are neither classes nor numbers, or the two sides' are not on one scale."""


class ModelResult(NamedTuple):
    """What was seen of the user's model on the held-out rows. Any of it may be missing."""

    predicted: NDArray[Any] | None = None
    metric: str = ""
    score: float | None = None


@dataclass(frozen=True)
class Labels:
    values: Floats
    """One-hot classes, or one standardised column."""
    raw: Floats
    """The numbers of the classes, or the target in its own units."""
    levels: NDArray[Any]

    @property
    def classes(self) -> bool:
        return bool(self.values.shape[1] > 1)

    @cached_property
    def naive_loss(self) -> float:
        """The mean loss of always guessing the commonest class, or the mean."""
        return max(float(self.loss(self.values.mean(axis=0)[None]).mean()), 1e-9)

    @cached_property
    def variance(self) -> float:
        return max(float(self.values.var(axis=0).sum()), 1e-9)

    def read(self, predicted: NDArray[Any]) -> Floats | None:
        """A model's predictions as guesses at `values`, if they can be taken as such."""
        if self.classes:
            return _guessed_classes(self.levels, predicted)
        if predicted.dtype.kind not in "iuf":
            return None
        return np.asarray((_flat(predicted) - self.raw.mean()) / self.raw.std())[:, None]

    def loss(self, guesses: Floats, rows: Any = slice(None)) -> Floats:
        """For each row, 1 for a wrong class, or the squared error."""
        return _loss(self.values[rows], guesses)

    def squared_error(self, guesses: Floats, rows: Any = slice(None)) -> Floats:
        """As a share of the variance. For classes it is less noisy than `loss`."""
        return np.asarray(((self.values[rows] - guesses) ** 2).sum(axis=1) / self.variance)

    def skill(self, losses: Floats) -> float:
        """1 for no loss, and 0 for that of a naive guess."""
        return 1 - float(losses.mean()) / self.naive_loss

    def contrast(self, with_leak: float, without: float) -> Contrast:
        """Two skills, as the scores that users know."""
        if not self.classes:
            return Contrast("R²", with_leak, without)
        return Contrast("accuracy", *(1 - (1 - s) * self.naive_loss for s in (with_leak, without)))


def labels_of(train: NDArray[Any], test: NDArray[Any], predicted: NDArray[Any] | None) -> Labels:
    y = np.concatenate([_flat(train), _flat(test)])
    if y.dtype.kind not in "biuf":
        y = y.astype(str)
    elif not np.isfinite(y).all():
        raise UnreadableLabels
    levels, codes = np.unique(y, return_inverse=True)
    if len(levels) < 2 or (y.dtype.kind == "U" and len(levels) > _MAX_CLASSES):
        raise UnreadableLabels
    if _are_classes(levels, predicted):
        alike = np.isin(codes[len(train) :], codes[: len(train)]).mean() > 0.5
        labels = Labels(np.eye(len(levels))[codes], codes.astype(float), levels)
    else:
        spreads = y[: len(train)].std(), y[len(train) :].std()
        alike = max(spreads) < 8 * min(spreads)
        labels = Labels(((y - y.mean()) / y.std())[:, None].astype(float), y.astype(float), levels)
    if not alike:  # The model was trained on encoded or transformed labels, and scored on raw ones.
        raise UnreadableLabels
    return labels


def z_score(differences: Floats) -> float:
    """How many standard errors the mean is above zero."""
    return float(differences.mean() * len(differences) ** 0.5 / max(differences.std(), 1e-9))


def _loss(values: Floats, guesses: Floats) -> Floats:
    if values.shape[1] > 1:
        return np.asarray(values.argmax(axis=1) != guesses.argmax(axis=1), float)
    return (values - guesses)[:, 0] ** 2


def _flat(y: Any) -> NDArray[Any]:
    """Classes from their one-hot form, or the first of several targets."""
    table = y.reshape(len(y), -1)
    if table.shape[1] > 1 and table.dtype.kind in "biuf" and (table.sum(axis=1) == 1).all():
        return np.asarray(table.argmax(axis=1))
    column = table[:, 0]
    return np.asarray(column.tolist() if column.dtype.kind == "O" else column)


def _are_classes(levels: NDArray[Any], predicted: NDArray[Any] | None) -> bool:
    if levels.dtype.kind in "bU" or len(levels) == 2:
        return True
    if len(levels) > _MAX_CLASSES or (levels != np.round(levels)).any():
        return False
    if predicted is None:
        return len(levels) <= _MAX_NUMBERED_CLASSES
    return predicted[0].size == len(levels) or bool(np.isin(predicted, levels).all())


def _guessed_classes(levels: NDArray[Any], predicted: NDArray[Any]) -> Floats | None:
    """From classes, a score for each class, or a probability or a margin for the second of two."""
    table = predicted.reshape(len(predicted), -1)
    if table.shape[1] == len(levels):
        return table.astype(float)
    column = _flat(table)
    matches = (column.astype(str) if levels.dtype.kind == "U" else column)[:, None] == levels
    if matches.any(axis=1).mean() > 0.9:
        return np.asarray(matches, float)
    if len(levels) == 2 and column.dtype.kind == "f":
        second = column > (0.5 if column.min() >= 0 and column.max() <= 1 else 0)
        return np.asarray(np.eye(2)[second.astype(int)])
    return None
