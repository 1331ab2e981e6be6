"""From the scores of all that a search tried to an estimate of its winner's true score."""

from collections.abc import Sequence
from math import inf, isclose, log, sqrt

import numpy as np

from tuneaudit.stats.evidence import Evidence
from tuneaudit.stats.intervals import StandardError, score_interval, student
from tuneaudit.stats.metrics import (
    LARGE_FOLD,
    Limits,
    depends_on_classes,
    limits_of,
    needs_large_folds,
    support,
)
from tuneaudit.stats.optimism import Floats, resample
from tuneaudit.workflow.searches import Estimate

# These three were chosen on benchmarks/optimism.py.
_OVERLAP = 1.8
"""Each row trains the models that score the others, which multiplies the variance by about this."""
_POOLING = 3
"""How far the variance of all candidates may raise that of the winners, if folds are the units."""
_LEARNING_CURVE = 1.5
"""How much more variance the upper end allows for, as the refit has more rows than a fold had."""

_UNSTEERED = 10
"""How many of a sampler's first candidates are taken to be drawn at random, as TPE's are."""
_TINY_FOLD = 10
_FEW_UNITS = 500


def from_fold_scores(
    scores: Sequence[Sequence[float]] | Floats,
    winner: int,
    *,
    metric: str = "",
    maximise: bool = True,
    repeats: int = 1,
    rows: int | None = None,
    class_counts: Sequence[int] = (),
    adaptive: bool = False,
) -> Estimate | str:
    """The estimate from a row for each candidate and a column for each fold, or why there is none.

    `rows` and `class_counts` describe the scored rows, if they are known. `adaptive` says that
    earlier scores chose the later candidates.
    """
    table = np.array(scores, dtype=float, ndmin=2)
    if not maximise:
        table, metric = -table, negated(metric)
    evidence = fold_evidence(table, metric, repeats=repeats, rows=rows, class_counts=class_counts)
    if isinstance(evidence, str):
        return evidence
    found = estimate(evidence, winner, metric, adaptive=adaptive)
    return found if maximise or isinstance(found, str) else as_loss(found)


def negated(metric: str) -> str:
    return metric.removeprefix("neg_") if metric.startswith("neg_") else f"neg_{metric}"


def as_loss(found: Estimate) -> Estimate:
    """For a metric that was negated to make higher better."""
    return found._replace(score=-found.score, low=-found.high, high=-found.low)


def fold_evidence(
    table: Floats,
    metric: str,
    *,
    repeats: int = 1,
    rows: int | None = None,
    class_counts: Sequence[int] = (),
) -> Evidence | str:
    """Fold scores as evidence of the metric on many rows, or why they are none."""
    repeats = repeats if table.shape[1] % repeats == 0 else 1
    folds = table.shape[1] // repeats
    if folds < 2:
        return "there is one fold, and the scorer gives nothing for single rows"
    rows = rows or sum(class_counts) or None
    size = inf if rows is None else rows / folds
    by_class = depends_on_classes(metric)
    lacks_class = by_class and min(class_counts, default=folds) < folds
    if metric == "neg_root_mean_squared_error":
        table = table if LARGE_FOLD <= size < inf else _pooled_rmse(table)
    elif needs_large_folds(metric) and (
        lacks_class or (size < _TINY_FOLD and not (by_class and class_counts))
    ):
        return f"the folds are too small for their mean to be the {metric} of many rows"
    elif metric == "r2" and size < LARGE_FOLD:
        # Each fold divides by its own variance, whose reciprocal is too large on few rows.
        table = 1 - (1 - table) * (size - 3) / size
    trials = inf if by_class or rows is None else rows
    if class_counts:
        trials = support(metric, class_counts)
    return Evidence(table, np.full(len(table), trials), repeats, training_share=1 - 1 / folds)


def _pooled_rmse(table: Floats) -> Floats:
    """Fold scores that average to the RMSE of all the folds' rows, by way of their squares."""
    pooled = np.sqrt((table**2).mean(axis=1, keepdims=True))
    scores: Floats = -(pooled**2 + table**2) / (2 * np.where(pooled == 0, 1, pooled))
    return scores


def estimate(
    evidence: Evidence, winner: int, metric: str, *, carried: float = 0.0, adaptive: bool = False
) -> Estimate | str:
    """The winner's score without the optimism of selection, or why there is no estimate.

    `carried` is optimism from earlier rounds of elimination: see `carried_optimism`.
    """
    winning = float(evidence.scores[winner])
    if not np.isfinite(winning):
        return "the winner has no finite score on some fold"
    sound = np.flatnonzero(np.isfinite(evidence.scores))
    evidence, winner = evidence.of(sound), int(np.searchsorted(sound, winner))
    optimism, wins = _selection(evidence)
    # A winner picked for being simple may score below the corrected best, and then owes nothing.
    score = min(float(evidence.scores.max()) - optimism, winning - carried)
    if adaptive:
        score -= _steering_optimism(evidence, winner, score)
    least, most = limits = limits_of(metric)
    if least <= winning <= most:
        score = max(score, least)
    if isclose(score, winning, rel_tol=1e-7):  # Influences are kept in single precision.
        score = winning
    method = "BBC-F" if evidence.influence is None else "BBC-CV"
    return Estimate(score, *_interval(evidence, wins, score, limits), winning - score, method)


