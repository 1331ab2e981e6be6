"""Scores that are counted by hand, in a loop that trains a network.

Research code turns predictions into a number in more ways than can be followed. So a number that
comes out of an evaluation pass counts as its score once the program chooses by it. Where the rows
of that pass were lost too, the names around it say which holdout it went over.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile

from tuneaudit.static.constants import number
from tuneaudit.static.data import scores
from tuneaudit.static.data.holdouts import is_vague, named_holdout, role_named, with_role
from tuneaudit.static.placeholders import text_of
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Evaluated, Loop, Taints, of, only
from tuneaudit.static.values import Const, Data, Dict, Object, Rank, Scalar, Seq, Value
from tuneaudit.workflow.events import Apply, Fit, Score
from tuneaudit.workflow.naming import words
from tuneaudit.workflow.rows import Role, Rows

Pass = Apply | Score

_NOT_ROWS = frozenset(
    {"size", "num", "n", "freq", "interval", "every", "step", "steps", "epoch", "epochs", "flag"}
    | {"ratio", "writer", "logger", "log", "transform", "criterion", "loss", "acc", "best", "iter"}
)
"""Words that make a name, such as `test_batch_size`, that of something other than the rows."""
_PREDICTIONS = re.compile("pred|prob|output|shape|submi", re.IGNORECASE)


def passes_in(taints: Taints) -> list[Pass]:
    """The passes of trained networks that a value was computed from."""
    found: list[Pass] = [*of(Score, taints), *of(Apply, taints)]
    found += (taint.about for taint in of(Evaluated, taints))
    return [event for event in found if event.model.variant is None]


def at_epoch_level(state: State, passes: Iterable[Pass]) -> list[Pass]:
    """Those whose own loops have ended, so that the code at hand no longer looks at one row."""
    loop = next((loop for loop in reversed(state.loops) if loop.once), None)
    return [event for event in passes if loop in event.model.context.loops]


def implied_scores(state: State, passes: Sequence[Pass]) -> list[Score]:
    """The holdout scores that these passes stand for. None if one may be of another holdout."""
    ordered = sorted(passes, key=state.workflow.order)
    known = [(event, _holdout(state, event)) for event in ordered]
    told = {event.context.calls for event, rows in known if rows is not None}
    if any(rows is None and event.context.calls not in told for event, rows in known):
        known = [(event, rows) for event, rows in known if event.rows.role is not Role.UNKNOWN]
    found: dict[Role, Score] = {}
    for event, rows in known:
        if rows is not None and rows.held_out:
            score = found.get(rows.role) or _as_score(state, event, rows)
            found[rows.role] = state.networks.implied[event] = score
    return list(found.values())


def _as_score(state: State, event: Pass, rows: Rows) -> Score:
    if known := state.networks.implied.get(event):
        return known
    if isinstance(event, Score) and event.rows is rows:
        return event
    outer, state.context = state.context, event.context
    try:
        return scores.record(state, event.model, rows, event.site, "")
    finally:
        state.context = outer


def _holdout(state: State, event: Pass) -> Rows | None:
    """The rows of a pass, in their role. None if nothing says what that is."""
    if isinstance(event, Score) and event.rows.held_out:
        return event.rows
    rows = with_role(state, event.rows, event.model.rows, scored=True)
    if rows.held_out:
        return rows
    origin = state.networks.pass_of.get(event, event)
    for names in chain(_names_around(state, origin), _names_around(state, event)):
        named = {role: name for name in reversed(names) if (role := role_named(name)) is not None}
        if named.get(Role.VALIDATION) in state.naming.test_aliases:
            named[Role.TEST] = named.pop(Role.VALIDATION)
        for role in (Role.VALIDATION, Role.TEST):
            if role in named:
                return named_holdout(state, rows, role, named[role])
        if named:
            return rows  # a training score
    return None


def _names_around(state: State, event: Pass) -> Iterator[list[str]]:
    """Names that may tell the rows of a pass, the most telling first: a caller knows best."""
    trained = event.model.context
    calls = [site for site in event.context.calls if site not in trained.calls]
    loops = [loop.site for loop in of(Loop, event.context.loops) if loop not in trained.loops]
    for depth, site in enumerate((*calls, *loops, event.site)):
        names = [name for name in state.names_at(site)[1] if _NOT_ROWS.isdisjoint(words(name))]
        # Inside an evaluation, `eval_batch` is whatever is evaluated.
        yield [name for name in names if not depth or not is_vague(name)]
    if result := state.networks.result_names.get(event):
        yield [result[1]]
    if not state.naming.has_validation:  # `test()` is also what many call their validation pass
        yield from ([state.names_at(site)[0]] for site in calls)
        for depth in range(len(event.context.calls) - len(calls), len(event.context.calls)):
            bound = state.naming.tested_in.get(event.context.calls[: depth + 1], [])
            yield [name for name in bound if _NOT_ROWS.isdisjoint(words(name))]


def shown(state: State, call: Call) -> None:
    """A number from an evaluation pass that is printed under a metric's name is its score."""
    if not (passes := passes_in(only(call.taints(), Apply, Evaluated))):
        return
    label = " ".join(text_of(value) for value in call.values() if isinstance(value, Const | Scalar))
    if scores.sounds_like_a_metric(label) and not _PREDICTIONS.search(label):
        scored = {(score.model, score.rows.extent) for score in state.workflow.of(Score)}
        for event in sorted(passes, key=state.workflow.order):
            rows = with_role(state, event.rows, event.model.rows, scored=True)
            if rows.held_out and (event.model, rows.extent) not in scored:
                scored.add((event.model, rows.extent))
                state.networks.implied[event] = _as_score(state, event, rows)


def result_named(state: State, value: Value, name: str) -> None:
    """Take note of a name such as `test_acc`, for the passes that `value` comes from."""
    if (
        role_named(name) is not None and not is_vague(name) and name != "val"
    ):  # a meter's latest value
        depth, names = len(state.context.calls), state.networks.result_names
        for event in passes_in(value.taints if isinstance(value, Object) else value.all_taints()):
            if event not in names or depth < names[event][0]:
                names[event] = depth, name


def returned(state: State, result: Value, start: int) -> Value:
    """What a function gives back, whose events begin at position `start`.

    If it only evaluated a network, its numbers come from that pass, even those whose arithmetic
    was not followed.
    """
    order, fits = state.workflow.order, state.workflow.of(Fit)
    if not fits or order(fits[-1]) >= start:
        return result
    recent = takewhile(lambda event: order(event) >= start, reversed(state.workflow.of(Apply)))
    if not (passes := [event for event in recent if event.model.variant is None]):
        return result
    return _evaluated(result, frozenset(map(Evaluated, passes)), 3)


def _evaluated(value: Value, taints: Taints, depth: int) -> Value:
    if isinstance(value, Seq | Dict) and depth:
        twin = value.copy()
        if isinstance(twin, Seq):
            twin.items = [_evaluated(item, taints, depth - 1) for item in twin.items]
        else:
            twin.entries = {k: _evaluated(v, taints, depth - 1) for k, v in twin.entries.items()}
            twin.others = [(k, _evaluated(v, taints, depth - 1)) for k, v in twin.others]
        return twin if any(True for _ in twin.members()) else twin.tainted(taints)
    if passes_in(value.all_taints()):
        return value
    if isinstance(value, Const):
        return Scalar(value.taints | taints) if number(value) is not None else value
    numeric = type(value) is Scalar or (isinstance(value, Data) and value.rank is not Rank.SOLID)
    return value.tainted(taints) if numeric else value
