"""Gathers the evidence of a search's rounds, and estimates its winner's score from it."""

from collections.abc import Callable, Sequence

import numpy as np

from tuneaudit.search.aliases import Array, Indices, Results
from tuneaudit.search.contributions import Contributions, ScoredRows
from tuneaudit.search.results import finalists, without_resource
from tuneaudit.stats.estimates import carried_optimism, estimate, fold_evidence
from tuneaudit.stats.evidence import Evidence
from tuneaudit.workflow.searches import Estimate


def gather(
    table: Array, known: Sequence[Contributions | None], scored: ScoredRows, metric: str
) -> Evidence | str:
    """For candidates on the same folds: by units if every sound one allows it, or else by folds."""
    sound = np.isfinite(table.mean(axis=1))
    complete = all(part is not None for part, ok in zip(known, sound, strict=True) if ok)
    # With a single group there is nothing to resample.
    if not complete or np.count_nonzero(scored.weights) < 2:
        counts = scored.class_counts(metric)
        return fold_evidence(
            table, metric, repeats=scored.repeats, rows=scored.distinct, class_counts=counts
        )
    failed = Contributions(np.full(table.shape[1], np.nan), np.zeros(scored.units.total), 0.0)
    scores, influence, support = map(
        np.array, zip(*(part or failed for part in known), strict=True)
    )
    return Evidence(
        scores, support, scored.repeats, influence, scored.weights, scored.training_share
    )


def estimate_winner(
    results: Results,
    winner: int,
    evidence_of: Callable[[Indices], Evidence | str],
    metric: str,
    *,
    adaptive: bool,
) -> Estimate | str:
    """`evidence_of` takes positions in `results`, of candidates that met the same folds."""
    last = finalists(results)
    if winner not in last:
        last = np.flatnonzero(results["n_resources"] == results["n_resources"][winner])
    if isinstance(evidence := evidence_of(last), str):
        return evidence
    place, carried = int(np.searchsorted(last, winner)), [0.0]
    if (rounds := results.get("iter")) is not None:
        brackets, keys = results.get("bracket", np.zeros(len(rounds))), without_resource(results)
        for turn in range(rounds[winner]):
            rivals = np.flatnonzero((rounds == turn) & (brackets == brackets[winner]))
            then = [at for at, rival in enumerate(rivals) if keys[rival] == keys[winner]]
            if then and not isinstance(earlier := evidence_of(rivals), str):
                carried.append(carried_optimism(earlier, then[0], evidence.of([place])))
    return estimate(evidence, place, metric, carried=max(carried), adaptive=adaptive)
