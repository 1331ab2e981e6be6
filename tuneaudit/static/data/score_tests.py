"""Comparisons that choose: `if score > best`, and predictions that are cut at a level."""

from collections.abc import Iterable, Sequence

from tuneaudit.static.data import evaluations
from tuneaudit.static.data.scores import is_prediction
from tuneaudit.static.data.selection import (
    are_rivals,
    choice_in_loop,
    decide,
    deciding_scores,
    epoch_scores,
    is_curve,
    mark_selected,
    select,
    selection_event,
)
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Cutoff,
    Loop,
    Ordered,
    ScoreTest,
    Taints,
    Threshold,
    Tuned,
    of,
    without,
)
from tuneaudit.static.values import (
    Data,
    Estimator,
    Value,
)
from tuneaudit.workflow.events import Apply, Choice, Score, Select
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role


def ordering(state: State, left: Value, right: Value) -> Taints:
    """The taints that `left < right` adds: it cuts predictions at a level, or ranks scores."""
    passes = evaluations.passes_in(left.all_taints())
    moving = [loop for loop in of(Loop, right.taints) if loop.running]
    added = set(map(Threshold, moving if passes or is_prediction(left) else ()))
    levels = evaluations.passes_in(without(right.all_taints(), Apply))
    found: set[object] = {Ordered(None), *added} if passes or levels else {*added}
    if passes and levels and not added and not of(Tuned, right.taints):
        found.add(Cutoff(tuple(levels)))
    return frozenset(found) | (
        NO_TAINTS if is_prediction(left) else _score_test(state, left, right)
    )


def thresholds_used(state: State, taints: Taints, site: Site) -> None:
    """Predictions are scored. If a statistic of test predictions cut them, that was a choice."""
    for cutoff in of(Cutoff, taints):
        for level in cutoff.about:
            scores = evaluations.implied_scores(state, [level])
            if scores and scores[0].rows.role is Role.TEST and scores[0] not in state.selections:
                select(state, scores, site, Choice.THRESHOLD)


def _score_test(state: State, left: Value, right: Value) -> Taints:
    scores = [s for s in deciding_scores(state, left.taints | right.taints) if not is_curve(s)]
    sides = [[score for score in scores if score in side.taints] for side in (left, right)]
    if all(sides) and _against_deployed(state, *sides):
        state.promotions.add(tuple(scores))
    return frozenset({ScoreTest(tuple(scores))}) if scores else NO_TAINTS


def _against_deployed(state: State, left: list[Score], right: list[Score]) -> bool:
    deployed = set(state.assumed_fits.values())
    loaded = [any(score.model in deployed for score in side) for side in (left, right)]
    return loaded[0] != loaded[1] or not state.of_many_runs.isdisjoint((*left, *right))


def pending_choice(state: State, condition: Value, site: Site) -> Select | None:
    """The choice that an `if` on scores makes, should its body keep anything."""
    if of(Ordered, condition.taints):
        scores: Sequence[Score] = epoch_scores(state, condition.taints)
        scores = [score for score in scores if not is_curve(score)]
        counted = not any(score in condition.taints for score in scores)
        if counted and any(score in state.selections for score in scores):
            return None  # a patience counter, after the comparison that it counts
        if counted or (
            not of(ScoreTest, condition.taints) and evaluations.at_epoch_level(state, scores)
        ):
            if choice := choice_in_loop(state, scores, site):
                return choice
    for comparison in of(ScoreTest, condition.taints):
        scores = comparison.about
        if comparison.about in state.promotions:  # whatever the branch does, it acts on the winner
            return select(state, scores, site, Choice.PICK)
        if choice := choice_in_loop(state, scores, site):
            return choice
        if are_rivals(state, scores) and (state.loops or len(scores) > 1):
            return selection_event(state, scores, site, Choice.PICK)
    return None


def kept_by_choice(state: State, choice: Select, value: Value) -> Value:
    """The value, as it is stored in the body of an `if` on scores."""
    taints = value.all_taints()
    counted = (state.networks.implied.get(event) for event in evaluations.passes_in(taints))
    has_score = not taints.union(counted).isdisjoint(choice.scores)
    if has_score or _is_model(value.members()) or _is_model([value]):
        decide(state, choice)
    return value if isinstance(value, Data) and not has_score else mark_selected(value, choice)


def _is_model(values: Iterable[Value]) -> bool:
    return any(isinstance(value, Estimator) for value in values)
