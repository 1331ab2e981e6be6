"""Replays a model that the program fitted and scored itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from tuneaudit.libraries import verbs
from tuneaudit.libraries.signatures import REAL, parse_signature
from tuneaudit.runtime.measure import tables
from tuneaudit.runtime.measure.adapters import sklearn
from tuneaudit.runtime.measure.lineage import Lineage, ReplayTable, StepOutput
from tuneaudit.runtime.measure.noise import ReplayedScore, RowScorer
from tuneaudit.runtime.measure.rebuild import RefittedSteps
from tuneaudit.runtime.measure.refusals import CHANGED_PREDICTIONS, UNREPEATABLE, CannotReplay
from tuneaudit.runtime.measure.regrouping import RowGrouper, RowGroups, pooled
from tuneaudit.runtime.measure.tape import Tape, live, unfitted_copy
from tuneaudit.runtime.observe.estimators import default_metric
from tuneaudit.runtime.observe.values import length
from tuneaudit.runtime.records import (
    Compared,
    Fitted,
    LiveObjects,
    Predicted,
    Scored,
)
from tuneaudit.search.metrics import metric_for
from tuneaudit.workflow.events import Score

ModelScorer = Callable[[Any, Any, Any], RowScorer]
"""Takes a fitted model, features and labels."""


@dataclass(frozen=True)
class HoldoutReplay:
    """A model that the program fitted and scored itself, on a test set or in a loop over folds."""

    fit: LiveObjects
    train: ReplayTable
    test: ReplayTable
    y: Any
    score_model: ModelScorer

    def replayed(
        self, search: LiveObjects | None, changes: Mapping[str, Any], grouping: RowGrouper | None
    ) -> ReplayedScore:
        steps, options = RefittedSteps(), fit_options(self.fit)
        if options and (grouping or self.train.labels is not None):
            raise CannotReplay("the model was given weights or groups for rows that would change")
        y, y_test = real_labels(self.train, self.fit.y), real_labels(self.test, self.y)
        if grouping is None:
            X, y = steps.train(self.train, None, y)
            X_test = steps.apply(self.test, None)
        else:
            table, cut = pooled(self.train, self.test), length(y)
            labels = np.concatenate([np.asarray(y), np.reshape(y_test, (-1, *np.shape(y)[1:]))])
            rows = np.arange(len(labels))
            train, test = RowGroups(grouping, table.value, labels).sides(rows[:cut], rows[cut:])
            X, y = steps.train(table, train, labels[train])
            X_test, y_test = steps.apply(table, test), labels[test]
        model = model_for(self.fit, search)
        if changes:
            model.set_params(**changes)
        model.fit(X, y, **options)
        on_rows = self.score_model(model, X_test, y_test)
        resplit = grouping is not None or self.test.labels is not None
        return ReplayedScore([float(on_rows(None))], on_rows, length(y_test), resplit)


def recorded(tape: Tape, score: Score) -> ReplayedScore:
    """A score as the program took it, ready to be taken again on some of its rows."""
    record = tape.record_of(score)
    if not isinstance(record, Scored | Compared) or score.value is None:
        raise CannotReplay(UNREPEATABLE)
    call = live(record)
    if isinstance(record, Compared):
        _unweighted(call)
        on_rows = MetricCall(call, None, swapped=False).scorer(call.y, call.X)
    else:
        on_rows = _own_score(record)(_as_scored(tape, record), call.X, call.y)
    return ReplayedScore([score.value], on_rows, length(call.y))


def _as_scored(tape: Tape, record: Scored) -> Any:
    """The user's model or, if that has been fitted again since, a copy that is fitted as it was."""
    token = record.by.token
    if token not in tape.fitted_at or token not in tape.refitted:
        return live(record).estimator
    fit = live(tape.records[tape.fitted_at[token]])
    if fit.method != "fit":
        raise CannotReplay(f"`{record.by.kind}` was trained with `{fit.method}`")
    model = unfitted_copy(fit)
    model.fit(fit.X, fit.y, **fit_options(fit))
    return model


