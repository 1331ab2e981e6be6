"""Nested cross-validation: scores the whole search on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import _fit_and_score
from sklearn.utils import _safe_indexing
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.parallel import delayed
from sklearn.utils.validation import _num_samples, indexable

from tuneaudit.search.aliases import Array, Data, Model, Params, Split
from tuneaudit.search.contributions import FoldPart, FoldPredictions, ScoredRows, fold_part
from tuneaudit.search.display import Displayable, SummaryTable, describe, interval
from tuneaudit.search.engine.schedule import streaming
from tuneaudit.search.evidence import gather
from tuneaudit.search.metrics import metric_for, scoring_name
from tuneaudit.search.progress import Progress
from tuneaudit.search.results import metrics_in
from tuneaudit.search.units import Units, runs_forward, units_of
from tuneaudit.stats.budget import duration, fit_count
from tuneaudit.stats.estimates import estimate
from tuneaudit.workflow.figures import number


@dataclass(frozen=True, repr=False, eq=False)
class NestedScores(Displayable):
    metric: str
    score: float
    low: float
    high: float
    scores: Array
    """One for each outer fold."""
    winners: tuple[Params, ...]
    inner_scores: Array
    """The score with which each winner won."""
    n_fits: int
    seconds: float

    def layout(self) -> SummaryTable:
        title = f"Nested cross-validation: {self.n_fits:,} fits in {duration(self.seconds)}"
        folds = zip(self.scores, self.inner_scores, self.winners, strict=True)
        rows = [
            (str(fold), number(outer), number(inner), describe(winner))
            for fold, (outer, inner, winner) in enumerate(folds, start=1)
        ]
        return SummaryTable(
            title,
            [f"Expected {self.metric}: {interval(self.score, self.low, self.high)}"],
            ("fold", "outer score", "inner score", "winner"),
            rows,
            ["This scores the search, not one winner. For the final model, fit it on all rows."],
        )


class _OuterFold(NamedTuple):
    score: float
    winner: Params
    inner_score: float
    fits: int
    predictions: FoldPredictions | None


def splitter(cv: Any, model: Model, y: Data, groups: Data) -> Any:
    """As `check_cv`, except that a number of folds keeps groups together."""
    classifier = is_classifier(model)
    if groups is None or not (cv is None or isinstance(cv, int | np.integer)):
        return check_cv(cv, y, classifier=classifier)
    stratify = classifier and type_of_target(y) in ("binary", "multiclass")
    return (StratifiedGroupKFold if stratify else GroupKFold)(5 if cv is None else cv)


def chosen_scoring(search: Model) -> Any:
    """The one metric by which a search picks its winner."""
    scoring = search.scoring
    if not isinstance(scoring, dict | list | tuple | set):
        return scoring
    name = getattr(search.refit, "metric", search.refit)
    if name not in scoring:
        raise ValueError("The search has several metrics, and `refit` names none: pass scoring=.")
    return scoring[name] if isinstance(scoring, dict) else name


def nested_cv(
    search: Model,
    X: Data,
    y: Data = None,
    *,
    cv: Any = 5,
    groups: Data = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    params: Params | None = None,
) -> NestedScores:
    """Run `search` afresh inside each outer fold, and score its winner on the rows left out.

    Parameters
    ----------
    search : a search, ours or scikit-learn's
        It is cloned, and stays unfitted.
    cv : int or splitter, default=5
        The outer folds.
    groups : array, optional
        Goes to the outer and the inner splitter. Where either is a number, groups are kept whole.
    scoring : str or callable, optional
        By default, the metric that picks the search's winner.
    n_jobs : int, optional
        Spreads the outer folds.
    params : dict, optional
        For the estimator's `fit`. A `sample_weight` weighs the outer scores too.
    """
    if not isinstance(search, BaseSearchCV):
        raise TypeError(f"nested_cv takes a search, not {type(search).__name__}.")
    if not (search.cv is None or isinstance(search.cv, int) or hasattr(search.cv, "split")):
        raise ValueError("The search's cv lists fixed rows, which the outer folds would renumber.")
    started = perf_counter()
    X, y, groups = indexable(X, y, groups)
    scoring = chosen_scoring(search) if scoring is None else scoring
    if isinstance(scoring, dict | list | tuple | set):
        raise TypeError("nested_cv takes one metric as scoring=.")
    scorer = check_scoring(search.estimator, scoring)
    rows = np.arange(_num_samples(X))
    splits = [
        (rows[train], rows[test])
        for train, test in splitter(cv, search, y, groups).split(X, y, groups)
    ]
    if len(splits) < 2:
        raise ValueError("nested_cv needs two or more outer folds. For one, use holdout.")
    inner, fit_params = clone(search).set_params(refit=search.refit or True), dict(params or {})
    if groups is not None:
        inner.set_params(cv=splitter(search.cv, search, y, groups))
        fit_params["groups"] = groups
    folds: list[_OuterFold] = []
    with Progress("outer folds", lambda: len(splits)) as progress:
        tasks = (delayed(_run)(clone(inner), X, y, split, scorer, fit_params) for split in splits)
        for fold in streaming(n_jobs)(tasks):
            folds.append(fold)
            progress.advance()
    scores = np.array([fold.score for fold in folds])
    metric = metric_for(scorer, search.estimator)
    units = units_of(len(rows), groups, ordered=runs_forward(splits))
    score, low, high = _estimate(folds, splits, y, units, metric.name if metric else "")
    return NestedScores(
        metric=scoring_name(scoring, search.estimator),
        score=score,
        low=low,
        high=high,
        scores=scores,
        winners=tuple(fold.winner for fold in folds),
        inner_scores=np.array([fold.inner_score for fold in folds]),
        n_fits=sum(fold.fits for fold in folds),
        seconds=perf_counter() - started,
    )


def _estimate(
    folds: Sequence[_OuterFold], splits: Sequence[Split], y: Data, units: Units, metric: str
) -> tuple[float, float, float]:
    """The score and the ends of its interval. They are NaN if the folds cannot give one."""
    scores, scored = np.array([fold.score for fold in folds]), ScoredRows(splits, y, units)
    parts: list[FoldPart] = [fold.predictions for fold in folds]
    if not np.isfinite(scores).all():
        return float(scores.mean()), nan, nan
    if not scored.are_small_for(metric):
        parts = [
            (kept := fold.predictions)
            and fold_part(
                kept.metric, _safe_indexing(y, test), kept.response, kept.weights, test, units
            )
            for fold, (_, test) in zip(folds, splits, strict=True)
        ]
    evidence = gather(scores[None], [scored.contributions(scores, parts)], scored, metric)
    found = evidence if isinstance(evidence, str) else estimate(evidence, 0, metric)
    return (float(scores.mean()), nan, nan) if isinstance(found, str) else found[:3]


def _run(search: Model, X: Data, y: Data, split: Split, scorer: Any, params: Params) -> _OuterFold:
    weights = {name: value for name, value in params.items() if name == "sample_weight"}
    predictions = None

    # The search's own `score` would use its own metric, not the estimator's.
    def score(fitted: Model, *data: Data, **extra: Data) -> float:
        nonlocal predictions
        model = fitted.best_estimator_
        if y is None or (metric := metric_for(scorer, model)) is None:
            return float(scorer(model, *data, **extra))
        response, weights = metric.respond(model, data[0]), extra.get("sample_weight")
        if not isinstance(response, list):
            predictions = FoldPredictions(metric, np.asarray(response), weights)
        return metric.score(data[1], response, weights)

    outcome = _fit_and_score(
        search,
        X,
        y,
        scorer=score,
        train=split[0],
        test=split[1],
        verbose=0,
        parameters=None,
        fit_params=params,
        score_params=weights,
        error_score="raise",
    )
    results, names = search.cv_results_, metrics_in(search.cv_results_)
    name = getattr(search.refit, "metric", search.refit)
    inner = results[f"mean_test_{name if name in names else names[0]}"][search.best_index_]
    tried = len(getattr(search, "all_cv_results_", results)["params"])
    fits = fit_count(tried, search.n_splits_)
    return _OuterFold(outcome["test_scores"], search.best_params_, float(inner), fits, predictions)
