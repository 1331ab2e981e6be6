"""Replays a model that the program fitted and scored itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import check_scoring

from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.lineage import Lineage, Output, Table
from tuneaudit.runtime.measure.rebuild import Steps
from tuneaudit.runtime.measure.tape import CannotReplay, Tape, afresh, live
from tuneaudit.runtime.observe.estimators import default_metric
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import (
    Compared,
    Fitted,
    LiveObjects,
    Positions,
    Predicted,
    Scored,
)
from tuneaudit.search.metrics import metric_for

Marks = Callable[["Positions | None"], float]
"""A fitted model's score on some of the held-out rows, or on all."""
Judge = Callable[[Any, Any, Any], Marks]
"""Takes a fitted model, features and labels."""

CHANGED_PREDICTIONS = "code that was not traced changed the predictions before they were scored"


class Pair(NamedTuple):
    reported: Marks
    leak_free: Marks
    rows: int
    real_rows: int | None
    """How many rows the replay scores, if they are other rows than the program scored."""


@dataclass(frozen=True)
class Holdout:
    """A model that the program fitted and scored itself, on a test set or in a loop over folds."""

    fit: LiveObjects
    train: Table
    test: Table
    y: Any
    judge: Judge

    def replayed(self, search: LiveObjects | None, changes: Mapping[str, Any]) -> Pair:
        steps, options = Steps(), fit_options(self.fit)
        if options and self.train.labels is not None:
            raise CannotReplay("the model was given weights or groups for the resampled rows")
        X, y = steps.train(self.train, None, real_labels(self.train, self.fit.y))
        X_test, y_test = steps.apply(self.test, None), real_labels(self.test, self.y)
        model = model_for(self.fit, search)
        if changes:
            model.set_params(**changes)
        model.fit(X, y, **options)
        real_rows = None if self.test.labels is None else length(y_test)
        leak_free = self.judge(model, X_test, y_test)
        return Pair(lambda rows: self._reported(rows), leak_free, length(self.y), real_rows)

    @cached_property
    def _reported(self) -> Marks:
        """The user's own model may have been fitted again since, so this is a copy."""
        model = afresh(self.fit)
        model.fit(self.fit.X, self.fit.y, **fit_options(self.fit))
        return self.judge(model, self.test.value, self.y)


def holdout(lineage: Lineage, at: int) -> Holdout:
    tape, record = lineage.tape, lineage.tape.records[at]
    use: Scored | Predicted
    if isinstance(record, Scored):
        use, y, judge = record, live(record).y, _own_score(record)
    elif isinstance(record, Compared):
        at, use, y, judge = _compared(tape, at)
    else:
        raise CannotReplay("the score comes from a call that cannot be repeated")
    if use.by.token not in tape.fitted_at:
        raise CannotReplay(f"the fit of `{use.by.kind}` was not seen")
    fitted_at = tape.fitted_at[use.by.token]
    fit = live(tape.records[fitted_at])
    if fit.method != "fit":
        raise CannotReplay(f"`{use.by.kind}` was trained with `{fit.method}`")
    train, test = lineage.explain(fit.X, fitted_at), lineage.explain(live(use).X, at)
    if unmatched := _kinds(train) ^ _kinds(test):
        raise CannotReplay(f"the result of `{min(unmatched)}` was followed to one side only")
    return Holdout(fit, train, test, y, judge)


def _kinds(table: Table) -> set[str]:
    steps = (source.step for source in table.sources() if isinstance(source, Output))
    return {step.spec.kind for step in steps if isinstance(step, Fitted)}


def real_labels(table: Table, y: Any) -> Any:
    if table.labels is None:
        return y
    if set(tables.row_keys(table.labels)) - set(tables.row_keys(y)):
        raise CannotReplay("the labels were changed after they were resampled")
    return table.labels


def splits_any_rows(cv: Any) -> bool:
    return cv is None or isinstance(cv, int) or hasattr(cv, "split")


def model_for(call: LiveObjects, search: LiveObjects | None) -> Any:
    if search is None:
        return afresh(call)
    model = afresh(search)
    if not splits_any_rows(model.cv):
        raise CannotReplay("the search's folds are a fixed list, which no outer fold can use")
    return model.set_params(refit=model.refit or True)


def fit_options(call: LiveObjects) -> dict[str, Any]:
    options = {name: value for name, value in call.options.items() if value is not None}
    for name in ("eval_set", "X_val", "validation_data"):
        if name in options:
            raise CannotReplay(f"the model's `{name}` holds features that cannot be rebuilt")
    return {name: v for name, v in options.items() if length(v) == length(call.X)}


def _unweighted(call: LiveObjects) -> None:
    if call.options.get("sample_weight") is not None:
        raise CannotReplay("the score is weighted")


def _own_score(record: Scored) -> Judge:
    call, metric = live(record), record.outcome.metric
    _unweighted(call)

    def judge(model: Any, X: Any, y: Any) -> Marks:
        # A sealed test set is told which metric to use.
        scorer = check_scoring(model, None if metric == default_metric(model) else metric)
        if (known := metric_for(scorer, model)) is None:
            return lambda rows: float(scorer(model, tables.take(X, rows), tables.take(y, rows)))
        # The jackknife scores twenty subsets of the rows, and one prediction serves them all.
        response = known.respond(model, X)
        return lambda rows: known.score(tables.take(y, rows), tables.take(response, rows))

    return judge


class Metric(NamedTuple):
    """A call of a metric function, and how it was given a model's predictions."""

    call: LiveObjects
    column: int | None
    swapped: bool

    @staticmethod
    def of(call: LiveObjects, predictions: Any) -> "Metric | None":
        _unweighted(call)
        two_classes = length(predictions) and tables.width(predictions) == 2
        for column in (None, 1) if two_classes else (None,):
            guesses = predictions if column is None else np.asarray(predictions)[:, column]
            for swapped, given in enumerate((call.X, call.y)):
                if tables.same(guesses, given):
                    return Metric(call, column, bool(swapped))
        return None

    @property
    def y(self) -> Any:
        return self.call.X if self.swapped else self.call.y

    def marks(self, y: Any, predictions: Any) -> Marks:
        guesses = predictions if self.column is None else np.asarray(predictions)[:, self.column]
        pair = (guesses, y) if self.swapped else (y, guesses)
        function = self.call.estimator
        given = list(signature(function).parameters)[:2]
        options = {name: value for name, value in self.call.options.items() if name not in given}
        return lambda rows: function(*(tables.take(side, rows) for side in pair), **options)


def _compared(tape: Tape, at: int) -> tuple[int, Predicted, Any, Judge]:
    call = live(tape.records[at])
    for position, use in tape.before(at):
        if isinstance(use, Predicted) and (metric := Metric.of(call, live(use).result)):
            return position, use, metric.y, partial(_judged, metric, live(use).method)
    raise CannotReplay(CHANGED_PREDICTIONS)


def _judged(metric: Metric, method: str, model: Any, X: Any, y: Any) -> Marks:
    return metric.marks(y, getattr(model, method)(X))
