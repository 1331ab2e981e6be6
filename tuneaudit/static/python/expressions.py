"""Names, literals, operators and calls."""

import builtins
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import libcst as cst

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import computed, number, string
from tuneaudit.static.data import api
from tuneaudit.static.python import access, containers, paths, strings
from tuneaudit.static.python.assignment import assign, key_of
from tuneaudit.static.python.machine import Machine, evaluates
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    External,
    Form,
    Rank,
    Scalar,
    Seq,
    Value,
)
from tuneaudit.workflow.places import Site

_CONSTANTS: dict[str, Value] = {"None": NONE, "True": Const(True), "False": Const(False)}
_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any] | None]] = {
    "Add": ("+", operator.add),
    "Subtract": ("-", operator.sub),
    "Multiply": ("*", operator.mul),
    "Divide": ("/", operator.truediv),
    "FloorDivide": ("//", operator.floordiv),
    "Modulo": ("%", operator.mod),
    "Power": ("**", lambda base, exponent: float(base) ** exponent),
    "BitAnd": ("&", None),
    "BitOr": ("|", None),
}
MAX_NUMBER = 1e100


@evaluates(cst.Name)
def _name(machine: Machine, node: cst.Name) -> Value:
    return machine.scope.find(node.value) or _unbound(machine, node.value)


def _unbound(machine: Machine, name: str, *, called: bool = False) -> Value:
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if name in builtins.__dict__:
        return External(f"builtins.{name}")
    if called or name in arrays.ALIASES:
        return External(arrays.ALIASES.get(name, name))
    machine.scope.module.names[name] = value = machine.unknown(name)
    return value


@evaluates(cst.Integer)
def _integer(machine: Machine, node: cst.Integer) -> Value:
    return Const(int(node.value, 0)) if len(node.value) < 100 else Scalar()


@evaluates(cst.Float)
def _float(machine: Machine, node: cst.Float) -> Value:
    value = float(node.value)
    return Const(value) if value < MAX_NUMBER else Scalar()


@evaluates(cst.Attribute)
def _attribute(machine: Machine, node: cst.Attribute) -> Value:
    owner = machine.evaluate(node.value)
    return access.attribute(machine, owner, node.attr.value, machine.site(node))


@evaluates(cst.Subscript)
def _subscript(machine: Machine, node: cst.Subscript) -> Value:
    owner = machine.evaluate(node.value)
    return access.subscript(machine, owner, key_of(machine, node), machine.site(node))


@evaluates(cst.List, cst.Tuple, cst.Set)
def _sequence(machine: Machine, node: cst.List | cst.Tuple | cst.Set) -> Value:
    result = Seq([])
    result.is_tuple = type(node) is cst.Tuple
    for element in node.elements:
        value = machine.evaluate(element.value)
        if type(element) is cst.StarredElement:
            more = containers.items_of(machine, value)
            containers.extend(result, more.items, exact=more.exact)
            result.taints |= more.taints
        else:
            containers.extend(result, [value], exact=True)
    return result


@evaluates(cst.Dict)
def _dictionary(machine: Machine, node: cst.Dict) -> Value:
    result = Dict()
    for element in node.elements:
        if type(element) is cst.DictElement:
            key, value = machine.evaluate(element.key), machine.evaluate(element.value)
            containers.write_dict(machine, result, key, value, machine.site(element.key))
        else:
            containers.merged(result, machine.evaluate(element.value))
    return result


@evaluates(cst.NamedExpr)
def _walrus(machine: Machine, node: cst.NamedExpr) -> Value:
    assign(machine, node.target, value := machine.evaluate(node.value))
    return value


@evaluates(cst.Await)
def _await(machine: Machine, node: cst.Await) -> Value:
    return machine.evaluate(node.expression)


@evaluates(cst.Yield)
def _yield(machine: Machine, node: cst.Yield) -> Value:
    if isinstance(node.value, cst.From):
        machine.frame.yielded += containers.items_of(
            machine, machine.evaluate(node.value.item)
        ).items
    else:
        machine.frame.yielded.append(machine.evaluate(node.value) if node.value else NONE)
    return Scalar()


