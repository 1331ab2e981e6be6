"""Replays a cross-validation or a search, with the steps before it moved inside each fold."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, ParameterSampler, check_cv

from tuneaudit.runtime.bitsets import bits_of, positions_of
from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.holdouts import (
    CHANGED_PREDICTIONS,
    Metric,
    Pair,
    fit_options,
    model_for,
    real_labels,
    splits_any_rows,
)
from tuneaudit.runtime.measure.lineage import Table
from tuneaudit.runtime.measure.rebuild import Steps
from tuneaudit.runtime.measure.tape import CannotReplay, live, rewind
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import (
    LiveObjects,
    Positions,
    Searched,
    Validated,
)


def out_of_fold(
    record: Validated, table: Table, compared: LiveObjects, search: LiveObjects | None
) -> Pair:
    """A metric of the pooled predictions of `cross_val_predict`."""
    call = live(record)
    if (metric := Metric.of(compared, call.result)) is None:
        raise CannotReplay(CHANGED_PREDICTIONS)
    base, order, guesses = model_for(call, search), [], []
    for fold in _rebuilt_folds(record, table, call.options, base):
        model = clone(base).fit(fold.X_train, fold.y_train)
        guesses.append(getattr(model, call.options["method"])(fold.X_test))
        order.append(fold.test)
    pooled, y = (
        np.concatenate(guesses)[np.argsort(np.concatenate(order))],
        real_labels(table, metric.y),
    )
    real_rows = None if table.labels is None else length(y)
    reported = metric.marks(metric.y, call.result)
    return Pair(reported, metric.marks(y, pooled), length(metric.y), real_rows)


def cross_validated(
    record: Validated | Searched, table: Table, metric: str, search: LiveObjects | None
) -> Sequence[float]:
    """The score of each fold. For a search, those of the candidate that now wins."""
    return _contest(record, table, metric, search)[1]


def rechosen(record: object, table: Table) -> dict[str, Any]:
    """Parameters that leave a search only the candidate that wins with the steps inside its folds.

    Fitted on rows that were prepared all at once, it would pick a winner that no corrected program
    picks. Empty for a plain model, and for a search whose choice cannot be repeated.
    """
    if not isinstance(record, Searched) or callable(live(record).estimator.refit):
        return {}
    try:
        settings, _ = _contest(record, table, record.search.metric, None)
    except CannotReplay:
        return {}
    only = {name: [value] for name, value in settings.items()}
    if record.search.kind == "GridSearchCV":
        return {"param_grid": only}
    return {"param_distributions": only, "n_iter": 1}


def _contest(
    record: Validated | Searched, table: Table, metric: str, search: LiveObjects | None
) -> tuple[dict[str, Any], Sequence[float]]:
    call = live(record)
    options: Mapping[str, Any] = call.options
    rewind(call)
    if isinstance(record, Searched):
        candidates, base = _candidates(call.estimator, record.search.kind), call.estimator.estimator
        params = fit_options(call).keys() - {"groups"}
        options = {
            **options,
            "cv": call.estimator.cv,
            "scoring": call.estimator.scoring,
            "params": params,
        }
    else:
        base, candidates = model_for(call, search), [{}]
    scorer = check_scoring(base, _one_scoring(options.get("scoring"), metric))
    results: list[list[float]] = [[] for _ in candidates]
    for _, X_train, y_train, X_test, y_test in _rebuilt_folds(record, table, options, base):
        for scores, settings in zip(results, candidates, strict=True):
            model = clone(base).set_params(**clone(settings, safe=False))
            try:
                scores.append(float(scorer(model.fit(X_train, y_train), X_test, y_test)))
            except Exception:
                if len(candidates) == 1:
                    raise
                scores.append(np.nan)
    winner = int(np.nanargmax([fmean(scores) for scores in results]))
    return candidates[winner], results[winner]


def _candidates(search: Any, kind: str) -> list[dict[str, Any]]:
    match kind:
        case "GridSearchCV":
            return list(ParameterGrid(search.param_grid))
        case "RandomizedSearchCV":
            seed = clone(search.random_state, safe=False)
            return list(
                ParameterSampler(search.param_distributions, search.n_iter, random_state=seed)
            )
        case _:
            raise CannotReplay(f"only a grid or a random search can be repeated, not `{kind}`")


def _one_scoring(scoring: Any, metric: str) -> Any:
    if isinstance(scoring, dict):
        return scoring[metric] if metric in scoring else next(iter(scoring.values()))
    return metric if isinstance(scoring, list | tuple | set) else scoring


class _Fold(NamedTuple):
    test: Positions
    X_train: Any
    y_train: Any
    X_test: Any
    y_test: Any


def _rebuilt_folds(
    record: Validated | Searched, table: Table, options: Mapping[str, Any], model: Any
) -> Iterator[_Fold]:
    if options.get("params"):
        raise CannotReplay(f"the folds were fitted with `{min(options['params'])}`")
    y, resampled = real_labels(table, live(record).y), table.labels is not None
    for train, test in _folds(record, options, y, is_classifier(model), resampled=resampled):
        steps = Steps()
        training = steps.train(table, train, tables.take(y, train))
        yield _Fold(test, *training, steps.apply(table, test), tables.take(y, test))


def _folds(
    record: Validated | Searched,
    options: Mapping[str, Any],
    y: Any,
    classifier: bool,
    *,
    resampled: bool,
) -> list[tuple[Positions, Positions]]:
    cv = options.get("cv")
    splitter = check_cv(cv, y, classifier=classifier)
    if resampled and not splits_any_rows(cv):
        raise CannotReplay("the folds of the resampled rows were listed by hand")
    rows = np.arange(length(y) if resampled else length(live(record).X))
    again = list(splitter.split(rows, y, options.get("groups")))
    seen = [(fold.train, fold.test) for fold in record.folds]
    # The record has each fold's rows but not their order, which a seeded model depends on.
    if resampled or {(bits_of(train), bits_of(test)) for train, test in again} == set(seen):
        return again
    return [(positions_of(train), positions_of(test)) for train, test in seen]
