"""Prices a choice that was made on the test rows, from the candidates' predictions alone."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from tuneaudit.report.audit.looks import rows_key
from tuneaudit.runtime.measure import holdouts, noise
from tuneaudit.runtime.measure.noise import Difference, RowScorer
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.measure.tape import Tape
from tuneaudit.runtime.records import Positions
from tuneaudit.stats.metrics import higher_is_better
from tuneaudit.workflow.events import Score
from tuneaudit.workflow.rows import Role

_METRIC_CALLS = 3000
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 30, 300


def candidates(spoiled: Iterable[Score]) -> list[Score]:
    """The scores that competed: the most that share one metric and one holdout."""
    rivals: dict[Hashable, list[Score]] = {}
    for score in spoiled:
        if score.earlier:
            continue
        if (
            score.value is not None
            and np.isfinite(score.value)
            and score.rows.role is not Role.FOLD
        ):
            rivals.setdefault((score.metric, rows_key(score.rows)), []).append(score)
    if len(most := max(rivals.values(), key=len, default=[])) < 2:
        raise CannotReplay("the candidates were not seen being scored one by one")
    return most


def optimism(tape: Tape, rivals: Sequence[Score]) -> tuple[Score, Difference]:
    """The winner, and how much of its score is the luck of having won.

    Each bootstrap sample of the rows picks a winner, which is held against the program's winner on
    the rows that the sample left out (Tsamardinos et al. 2018).
    """
    sign = 1 if higher_is_better(rivals[0].metric) else -1
    recorded = [holdouts.recorded(tape, score) for score in rivals]
    scorers = [each.on_rows for each in recorded if each.on_rows]
    best = int(np.argmax([sign * each.value for each in recorded]))
    rows, random, losses = recorded[best].rows, np.random.default_rng(0), []
    for _ in range(min(_MOST_RESAMPLES, max(_FEWEST_RESAMPLES, _METRIC_CALLS // len(rivals)))):
        drawn = random.integers(rows, size=rows)
        try:
            losses.append(_regret(scorers, best, sign, drawn, np.setdiff1d(range(rows), drawn)))
        except ValueError:  # The sample lacks a class.
            continue
    if not (finite := [loss for loss in losses if np.isfinite(loss)]):
        raise CannotReplay("there are too few test rows to resample")
    luck = sign * max(0.0, float(np.mean(finite)))
    return rivals[best], noise.judged(luck, noise.row_error(scorers[best], rows))


def _regret(
    scorers: Sequence[RowScorer], best: int, sign: int, drawn: Positions, left_out: Positions
) -> float:
    winner = int(np.nanargmax([sign * scorer(drawn) for scorer in scorers]))
    return 0.0 if winner == best else sign * (scorers[best](left_out) - scorers[winner](left_out))
