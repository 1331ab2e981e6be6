"""Arithmetic and comparisons on anything that is not a constant."""

import math

from tuneaudit.static.constants import number
from tuneaudit.static.data import (
    expressions,
    maxima,
    reach,
    score_tests,
    scores,
    sliding,
    stacking,
)
from tuneaudit.static.data.column_lists import ColumnList, not_among
from tuneaudit.static.data.mixing import mix, rows_in
from tuneaudit.static.data.ordering import describe_mask
from tuneaudit.static.data.slicing import mask_side
from tuneaudit.static.data.splitting import as_rows
from tuneaudit.static.regions import How, Region, Side
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import BestScore, Loop, Threshold, WinningScore, of, only, without
from tuneaudit.static.values import (
    ColumnExpression,
    Const,
    Data,
    Form,
    Formula,
    Numbers,
    Scalar,
    Seq,
    Value,
    identity,
    subject,
)
from tuneaudit.workflow.events import Apply, Score
from tuneaudit.workflow.places import Site

_OPPOSITES = {"!=": "==", ">=": "<", ">": "<=", "not in": "in", "is not": "is"}
_ORDERINGS = frozenset({"<", "<=", ">", ">="})


def _against_labels(state: State, left: Value, right: Value, result: Value, site: Site) -> None:
    if found := scores.by_hand(state, left, right, site):
        result.taints = without(result.taints, Apply) | found


def arithmetic(state: State, left: Value, symbol: str, right: Value, site: Site) -> Value:
    if isinstance(left, ColumnExpression) or isinstance(right, ColumnExpression):
        return expressions.combined(
            [left, right], lambda a, b: arithmetic(state, a, symbol, b, site)
        )
    if isinstance(left, ColumnList) and symbol == "-":
        return left.passing(not_among(right), right.taints)
    if symbol == "+" and _is_list_of_rows(left) and _is_list_of_rows(right):
        return stacking.stacked(state, (left, right), Call(site))
    if isinstance(left, Numbers) and left.size_of:
        left = as_rows(left)  # `np.arange(len(X)) % 5`
    if symbol in ("*", "/") and isinstance(left, Scalar) and of(Score, left.taints):
        if isinstance(right, Data) and right.form is Form.ROW and not scores.is_prediction(right):
            right = Scalar(only(right.taints, Score))  # the size of a batch
    result = mix((left, right))
    result.formula = Formula.of(symbol, left, right)
    if isinstance(result, Scalar):
        result.share = _share(left, symbol, right)
        result.number = any(getattr(side, "number", False) for side in (left, right))
    elif symbol in ("-", "/") and isinstance(left, Data) and isinstance(right, Data):
        assert isinstance(result, Data)
        result.taints |= sliding.normalised(left, right.taints)
        if symbol == "-":
            reach.take_out_own_row(left, right, result)
    elif symbol == "&" and isinstance(left, Data) and isinstance(right, Data):
        assert isinstance(result, Data)
        result.mask = _both(state, left.mask, right.mask)
    if result.taints:
        if of(Score, left.taints) and of(Score, right.taints):
            result.taints = without(
                result.taints, WinningScore, BestScore
            )  # a gap between scores is not a score
        elif symbol == "-":
            _against_labels(state, left, right, result, site)
        elif symbol == "*" and scores.is_prediction(result):
            weights = (side.taints for side in (left, right) if not isinstance(side, Data))
            result.taints |= {Threshold(loop) for taints in weights for loop in of(Loop, taints)}
    return result


def _both(state: State, left: Side | None, right: Side | None) -> Side | None:
    """The rows that pass two masks, as those of a month pass a test of each of its ends."""
    if not (left and left.cut and right and right.cut):
        return None
    cut = state.cut(("both", frozenset((left, right))), How.OTHER)
    cut.loops = left.cut.loops | right.cut.loops
    if left.cut.signature and right.cut.signature:
        cut.signature = frozenset(
            (side.cut.signature, side.cut.sides.index(side)) for side in (left, right) if side.cut
        )
    cut.sides[0].implies = tuple(dict.fromkeys((*left.implies, left, *right.implies, right)))
    return cut.sides[0]


def _is_list_of_rows(value: Value) -> bool:
    if isinstance(value, Seq):
        return not value.exact and rows_in(value) is not None
    return isinstance(value, Data) and value.listed


def _share(left: Value, symbol: str, right: Value) -> tuple[Region, float] | None:
    """`0.8 * len(X)`, `len(X) // 5`, `len(X) - that`."""
    a, b = (side.share if isinstance(side, Scalar) else None for side in (left, right))
    factor = number(right if a else left)
    if symbol == "*" and factor is not None and (known := a or b):
        return known[0], known[1] * factor
    if symbol in ("/", "//") and a and factor:
        return a[0], a[1] / factor
    if symbol in ("+", "-") and b and (start := (b[0], 0.0) if factor == 0 else a):
        return (b[0], start[1] + b[1] * (1 if symbol == "+" else -1)) if start[0] == b[0] else None
    return None


def comparison(state: State, left: Value, symbol: str, right: Value, site: Site) -> Value:
    if isinstance(left, ColumnExpression) or isinstance(right, ColumnExpression):
        return expressions.combined(
            [left, right], lambda a, b: comparison(state, a, symbol, b, site)
        )
    result = mix((left, right))
    if result.taints:
        taints = result.taints
        result.taints = without(taints, WinningScore, BestScore)
        if symbol not in _ORDERINGS:
            result.taints |= maxima.lookup_of_best(state, taints, site)
            _against_labels(state, left, right, result, site)
        else:
            result.taints |= score_tests.ordering(state, left, right)
    if isinstance(result, Scalar) and isinstance(right, Const):
        result.compared = left
    if symbol == "==" and isinstance(right, Const):
        result.equals = (subject(left), right.value)
    if isinstance(result, Data):
        test = _OPPOSITES.get(symbol, symbol)
        cut = state.cut((result.region, subject(left), test, identity(right)), How.OTHER)
        cut.loops = only(right.taints, Loop)
        cut.signature = result.column and (result.column, test, identity(right))
        if test == "==" and isinstance(right, Const):
            cut.equals = (subject(left), right.value)
        if test in ("<", "<=") and (level := number(right)) is not None:
            cut.bound = (subject(left), math.nextafter(level, math.inf) if test == "<=" else level)
        result.mask = cut.sides[symbol in _OPPOSITES]
        if isinstance(left, Data) and not (
            isinstance(right, Data) and right.origins and right.form is not Form.ROW
        ):
            describe_mask(cut, left, site, ordering=test in ("<", "<="))
        cut.one_value = test == "==" and any(sliding.is_driven_by(right, x) for x in state.loops)
    return result


def inverse(state: State, value: Value) -> Value:
    """`~value`."""
    if isinstance(value, ColumnExpression):
        return expressions.combined([value], lambda operand: inverse(state, operand))
    if not isinstance(value, Data):
        return Scalar(value.taints) if isinstance(value, Const) else value
    result = value.derived()
    result.mask = mask_side(state, value).opposite
    return result
