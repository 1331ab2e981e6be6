"""What a search costs, and what its size does to the winning score."""

from collections.abc import Iterable, Sequence
from math import ceil, exp, expm1, floor, lgamma, log, log1p, prod, sqrt
from typing import NamedTuple


class Rung(NamedTuple):
    """One round of successive halving."""

    candidates: int
    resources: int


def grid_candidates(grids: Iterable[Iterable[int]]) -> int:
    """The size of a list of grids, each given as the number of values on each of its axes."""
    return sum(prod(sizes) for sizes in grids)


def random_candidates(draws: int, space: int | None) -> int:
    """A space made only of lists is drawn from without replacement. None means unbounded."""
    return draws if space is None else min(draws, space)


def fit_count(evaluations: int, folds: int, *, refit: bool = True) -> int:
    return evaluations * folds + refit


def halving_rungs(
    candidates: int,
    factor: float = 3,
    resources: tuple[int, int] | None = None,
    *,
    exhaust: bool = False,
    aggressive: bool = False,
) -> tuple[Rung, ...]:
    """The rounds that scikit-learn's halving searches run.

    `resources` are the least and the most a candidate gets; `exhaust` raises the least so that
    the last round gets the most. If they are unknown, no round is assumed to be cut for lack of
    resources, so the count is an upper bound.
    """
    # `log` rounds 3**5 down to 4.99..., and scikit-learn's schedule has the same quirk.
    required = 1 + floor(log(candidates, factor))
    least, most = resources or (1, ceil(factor**required))
    if exhaust:
        least = max(least, int(most // factor ** (required - 1)))
    possible = 1 + floor(log(most // least, factor))
    rungs = []
    for turn in range(required if aggressive else min(possible, required)):
        power = max(0, turn - required + possible) if aggressive else turn
        rungs.append(Rung(candidates, min(int(factor**power * least), most)))
        candidates = ceil(candidates / factor)
    return tuple(rungs)


def hyperband_brackets(least: int, most: int, factor: float = 3) -> tuple[tuple[Rung, ...], ...]:
    """Hyperband's schedule, boldest bracket first. Each bracket ends on `most` resources."""
    rounding = 1e-9
    deepest = floor(log(most / least, factor) + rounding)
    brackets = []
    for cuts in range(deepest, -1, -1):
        entrants = ceil((deepest + 1) * factor**cuts / (cuts + 1) - rounding)
        brackets.append(
            tuple(
                Rung(max(1, int(entrants / factor**turn)), round(most / factor ** (cuts - turn)))
                for turn in range(cuts + 1)
            )
        )
    return tuple(brackets)


def evaluations(rungs: Sequence[Rung]) -> int:
    """How many times a candidate is cross-validated over all the rounds."""
    return sum(rung.candidates for rung in rungs)


def values_per_axis(candidates: int, axes: int) -> int:
    """The most values on each axis of a grid that holds at most `candidates`."""
    values = round(float(candidates) ** (1 / axes))
    return int(values if values**axes <= candidates else values - 1)


def hit_chance(draws: int, top: float = 0.05) -> float:
    """The chance that some random draw lands in the best `top` share of the space."""
    return -expm1(draws * log1p(-top))


def optimism_bound(accuracy: float, rows: int, candidates: int) -> float:
    """SE * sqrt(2 ln m): the most that picking the best of m adds to an accuracy, on average.

    Real candidates make many of the same errors and gain less, so this is for planning only.
    """
    return sqrt(accuracy * (1 - accuracy) / rows) * sqrt(2 * log(candidates))


def best_guesser(guessers: int, rows: int, chance: float) -> float:
    """The expected accuracy of the luckiest of `guessers` who each guess every row at random."""
    mean = rows * chance
    # Counts further from the mean than this have no probability that a float can hold.
    reach = 40 * sqrt(mean * (1 - chance)) + 200
    lowest, highest = max(0, floor(mean - reach)), min(rows, ceil(mean + reach))
    expected, tail = float(lowest), 0.0
    for right in range(highest, lowest, -1):
        ways = lgamma(rows + 1) - lgamma(right + 1) - lgamma(rows - right + 1)
        tail += exp(ways + right * log(chance) + (rows - right) * log1p(-chance))
        expected += 1.0 if tail >= 1 else -expm1(guessers * log1p(-tail))
    return expected / rows


def duration(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3_600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def repeats_among(folds: int, times: float) -> int:
    """The divisor of `folds` that is nearest to how many times over they test the same rows."""
    divisors = [n for n in range(1, folds // 2 + 1) if folds % n == 0]
    return min(divisors, key=lambda n: abs(n - times), default=1)


def repeats_of_splitter(cv: object, folds: int, rows: int | None = None) -> int:
    """How many times over a repeated or a shuffling splitter tests the same rows."""
    if not hasattr(cv, "train_size"):
        return int(getattr(cv, "n_repeats", 1))
    test, train = getattr(cv, "test_size", None), cv.train_size
    if test is None:
        test = 0.1 if train is None else (1 if train < 1 else rows or train + 1) - train
    return repeats_among(folds, folds * (test if test < 1 else test / rows if rows else 0.25))
