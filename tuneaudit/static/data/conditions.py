"""What it means for data that code runs only if a condition holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuneaudit.static.data import indexing, selection
from tuneaudit.static.regions import How
from tuneaudit.static.state import State
from tuneaudit.static.taints import Ordered, ScoreTest, Taints, Threshold, only
from tuneaudit.static.values import Const, Data, Form, Rank, Scalar, Value
from tuneaudit.workflow.events import Apply, Learn, Score
from tuneaudit.workflow.places import Site


@contextmanager
def under_condition(state: State, condition: Value, site: Site) -> Iterator[None]:
    """Read code that depends on a condition which cannot be decided."""
    saved = state.control, state.pending_choice, state.decided_by, state.row_tests
    state.control |= filtered_by(condition)
    state.pending_choice = selection.pending_choice(state, condition, site) or state.pending_choice
    if isinstance(condition, Data) and condition.rank is not Rank.SUMMARY:
        state.decided_by |= only(condition.taints, Learn, Apply, Threshold)
        if not only(condition.taints, Ordered, ScoreTest):  # hits that are counted one by one
            state.decided_by |= only(condition.taints, Score)
    loop = state.loops[-1] if state.loops else None
    if loop and loop.once and (loop in condition.taints or _is_a_row(condition)):
        state.row_tests += (len(state.context.branches),)
    try:
        yield
    finally:
        state.control, state.pending_choice, state.decided_by, state.row_tests = saved


def conditioned(state: State, value: Value) -> Value:
    """A value that is stored or returned only because the conditions around it held."""
    if state.decided_by and isinstance(value, Const | Scalar):
        value = value.tainted(state.decided_by)
    choice = state.pending_choice
    return selection.kept_by_choice(state, choice, value) if choice else value


def _is_a_row(value: Value) -> bool:
    return isinstance(value, Data) and (value.form is Form.ROW or value.rank is Rank.OPAQUE)


def collected(state: State, value: Value) -> Value:
    """A value that is added to a list. Under a condition on each row, only some rows are."""
    if isinstance(value, Const) or state.pending_choice:
        return conditioned(state, value)
    if not (state.row_tests and isinstance(value, Data) and _is_a_row(value)):
        return value
    arms = (
        state.context.branches[at] for at in state.row_tests if at < len(state.context.branches)
    )
    sides = [state.cut(("arm", branching), How.OTHER).sides[not arm] for branching, arm in arms]
    return value.on(value.region.narrowed(*sides))


def filtered_by(condition: Value) -> Taints:
    """The taints of a list whose items had to pass `condition`."""
    return indexing.rankings(condition.taints)


def leave_loop(state: State) -> None:
    """`break`, which makes the choice of a condition on scores around it."""
    if state.pending_choice:
        selection.decide(state, state.pending_choice)


def end_of_pass(state: State, condition: Value, site: Site) -> None:
    """A `while` loop tests its condition again. One on scores makes a choice."""
    if choice := selection.pending_choice(state, condition, site):
        selection.decide(state, choice)