def holdout(lineage: Lineage, at: int) -> HoldoutReplay:
    tape, record = lineage.tape, lineage.tape.records[at]
    use: Scored | Predicted
    if isinstance(record, Scored):
        use, y, score_model = record, live(record).y, _own_score(record)
    elif isinstance(record, Compared):
        at, use, y, score_model = _compared(tape, at)
    else:
        raise CannotReplay(UNREPEATABLE)
    if use.by.token not in tape.fitted_at:
        raise CannotReplay(f"the fit of `{use.by.kind}` was not seen")
    fitted_at = tape.fitted_at[use.by.token]
    fit = live(tape.records[fitted_at])
    if fit.method != "fit":
        raise CannotReplay(f"`{use.by.kind}` was trained with `{fit.method}`")
    train, test = lineage.explain(fit.X, fitted_at), lineage.explain(live(use).X, at)
    if unmatched := _kinds(train) ^ _kinds(test):
        raise CannotReplay(f"the result of `{min(unmatched)}` was followed to one side only")
    return HoldoutReplay(fit, train, test, y, score_model)


def _kinds(table: ReplayTable) -> set[str]:
    steps = (source.step for source in table.sources() if isinstance(source, StepOutput))
    return {step.spec.kind for step in steps if isinstance(step, Fitted)}


def real_labels(table: ReplayTable, y: Any) -> Any:
    if table.labels is None:
        return y
    if set(tables.row_keys(table.labels)) - set(tables.row_keys(y)):
        raise CannotReplay("the labels were changed after they were resampled")
    return table.labels


def model_for(call: LiveObjects, search: LiveObjects | None) -> Any:
    if search is None:
        return unfitted_copy(call)
    model = unfitted_copy(search)
    if not sklearn.splits_any_rows(model.cv):
        raise CannotReplay("the search's folds are a fixed list, which no outer fold can use")
    return model.set_params(refit=model.refit or True)


def fit_options(call: LiveObjects) -> dict[str, Any]:
    options = {name: value for name, value in call.options.items() if value is not None}
    arguments = parse_signature(verbs.FIT).bind((), options, REAL)
    if any(arguments.get(role) is not None for role in ("eval_sets", "eval_data")):
        raise CannotReplay("the model watches an evaluation set, whose features cannot be rebuilt")
    return {name: v for name, v in options.items() if length(v) == length(call.X)}


def _unweighted(call: LiveObjects) -> None:
    if call.options.get("sample_weight") is not None:
        raise CannotReplay("the score is weighted")


def _own_score(record: Scored) -> ModelScorer:
    call, metric = live(record), record.outcome.metric
    _unweighted(call)

    def score_model(model: Any, X: Any, y: Any) -> RowScorer:
        # A sealed test set is told which metric to use.
        scorer = sklearn.scorer_of(
            model, None if metric == default_metric(model) else metric, metric
        )
        if (known := metric_for(scorer, model)) is None:
            return lambda rows: float(scorer(model, tables.take(X, rows), tables.take(y, rows)))
        # The jackknife scores twenty subsets of the rows, and one prediction serves them all.
        response = known.respond(model, X)
        return lambda rows: known.score(tables.take(y, rows), tables.take(response, rows))

    return score_model


class MetricCall(NamedTuple):
    """A call of a metric function, and how it was given a model's predictions."""

    call: LiveObjects
    column: int | None
    swapped: bool

    @staticmethod
    def of(call: LiveObjects, predictions: Any) -> "MetricCall | None":
        _unweighted(call)
        two_classes = length(predictions) and tables.width(predictions) == 2
        for column in (None, 1) if two_classes else (None,):
            predicted = predictions if column is None else np.asarray(predictions)[:, column]
            for swapped, given in enumerate((call.X, call.y)):
                if tables.same(predicted, given):
                    return MetricCall(call, column, bool(swapped))
        return None

    @property
    def y(self) -> Any:
        return self.call.X if self.swapped else self.call.y

    def scorer(self, y: Any, predictions: Any) -> RowScorer:
        predicted = predictions if self.column is None else np.asarray(predictions)[:, self.column]
        pair = (predicted, y) if self.swapped else (y, predicted)
        function = self.call.estimator
        given = list(signature(function).parameters)[:2]
        options = {name: value for name, value in self.call.options.items() if name not in given}
        return lambda rows: function(*(tables.take(side, rows) for side in pair), **options)


def _compared(tape: Tape, at: int) -> tuple[int, Predicted, Any, ModelScorer]:
    call = live(tape.records[at])
    for position, use in tape.before(at):
        if isinstance(use, Predicted) and (metric := MetricCall.of(call, live(use).result)):
            return position, use, metric.y, partial(_score_predictions, metric, live(use).method)
    raise CannotReplay(CHANGED_PREDICTIONS)


def _score_predictions(metric: MetricCall, method: str, model: Any, X: Any, y: Any) -> RowScorer:
    return metric.scorer(y, getattr(model, method)(X))
