"""Predictions meeting their labels."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from tuneaudit.static.data.holdouts import rows_of, with_role
from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.regions import How, Region
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Forecast,
    Forward,
    Loop,
    Staged,
    Taints,
    Threshold,
    of,
)
from tuneaudit.static.values import Data, Rank, Scalar, Value, taints_of
from tuneaudit.workflow.events import Apply, Fit, Score
from tuneaudit.workflow.naming import means_training, words
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Role, Rows

_METRIC_NAME = re.compile(
    r"score|error|loss|criterion|acc|metric|eval|report|confusion|curve|auc|roc|rmse|mae|mse|mape"
    r"|f1|precision|recall|crosstab|kappa|gini|ndcg|mrr|\bhits?\b|\bhr\b|dice|iou|bleu",
    re.IGNORECASE,
)
_REPETITIONS = frozenset(
    f"{word}{plural}"
    for word in (
        "seed",
        "run",
        "repeat",
        "itr",
        "fold",
        "split",
        "subject",
        "sub",
        "dataset",
        "task",
    )
    for plural in ("", "s")
)


def sounds_like_a_metric(name: str) -> bool:
    return _METRIC_NAME.search(name) is not None


def record(
    state: State, model: Fit, rows: Rows, site: Site, metric: str, varied: Taints = NO_TAINTS
) -> Score:
    score = state.emit(
        Score(site=site, rows=rows, context=state.context, model=model, metric=metric)
    )
    if rows.held_out and isinstance(rows.extent, Region):
        varied |= state.varied.get(model, NO_TAINTS)
        cuts = [side.cut for side in rows.extent.parts[0] if side.cut]
        for loop in state.loops:
            # A loop that also moves the rows goes over groups or folds, not over settings.
            if loop in varied and not loop.folds and not any(loop in cut.loops for cut in cuts):
                if model.variant is not None or not _repeats_the_experiment(state, loop):
                    loop.swept.append(score)
    return score


def _repeats_the_experiment(state: State, loop: Loop) -> bool:
    """A network takes one bag of settings, which a loop over seeds or data sets also changes."""
    variable, listed = state.names_at(loop.site)
    return any(not _REPETITIONS.isdisjoint(words(name)) for name in (variable, *listed))


def score_on(state: State, model: Fit, data: Data, site: Site, metric: str = "") -> Score:
    return record(state, model, rows_of(state, data, model.rows, scored=True), site, metric)


def measure(state: State, values: Sequence[Value], site: Site, metric: str) -> Taints:
    """The scores of whatever predictions are among `values`."""
    scores: dict[Fit, Score] = {}
    varied = frozenset(threshold.about for threshold in of(Threshold, taints_of(values)))
    for value in values:
        taints = value.all_taints()
        data = rows_in(value)
        for apply in sorted(of(Apply, taints), key=state.workflow.order):
            if apply.model not in scores and not _became_a_feature(apply, data):
                rows = _scored_rows(state, apply, data)
                if not rows.held_out and apply.model.variant is None:
                    rows = _rows_of_labels(state, values, apply) or rows
                scores[apply.model] = record(state, apply.model, rows, site, metric, varied)
                state.networks.pass_of[scores[apply.model]] = apply
                for loop in state.loops[-1:] if of(Staged, taints) else ():
                    loop.staged.append(scores[apply.model])
        for error in of(Score, taints) if varied and metric and not scores else ():
            # Reconstruction errors, cut at a level, are predictions in their turn.
            scores[error.model] = record(state, error.model, error.rows, site, metric, varied)
        for forecast in of(Forecast, taints):
            labels = (d for v in values if (d := rows_in(v)) and d.rank is not Rank.SUMMARY)
            if (truth := next(labels, None)) and forecast.about not in scores:
                scores[forecast.about] = score_on(state, forecast.about, truth, site, metric)
    state.blended.update(list(scores.values())[1:])
    return frozenset(scores.values())


def _became_a_feature(apply: Apply, data: Data | None) -> bool:
    """Whether predictions were put in a table that a library has split since."""
    cut = data.region.last.cut if data else None
    if data is None or cut is None or cut.how is not How.FAIR or data.rank is not Rank.SOLID:
        return False
    predicted = apply.rows.extent
    return isinstance(predicted, Region) and all(s.cut is not cut for s in predicted.parts[0])


def _scored_rows(state: State, apply: Apply, predictions: Data | None) -> Rows:
    rows = apply.rows
    if rows.role is Role.FOLD or (
        rows.role is Role.TEST and rows.extent == apply.model.rows.extent
    ):
        return rows
    if predictions and not rows.held_out and rows.extent.covers(predictions.region) is Answer.YES:
        # Everything was predicted, and only some of the predictions are scored.
        rows = replace(rows, extent=predictions.region)
    rows = with_role(state, rows, apply.model.rows, scored=True)
    return replace(rows, role=Role.TEST) if _evaluates_on_all(state, apply, rows) else rows


def _evaluates_on_all(state: State, apply: Apply, rows: Rows) -> bool:
    """Whether a stage for evaluation scores the table that the training stage had split."""
    trained = apply.model.rows
    if (
        rows.role is not Role.UNKNOWN
        or not trained.split
        or state.workflow.order(apply.model) >= -1
    ):
        return False
    stage = words(os.path.basename(apply.site.span().filename))
    named = any(word.startswith(("eval", "test")) for word in stage) and not means_training(
        rows.name
    )
    return named and trained.within(rows) and not rows.within(trained)


def _rows_of_labels(state: State, values: Sequence[Value], apply: Apply) -> Rows | None:
    """The holdout whose labels a network's output meets, as when it forecasts from its past."""
    for value in values:
        if (labels := rows_in(value)) and labels.rank and not is_prediction(value):
            rows = rows_of(state, labels, apply.model.rows, scored=True)
            if rows.held_out and not rows.meets(apply.model.rows):
                return rows
    return None


def metric(state: State, values: Sequence[Value], site: Site, name: str) -> Scalar:
    passes = frozenset(_on_labelled_rows(step, values) for step in of(Forward, taints_of(values)))
    return Scalar(measure(state, values, site, name) | passes)


def _on_labelled_rows(step: Forward, values: Sequence[Value]) -> Forward:
    """Inputs that were gathered from a series piece by piece belong to the rows of their labels."""
    network, inputs = step.about
    whole = list(inputs.region.parts[0])
    while (cut := whole[-1].cut) and cut.split is None and whole[-1].role is None:
        whole.pop()
    if len(whole) == len(inputs.region.parts[0]):
        return step
    for labels in (v for v in values if isinstance(v, Data) and not of(Forward, v.taints)):
        cut = labels.region.last.cut
        if cut and cut.how is How.POSITION and labels.region.parts[0][: len(whole)] == (*whole,):
            return Forward((network, inputs.on(labels.region)))
    return step


def is_prediction(value: Value) -> bool:
    kinds = set(map(type, value.all_taints()))
    return not kinds.isdisjoint((Apply, Forecast))


def by_hand(state: State, left: Value, right: Value, site: Site) -> Taints:
    """Scores from `predicted == truth` or `predicted - truth`."""
    predicted, other = (left, right) if is_prediction(left) else (right, left)
    if not is_prediction(predicted) or not isinstance(other, Data) or is_prediction(other):
        return NO_TAINTS
    if other.rank is Rank.SUMMARY:
        return NO_TAINTS
    return measure(state, (predicted, other), site, "")
