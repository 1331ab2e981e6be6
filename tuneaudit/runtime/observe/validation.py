"""Handlers for scikit-learn's cross-validation, which is read one fold at a time."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from tuneaudit.libraries.objects import ESTIMATES, OUT_OF_FOLD, PERMUTATION_TEST
from tuneaudit.runtime.adapters.baselines import baseline, labels_of
from tuneaudit.runtime.bitsets import bits_of, positions_of
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.observe import estimators
from tuneaudit.runtime.observe.calls import IN_A_FIT, IN_A_VALIDATION, ObservedCall, Unwound
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.keeping import keep, with_result
from tuneaudit.runtime.observe.relations import grouping
from tuneaudit.runtime.observe.splits import split_input, split_spec
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.records import FoldResult, Record, Searched, SplitSpec, Validated
from tuneaudit.workflow.searches import Search


def searches_in(nested: Iterable[Record]) -> tuple[Search, ...]:
    return tuple(record.search for record in nested if isinstance(record, Searched))


def folds_in(nested: Iterable[Record]) -> list[FoldResult]:
    return [record for record in nested if isinstance(record, FoldResult)]


def with_baselines(
    folds: Iterable[FoldResult], metric: str | None, y: Any
) -> tuple[FoldResult, ...]:
    labels = labels_of(y) if metric else None
    return tuple(
        fold._replace(baseline=baseline(metric or "", labels, positions_of(fold.test)))
        for fold in folds
    )


def with_groups(
    cut: SplitSpec, options: Mapping[str, Any], folds: Iterable[FoldResult]
) -> SplitSpec:
    groups = options.get("groups")
    groups = (options.get("params") or {}).get("groups") if groups is None else groups
    sides = ((positions_of(fold.train), positions_of(fold.test)) for fold in folds)
    return cut if groups is None else cut._replace(groups=grouping(groups, sides))


def fold(call: ObservedCall) -> Steps:
    """One fit is counted here, and not at `fit`: bad parameters fail before `fit` starts."""
    if call.outer is None:
        return
    nested = call.hide(None, IN_A_FIT)
    given = call.named()
    train, test = bits_of(given["train"]), bits_of(given["test"])
    try:
        result = yield
    except Unwound:
        # Ctrl-C is no failure of the fit, and an error that is raised needs no report.
        call.emit(FoldResult(train, test))
        return
    scores, failed = {}, False
    if isinstance(result, dict):
        scored, failed = result["test_scores"], result.get("fit_error") is not None
        named = scored if isinstance(scored, dict) else {"": scored}
        scores = {name: float(value) for name, value in named.items() if isinstance(value, Real)}
    call.emit(FoldResult(train, test, scores, failed, searches_in(nested) if nested else ()))


def refit(call: ObservedCall) -> Steps:
    """A fit beside the folds. Any folds of its own, as a stack has, are not the search's."""
    nested = call.hide(None, IN_A_FIT)
    yield
    for record in nested:
        call.emit(record)


def validate(call: ObservedCall) -> Steps:
    estimator, X, y, *_ = call.positional()
    nested, options, name = call.hide(None, IN_A_VALIDATION), call.named(), call.name
    spec, previous = estimators.describe(estimator), FITTED.token(estimator)
    if estimators.is_search(estimator):  # It is cloned, so its earlier choices are forgotten.
        spec, previous = spec._replace(kind=estimators.describe(estimator.estimator).kind), None
    scoring = options.get("scoring")
    if isinstance(scoring, dict) and list(scoring) == ["score"]:  # From `cross_val_score`.
        scoring = scoring["score"]
        scoring = None if type(scoring).__name__ == "_PassthroughScorer" else scoring
    metric = estimators.scoring_name(scoring, estimator) if name in ESTIMATES else None
    parent, cut = split_input(call, X, y), split_spec(options.get("cv"))
    live, predicts = keep(call, estimator, X, y, unfitted=True), name == OUT_OF_FOLD
    try:
        result = yield
    except Unwound:
        result, metric, predicts = None, None, False
    folds = list(with_baselines(folds_in(nested), None if predicts else metric, y))
    if isinstance(result, dict) and len(fitted := result.get("estimator", ())) == len(folds):
        for number, model in enumerate(fitted):
            FITTED.put(model, token := new_token())
            folds[number] = folds[number]._replace(token=token)
    live = with_result(live, result) if predicts else live
    cut = with_groups(cut, options, folds)
    if name == PERMUTATION_TEST:
        call.note("The fits of `permutation_test_score` at {at} were not counted or checked.")
    call.emit(
        Validated(call.where, spec, previous, parent, cut, tuple(folds), metric, predicts, live)
    )
    if parent and metric:
        values = [value for fold in folds for value in list(fold.scores.values())[:1]]
        seen = ModelResult(None, metric, sum(values) / len(values) if values else None)
        call.scope.state(Inspector).validated(call, (parent.X, X, y), folds, seen)


def folds_from(indices: Iterable[tuple[Any, Any]]) -> list[FoldResult]:
    return [
        FoldResult(bits_of(np.asarray(train)), bits_of(np.asarray(test))) for train, test in indices
    ]
