"""The commonest metrics without their input checks, which cost more than a small fit.

Each gives scikit-learn's value to the last bit, or ties between candidates would break another
way. For anything but plain, unweighted input, each gives None.
"""

from collections.abc import Callable

import numpy as np
from sklearn import metrics

from tuneaudit.search.aliases import Array


def _accuracy(y: Array, predicted: Array) -> float | None:
    kinds = {y.dtype.kind, predicted.dtype.kind}
    if kinds == {"f"}:
        labels = all(
            np.isfinite(side).all() and (side == side.round()).all() for side in (y, predicted)
        )
    elif "O" in kinds:
        labels = all(
            isinstance(label, str) for side in (y, predicted) for label in set(side.tolist())
        )
    else:
        labels = kinds <= set("biu") or kinds == {"U"}
    return int(np.count_nonzero(y == predicted)) / len(y) if labels else None


def _of_counts(true: float, claimed: float) -> Callable[[Array, Array], float | None]:
    """True positives over a mix of the real positives and the claimed ones."""

    def ratio(y: Array, predicted: Array) -> float | None:
        if any(s.dtype.kind not in "biu" or s.min() < 0 or s.max() > 1 for s in (y, predicted)):
            return None
        bottom = true * np.count_nonzero(y) + claimed * np.count_nonzero(predicted)
        return float(np.count_nonzero(np.logical_and(y, predicted)) / bottom) if bottom else None

    return ratio


def _roc_auc(y: Array, scores: Array) -> float | None:
    # Only the order of the scores counts, so their precision does not.
    ranked = scores.dtype.kind == "f" and np.isfinite(scores).all()
    if y.dtype.kind not in "biuU" or not ranked or len(classes := np.unique(y)) != 2:
        return None
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(y) - 1)
    hits = np.cumsum(y[order] == classes[1])[ends]
    misses = ends + 1 - hits
    # scikit-learn sums over the corners of the curve alone.
    corners = np.ones(len(ends), dtype=bool)
    corners[1:-1] = (np.diff(hits, 2) != 0) | (np.diff(misses, 2) != 0)
    up, across = (np.append(0, counts[corners]) / counts[-1] for counts in (hits, misses))
    return float((np.diff(across) * (up[1:] + up[:-1]) / 2.0).sum())


def _is_real(values: Array) -> bool:
    return values.dtype == np.float64 and bool(np.isfinite(values).all())


def _of_errors(reduce: Callable[[Array], float]) -> Callable[[Array, Array], float | None]:
    return lambda y, predicted: (
        float(reduce(y - predicted)) if _is_real(y) and _is_real(predicted) else None
    )


def _r2(y: Array, predicted: Array) -> float | None:
    if not (_is_real(y) and _is_real(predicted)) or not (spread := ((y - y.mean()) ** 2).sum()):
        return None
    return float(1 - ((y - predicted) ** 2).sum() / spread)


_FAST: dict[Callable[..., float], Callable[[Array, Array], float | None]] = {
    metrics.accuracy_score: _accuracy,
    metrics.f1_score: _of_counts(0.5, 0.5),
    metrics.precision_score: _of_counts(0, 1),
    metrics.recall_score: _of_counts(1, 0),
    metrics.roc_auc_score: _roc_auc,
    metrics.r2_score: _r2,
    metrics.mean_squared_error: _of_errors(lambda errors: (errors**2).mean()),
    metrics.root_mean_squared_error: _of_errors(lambda errors: np.sqrt((errors**2).mean())),
    metrics.mean_absolute_error: _of_errors(lambda errors: abs(errors).mean()),
}


def fast_score(function: Callable[..., float], y: Array, response: Array) -> float | None:
    plain = y.ndim == 1 and y.shape == response.shape and len(y) > 1
    return _FAST[function](y, response) if plain and function in _FAST else None
