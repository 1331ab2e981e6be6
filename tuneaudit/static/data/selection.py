"""Choices that code makes by scores: sweeps, maxima, sorted tables and `if score > best`."""

from collections.abc import Iterable, Sequence

from tuneaudit.libraries.table import look_up
from tuneaudit.static.data import evaluations, indexing
from tuneaudit.static.data.mixing import mix
from tuneaudit.static.data.scores import is_prediction
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    BestScore,
    CurveThresholds,
    Cutoff,
    Loop,
    Ordered,
    ScoreTest,
    SortedByScore,
    Taints,
    Threshold,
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
    Rank,
    Scalar,
    Seq,
    Value,
    string,
    taints_of,
)
from tuneaudit.workflow.events import Apply, Choice, Score, Select
from tuneaudit.workflow.naming import words
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role

_NOT_THE_SCORE = frozenset({"std", "time", "params", "param", "rank", "name", "train", "number"})


def _is_curve(score: Score) -> bool:
    entry = look_up(score.metric)
    return entry is not None and "curve" in entry.flags


def deciding_scores(state: State, taints: Taints) -> list[Score]:
    """The holdout scores among `taints`. Beside validation scores, a test score is only shown."""
    scores = sorted((s for s in of(Score, taints) if s.rows.held_out), key=state.workflow.order)
    return _preferred(scores)


def _preferred(scores: list[Score]) -> list[Score]:
    return [score for score in scores if score.rows.role is not Role.TEST] or scores


def _epoch_scores(state: State, taints: Taints) -> list[Score]:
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
    return scores if _several(state, scores) and not of(WinningScore, value.taints) else []


def _is_over(state: State, evaluation: Apply | Score) -> bool:
    """Whether it ran in each epoch of a training loop that has ended."""
    epochs = set(evaluation.context.loops) & set(evaluation.model.context.loops)
    return not epochs <= set(state.loops)


def _several(state: State, scores: Sequence[Score]) -> bool:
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


def best_score(state: State, value: Value, site: Site) -> Value | None:
    """`max(scores)`."""
    if not (scores := candidates(state, value)):
        return None
    taints = frozenset(scores)
    if scores[0].rows.role is Role.TEST and scores[0] not in state.selections:
        return Scalar(taints | {BestScore(tuple(scores))})  # perhaps only the limit of a plot
    return Scalar(taints | {WinningScore(select(state, scores, site, Choice.PICK))})


def best_position(state: State, value: Value, site: Site) -> Value | None:
    """`argmax(scores)`."""
    curves = [s for s in deciding_scores(state, value.all_taints()) if _is_curve(s)]
    if not (scores := candidates(state, value) or curves):
        return None
    position = Scalar(frozenset({Tuned(select(state, scores, site, Choice.PICK))}))
    position.number = True
    return position


def running_best(state: State, values: Sequence[Value], site: Site) -> Value | None:
    """`best = max(best, score)` in a loop."""
    scores = _epoch_scores(state, taints_of(values))
    if len(values) == 2 and (choice := _in_loop(state, scores, site)):
        return Scalar(frozenset(scores) | {WinningScore(decide(state, choice))})
    return None


def _in_loop(state: State, scores: Sequence[Score], site: Site) -> Select | None:
    loops = [loop for score in scores for loop in _loops(score) if loop in state.loops]
    if all(loop.folds for loop in loops):
        return None
    if any(score in max(loops, key=state.loops.index).swept for score in scores):
        return selection_event(state, scores, site, Choice.SWEEP)
    epochs = scores[0].model.variant is None
    return selection_event(state, scores, site, Choice.STOPPING if epochs else Choice.PICK)


def lookup_of_best(state: State, taints: Taints, site: Site) -> Taints:
    """What is found by looking the best score up, as in `scores.index(max(scores))`."""
    choices = [select(state, top.about, site, Choice.PICK) for top in of(BestScore, taints)]
    return frozenset(Tuned(s) for s in (*choices, *(won.about for won in of(WinningScore, taints))))


def ranked(state: State, value: Value) -> Taints:
    scores = candidates(state, value)
    return frozenset({SortedByScore(tuple(scores))}) if scores else NO_TAINTS


