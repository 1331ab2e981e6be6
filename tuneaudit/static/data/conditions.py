"""What it means for data that code runs only if a condition holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuneaudit.static.data import projection, score_tests, selection, slicing
from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.regions import How, Side
from tuneaudit.static.state import RowTest, State
from tuneaudit.static.taints import Loop, Ordered, ScoreTest, Taints, Threshold, of, only
from tuneaudit.static.values import Const, Data, Form, Rank, Scalar, Seq, Value, tuple_of
from tuneaudit.workflow.events import Apply, Choice, Learn, Score
from tuneaudit.workflow.places import Site


@contextmanager
def under_condition(state: State, condition: Value, site: Site) -> Iterator[None]:
    """Read code that depends on a condition which cannot be decided."""
    saved = state.control, state.pending_choice, state.decided_by, state.row_tests
    state.control |= filtered_by(condition)
    state.pending_choice = (
        score_tests.pending_choice(state, condition, site) or state.pending_choice
    )
    if isinstance(condition, Data) and condition.rank is not Rank.SUMMARY:
        state.decided_by |= only(condition.taints, Learn, Apply, Threshold)
        if not only(condition.taints, Ordered, ScoreTest):  # hits that are counted one by one
            state.decided_by |= only(condition.taints, Score)
    loop = state.loops[-1] if state.loops else None
    if loop and loop.once:
        by_chance = site if _deals_blindly(condition, loop) else None
        if by_chance or loop in condition.taints or _is_a_row(condition):
            state.row_tests += (RowTest(len(state.context.branches), loop, by_chance),)
    try:
        yield
    finally:
        state.control, state.pending_choice, state.decided_by, state.row_tests = saved


def conditioned(state: State, value: Value) -> Value:
    """A value that is stored or returned only because the conditions around it held."""
    if state.decided_by and isinstance(value, Const | Scalar):
        value = value.tainted(state.decided_by)
    choice = state.pending_choice
    return score_tests.kept_by_choice(state, choice, value) if choice else value


def _is_a_row(value: Value) -> bool:
    return isinstance(value, Data) and (value.form is Form.ROW or value.rank is Rank.OPAQUE)


def _deals_blindly(condition: Value, loop: Loop) -> bool:
    if isinstance(condition, Data):
        return bool(condition.mask and condition.mask.cut and condition.mask.cut.shuffled_at)
    tested = condition.compared if isinstance(condition, Scalar) else None
    formula = (tested or condition).formula
    if formula is None or formula.operator != "%" or of(Loop, condition.taints) != [loop]:
        return False
    counter, divisor = formula.operands
    return isinstance(counter, Scalar) and counter.number and isinstance(divisor, Const)


def collected(state: State, value: Value) -> Value:
    """A value that is added to a list. Under a condition on each row, only some rows are."""
    if isinstance(value, Const) or state.pending_choice:
        return conditioned(state, value)
    for test in state.row_tests:
        if test.position < len(state.context.branches):
            value = _in_arm(state, value, test, *state.context.branches[test.position])
    return value


def _in_arm(state: State, value: Value, test: RowTest, branching: int, arm: int) -> Value:
    if test.by_chance and test.loop is state.loops[-1]:
        cut = state.cut(("dealt", test.by_chance.span(), len(state.context.calls)), How.OTHER)
        cut.shuffled_at = test.by_chance
        if isinstance(value, Seq) and value.is_tuple:
            return tuple_of(*(_dealt(state, item, cut.sides[not arm]) for item in value.items))
        return _dealt(state, value, cut.sides[not arm])
    if not (isinstance(value, Data) and _is_a_row(value)):
        return value
    side = state.cut(("arm", branching), How.OTHER).sides[not arm]
    return value.on(value.region.narrowed(side))


def _dealt(state: State, value: Value, side: Side) -> Value:
    if (rows := rows_in(value)) and side.cut and side.cut.shuffled_at:
        return slicing.masked(state, rows, side, side.cut.shuffled_at)
    return value


def filtered_by(condition: Value) -> Taints:
    """The taints of a list whose items had to pass `condition`."""
    return projection.rankings(condition.taints)


def leave_loop(state: State) -> None:
    """`break`, which makes the choice of a condition on scores around it."""
    if state.pending_choice:
        selection.decide(state, state.pending_choice)


def skip_pass(state: State) -> None:
    """`continue`, which in a training loop leaves the rest of the pass to the better epochs."""
    if state.pending_choice and state.pending_choice.choice is Choice.STOPPING:
        leave_loop(state)


def end_of_pass(state: State, condition: Value, site: Site) -> None:
    """A `while` loop tests its condition again. One on scores makes a choice."""
    if choice := score_tests.pending_choice(state, condition, site):
        selection.decide(state, choice)
