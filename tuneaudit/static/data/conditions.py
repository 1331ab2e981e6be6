"""What it means for data that code runs only if a condition holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuneaudit.static.data import indexing, selection
from tuneaudit.static.state import State
from tuneaudit.static.taints import Taints, Threshold, only
from tuneaudit.static.values import Const, Data, Rank, Scalar, Value
from tuneaudit.workflow.events import Apply, Learn
from tuneaudit.workflow.places import Site


@contextmanager
def under_condition(state: State, condition: Value, site: Site) -> Iterator[None]:
    """Read code that depends on a condition which cannot be decided."""
    saved = state.control, state.pending_choice, state.decided_by
    state.control |= filtered_by(condition)
    state.pending_choice = selection.pending_choice(state, condition, site) or state.pending_choice
    if isinstance(condition, Data) and condition.rank is not Rank.SUMMARY:
        state.decided_by |= only(condition.taints, Learn, Apply, Threshold)
    try:
        yield
    finally:
        state.control, state.pending_choice, state.decided_by = saved


def conditioned(state: State, value: Value) -> Value:
    """A value that is stored or returned only because the conditions around it held."""
    if state.decided_by and isinstance(value, Const | Scalar):
        value = value.tainted(state.decided_by)
    choice = state.pending_choice
    return selection.kept_by_choice(state, choice, value) if choice else value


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
