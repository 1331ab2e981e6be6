"""Chooses the rows of a test set: at random, by class, by group or by time."""

from typing import Any

import numpy as np
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.model_selection._split import _validate_shuffle_split
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _num_samples

from tuneaudit.search.aliases import Array, Data, Split
from tuneaudit.search.units import group_codes

_GROUP_DEALS = 100


def split_rows(
    X: Data, y: Data, test_size: float, stratify: Data, groups: Data, times: Data, seed: Any
) -> Split:
    rows = _num_samples(X)
    size = _validate_shuffle_split(rows, test_size, None)[1]
    automatic = isinstance(stratify, str)
    if automatic and stratify != "auto":
        raise ValueError(f"stratify takes 'auto', True, False or an array, not {stratify!r}.")
    if automatic:
        strata = y if times is None and _has_classes(y, min(size, rows - size)) else None
    else:
        strata = y if stratify is True else None if stratify is False else stratify
    check_consistent_length(X, strata, times)
    codes = None if groups is None else group_codes(groups)
    if times is not None:
        if strata is not None:
            raise ValueError("A split by time cannot be stratified too.")
        return _by_time(np.asarray(times), size, codes)
    if codes is not None:
        return _by_group(codes, size, strata, seed)
    kind = ShuffleSplit if strata is None else StratifiedShuffleSplit
    split: Split = next(kind(1, test_size=size, random_state=seed).split(X, strata))
    return split


def _has_classes(y: Data, room: int) -> bool:
    if y is None or np.ndim(y) != 1:
        return False
    counts = np.unique(y, return_counts=True)[1]
    # Whole-number prices look like classes, but most of them occur once.
    return bool(counts.min() > 1 and len(counts) <= room and type_of_target(y) != "continuous")


def _by_time(times: Array, size: int, groups: Array | None) -> Split:
    if times.dtype.kind in "US" or isinstance(times[0], str):
        raise TypeError("time holds text, which may not sort by date. Convert it to dates first.")
    if (times != times).any():
        raise ValueError("time has missing values, so those rows belong to neither side.")
    order = np.argsort(times, kind="stable")
    late = times[order] >= times[order[-size]]
    train, test = order[~late], order[late]
    if groups is not None:
        # A group that spans the cut would leak, so only its earlier rows are used.
        test = test[~np.isin(groups[test], groups[train])]
    if not len(train) or not len(test):
        cause = "every late row's group also has early rows" if len(train) else "times are equal"
        raise ValueError(f"The rows cannot be split by time: {cause}.")
    return train, test


def _by_group(groups: Array, size: int, strata: Data, seed: Any) -> Split:
    """Deals whole groups at random. With strata, keeps the most proportionate of many deals."""
    count = int(groups.max()) + 1
    if count < 2:
        raise ValueError("All rows are in one group, so none can be held out.")
    random, sizes = check_random_state(seed), np.bincount(groups)
    classes = np.unique([] if strata is None else strata, return_inverse=True)[1].ravel()

    def deal() -> Array:
        order = random.permutation(count)
        chosen = np.zeros(count, dtype=bool)
        chosen[order[: abs(sizes[order].cumsum()[:-1] - size).argmin() + 1]] = True
        return chosen[groups]

    def imbalance(held: Array) -> float:
        shares = np.bincount(classes, held) / np.bincount(classes)
        return float(abs(shares - size / len(groups)).sum())

    held = deal() if strata is None else min((deal() for _ in range(_GROUP_DEALS)), key=imbalance)
    return np.flatnonzero(~held), np.flatnonzero(held)
