"""Replays a cross-validation or a search, with the steps before it moved inside each fold."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tuneaudit.runtime.bitsets import bits_of, positions_of
from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.adapters import sklearn
from tuneaudit.runtime.measure.holdouts import (
    MetricCall,
    fit_options,
    model_for,
    real_labels,
)
from tuneaudit.runtime.measure.lineage import ReplayTable
from tuneaudit.runtime.measure.noise import ReplayedScore
from tuneaudit.runtime.measure.rebuild import RefittedSteps
from tuneaudit.runtime.measure.refusals import CHANGED_PREDICTIONS, CannotReplay
from tuneaudit.runtime.measure.regrouping import RowGrouper, RowGroups
from tuneaudit.runtime.measure.tape import live, restore_random_state
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import (
    LiveObjects,
    Positions,
    Searched,
    Validated,
)


def out_of_fold(
    record: Validated,
    table: ReplayTable,
    compared: LiveObjects,
    search: LiveObjects | None,
    grouping: RowGrouper | None,
) -> ReplayedScore:
    """A metric of pooled out-of-fold predictions."""
    call = live(record)
    if (metric := MetricCall.of(compared, call.result)) is None:
        raise CannotReplay(CHANGED_PREDICTIONS)
    base, tested, predicted = model_for(call, search), [], []
    for fold in _rebuilt_folds(record, table, call.options, base, grouping):
        model = sklearn.unfitted(base).fit(fold.X_train, fold.y_train)
        predicted.append(getattr(model, call.options["method"])(fold.X_test))
        tested.append(fold.test)
    rows = np.concatenate(tested)
    y = tables.take(real_labels(table, metric.y), np.sort(rows))
    on_rows = metric.scorer(y, np.concatenate(predicted)[np.argsort(rows)])
    resplit = table.labels is not None or len(rows) != length(metric.y)
    return ReplayedScore([float(on_rows(None))], on_rows, len(rows), resplit)


def cross_validated(
    record: Validated | Searched,
    table: ReplayTable,
    metric: str,
    search: LiveObjects | None,
    grouping: RowGrouper | None,
) -> ReplayedScore:
    """The score of each fold. For a search, those of the candidate that now wins."""
    return ReplayedScore(_winner(record, table, metric, search, grouping)[1])


def rechosen(record: object, table: ReplayTable) -> dict[str, Any]:
    """Parameters that leave a search only the candidate that wins with the steps inside its folds.

    Fitted on rows that were prepared all at once, it would pick a winner that no corrected program
    picks. Empty for a plain model, and for a search whose choice cannot be repeated.
    """
    if not isinstance(record, Searched) or callable(live(record).estimator.refit):
        return {}
    try:
        settings, _ = _winner(record, table, record.search.metric, None, None)
    except CannotReplay:
        return {}
    return sklearn.only_candidate(record.search.kind, settings)


def _winner(
    record: Validated | Searched,
    table: ReplayTable,
    metric: str,
    search: LiveObjects | None,
    grouping: RowGrouper | None,
) -> tuple[dict[str, Any], Sequence[float]]:
    call = live(record)
    options: Mapping[str, Any] = call.options
    restore_random_state(call)
    if isinstance(record, Searched):
        candidates, base = (
            sklearn.candidates_of(call.estimator, record.search.kind),
            call.estimator.estimator,
        )
        params = fit_options(call).keys() - {"groups"}
        options = {
            **options,
            "cv": call.estimator.cv,
            "scoring": call.estimator.scoring,
            "params": params,
        }
    else:
        base, candidates = model_for(call, search), [{}]
    scorer = sklearn.scorer_of(base, options.get("scoring"), metric)
    results: list[list[float]] = [[] for _ in candidates]
    for _, X_train, y_train, X_test, y_test in _rebuilt_folds(
        record, table, options, base, grouping
    ):
        for scores, settings in zip(results, candidates, strict=True):
            model = sklearn.unfitted(base, settings)
            try:
                scores.append(float(scorer(model.fit(X_train, y_train), X_test, y_test)))
            except Exception:
                if len(candidates) == 1:
                    raise
                scores.append(np.nan)
    winner = int(np.nanargmax([fmean(scores) for scores in results]))
    return candidates[winner], results[winner]


class _RebuiltFold(NamedTuple):
    test: Positions
    X_train: Any
    y_train: Any
    X_test: Any
    y_test: Any


def _rebuilt_folds(
    record: Validated | Searched,
    table: ReplayTable,
    options: Mapping[str, Any],
    model: Any,
    grouping: RowGrouper | None,
) -> Iterator[_RebuiltFold]:
    if options.get("params"):
        raise CannotReplay(f"the folds were fitted with `{min(options['params'])}`")
    y, resampled = real_labels(table, live(record).y), table.labels is not None
    sides = _folds(record, options, y, model, resampled=resampled)
    if grouping and resampled:
        raise CannotReplay("the rows were also resampled before they were split")
    if grouping:
        groups = RowGroups(grouping, table.value, y)
        sides = [groups.sides(train, test) for train, test in sides]
    for train, test in sides:
        steps = RefittedSteps()
        training = steps.train(table, train, tables.take(y, train))
        yield _RebuiltFold(test, *training, steps.apply(table, test), tables.take(y, test))


def _folds(
    record: Validated | Searched,
    options: Mapping[str, Any],
    y: Any,
    model: Any,
    *,
    resampled: bool,
) -> list[tuple[Positions, Positions]]:
    if resampled and not sklearn.splits_any_rows(options.get("cv")):
        raise CannotReplay("the folds of the resampled rows were listed by hand")
    again = sklearn.folds_of(options, model, length(y if resampled else live(record).X), y)
    seen = [(fold.train, fold.test) for fold in record.folds]
    # The record has each fold's rows but not their order, which a seeded model depends on.
    if resampled or {(bits_of(train), bits_of(test)) for train, test in again} == set(seen):
        return again
    return [(positions_of(train), positions_of(test)) for train, test in seen]
