"""Picking the best of several scores: by a maximum, its position, or a sorted table."""

from collections.abc import Sequence

from tuneaudit.static.constants import string
from tuneaudit.static.data import evaluations, projection
from tuneaudit.static.data.mixing import mix
from tuneaudit.static.data.selection import (
    candidates,
    choice_in_loop,
    decide,
    deciding_scores,
    epoch_scores,
    epochs_so_far,
    is_curve,
    mark_selected,
    select,
)
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    BestScore,
    CurveThresholds,
    SortedByScore,
    Taints,
    Tuned,
    WinningScore,
    of,
    without,
)
from tuneaudit.static.values import Data, Rank, Scalar, Seq, Value, taints_of
from tuneaudit.workflow.events import Choice, Score
from tuneaudit.workflow.naming import words
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role

_NOT_THE_SCORE = frozenset({"std", "time", "params", "param", "rank", "name", "train", "number"})


def best_score(state: State, value: Value, site: Site) -> Value | None:
    """`max(scores)`."""
    if not (scores := candidates(state, value) or epochs_so_far(state, value)):
        return None
    taints = frozenset(scores)
    if scores[0].rows.role is Role.TEST and scores[0] not in state.selections:
        return Scalar(taints | {BestScore(tuple(scores))})  # perhaps only the limit of a plot
    return Scalar(taints | {WinningScore(select(state, scores, site, Choice.PICK))})


def best_position(state: State, value: Value, site: Site) -> Value | None:
    """`argmax(scores)`."""
    curves = [s for s in deciding_scores(state, value.all_taints()) if is_curve(s)]
    if not (scores := candidates(state, value) or curves):
        return None
    position = Scalar(frozenset({Tuned(select(state, scores, site, Choice.PICK))}))
    position.number = True
    return position


def running_best(state: State, values: Sequence[Value], site: Site) -> Value | None:
    """`best = max(best, score)` in a loop."""
    scores = epoch_scores(state, taints_of(values))
    if len(values) == 2 and (choice := choice_in_loop(state, scores, site)):
        return Scalar(frozenset(scores) | {WinningScore(decide(state, choice))})
    return None


def lookup_of_best(state: State, taints: Taints, site: Site) -> Taints:
    """What is found by looking the best score up, as in `scores.index(max(scores))`."""
    choices = [
        state.selections.get(top.about[0]) or select(state, top.about, site, Choice.PICK)
        for top in of(BestScore, taints)
    ]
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


def best_epoch_shown(state: State, taints: Taints, site: Site) -> None:
    """The best of a network's scores over its epochs is given as a result, which is a choice."""
    for best in of(BestScore, taints):
        if best.about[0].model.variant is None and best.about[0] not in state.selections:
            select(state, best.about, site, Choice.STOPPING)


def ranked_by(state: State, data: Data, by: Value | None) -> Taints:
    if isinstance(by, Seq) and by.items:
        by = by.items[0]
    key = projection.columns(state, data, by) if by else data
    importances = (
        projection.rankings(key.all_taints()) if data.rank is not Rank.SOLID else NO_TAINTS
    )
    return ranked(state, key) | importances


def sorted_by(state: State, items: Value, keys: Value) -> Taints:
    """The taints of `items` once they are sorted by `keys`."""
    importances = projection.rankings(keys.all_taints()) - taints_of(items.members())
    return without(items.taints, SortedByScore) | ranked(state, keys) | importances


def winner_by(state: State, item: Value, keys: Value, site: Site) -> Value:
    """`max(items, key=...)`, where `item` stands for any of the items."""
    item = item.tainted(projection.rankings(keys.all_taints()))
    if scores := candidates(state, keys):
        return mark_selected(item, select(state, scores, site, Choice.PICK))
    return item


def extreme(state: State, values: list[Value], site: Site) -> Value:
    """`max(a, b, ...)`."""
    return running_best(state, values, site) or best_score(state, Seq(values), site) or mix(values)
