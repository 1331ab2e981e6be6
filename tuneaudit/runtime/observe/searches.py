"""Handlers for search objects: scikit-learn's, scikit-optimize's and this package's."""

from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from tuneaudit.runtime.adapters.baselines import labels_of
from tuneaudit.runtime.estimates import with_estimate
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.observe import estimators
from tuneaudit.runtime.observe.calls import IN_A_VALIDATION, ObservedCall, Unwound
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.keeping import keep
from tuneaudit.runtime.observe.spaces import grids_of
from tuneaudit.runtime.observe.splits import is_seeded, split_input, split_spec
from tuneaudit.runtime.observe.stopping import early_stopping
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.observe.validation import (
    folds_from,
    folds_in,
    searches_in,
    with_baselines,
    with_groups,
)
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import EstimatorSpec, FoldResult, Searched
from tuneaudit.runtime.rowsets import NO_ROWS
from tuneaudit.stats import metrics
from tuneaudit.stats.budget import repeats_of_splitter
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.searches import Candidate, Search

NOWHERE = Span("", None, 1, 1, 1, 1)
_TABLES = ("history_", "all_cv_results_", "cv_results_")
"""Since scikit-learn 1.10, a halving search's `cv_results_` holds only its last round."""


def search(call: ObservedCall) -> Steps:
    searcher, X, y, *_ = call.positional()
    if call.outer and call.outer.subject is searcher:  # `super().fit`
        return
    ours = "SharedSearch" in estimators.ancestry(type(searcher))
    nested = call.hide(searcher, () if ours else IN_A_VALIDATION)
    # Inside another call its rows are that call's, so they need no fingerprint.
    parent = None if call.outer else split_input(call, X, y)
    live, cut = keep(call, searcher, X, y, unfitted=True), split_spec(searcher.cv)
    start = estimators.describe(searcher.estimator)
    outline = outline_of(searcher, start)
    options = call.named()
    earlier, began = vars(searcher).get("cv_results_"), perf_counter()
    try:
        yield
        finished = True
    except Unwound:
        finished = False
    found = replace(outline, seconds=perf_counter() - began)
    folds = folds_in(nested)
    has_results = vars(searcher).get("cv_results_") is not earlier
    best = vars(searcher).get("best_estimator_") if finished and searcher.refit else None
    if ours and has_results:
        folds = folds_from(searcher.fold_indices_) if parent else []
        found = replace(found, fits=searcher.n_fits_, failed=searcher.n_failed_)
    else:
        fits = len(folds) + (best is not None)
        found = replace(found, fits=fits, failed=sum(fold.failed for fold in folds))
    found = _with_results(found, searcher, y) if has_results else _unfinished(found)
    found = replace(found, refits=int(best is not None))
    FITTED.put(searcher, token := new_token())
    call.scope.fitted(token)
    if best is not None:
        FITTED.put(best, token)
    winner = None if best is None else estimators.describe(best)
    if winner and best is not None:
        winner = estimators.as_step(winner, best, labelled=y is not None)
    cut = with_groups(cut, options, folds)
    distinct = with_baselines(_distinct(folds), found.metric, y) if parent else ()
    call.emit(
        Searched(
            call.where,
            found,
            start,
            winner,
            token,
            parent,
            cut,
            distinct,
            searches_in(nested),
            live,
        )
    )
    if best is not None and not call.outer and options.keys() - {"self", "X", "y", "groups"}:
        # Parameters for the model's own `fit`, which may name evaluation sets.
        final = estimators.final_step(best)
        entry, given = (
            estimators.entry_of(type(final)),
            {k.rpartition("__")[2]: v for k, v in options.items()},
        )
        early_stopping(
            call,
            token,
            entry,
            entry.fit_signature.bind((), given),
            estimators.parameters(final) or {},
        )
    if parent and finished:
        inspector = call.scope.state(Inspector)
        inspector.fitted(token, parent.X, X, y)
        seen = ModelResult(None, found.metric, vars(searcher).get("best_score_"))
        inspector.validated(call, (parent.X, X, y), distinct, seen)