@evaluates(cst.UnaryOperation)
def _unary(machine: Machine, node: cst.UnaryOperation) -> Value:
    value = machine.evaluate(node.expression)
    if type(node.operator) is cst.Not:
        return (
            computed(not value.value, "not", value)
            if isinstance(value, Const)
            else Scalar(value.taints)
        )
    if type(node.operator) is cst.BitInvert:
        return api.inverse(machine, value)
    if type(node.operator) is cst.Minus:
        return binary(machine, Const(0), "Subtract", value, machine.site(node))
    return value


@evaluates(cst.BinaryOperation)
def _binary(machine: Machine, node: cst.BinaryOperation) -> Value:
    chain = [node]
    while isinstance(left := chain[-1].left, cst.BinaryOperation):
        chain.append(left)
    value = machine.evaluate(chain[-1].left)
    for link in reversed(chain):
        right = machine.evaluate(link.right)
        value = binary(machine, value, type(link.operator).__name__, right, machine.site(link))
    return value


def binary(machine: Machine, left: Value, name: str, right: Value, site: Site) -> Value:
    symbol, compute = _OPERATORS.get(name, (name, None))
    a, b = number(left), number(right)
    if compute and a is not None and b is not None:
        with suppress(ArithmeticError):
            result = compute(a, b)
            if isinstance(result, int | float) and abs(result) < MAX_NUMBER:
                return computed(result, symbol, left, right)
    if symbol == "%" and (template := string(left)) is not None:
        return strings.assembled(machine, strings.percent_parts(template, right), site)
    if strings.is_text(left) or strings.is_text(right):
        if symbol == "+":
            return strings.assembled(
                machine, [string(left) or left, string(right) or right], site
            ).tainted(api.as_text([left, right]).taints)
        if symbol == "/":
            return paths.joined(machine, [left, right], site)
    if symbol == "|" and isinstance(left, Dict):
        return containers.merged(containers.merged(Dict(), left), right)
    if isinstance(left, Seq) and symbol == "*" and not isinstance(right, Data):
        return containers.repeated(left, right)
    if symbol == "+" and any(isinstance(side, Seq) for side in (left, right)):
        if not any(isinstance(side, Data) and side.rank is Rank.SOLID for side in (left, right)):
            return containers.concatenated(machine, left, right, site)
    return api.arithmetic(machine, left, symbol, right, site)


@evaluates(cst.Call)
def _call(machine: Machine, node: cst.Call) -> Value:
    result = _result_of(machine, node)
    if isinstance(result, Data) and (side := result.region.last) not in machine.origins:
        machine.origins[side] = machine.site(node)
    return result


def _result_of(machine: Machine, node: cst.Call) -> Value:
    function = node.func
    if type(function) is cst.Attribute:
        receiver = machine.evaluate(function.value)
        return machine.send(receiver, function.attr.value, arguments(machine, node, node.args))
    if type(function) is cst.Name:
        callee = machine.scope.find(function.value) or _unbound(
            machine, function.value, called=True
        )
        if machine.evaluated is not None:
            machine.evaluated.append((function, callee))
    else:
        callee = machine.evaluate(function)
    return machine.invoke(callee, arguments(machine, node, node.args))


def arguments(machine: Machine, node: cst.CSTNode, args: Sequence[cst.Arg]) -> Call:
    call = Call(machine.site(node), [], {})
    for arg in args:
        value = machine.evaluate(arg.value)
        if arg.keyword:
            call.kwargs[arg.keyword.value] = value
        elif not arg.star:
            call.args.append(value)
        elif arg.star == "*":
            _spread(machine, call, value)
        else:
            _spread_keywords(call, value)
    return call


def _spread(machine: Machine, call: Call, value: Value) -> None:
    if isinstance(value, Data) and value.form is not Form.GROUPS:
        call.args.append(value.derived())
        call.open = True
        return
    seq = containers.items_of(machine, value)
    call.args += seq.items
    call.open |= not seq.exact


def _spread_keywords(call: Call, value: Value) -> None:
    if isinstance(value, Dict):
        for key, item in value.entries.items():
            call.kwargs[str(key)] = item if api.rows_in(item) else item.tainted(value.taints)
        if not value.others:
            return
        value = Scalar(value.taints.union(*(item.all_taints() for _, item in value.others)))
    earlier = call.kwargs.get("**")
    call.kwargs["**"] = value.tainted(earlier.taints) if earlier else value
    call.open = True
