"""What ties features to the target, and rows to each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tuneaudit.libraries.objects import TIME_INDEXES
from tuneaudit.runtime.adapters.baselines import labels_of
from tuneaudit.runtime.observe.fingerprints import sample_of, varied
from tuneaudit.runtime.observe.values import family, is_table, length, numbers
from tuneaudit.runtime.records import Positions, TargetLeak
from tuneaudit.workflow.events import Groups

_FEWEST_ROWS = 30
_HEAD = slice(0, 48)


def _readable(data: Any) -> bool:
    return length(data) >= _FEWEST_ROWS and family(data) != "sparse"


def leaking_features(X: Any, y: Any) -> TargetLeak:
    """The columns that are the target, up to a change of scale."""
    name = str(getattr(y, "name", None) or "")
    if not (_readable(X) and _readable(y) and is_table(X)) or is_table(y) or length(X) != length(y):
        return TargetLeak((), name)
    features, target = sample_of(X), sample_of(y)[:, 0]
    with np.errstate(all="ignore"):
        centred = target - target.sum() / len(target)
        features -= features[0]
        spread = np.einsum("ij,ij->j", features, features) - features.sum(axis=0) ** 2 / len(target)
        explained = (centred @ features) ** 2 / (spread * (centred @ centred))
        columns = np.flatnonzero(explained > 1 - 1e-9).tolist()
        # A rare class can match a rare flag by chance.
        if not columns or np.count_nonzero(target != np.median(target)) < 10:
            return TargetLeak((), name)
    names = X.columns if family(X).endswith("frame") else None
    found = tuple(f"column {n}" if names is None else str(names[n]) for n in columns)
    return TargetLeak(found, name)


def is_time_series(X: Any, y: Any) -> bool:
    """Whether the rows have a time index, or a lag of a feature or of the target."""
    if not _readable(X) or family(X) == "list":
        return False
    if type(index := getattr(X, "index", None)).__name__ in TIME_INDEXES:
        return bool(index is not None and index.is_monotonic_increasing and index.is_unique)
    head = numbers(X, _HEAD)
    past = np.hstack([head, numbers(y, _HEAD)]) if _readable(y) and length(y) == length(X) else head
    # The first rows of a lag are often missing or filled in.
    now, before = head[9:], past[8:-1]
    earlier = {column.tobytes() for column in before.T[varied(before, 8)]}
    # A few values can repeat in a cycle, so that any column is another's lag.
    return any(column.tobytes() in earlier and len(np.unique(column)) > 12 for column in now.T)


def grouping(groups: Any, folds: Iterable[tuple[Positions, Positions]]) -> Groups | None:
    """Whether the first fold keeps apart the groups that the splitter was given."""
    labels, fold = labels_of(groups), next(iter(folds), None)
    if labels is None or fold is None:
        return None
    return Groups.MIXED if np.isin(labels[fold[1]], labels[fold[0]]).any() else Groups.KEPT_APART
