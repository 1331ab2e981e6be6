"""A fitted model's score on fresh rows, with a 95% interval."""

from math import inf, isfinite, nan, sqrt
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing

from tuneaudit.search.aliases import Data, Indices, Model
from tuneaudit.search.metrics import metric_for
from tuneaudit.search.units import MAX_UNITS, Units
from tuneaudit.stats.intervals import StandardError, score_interval
from tuneaudit.stats.jackknife import jackknife
from tuneaudit.stats.metrics import limits_of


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
        error = StandardError(sqrt(variance), count - 1)
    else:
        error = jackknife(on, units.of_row)
    if not isfinite(error.value):
        return score, nan, nan
    trials = metric.support(y, response) if metric else inf
    if error.value < 1e-10 and count < MAX_UNITS:
        # Nothing shows how alike the rows of a unit are, so each unit counts once.
        trials = min(trials, count)
    return score, *score_interval(score, error, limits_of(metric.name if metric else ""), trials)
