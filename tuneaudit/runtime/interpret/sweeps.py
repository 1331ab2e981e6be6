"""Finds the searches that were written by hand, or run by optuna, among the scores.

A choice cannot be seen. What can be seen is three or more variants of one model, from one line
of code, scored on the same rows.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tuneaudit.libraries.modelling import SEEDS
from tuneaudit.libraries.objects import STUDY_KIND
from tuneaudit.runtime.estimates import with_estimate
from tuneaudit.runtime.interpret.journal import Journal, ScoreFacts, Study
from tuneaudit.runtime.records import EstimatorSpec, Tried
from tuneaudit.runtime.rowsets import NO_ROWS
from tuneaudit.stats.metrics import higher_is_better
from tuneaudit.workflow.events import Choice, Context, Event, Fit, Score, Select
from tuneaudit.workflow.places import Site, Span
from tuneaudit.workflow.rows import Role, Rows
from tuneaudit.workflow.searches import Candidate, Search, Setting

_FEWEST_VARIANTS = 3
_SEEDS = tuple(SEEDS)


class Inferred(NamedTuple):
    search: Search
    after: Event | int
    """Its place in the log: after this event, or at this position."""
    winners: frozenset[str]
    """The settings of the winning model."""


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return math.fsum(listed) / len(listed)


def _grouped(pairs: Iterable[tuple[object, Score]]) -> list[list[Score]]:
    groups: defaultdict[object, list[Score]] = defaultdict(list)
    for key, score in pairs:
        groups[key].append(score)
    return list(groups.values())


def _pool(score: Score) -> Rows:
    """The rows that a score is taken on, or that its fold is part of."""
    rows = score.rows
    return rows.split.rows if rows.role is Role.FOLD and rows.split else rows


def _selection(scores: Sequence[Score], site: Site, context: Context, choice: Choice) -> Select:
    return Select(
        site=site,
        rows=_pool(scores[0]),
        context=context,
        choice=choice,
        scores=tuple(scores),
        cross_validated=scores[0].rows.role is Role.FOLD,
    )


def _winner(results: Sequence[Candidate], maximise: bool) -> int | None:
    finite = [n for n, candidate in enumerate(results) if math.isfinite(candidate.mean)]
    return (max if maximise else min)(finite, key=lambda n: results[n].mean, default=None)


def _contenders(results: Sequence[Candidate], winner: int | None, maximise: bool) -> list[int]:
    """The winner, then the rest of the better half, from which a setting may be read off a plot."""
    if winner is None:
        return []
    finite = (n for n, c in enumerate(results) if n != winner and math.isfinite(c.mean))
    ranked = sorted(finite, key=lambda n: results[n].mean, reverse=maximise)
    return [winner, *ranked[: len(results) // 2 - 1]]


def _sets_any(spec: EstimatorSpec, names: Iterable[str]) -> bool:
    return any(f"{name.rpartition('__')[2]}=" in (spec.settings or "") for name in names)


def _specs_of(fits: Iterable[Fit], journal: Journal) -> frozenset[str]:
    return frozenset(filter(None, (journal.fit_facts[fit].spec.settings for fit in fits)))


def loops(scores: Sequence[Score], journal: Journal) -> Iterator[Inferred]:
    """`scores` are those on held-out rows, of models whose fit was seen."""
    by_hand = [
        s
        for s in scores
        if not (s.model.tuned_by or s.model.dummy or journal.fit_facts[s.model].trial)
    ]
    rows_of: defaultdict[Fit, set[Role]] = defaultdict(set)
    for score in by_hand:
        rows_of[score.model].add(score.rows.role)
    # A test score beside each validation score is only watched, as far as can be told.
    steering = (s for s in by_hand if s.rows.role is not Role.TEST or len(rows_of[s.model]) == 1)
    for group in _grouped((_line_up(score, journal), score) for score in steering):
        if found := _loop(group, journal):
            yield found


def _line_up(score: Score, journal: Journal) -> object:
    fit = score.model
    # Models that are built of other steps are a line-up, and not variants of one model.
    steps = frozenset(learn.kind for learn in fit.rows.learned)
    values = journal.fit_facts[fit].spec.values
    # Models of different quantiles answer different questions, and do not compete.
    quantile = values.get("alpha" if "quantile" in values.values() else "", values.get("quantile"))
    build = fit.kind, steps, quantile, *values
    origin = fit.site, fit.context.calls, build, _pool(score).extent.digest
    return (
        origin
        if score.rows.role is Role.FOLD
        else (*origin, fit.rows.extent.digest, journal.fit_facts[fit].labels)
    )


def _loop(group: list[Score], journal: Journal) -> Inferred | None:
    # Of several metrics, the first with a value stands for all, unless another sweeps thresholds.
    facts, none = journal.score_facts, ScoreFacts()
    valued = [s for s in group if s.value is not None]
    # Scores by hand have no value to rank by. Those of a network's epochs are often only shown.
    valued = valued or [s for s in group if not s.metric and not journal.fit_facts[s.model].epoch]
    series = _grouped(
        ((s.site, s.metric, s.rows.role is Role.FOLD or facts.get(s, none).labels), s)
        for s in valued
    )
    variants = max(
        (_grouped((_variant(s, journal), s) for s in each) for each in series), key=len, default=[]
    )
    if len(variants) < _FEWEST_VARIANTS:
        return None
    first = variants[0][0]
    folded = first.rows.role is Role.FOLD
    if folded and len({len(scores) for scores in variants}) > 1:
        return None
    values = [settings_of(scores[0], journal) for scores in variants]
    varying = {
        name
        for each in values
        for name in each
        if any(other.get(name) != each[name] for other in (values[0], values[-1]))
    }
    results = tuple(
        Candidate(
            {name: each.get(name) for name in sorted(varying)} or {"variant": number},
            tuple(s.value for s in (scores if folded else scores[:1]) if s.value is not None),
        )
        for number, (each, scores) in enumerate(zip(values, variants, strict=True), 1)
    )
    maximise = higher_is_better(first.metric)
    loop = next((loop for loop in reversed(first.context.loops) if isinstance(loop, Span)), None)
    site = first.site if folded or loop is None else loop
    selection = _selection(group, site, first.context, Choice.SWEEP)
    winner = _winner(results, maximise)
    # In a nested loop written by hand, each fold's winner is scored again on rows of its own.
    compared = {score.model: score.rows for scores in variants for score in scores}
    nested = folded and any(not s.rows.meets(compared.get(s.model, s.rows)) for s in group)
    search = Search(
        site=site,
        rows=selection.rows,
        name=first.name,
        context=first.context,
        kind="loop",
        selection=None if nested else selection,
        fixed=tuple((name, value) for name, value in values[0].items() if name not in varying),
        candidates=len(results),
        folds=len(variants[0]) if folded else 1,
        fits=len({score.model for score in group}),
        metric=first.metric,
        maximise=maximise,
        results=results,
        winner=winner,
    )
    best = [variants[n][0].model for n in _contenders(results, winner, maximise)]
    # A rival that was not the winner and has the class's defaults was not chosen by the loop.
    best[1:] = [fit for fit in best[1:] if _sets_any(journal.fit_facts[fit].spec, varying)]
    best = best if varying - {"step"} else []
    return Inferred(with_estimate(search), group[-1], _specs_of(best, journal))


def settings_of(score: Score, journal: Journal) -> Mapping[str, Setting]:
    """Seeds are left out: a loop over seeds is for averaging more often than for choosing."""
    facts = journal.fit_facts[score.model]
    values = {k: v for k, v in facts.spec.values.items() if not k.endswith(_SEEDS)}
    return values | {"step": facts.epoch} if facts.epoch else values


def _variant(score: Score, journal: Journal) -> object:
    fit, split = score.model, score.rows.split
    features = journal.fit_facts[fit].features
    if score.rows.role is Role.FOLD and split and split.site != fit.site:
        features = None  # In a fold loop written by hand, they differ from fold to fold.
    threshold = journal.score_facts.get(score, ScoreFacts()).threshold
    return (
        tuple(settings_of(score, journal).items()),
        features,
        None if score.rows.role is Role.FOLD else threshold,
    )


def studies(scores: Sequence[Score], journal: Journal) -> Iterator[Inferred]:
    in_trial: defaultdict[object, list[Score]] = defaultdict(list)
    for score in scores if journal.studies else ():
        in_trial[journal.fit_facts[score.model].trial].append(score)
    for name, study in journal.studies.items():
        fits = sum(f.fits for f in journal.fit_facts.values() if f.trial and f.trial[0] == name)
        yield _study(study, [_objective(t, in_trial[t.trial]) for t in study.trials], fits, journal)


def _objective(trial: Tried, scores: list[Score]) -> list[Score]:
    """The scores that the trial's value was made from: those that match it, or the likeliest."""
    series = _grouped(((s.site, s.metric, _pool(s).extent.digest), s) for s in scores)
    for each in series:
        mean = abs(_mean(math.nan if s.value is None else s.value for s in each))
        if any(math.isclose(abs(trial.candidate.mean), v) for v in (mean, 1 - mean, mean**0.5)):
            return each
    return min(series, key=lambda each: each[0].rows.role is Role.TEST, default=[])


