"""The `early_stopping` argument, and the validation rows that it cuts from each fold."""

from dataclasses import dataclass
from math import ceil
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from tuneaudit.search.aliases import Data, Indices, Split
from tuneaudit.search.splitting import split_rows
from tuneaudit.search.units import group_codes


@dataclass(frozen=True)
class EarlyStopping:
    """For a search's `early_stopping=`: stop each booster on rows held out of its training rows.

    Parameters
    ----------
    patience : int, default=20
        Training stops after this many rounds without a better validation loss.
    validation : float or splitter, default=0.1
        The share of each fold's training rows to hold out. Groups stay whole, classes stay in
        proportion, and if the folds run forward in time the latest rows are taken. Or a splitter,
        whose last split of the fold's training rows is used.
    random_state : int, default=0
        Of the cut, which is the same for every candidate.
    """

    patience: int = 20
    validation: Any = 0.1
    random_state: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.patience, Integral) or self.patience < 1:
            raise ValueError(f"patience must be 1 or more rounds, not {self.patience!r}.")
        share = isinstance(self.validation, Real) and 0 < float(self.validation) < 1
        if not share and not hasattr(self.validation, "get_n_splits"):
            raise ValueError(
                f"validation takes a share between 0 and 1 or a splitter, not {self.validation!r}."
            )

    def cut(
        self,
        split: Split,
        X: Data,
        y: Data,
        groups: Data,
        *,
        classifier: bool,
        ordered: bool = False,
    ) -> Split:
        """The rows of the fold's training side to train on, and those to validate on.

        `ordered` says that the rows are in time order.
        """
        train, test = split
        codes = None if groups is None else group_codes(groups)
        if not isinstance(self.validation, Real):
            data = (None if d is None else _safe_indexing(d, train) for d in (X, y, groups))
            *_, (fit, held) = self.validation.split(*data)
            return train[fit], train[held]
        if len(train) < 2:
            raise ValueError("early_stopping needs two or more training rows in each fold.")
        size = min(ceil(float(self.validation) * len(train)), len(train) - 1)
        if ordered:
            return _latest(np.sort(train), test, size, codes)
        labels = np.asarray(_safe_indexing(y, train)) if classifier else None
        strata = group_codes(labels) if labels is not None and labels.size == len(train) else None
        if codes is None and strata is not None:
            held = _stratified(strata, size / len(train), self.random_state)
        else:
            inner = None if codes is None else codes[train]
            stratify = False if strata is None else strata
            held = split_rows(train, None, size, stratify, inner, None, self.random_state)[1]
        return np.delete(train, held), train[np.sort(held)]


def early_stopping_of(argument: object) -> EarlyStopping | None:
    """True is the defaults, and a number is the patience."""
    if argument is None or isinstance(argument, bool | np.bool_):
        return EarlyStopping() if argument else None
    if isinstance(argument, Integral):
        return EarlyStopping(int(argument))
    if not isinstance(argument, EarlyStopping):
        raise TypeError(
            f"early_stopping takes True, a number of rounds or an EarlyStopping, not {argument!r}."
        )
    return argument


def _latest(train: Indices, test: Indices, size: int, groups: Indices | None) -> Split:
    """Mirrors the fold: as long a gap before the validation rows, and groups apart if it has."""
    fit, held = train[:-size], train[-size:]
    if groups is not None and not np.isin(groups[test], groups[train]).any():
        straddles = np.isin(groups[fit], groups[held])
        if straddles.all():
            raise ValueError("Every group of a fold has rows among its latest, so none is left.")
        fit = fit[~straddles]
    gap = min(int(test.min() - train[-1]) - 1, len(fit) // 2)
    return fit[: len(fit) - gap], held


def _stratified(classes: Indices, share: float, seed: int) -> Indices:
    """Every class stays among the training rows, and is validated on if it has two rows."""
    order = np.random.default_rng(seed).permutation(len(classes))
    members = (order[classes[order] == label] for label in range(classes.max() + 1))
    held = np.concatenate([rows[: min(ceil(share * len(rows)), len(rows) - 1)] for rows in members])
    if not len(held):
        raise ValueError("early_stopping needs a class with two or more training rows.")
    return held
