"""Comprehensions that pick columns by name, as in `[c for c in df.columns if c != "id"]`."""

import operator
from collections.abc import Callable

import libcst as cst

from tuneaudit.static.constants import string, strings
from tuneaudit.static.data import api
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.taints import Taints
from tuneaudit.static.values import Value

NameCondition = Callable[[str], bool | None]
"""What a condition says of a name. None if that is not known."""

_COMPARISONS = {cst.Equal: True, cst.In: True, cst.NotEqual: False, cst.NotIn: False}


def picked_columns(
    machine: Machine, node: cst.ListComp, iterable: Value, taints: Taints
) -> Value | None:
    """The comprehension's value, if it filters the names of a frame's columns."""
    clause, names = node.for_in, api.column_names(iterable)
    if names is None or clause.inner_for_in or not isinstance(clause.target, cst.Name):
        return None
    if not _is(node.elt, clause.target.value):
        return None
    reader = _PredicateBuilder(machine, clause.target.value)
    tests = [reader.condition(test.test) for test in clause.ifs]
    if names is not iterable and _unknown in (tests or [_unknown]):
        return None  # an array gives rows, and only a test of names shows this to be a frame
    picked = names.passing(lambda name: all(name_test(name) for name_test in tests), taints)
    picked.numeric |= reader.numeric
    return picked


def _is(node: cst.CSTNode, variable: str) -> bool:
    return isinstance(node, cst.Name) and node.value == variable


def _unknown(name: str) -> None:
    return None


def _negated(name_test: NameCondition) -> NameCondition:
    return lambda name: None if (found := name_test(name)) is None else not found


def _both(left: NameCondition, right: NameCondition) -> NameCondition:
    def both(name: str) -> bool | None:
        first, second = left(name), right(name)  # Once each, or a long chain takes for ever.
        return False if False in (first, second) else first and second

    return both


class _PredicateBuilder:
    """Turns a condition into a function of the name. Its other operands are evaluated at once."""

    def __init__(self, machine: Machine, variable: str) -> None:
        self.machine, self.variable = machine, variable
        self.numeric = False
        """Whether a condition asks for the columns that hold numbers."""

    def condition(self, node: cst.BaseExpression, *, required: bool = True) -> NameCondition:
        """`required` says that a name is picked only if the condition holds."""
        match node:
            case cst.UnaryOperation(operator=cst.Not()):
                return _negated(self.condition(node.expression, required=False))
            case cst.BooleanOperation(operator=cst.And()):
                return _both(
                    *(self.condition(s, required=required) for s in (node.left, node.right))
                )
            case cst.BooleanOperation():
                sides = (self.condition(s, required=False) for s in (node.left, node.right))
                return _negated(_both(*map(_negated, sides)))
            case cst.Comparison(comparisons=[other]) if type(other.operator) in _COMPARISONS:
                holds = _COMPARISONS[type(other.operator)]
                if required and self._asks_for_numbers(node.left, other.comparator, holds):
                    return lambda name: True
                name_test = self._comparison(node.left, other)
                return name_test if holds or name_test is _unknown else _negated(name_test)
            case cst.Call(func=cst.Attribute(attr=cst.Name("startswith" | "endswith") as method)):
                assert isinstance(node.func, cst.Attribute)
                if _is(node.func.value, self.variable) and len(node.args) == 1:
                    if (ends := strings(self._operand(node.args[0].value))) is not None:
                        return operator.methodcaller(method.value, tuple(ends))
        return _unknown

    def _comparison(self, left: cst.BaseExpression, right: cst.ComparisonTarget) -> NameCondition:
        member = isinstance(right.operator, cst.In | cst.NotIn)
        if _is(left, self.variable):
            value = self._operand(right.comparator)
            if member and (whole := string(value)) is not None:
                return lambda name: name in whole
            if (listed := strings(value)) is not None:
                return lambda name: name in listed
        elif _is(right.comparator, self.variable) and (text := string(self._operand(left))):
            return lambda name: text in name if member else text == name
        return _unknown

    def _asks_for_numbers(self, left: cst.CSTNode, right: cst.BaseExpression, holds: bool) -> bool:
        while isinstance(left, cst.Attribute) and left.attr.value in ("kind", "name"):
            left = left.value
        about_type = isinstance(left, cst.Attribute) and left.attr.value in ("dtype", "dtypes")
        asks = about_type and api.means_numbers(self._operand(right), wanted=holds)
        self.numeric |= asks
        return asks

    def _operand(self, node: cst.BaseExpression) -> Value | None:
        """None if evaluating it again could do anything, or needs the name."""
        waiting: list[cst.CSTNode] = [node]
        while waiting:
            match part := waiting.pop():
                case cst.List() | cst.Tuple() | cst.Set():
                    waiting += (element.value for element in part.elements)
                case cst.BinaryOperation():
                    waiting += (part.left, part.right)
                case cst.Attribute() | cst.Subscript():
                    waiting.append(part.value)
                case cst.Name() | cst.SimpleString() if not _is(part, self.variable):
                    pass
                case _:
                    return None
        return self.machine.evaluate(node)
