"""Comparisons, which are decided where enough is known of both sides."""

import operator
import posixpath
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import libcst as cst

from tuneaudit.static.constants import certain, computed, literal, string
from tuneaudit.static.data import api
from tuneaudit.static.python import containers
from tuneaudit.static.python.definitions import Instance
from tuneaudit.static.python.machine import Machine, evaluates
from tuneaudit.static.taints import NO_TAINTS, ScoreTest, of
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    Estimator,
    Option,
    Rank,
    Scalar,
    Seq,
    Value,
    subject,
)

_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Equal": ("==", operator.eq),
    "NotEqual": ("!=", operator.ne),
    "Is": ("is", operator.eq),
    "IsNot": ("is not", operator.ne),
    "LessThan": ("<", operator.lt),
    "LessThanEqual": ("<=", operator.le),
    "GreaterThan": (">", operator.gt),
    "GreaterThanEqual": (">=", operator.ge),
    "In": ("in", lambda part, whole: part in whole),
    "NotIn": ("not in", lambda part, whole: part not in whole),
}


@evaluates(cst.Comparison)
def _comparison(machine: Machine, node: cst.Comparison) -> Value:
    left, target = machine.evaluate(node.left), node.comparisons[0]
    right = machine.evaluate(target.comparator)
    if len(node.comparisons) > 1:
        rest = (machine.evaluate(more.comparator) for more in node.comparisons[1:])
        return Scalar(left.taints.union(right.taints, *(value.taints for value in rest)))
    symbol, compute = _OPERATORS[type(target.operator).__name__]
    # Counters and "best so far" change between the passes that one pass stands for.
    repeating = machine.frame.repeating or (
        type(node.left) is cst.Attribute and any(loop.once for loop in machine.loops)
    )
    known = None
    if symbol.endswith("in") and (found := _contains(right, left)) is not None:
        known = found == (symbol == "in")
    if known is None and not (repeating and string(left) is None):
        known = _decided(left, symbol, compute, right)
    if known is not None:
        return _answer(known, left, symbol, right)
    result = api.comparison(machine, left, symbol, right, machine.site(node))
    is_gap = left.formula is not None and left.formula.operator == "-"
    if type(target.comparator) is cst.Integer and literal(right) == 0 and not is_gap:
        if of(ScoreTest, result.taints):  # a guard against dividing by zero chooses nothing
            return Scalar()
    return result


def _answer(holds: bool, left: Value, symbol: str, right: Value) -> Const:
    answer = computed(holds, symbol, left, right)
    answer.taints = NO_TAINTS
    if answer.option is not None and symbol == "==" and certain(right):
        answer.equals = (subject(left), literal(right))
    return answer


def _decided(
    left: Value, symbol: str, compute: Callable[[Any, Any], Any], right: Value
) -> bool | None:
    if all(isinstance(side, Instance) and side.cls.choices for side in (left, right)):
        left, right = (containers.key_value(containers.constant_key(s)) for s in (left, right))
    if isinstance(left, Const) and isinstance(right, Const):
        with suppress(TypeError):
            return bool(compute(left.value, right.value))
    elif right is NONE and symbol.startswith("is"):
        unknown = isinstance(left, Scalar) or (isinstance(left, Data) and left.rank is Rank.OPAQUE)
        return None if unknown else symbol == "is not"
    elif isinstance(left, Option) and isinstance(right, Option) and symbol in ("==", "!="):
        return (left.token == right.token) == (symbol == "==")  # two settings mean two things
    elif isinstance(left, Const) and isinstance(right, Seq) and symbol.endswith("in"):
        if right.exact and right.items and all(isinstance(item, Const) for item in right.items):
            return bool(compute(left.value, [getattr(item, "value", None) for item in right.items]))
    return None


def _contains(whole: Value, part: Value) -> bool | None:
    """`part in whole`, for a dictionary or a path that is only partly known."""
    if isinstance(whole, Dict):
        if isinstance(part, Const):
            return None if isinstance(whole.entries.get(part.value, Option()), Option) else True
        # Steps that were fitted for each of some columns are there when those come round again.
        fitted = any(isinstance(step, Estimator) and step.learned for _, step in whole.others)
        return True if fitted else None
    if isinstance(whole, Scalar) and whole.text and (word := string(part)):
        if any(word in piece for piece in whole.text.split("\0")[::2]):
            return True
        return None if "\0" in posixpath.basename(whole.text) or "/" in word else False
    return None
