"""A fitted model's score on fresh rows, with a 95% interval."""

from collections.abc import Callable
from math import isfinite, nan, sqrt
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing

from tuneaudit.search.aliases import Data, Indices, Model
from tuneaudit.search.metrics import metric_for
from tuneaudit.search.units import Units
from tuneaudit.stats.intervals import student, wilson
from tuneaudit.stats.ranges import PROPORTION, UNBOUNDED

_JACKKNIFE_BLOCKS = 20


def score_with_interval(
    model: Model, scoring: Any, X: Data, y: Data, units: Units
) -> tuple[float, float, float]:
    """The score, and the ends of its interval. They are NaN if there is only one unit."""
    scorer = check_scoring(model, scoring)
    metric, everything = metric_for(scorer, model), np.arange(len(units.of_row))
    # Indexing copies, so a step that writes into its input leaves the rows as they were.
    response = metric.respond(model, _safe_indexing(X, everything)) if metric else None

    def on(rows: Indices) -> float:
        labels = [] if y is None else [_safe_indexing(y, rows)]
        if metric is None or isinstance(response, list):
            return float(scorer(model, _safe_indexing(X, rows), *labels))
        return metric.score(labels[0], _safe_indexing(response, rows))

    score, count = on(everything), units.total
    if count < 2 or not isfinite(score):
        return score, nan, nan
    if metric and (influence := metric.influence(y, response)) is not None:
        variance = float((units.add_up(everything, influence) ** 2).sum()) * count / (count - 1)
    else:
        count = min(count, _JACKKNIFE_BLOCKS)
        variance = _jackknife(on, units.of_row % count, count)
    critical, limits = student(count - 1), metric.limits if metric else UNBOUNDED
    if limits == PROPORTION:
        # As many independent rows as would give this variance.
        rows = score * (1 - score) / variance if variance > 1e-20 and 0 < score < 1 else count
        return score, *wilson(score, min(rows, len(everything)), critical)
    margin = critical * sqrt(variance)
    return score, max(limits[0], score - margin), min(limits[1], score + margin)


def _jackknife(on: Callable[[Indices], float], blocks: Indices, count: int) -> float:
    scores = [on(np.flatnonzero(blocks != block)) for block in range(count)]
    return float(np.var(scores)) * (count - 1)
