"""Confidence intervals for scores."""

from bisect import bisect_left
from functools import cache
from math import cos, e, exp, inf, isfinite, pi, sin, sqrt, tan
from statistics import NormalDist
from typing import NamedTuple

from tuneaudit.stats.metrics import CORRELATION, PROPORTION, Limits

_NORMAL = 1.959964


class StandardError(NamedTuple):
    value: float
    degrees: int
    """Of freedom."""


@cache
def student(degrees: int, coverage: float = 0.95) -> float:
    """The value that Student's t stays within, on either side of 0, with chance `coverage`."""
    if degrees > 500:
        return NormalDist().inv_cdf((1 + coverage) / 2)
    odd = degrees % 2

    def within(angle: float) -> float:
        # For whole degrees of freedom, the distribution is a finite series in this angle.
        term, total = cos(angle) ** odd, 0.0
        for power in range(odd, degrees - 1, 2):
            total += term
            term *= cos(angle) ** 2 * (power + 1) / (power + 2)
        return 2 / pi * (angle + sin(angle) * total) if odd else sin(angle) * total

    steps = 2**30
    step = pi / 2 / steps
    found = bisect_left(range(steps), coverage, key=lambda count: within(count * step))
    return sqrt(degrees) * tan(found * step)


def fold_margin(deviation: float, folds: int, coverage: float = 0.95) -> float:
    """Half the width of an interval for a mean of fold scores with that standard deviation.

    Folds share training rows, so their mean varies more than 1/K suggests. The second term is
    Nadeau and Bengio's correction.
    """
    return student(folds - 1, coverage) * deviation * sqrt(1 / folds + 1 / (folds - 1))


def wilson(share: float, rows: float) -> tuple[float, float]:
    """An interval for a proportion, which keeps some width even when every row is right."""
    pull = _NORMAL**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def score_interval(
    score: float, error: StandardError, limits: Limits, support: float
) -> tuple[float, float]:
    """A 95% interval that keeps to the metric's limits, and is longer on the side away from them.

    A proportion is taken to rest on at most `support` trials, however small its error seems.
    """
    least, most = limits
    critical = student(error.degrees)
    if not least <= score <= most:  # The name was another metric's, or this is a percentage.
        least, most = limits = -inf, inf
    if limits in (PROPORTION, CORRELATION):
        span = most - least
        share, variance = (score - least) / span, (error.value / span) ** 2
        trials = share * (1 - share) / variance if variance > 1e-20 and 0 < share < 1 else inf
        # The binomial variance is not estimated, so it owes nothing to the degrees of freedom.
        trials = min(trials * (_NORMAL / critical) ** 2, max(support, 1.0))
        low, high = wilson(share, trials)
        return least + span * low, least + span * high
    margin = critical * error.value
    perfect = min(limits, key=lambda limit: abs(limit - score))
    if not isfinite(perfect) or score == perfect:
        return max(least, score - margin), min(most, score + margin)
    # The error of a loss grows with the loss, so the interval is symmetric in its logarithm.
    loss = score - perfect
    ratio = margin / abs(loss)
    # Beyond that, the far end would grow exponentially with what is only a lack of folds.
    far = exp(ratio) if ratio < 1 else e * ratio
    low, high = sorted((perfect + loss * exp(-ratio), perfect + loss * far))
    return max(least, low), min(most, high)
