"""Which scores compete, and the choice among them that a sweep or a pick makes."""

from collections.abc import Sequence

from tuneaudit.libraries.table import look_up
from tuneaudit.static.data import evaluations
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    Loop,
    SortedByScore,
    Taints,
    Tuned,
    WinningScore,
    of,
    without,
)
from tuneaudit.static.values import (
    Data,
    Dict,
    Estimator,
    Object,
    Seq,
    Value,
)
from tuneaudit.workflow.events import Apply, Choice, Score, Select
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role


def is_curve(score: Score) -> bool:
    entry = look_up(score.metric)
    return entry is not None and "curve" in entry.flags


def deciding_scores(state: State, taints: Taints) -> list[Score]:
    """The holdout scores among `taints`. Beside validation scores, a test score is only shown."""
    scores = sorted((s for s in of(Score, taints) if s.rows.held_out), key=state.workflow.order)
    return _preferred(scores)


def _preferred(scores: list[Score]) -> list[Score]:
    return [score for score in scores if score.rows.role is not Role.TEST] or scores


def epoch_scores(state: State, taints: Taints) -> list[Score]:
    """Like `deciding_scores`, with the scores that a training loop counts by hand."""
    passes = evaluations.at_epoch_level(state, evaluations.passes_in(taints))
    counted = evaluations.implied_scores(state, passes)
    measured = deciding_scores(state, taints)
    roles = {score.rows.role for score in measured}
    return _preferred([*measured, *(score for score in counted if score.rows.role not in roles)])


def selection_event(state: State, scores: Sequence[Score], site: Site, choice: Choice) -> Select:
    rows = scores[0].rows
    folds = rows.role is Role.FOLD and choice is not Choice.STOPPING
    return Select(
        site=site,
        rows=rows.split.rows if folds and rows.split else rows,
        context=state.context,
        choice=choice,
        scores=tuple(scores),
        cross_validated=folds,
    )


def decide(state: State, choice: Select) -> Select:
    if state.workflow.order(choice) < 0:
        state.emit(choice)
        for score in choice.scores:
            state.selections.setdefault(score, choice)
    return choice


def select(state: State, scores: Sequence[Score], site: Site, choice: Choice) -> Select:
    """The choice among these scores. A sweep and the pick of its best value are one choice."""
    made = {state.selections.get(score) for score in scores}
    if len(made) == 1 and (earlier := made.pop()) and earlier.choice is not Choice.STOPPING:
        return earlier
    return decide(state, selection_event(state, scores, site, choice))


def end_of_loop(state: State, loop: Loop) -> None:
    # Test scores are only shown beside validation scores, unless those serve each pass alone.
    rivals = (score for score in loop.swept if not _within_a_pass(state, score))
    scores = [s for s in deciding_scores(state, frozenset(rivals)) if s not in state.selections]
    if not loop.once:
        # Different classes in turn are a line-up, and different rows are different experiments.
        scores = [a for a in scores if any(_variants(a, b) for b in scores)]
    if scores:
        select(state, scores, loop.site, Choice.SWEEP)


def _within_a_pass(state: State, score: Score) -> bool:
    """Whether the score only stops a booster, or ranks the candidates of an inner search."""
    choice = state.selections.get(score)
    if choice is None:
        return False
    stops_booster = choice.choice is Choice.STOPPING and score.model.variant is not None
    return stops_booster or choice.choice is Choice.SEARCH


def _variants(a: Score, b: Score) -> bool:
    same_model = a.model.kind == b.model.kind and (a.model is not b.model or a.site == b.site)
    return a is not b and same_model and a.rows.meets(b.rows)


def candidates(state: State, value: Value) -> list[Score]:
    """The scores in `value`, if they belong to several candidates."""
    scores = deciding_scores(state, value.all_taints())
    if not scores and not isinstance(value, Data):
        summed = evaluations.passes_in(without(value.all_taints(), Apply))
        scores = _preferred(
            evaluations.implied_scores(state, [p for p in summed if _is_over(state, p)])
        )
    if isinstance(value, Data):
        scores = [score for score in scores if score.rows.extent != value.region]  # not residuals
    return scores if are_rivals(state, scores) and not of(WinningScore, value.taints) else []


