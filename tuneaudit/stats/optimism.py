"""Removes the optimism of selection from a winning score, by the bootstrap.

Each resample picks a winner on the units it drew and scores that winner on the units it left
out (Tsamardinos et al. 2018). The units are rows or groups in BBC-CV, and folds in BBC-F.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RESAMPLES = 500
_CANDIDATES_AT_ONCE = 1024


class Bootstrap(NamedTuple):
    optimism: float
    winners: NDArray[np.intp]
    """The candidate that won each resample."""


def resample(scores: Floats, influence: Floats, weights: Floats) -> Bootstrap:
    """Takes each candidate's score, each unit's influence on it, and the units' weights."""
    totals = influence + scores[:, None] * weights
    totals, weights = totals[:, weights > 0], weights[weights > 0]
    units = len(weights)
    draws = np.random.default_rng(0).integers(units, size=(RESAMPLES, units))
    draws += units * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    drawn = counts[(counts == 0).any(axis=1)].astype(float)
    left_out = drawn == 0
    parts = np.array_split(drawn, -(-len(totals) // _CANDIDATES_AT_ONCE))
    winners = np.concatenate([(part @ totals.T).argmax(axis=1) for part in parts])
    sizes = left_out @ weights
    chosen = (totals[winners] * left_out).sum(axis=1) / sizes
    # Measured against the overall winner on the same units, most resampling noise cancels.
    overall = left_out @ totals[scores.argmax()] / sizes
    return Bootstrap(max(0.0, float((overall - chosen).mean())), winners)