def looked_up(state: State, table: Value, key: Value, found: Value, site: Site) -> Value:
    """`found` is `table[key]`. It is the winner if `key` points at one, or the table is sorted."""
    first = getattr(key, "value", None) in (0, -1)
    owner = table.view_of if isinstance(table, Data) and table.view_of else table
    for ranking in of(SortedByScore, table.taints | owner.taints) if first else ():
        found = mark_selected(found, select(state, ranking.about, site, Choice.PICK))
    for curve in of(CurveThresholds, table.taints):
        if not key.taints.isdisjoint(curve.about) or of(Tuned, key.taints):
            found = _threshold_of(state, curve.about, found, site)
    for tuned in of(Tuned, key.taints):
        if not isinstance(found, Data) or of(Score, found.all_taints()):
            found = mark_selected(found, tuned.about)
    if of(WinningScore, found.taints) and not _NOT_THE_SCORE.isdisjoint(words(string(key) or "")):
        found = found.copy()
        found.taints = without(found.taints, WinningScore, Score)
    return found


def _threshold_of(state: State, curve: Sequence[Score], threshold: Value, site: Site) -> Value:
    """A threshold that is looked up by the curve's own scores was chosen by them."""
    scores = deciding_scores(state, frozenset(curve))
    scores = scores or evaluations.implied_scores(state, evaluations.passes_in(frozenset(curve)))
    if not scores or scores[0] in state.selections:
        return threshold
    return threshold.tainted(frozenset({Tuned(select(state, scores, site, Choice.THRESHOLD))}))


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


def best_epoch_shown(state: State, taints: Taints, site: Site) -> None:
    """The best of a network's scores over its epochs is given as a result, which is a choice."""
    for best in of(BestScore, taints):
        if best.about[0].model.variant is None and best.about[0] not in state.selections:
            select(state, best.about, site, Choice.STOPPING)


def _score_test(state: State, left: Value, right: Value) -> Taints:
    scores = [s for s in deciding_scores(state, left.taints | right.taints) if not _is_curve(s)]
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
        scores: Sequence[Score] = _epoch_scores(state, condition.taints)
        scores = [score for score in scores if not _is_curve(score)]
        counted = not any(score in condition.taints for score in scores)
        if counted and any(score in state.selections for score in scores):
            return None  # a patience counter, after the comparison that it counts
        if counted or (
            not of(ScoreTest, condition.taints) and evaluations.at_epoch_level(state, scores)
        ):
            if choice := _in_loop(state, scores, site):
                return choice
    for comparison in of(ScoreTest, condition.taints):
        scores = comparison.about
        if comparison.about in state.promotions:  # whatever the branch does, it acts on the winner
            return select(state, scores, site, Choice.PICK)
        if choice := _in_loop(state, scores, site):
            return choice
        if _several(state, scores) and (state.loops or len(scores) > 1):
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


def ranked_by(state: State, data: Data, by: Value | None) -> Taints:
    if isinstance(by, Seq) and by.items:
        by = by.items[0]
    key = indexing.columns(state, data, by) if by else data
    importances = indexing.rankings(key.all_taints()) if data.rank is not Rank.SOLID else NO_TAINTS
    return ranked(state, key) | importances


def sorted_by(state: State, items: Value, keys: Value) -> Taints:
    """The taints of `items` once they are sorted by `keys`."""
    importances = indexing.rankings(keys.all_taints()) - taints_of(items.members())
    return without(items.taints, SortedByScore) | ranked(state, keys) | importances


def winner_by(state: State, item: Value, keys: Value, site: Site) -> Value:
    """`max(items, key=...)`, where `item` stands for any of the items."""
    item = item.tainted(indexing.rankings(keys.all_taints()))
    if scores := candidates(state, keys):
        return mark_selected(item, select(state, scores, site, Choice.PICK))
    return item


def extreme(state: State, values: list[Value], site: Site) -> Value:
    """`max(a, b, ...)`."""
    return running_best(state, values, site) or best_score(state, Seq(values), site) or mix(values)


def of_many_runs(state: State, logged: Value) -> Taints:
    """The taints of a logged score, when it is fetched for all the runs of an experiment."""
    scores = of(Score, logged.all_taints())
    state.of_many_runs.update(scores)
    return frozenset(scores)
