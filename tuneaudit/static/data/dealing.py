"""Splits that a loop makes by dealing each row to one list or another."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuneaudit.static.data import splitting
from tuneaudit.static.regions import Cut, How
from tuneaudit.static.state import State
from tuneaudit.static.taints import Loop, of
from tuneaudit.static.values import Const, Data, Scalar, Seq, Value
from tuneaudit.workflow.places import Site


def cut_by(state: State, condition: Value, site: Site) -> Cut | None:
    """The cut that a condition makes if it goes by chance, or by a remainder of the row number."""
    if not state.loops:
        return None
    if isinstance(condition, Data):
        drawn = condition.mask and condition.mask.cut and condition.mask.cut.shuffled_at
    else:
        drawn = site if _is_remainder_of_counter(condition, state.loops[-1]) else None
    if not drawn:
        return None
    cut = state.cut(("dealt", site, state.context.calls), How.OTHER)
    cut.shuffled_at = site
    return cut


def _is_remainder_of_counter(condition: Value, loop: Loop) -> bool:
    tested = condition.compared if isinstance(condition, Scalar) else None
    formula = (tested or condition).formula
    if formula is None or formula.operator != "%" or of(Loop, condition.taints) != [loop]:
        return False
    counter, divisor = formula.operands
    return isinstance(counter, Scalar) and counter.number and isinstance(divisor, Const)


@contextmanager
def in_arm(state: State, cut: Cut | None, *, holds: bool) -> Iterator[None]:
    """Read one arm of the condition that makes `cut`."""
    outer = state.dealt_to
    if cut:
        state.dealt_to = (*outer, (cut.sides[holds], state.loops[-1]))
    try:
        yield
    finally:
        state.dealt_to = outer


def dealt(state: State, value: Value, depth: int = 2) -> Value:
    """A value as it is added to a list: a row of the sides that the conditions around it pick."""
    sides = [side for side, loop in state.dealt_to if loop is state.loops[-1]]
    if sides and isinstance(value, Seq) and depth:
        value = value.copy()
        value.items = [dealt(state, item, depth - 1) for item in value.items]
    for side in sides:
        if isinstance(value, Data) and side.cut and side.cut.shuffled_at:
            value = splitting.masked(state, value, side, side.cut.shuffled_at)
    return value
