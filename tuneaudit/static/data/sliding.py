"""Slices that a loop moves along a series, and whether one overlaps the next."""

from math import inf

from tuneaudit.static.constants import given, number
from tuneaudit.static.data import reach
from tuneaudit.static.regions import Region
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Cropped,
    Loop,
    Normalised,
    Stride,
    Taints,
    WindowStatistic,
    of,
)
from tuneaudit.static.values import Data, Form, Scalar, Slice, Value, identity
from tuneaudit.workflow.dependence import Reach, Reading, Windows
from tuneaudit.workflow.places import Site

MAX_DEPTH = 6
"""How deep into a bound's arithmetic its terms are looked for."""

Polynomial = dict[frozenset[object], float]
"""For each product of unknowns, its coefficient."""
_CONSTANT: frozenset[object] = frozenset()


def window(state: State, series: Data, piece: Data, key: Slice, site: Site) -> Data:
    """`piece`, which is `series[key]`, marked as a window if a loop slides `key` along."""
    if key.lower is None or key.upper is None or not state.loops:
        return piece
    counters: dict[object, Value] = {}
    lower, upper = (_expanded(bound, counters, MAX_DEPTH) for bound in (key.lower, key.upper))
    width = _sum(upper, lower, -1)
    moving = (
        (loop, counter)
        for loop in reversed(state.loops)
        for counter, value in counters.items()
        if _depends(lower, counter) and is_driven_by(value, loop)
    )
    loop, counter = next(moving, (None, None))
    if loop is None or width in ({_CONSTANT: 1}, {}):
        return piece
    value = counters[counter]
    if varying := [
        counters[c] for c in counters if _depends(width, c) and is_driven_by(counters[c], loop)
    ]:
        # Two ranges in step, as in `zip(range(0, n - 9), range(9, n))`, also keep one width.
        if len(varying) != 2 or not all(_counts(v) and not of(Stride, v.taints) for v in varying):
            return piece
        overlapping = True
    else:
        overlapping = _counts(value) and _is_shorter(_stride(lower, counter, value), width)
    outer = tuple(other for other in state.loops[: state.loops.index(loop)] if not other.folds)
    if context := _without_context(state, series.region, width):
        piece = piece.on(context.narrowed(*piece.region.parts[0][len(context.parts[0]) :]))
    windows = Windows(site, context or series.region, overlapping, series.form is Form.ROW, outer)
    result = reach.as_history(piece).derived(frozenset({windows}), Form.ROW)
    result.origins, result.row_of = frozenset(), loop
    return result


def is_driven_by(value: Value, loop: Loop) -> bool:
    return loop in value.taints or (isinstance(value, Data) and value.row_of is loop)


def _counts(value: Value) -> bool:
    """Whether it runs through a range, as opposed to the positions of some events."""
    return isinstance(value, Scalar) and value.number


def section(state: State, volume: Data, piece: Data, key: Value, site: Site) -> Data:
    """`piece`, which is `volume[:, :, key]`, as one of many if loops go over volumes and keys."""
    if len(state.loops) < 2 or not isinstance(key, Scalar) or state.loops[-1] not in key.taints:
        return piece
    *outer, loop = state.loops
    sections = Windows(site, volume.region, False, False, tuple(x for x in outer if not x.folds))
    result = piece.derived(frozenset({sections}), Form.ROW)
    result.row_of = loop
    return result


def _without_context(state: State, rows: Region, width: Polynomial) -> Region | None:
    """The rows that the windows predict, if `rows` start a window's length before a holdout."""
    side = rows.last
    if len(rows.parts) > 1 or not (side.cut and side.cut.bound) or side is side.cut.sides[0]:
        return None
    scale, start = side.cut.bound
    length = width[_CONSTANT] if width.keys() == {_CONSTANT} else None
    holdout = state.cuts.get((scale, start + length)) if length else None
    return Region(((*rows.parts[0][:-1], holdout.sides[1]),)) if holdout else None


def statistic_of(window: Data, site: Site) -> Taints:
    """The taint of what is learned from all of one window, if that is what `window` is."""
    whole = (
        window.form is Form.ROW and of(Windows, window.taints) and not of(Cropped, window.taints)
    )
    return frozenset({WindowStatistic(site)}) if whole else NO_TAINTS


def normalised(window: Data, statistic: Taints) -> Taints:
    """The taint of a window that is shifted or scaled by a value with these taints."""
    if of(WindowStatistic, window.taints) or not of(Windows, window.taints):
        return NO_TAINTS
    return frozenset(Normalised(found.about) for found in of(WindowStatistic, statistic))


def cropped(piece: Data, key: Slice) -> Data:
    """A part of each window. The start of a normalised one holds something of its end."""
    if not of(Windows, piece.taints) or (key.lower is None and key.upper is None):
        return piece
    sites = [scaling.about for scaling in of(Normalised, piece.taints) if not given(key.lower)]
    operation = "the scaling of the whole window"
    later = (Reach(site, operation, Reading.SCALING, "", 0, inf) for site in sites)
    return piece.derived(frozenset({Cropped(None), *later}))


def _stride(lower: Polynomial, counter: object, value: Value) -> Polynomial:
    """How far the lower bound moves on each pass."""
    slope = {term - {counter}: factor for term, factor in lower.items() if counter in term}
    for step in of(Stride, value.taints):
        slope = _product(slope, _expanded(step.about, {}, MAX_DEPTH))
    return slope


def _is_shorter(stride: Polynomial, width: Polynomial) -> bool:
    """A stride that is spelled differently from the width is there to be shorter."""
    gap = _sum(width, stride, -1)
    return gap.get(_CONSTANT, 0) > 0 if gap.keys() <= {_CONSTANT} else True


def _depends(polynomial: Polynomial, unknown: object) -> bool:
    return any(unknown in term for term in polynomial)


def _expanded(value: Value, counters: dict[object, Value], depth: int) -> Polynomial:
    """The value as a sum of products. The loop variables in it are added to `counters`."""
    if (known := number(value)) is not None:
        return {_CONSTANT: known} if known else {}
    if depth and value.formula and value.formula.operator in ("+", "-", "*"):
        left, right = (_expanded(side, counters, depth - 1) for side in value.formula.operands)
        if value.formula.operator == "*":
            return _product(left, right)
        return _sum(left, right, 1 if value.formula.operator == "+" else -1)
    if (isinstance(value, Scalar) and value.element) or (isinstance(value, Data) and value.row_of):
        counters[identity(value)] = value
    return {frozenset({identity(value)}): 1}


def _sum(left: Polynomial, right: Polynomial, sign: int) -> Polynomial:
    total = {term: left.get(term, 0) + sign * right.get(term, 0) for term in {**left, **right}}
    return {term: factor for term, factor in total.items() if factor}


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for a, x in left.items():
        for b, y in right.items():
            total[a | b] = total.get(a | b, 0) + x * y
    return {term: factor for term, factor in total.items() if factor}
