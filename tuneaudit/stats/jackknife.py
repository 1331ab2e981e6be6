"""The standard error of any score, from a few more calls of it."""

from collections.abc import Callable
from math import nan, sqrt

import numpy as np
from numpy.typing import NDArray

from tuneaudit.stats.intervals import StandardError

_BLOCKS = 20


def jackknife(
    score: Callable[[NDArray[np.intp]], float], unit_of_row: NDArray[np.intp]
) -> StandardError:
    """Deals the units into blocks, and calls `score` on the rows outside each block in turn.

    Units are numbered from 0 in random order. The error is NaN if there is only one, or if
    `score` raises a ValueError, as it may when a block holds every row of a class.
    """
    blocks = min(int(unit_of_row.max(initial=0)) + 1, _BLOCKS)
    if blocks < 2:
        return StandardError(nan, 1)
    try:
        scores = [score(np.flatnonzero(unit_of_row % blocks != at)) for at in range(blocks)]
    except ValueError:
        return StandardError(nan, blocks - 1)
    return StandardError(sqrt(blocks - 1) * float(np.std(scores)), blocks - 1)