def _selection(evidence: Evidence) -> tuple[float, Floats]:
    """The optimism of the best score, and the share of the resamples that each candidate wins."""
    parts = [evidence]
    if evidence.influence is None:
        # Folds of different repeats hold the same rows, so they must not vouch for each other.
        tables = np.hsplit(evidence.table, evidence.repeats)
        parts = [Evidence(table, evidence.support) for table in tables]
    runs = [resample(part.scores, *part.by_unit()) for part in parts]
    corrected = np.mean([p.scores.max() - run.optimism for p, run in zip(parts, runs, strict=True)])
    winners = np.concatenate([run.winners for run in runs])
    wins = np.bincount(winners, minlength=len(evidence.table)) / len(winners)
    return max(0.0, float(evidence.scores.max() - corrected)), wins


def _interval(
    evidence: Evidence, wins: Floats, score: float, limits: Limits
) -> tuple[float, float]:
    """The noise is that of the resamples' winners, since the winner's own was selected too."""
    folds, trials = evidence.folds, float(wins[wins > 0] @ evidence.support[wins > 0])
    between = overall = 0.0
    if folds > 1:
        spreads = [part.var(axis=1, ddof=1) for part in np.hsplit(evidence.table, evidence.repeats)]
        between, overall = float(np.mean(spreads, axis=0) @ wins), float(np.mean(spreads))
        between, overall = between / folds, overall / folds
    if evidence.influence is None:
        units, degrees, drift = float(folds), folds - 1, 0.0
        # A few folds can agree by luck, and a candidate whose folds all went well tends to win.
        variance = max(between, min(overall, _POOLING * between))
        # With few folds, Student's t already gives the width that the overlap calls for.
        overlap = max(1.0, _OVERLAP * (student(1000) / student(degrees)) ** 2)
    else:
        influence, weights = evidence.by_unit()
        units, overlap = max(2.0, 1 / float(weights @ weights)), _OVERLAP
        variance = float(wins @ (influence**2).sum(axis=1)) * units / (units - 1)
        # Units' losses are skewed, so their variance is less certain than that of normal ones.
        degrees = max(1, min(int((units - 1) / 2), 100))
        drift = _drift(between, variance, folds) / student(degrees) ** 2
    few_units = evidence.influence is not None and units < _FEW_UNITS
    if variance < 1e-20 and (few_units or trials == inf):
        # Nothing shows how alike the rows of a unit are, so each unit counts once.
        trials = min(trials, units)
    curve = _LEARNING_CURVE * (1 / evidence.training_share - 1)
    below, above = (
        score_interval(
            score, StandardError(sqrt(factor * variance + drift), degrees), limits, count
        )
        for factor, count in ((overlap, trials), (overlap + curve, trials / (_OVERLAP + curve)))
    )
    return below[0], above[1]


def _drift(between: float, variance: float, folds: int) -> float:
    """The squared margin for differences between folds that their units' noise cannot explain."""
    if folds < 2:
        return 0.0
    explained = variance * (1 + 2 * sqrt(2 / (folds - 1)))  # Near the 95th percentile.
    return max(0.0, between - explained) * student(folds - 1) ** 2


def _steering_optimism(evidence: Evidence, winner: int, score: float) -> float:
    """The luck that a sampler has bred into all its later candidates, which no resample reveals.

    The first candidates were drawn blind, so they show what share of a difference between
    candidates is noise. That share of the gain over them is taken to be noise too.
    """
    if len(evidence.table) <= _UNSTEERED:
        return 0.0
    influence, weights = evidence.by_unit()
    scores, blind = evidence.scores[:_UNSTEERED], influence[:_UNSTEERED]
    units = np.count_nonzero(weights)
    scale = units / (units - 1) * (evidence.repeats if evidence.influence is None else 1)
    noise, spread = scale * float(blind.var(axis=0, ddof=1).sum()), float(scores.var(ddof=1))
    share = noise / spread if spread > noise else 1.0
    # No choice among these candidates could have gained more than this by luck.
    error = sqrt(scale * float(((influence[winner] - blind.mean(axis=0)) ** 2).sum()))
    gain = min(score - float(scores.mean()), error * sqrt(2 * log(len(evidence.table))))
    return share * max(0.0, gain)


def carried_optimism(earlier: Evidence, then: int, now: Evidence) -> float:
    """The luck of surviving an earlier round that is still in the winner's last score.

    `then` is the winner's place in that round, and `now` holds it alone in the last. The round's
    optimism counts in so far as the same units favour the winner both times.
    """
    if earlier.influence is None or now.influence is None:
        earlier, now = earlier.by_folds(), now.by_folds()
    if not np.isfinite([earlier.scores[then], now.scores[0]]).all() or len(now.by_unit()[1]) < 2:
        return 0.0
    before, after = earlier.by_unit()[0][then], now.by_unit()[0][0]
    kept = np.clip(before @ after / (before @ before), 0, 1) if before.any() else 0.0
    return float(kept) * _selection(earlier.of(np.flatnonzero(np.isfinite(earlier.scores))))[0]