def _distinct(folds: list[FoldResult]) -> list[FoldResult]:
    """Each fold once, with the searches that ran inside all of its fits."""
    inner: dict[tuple[int, int], tuple[Search, ...]] = {}
    for fold in folds:
        inner[fold.train, fold.test] = inner.get((fold.train, fold.test), ()) + fold.searches
    return [FoldResult(train, test, searches=found) for (train, test), found in inner.items()]


def outline_of(searcher: Any, start: EstimatorSpec) -> Search:
    """What is known of a search before it runs."""
    estimator, grids = searcher.estimator, grids_of(searcher)
    searched = {axis.name for grid in grids for axis in grid}
    steps = getattr(estimator, "steps", None)
    random = hasattr(searcher, "random_state") and not hasattr(searcher, "param_grid")
    draws = getattr(searcher, "n_iter", getattr(searcher, "n_candidates", None))
    return Search(
        site=NOWHERE,
        rows=NO_ROWS,
        kind=type(searcher).__name__,
        grids=grids,
        fixed=tuple(item for item in start.values.items() if item[0] not in searched),
        steps=tuple(name for name, _ in steps) if isinstance(steps, list) else None,
        draws=draws if isinstance(draws, int) else None,
        seeded=is_seeded(searcher.random_state) if random else None,
        metric=estimators.scoring_name(searcher.scoring, estimator, searcher.refit),
    )


def _unfinished(found: Search) -> Search:
    return replace(found, no_estimate="the search did not finish")


def _with_results(found: Search, searcher: Any, y: Any) -> Search:
    table: Mapping[str, Any] = next(
        vars(searcher)[name] for name in _TABLES if name in vars(searcher)
    )
    column = "score" if "mean_test_score" in table else found.metric
    results = candidates_in(table, column, searcher.n_splits_)
    winner = _winner(results, searcher)
    distinct = {tuple(candidate.settings.items()) for candidate in results}
    halving = "iter" in table
    found = replace(
        found,
        candidates=len(distinct) if halving else len(results),
        folds=searcher.n_splits_,
        results=results,
        winner=winner,
        repeats=repeats_of_splitter(searcher.cv, searcher.n_splits_, length(y) or None),
    )
    if hasattr(searcher, "estimate_"):
        return replace(found, estimate=searcher.estimate_, no_estimate=searcher.no_estimate_)
    labels = labels_of(y) if metrics.depends_on_classes(found.metric) else None
    counts = () if labels is None else np.unique(labels, return_counts=True)[1].tolist()
    return with_estimate(found, counts, adaptive=hasattr(searcher, "search_spaces"))


def candidates_in(table: Mapping[str, Any], column: str, folds: int) -> tuple[Candidate, ...]:
    if f"split0_test_{column}" not in table:
        return ()
    scores = zip(*(table[f"split{n}_test_{column}"] for n in range(folds)), strict=True)
    rounds = table.get("iter", [0] * len(table["params"]))
    seconds = (table["mean_fit_time"] + table["mean_score_time"]) * folds
    return tuple(
        Candidate(
            {name: estimators.setting_of(value, name) for name, value in given.items()},
            tuple(map(float, row)),
            float(spent),
            int(round_),
        )
        for given, row, spent, round_ in zip(table["params"], scores, seconds, rounds, strict=True)
    )


def _winner(results: tuple[Candidate, ...], searcher: Any) -> int | None:
    """By its settings, since under halving `best_index_` may count only the last round."""
    if (best := vars(searcher).get("best_params_")) is None:
        return None
    settings = {name: estimators.setting_of(value, name) for name, value in best.items()}
    matching = [n for n, candidate in enumerate(results) if candidate.settings == settings]
    if searcher.best_index_ in matching and not any(c.round for c in results):
        return int(searcher.best_index_)
    return max(matching, key=lambda n: results[n].round, default=None)
