"""The optimism of a traced search's winner."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tuneaudit.stats.estimates import from_fold_scores
from tuneaudit.workflow.searches import Search


def with_estimate(
    search: Search, class_counts: Sequence[int] = (), *, adaptive: bool = False
) -> Search:
    """Adds the winner's score without optimism, from the fold scores of its round.

    `class_counts` are those of the labels, and `adaptive` says that scores steered the search.
    """
    if search.winner is None:
        return replace(search, no_estimate="no single metric chose a winner")
    winner = search.results[search.winner]
    folds = len(winner.scores)
    if folds < 2:
        return replace(search, no_estimate="there is only one score for each candidate")
    rivals = [c for c in search.results if c.round == winner.round and len(c.scores) == folds]
    # A booster's `cv`, or a metric of pooled predictions, gives each fold the same number.
    if all(len(set(c.scores)) == 1 for c in rivals) and len({c.mean for c in rivals}) > 1:
        return replace(search, no_estimate="only each candidate's score over all folds is known")
    means = (c.mean for c in rivals if math.isfinite(c.mean))
    if not math.isclose(winner.mean, (max if search.maximise else min)(means, default=math.nan)):
        return replace(search, no_estimate="the winner is not the candidate with the best score")
    found = from_fold_scores(
        [c.scores for c in rivals],
        next(at for at, rival in enumerate(rivals) if rival is winner),
        metric=search.metric,
        maximise=search.maximise,
        repeats=search.repeats,
        rows=search.rows.extent.size,
        class_counts=class_counts,
        adaptive=adaptive,
    )
    if isinstance(found, str):
        return replace(search, no_estimate=found)
    return replace(search, estimate=found, no_estimate="")