def epochs_so_far(state: State, value: Value) -> list[Score]:
    """The test scores in a list that a running training loop adds to."""
    growing = isinstance(value, Seq) and not (value.exact and len(value.items) > 1)
    if not growing or of(Apply, value.all_taints()):
        return []
    passes = evaluations.at_epoch_level(state, evaluations.passes_in(value.all_taints()))
    scores = _preferred(evaluations.implied_scores(state, passes))
    return [s for s in scores if s.rows.role is Role.TEST and s not in state.selections]


def _is_over(state: State, evaluation: Apply | Score) -> bool:
    """Whether it ran in each epoch of a training loop that has ended."""
    epochs = set(evaluation.context.loops) & set(evaluation.model.context.loops)
    return not epochs <= set(state.loops)


def are_rivals(state: State, scores: Sequence[Score]) -> bool:
    """Whether the scores are of several candidates. One may stand for all the passes of a loop."""
    scores = [score for score in scores if score not in state.blended]
    for score in scores:
        earlier = state.selections.get(score)
        if score in state.networks.per_epoch or score in state.of_many_runs:
            return True
        if score.model is not scores[0].model or (
            earlier and earlier.choice is not Choice.STOPPING
        ):
            return True
        loops = (*_loops(score), *of(Loop, score.model.context.loops))
        if any(
            not loop.folds and loop not in state.loops and _passes_kept(score, loop)
            for loop in loops
        ):
            return True
    return False


def _passes_kept(score: Score, loop: Loop) -> bool:
    """A model that a loop trained further is one candidate, unless it was scored on each pass."""
    return loop in score.context.loops or score.model.variant is not None


def _loops(score: Score) -> list[Loop]:
    """The loops in which the scored model, or the threshold, changes."""
    loops = of(Loop, score.context.loops)
    return [
        loop
        for loop in loops
        if loop in score.model.context.loops or score in loop.swept or score in loop.staged
    ]


def choice_in_loop(state: State, scores: Sequence[Score], site: Site) -> Select | None:
    loops = [loop for score in scores for loop in _loops(score) if loop in state.loops]
    if all(loop.folds for loop in loops):
        return None
    if any(score in max(loops, key=state.loops.index).swept for score in scores):
        return selection_event(state, scores, site, Choice.SWEEP)
    epochs = scores[0].model.variant is None
    return selection_event(state, scores, site, Choice.STOPPING if epochs else Choice.PICK)


def mark_selected(value: Value, choice: Select, depth: int = 2) -> Value:
    """The value as part of the winner: its score has won, and the rest is tuned."""
    if isinstance(value, Seq | Dict) and depth:
        winner = value.copy()
        winner.taints = without(value.taints, SortedByScore)
        if isinstance(winner, Seq):
            winner.items = [mark_selected(item, choice, depth - 1) for item in winner.items]
        else:
            winner.entries = {
                k: mark_selected(v, choice, depth - 1) for k, v in winner.entries.items()
            }
        return winner
    if isinstance(value, Object) and depth and not (value.estimator or value.defines("predict")):
        record = value.copy()
        record.attributes = {
            k: mark_selected(v, choice, depth - 1) for k, v in value.attributes.items()
        }
        return record
    scores = of(Score, value.all_taints())
    if isinstance(value, Estimator) or not scores:
        return value.tainted(frozenset({Tuned(choice)}))
    if not set(scores) & set(choice.scores):
        return value
    result = value.copy()
    result.taints = without(value.taints, SortedByScore)
    if not isinstance(result, Data):
        result.taints |= {WinningScore(choice)}
    elif result.columns:
        result.columns = {
            name: taints
            | {Tuned(choice) if taints.isdisjoint(choice.scores) else WinningScore(choice)}
            for name, taints in result.columns.items()
        }
    else:
        result.taints |= {WinningScore(choice), Tuned(choice)}
    return result


def of_many_runs(state: State, logged: Value) -> Taints:
    """The taints of a logged score, when it is fetched for all the runs of an experiment."""
    scores = of(Score, logged.all_taints())
    state.of_many_runs.update(scores)
    return frozenset(scores)