def _study(study: Study, objectives: list[list[Score]], fits: int, journal: Journal) -> Inferred:
    trials, call = study.trials, study.call
    results = tuple(trial.candidate for trial in trials)
    by_fold = [_fold_scores(c, scores) for c, scores in zip(results, objectives, strict=True)]
    lengths = {len(row) for row, c in zip(by_fold, results, strict=True) if math.isfinite(c.mean)}
    folds = lengths.pop() if len(lengths) == 1 and 0 not in lengths else 1
    results = tuple(
        c._replace(scores=(row if folds > 1 else c.scores) or (math.nan,) * folds)
        for c, row in zip(results, by_fold, strict=True)
    )
    steering = [score for scores in objectives for score in scores]
    selection = _selection(steering, call.site, call.context, Choice.SEARCH) if steering else None
    maximise = trials[0].maximise
    winner = None if maximise is None else _winner(results, maximise)
    search = Search(
        site=call.site,
        rows=selection.rows if selection else NO_ROWS,
        context=call.context,
        kind=STUDY_KIND,
        selection=selection,
        grids=(tuple({axis.name: axis for trial in trials for axis in trial.axes}.values()),),
        fixed=(("estimator", steering[0].model.kind),) if steering else (),
        candidates=len(trials),
        folds=folds,
        fits=fits,
        failed=sum(trial.failed for trial in trials),
        seconds=sum(candidate.seconds or 0.0 for candidate in results),
        metric=steering[0].metric if steering and folds > 1 else "objective",
        maximise=bool(maximise),
        results=results,
        winner=winner,
    )
    best = () if winner is None else (score.model for score in objectives[winner])
    return Inferred(with_estimate(search, adaptive=True), study.end, _specs_of(best, journal))


def _fold_scores(candidate: Candidate, scores: list[Score]) -> tuple[float, ...]:
    """The fold scores that the value is the mean of, with its sign; or none."""
    values = [s.value for s in scores if s.value is not None and s.rows.role is Role.FOLD]
    for sign in (1, -1):
        if values and math.isclose(sign * _mean(values), candidate.mean):
            return tuple(sign * value for value in values)
    return ()
