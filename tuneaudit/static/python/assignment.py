"""Binding values to targets."""

from collections.abc import Sequence

import libcst as cst

from tuneaudit.static.data import api
from tuneaudit.static.python import access, containers
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.taints import SortedByScore, of
from tuneaudit.static.values import (
    Const,
    Data,
    Scalar,
    Seq,
    Slice,
    Value,
    tuple_of,
)


def key_of(machine: Machine, node: cst.Subscript) -> Value:
    keys: list[Value] = []
    for element in node.slice:
        part = element.slice
        if type(part) is cst.Slice:
            bounds = (part.lower, part.upper, part.step)
            keys.append(Slice(*(machine.evaluate(bound) if bound else None for bound in bounds)))
        elif type(part) is cst.Index:
            whole = type(part.value) is cst.Ellipsis
            keys.append(Slice(None, None) if whole else machine.evaluate(part.value))
    return keys[0] if len(keys) == 1 else tuple_of(*keys)


def assign(machine: Machine, target: cst.CSTNode, value: Value) -> None:
    if type(target) is cst.Tuple or type(target) is cst.List:
        _unpack(machine, target.elements, value)
        return
    value = api.conditioned(machine, value)
    if type(target) is cst.Name:
        api.stored(machine, value, target.value, machine.site(target))
        machine.scope.bind(target.value, value)
    elif type(target) is cst.Attribute:
        owner = machine.evaluate(target.value)
        access.set_attribute(machine, owner, target.attr.value, value, machine.site(target))
    elif type(target) is cst.Subscript:
        owner, key = machine.evaluate(target.value), key_of(machine, target)
        access.set_item(machine, owner, key, value, machine.site(target))


def _unpack(machine: Machine, targets: Sequence[cst.BaseElement], value: Value) -> None:
    for target, item in zip(targets, _unpacked(machine, targets, value), strict=True):
        assign(machine, target.value, item)


def _unpacked(machine: Machine, targets: Sequence[cst.BaseElement], value: Value) -> list[Value]:
    if isinstance(value, Data):
        return api.unpacked(machine, value, [_first_name(target.value) for target in targets])
    seq = containers.items_of(machine, value)
    items = [i.tainted(seq.taints) if isinstance(i, Const | Scalar) else i for i in seq.items]
    if of(SortedByScore, seq.taints):
        site, rest = machine.site(targets[0].value), join_all(items)
        return [
            api.looked_up(machine, seq, Const(0), rest, site),
            *(rest for _ in targets[1:]),
        ]
    stars = [n for n, target in enumerate(targets) if type(target) is cst.StarredElement]
    if stars and seq.exact and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - stars[0] - 1)
        return [*items[: stars[0]], Seq(items[stars[0] : end]), *items[end:]]
    if len(items) == len(targets) or (seq.is_tuple and len(items) > len(targets)):
        return items[: len(targets)]
    return [join_all(items).copy() for _ in targets]


def _first_name(target: cst.CSTNode) -> str:
    match target:
        case cst.Name():
            return target.value
        case cst.Attribute():
            return target.attr.value
        case cst.Tuple() | cst.List() if target.elements:
            return _first_name(target.elements[0].value)
    return ""
