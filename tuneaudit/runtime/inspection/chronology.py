"""Finds training rows that are later than the rows they forecast, and windows cut at random."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuneaudit.runtime.inspection.columns import column_names, is_among, is_missing, row_hashes
from tuneaudit.runtime.inspection.dates import possible_orders
from tuneaudit.runtime.inspection.entities import kept_apart
from tuneaudit.runtime.inspection.holdout import Holdout, Order
from tuneaudit.runtime.observe.values import family, numbers
from tuneaudit.runtime.records import Floats, Hashes
from tuneaudit.workflow.inspections import LaterTraining, SharedWindows
from tuneaudit.workflow.naming import means_lag

_RUN = 3
"""So many readings in a row identify a stretch of a series."""
_MAX_STEPS = 128


def declared_order(holdout: Holdout, column: str) -> LaterTraining | None:
    found = column in holdout.others and _later_training(column, *holdout.others[column])
    return found if found and found.earlier else None


def forecast_order(holdout: Holdout) -> LaterTraining | None:
    """Only for a forecast, and only if none of its dates puts training first."""
    dates = [(name, *sides) for name, sides in holdout.others.items() if sides[0].dtype.kind == "M"]
    if not dates or not (_is_forecast(holdout) or _cut_at_dates(holdout, *dates[0][1:])):
        return None
    found = min((_later_training(*date) for date in dates), key=lambda order: order.earlier)
    return found if found.earlier >= 0.2 * found.examined > 0 else None


def _later_training(column: str, train: NDArray[Any], test: NDArray[Any]) -> LaterTraining:
    train, test = train[~is_missing(train)], test[~is_missing(test)]
    times = np.concatenate([train, test])
    # Text counts only as far as every way to read it agrees.
    orders = possible_orders(times) if len(times) and isinstance(times[0], str) else [times]
    cut = len(train)
    earlier = (int((order[cut:] < order[:cut].max()).sum()) for order in orders if cut)
    return LaterTraining(column, min(earlier, default=0), len(test))


def _is_forecast(holdout: Holdout) -> bool:
    if holdout.order is Order.ROLLING:
        return True
    lagged = any(map(means_lag, column_names(holdout.train.X)))
    if holdout.order is Order.UNKNOWN:
        return lagged and not kept_apart(holdout)  # New entities are not forecast.
    dates = (sides for sides in holdout.others.values() if sides[0].dtype.kind == "M")
    newest_first = any(test.max() <= train.min() for train, test in dates)
    if newest_first and not holdout.sample.labels.classes:
        return True
    if lagged or (labels := holdout.sample.labels).classes:
        return lagged
    steps = np.diff(labels.values[holdout.sample.cut :, 0])
    return bool(np.mean(steps**2) < 0.5 and 0.2 < np.mean(steps > 0) < 0.8)  # A series wanders.


def _cut_at_dates(holdout: Holdout, train: NDArray[Any], test: NDArray[Any]) -> bool:
    """Whether whole periods of a panel were held out to be forecast."""
    periods = np.unique(test[holdout.sample.test])
    if len(periods) > len(holdout.sample.test) / 4 or is_among(periods, train).any():
        return False
    return not holdout.sample.labels.classes and not kept_apart(holdout, ids_only=True)


def shared_windows(holdout: Holdout) -> SharedWindows | None:
    """Held-out rows whose middle readings stand in a training row at another offset."""
    if family(holdout.train.X) == "sparse" or holdout.sample.features.categorical.any():
        return None
    sample = holdout.sample
    train, test = _steps(holdout.train.X, sample.train), _steps(holdout.test.X, sample.test[:500])
    if train.shape[1] <= _RUN or len(test) < 20:
        return None
    shuffled = np.random.default_rng(0).permuted(test, axis=0)
    runs = _runs(train)
    overlapping, by_chance = (_overlapping(runs, _runs(rows)) for rows in (test, shuffled))
    # Under a cut by time, the first few held-out windows overlap the last training ones.
    at_the_cut = 0 if holdout.order is Order.UNKNOWN else train.shape[1]
    if overlapping[at_the_cut:].sum() < max(0.3 * len(test), 10 * by_chance.sum()):
        return None
    if overlapping[-len(test) // 4 :].mean() < 0.15:
        return None
    return SharedWindows(int(overlapping.sum()), len(test))


def _steps(X: Any, rows: NDArray[Any]) -> Floats:
    """Of rows that have several channels a step, the first channel."""
    cells, shape = numbers(X, rows), list(getattr(X, "shape", ()))
    if len(shape) == 3:
        cells = cells.reshape(len(rows), *shape[1:])
        cells = cells[:, :, 0] if shape[1] >= shape[2] else cells[:, 0]
    return cells[:, :_MAX_STEPS]


def _runs(steps: Floats) -> Hashes:
    """A hash of each run of readings, or 0 where a reading repeats, as in a flat stretch."""
    runs = np.lib.stride_tricks.sliding_window_view(steps, _RUN, axis=1)
    hashes = row_hashes(runs.reshape(-1, _RUN)).reshape(runs.shape[:2])
    varied = (runs != np.roll(runs, 1, axis=2)).all(axis=2) & np.isfinite(runs).all(axis=2)
    return np.where(varied, hashes, 0)


def _overlapping(train: Hashes, test: Hashes) -> NDArray[np.bool_]:
    """Each row's first run is sought among later ones, and its last among earlier ones."""
    first, last = test[:, 0], test[:, -1]
    found = is_among(first, train[:, 1:]) & (first != 0)
    return np.asarray(found | (is_among(last, train[:, :-1]) & (last != 0)))
