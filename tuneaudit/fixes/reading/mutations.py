"""The statements that may change a table in place. Any two names may be views of one table."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.reading.defuse import Statement, operands, targets_of
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import Node, called, keywords, receiver, root, text, walk
from tuneaudit.fixes.reading.tables import method_keeps_rows
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.table import is_library

_LITERALS = (cst.List, cst.Dict, cst.Set, cst.ListComp, cst.DictComp, cst.Integer, cst.Float)


class Mutation(NamedTuple):
    target: Node | None
    """What is assigned to, or changed by a call. None if code out of sight may change anything."""
    moves_rows: bool = False
    """Whether rows may be dropped, added or put in another order."""


def mutations(facts: Facts, statements: Iterable[Statement]) -> Iterator[Mutation]:
    """Those of the statements, and of the file's functions and classes that they mention."""
    pending = list(statements)
    seen = set(pending)
    for statement in pending:  # It grows as it is read.
        augments = type(statement.node) is cst.AugAssign
        for target in targets_of(statement.node):
            if augments or type(target) is not cst.Name:
                yield Mutation(target, _may_add_a_row(facts, target))
        for part in (part for operand in operands(statement.node) for part in walk(operand)):
            if type(part) is cst.Call:
                yield from _by_call(facts, part)
            elif type(part) is cst.Name:
                body = facts.flow.body_of(facts.flow.binding(part.value, statement))
                pending += (inner for inner in body if inner not in seen)
                seen.update(body)


def require_same(facts: Facts, node: Node, end: Statement, but: Statement | None = None) -> None:
    """Refuses unless the expression would have the same value at `end`, were `but` not there."""
    require(facts.flow.same_at(node, end, but), f"`{text(root(node) or node)}` is bound again")
    require_no_mutation(facts, node, facts.flow.at(node), end)


def require_no_mutation(facts: Facts, node: Node, start: Statement, end: Statement) -> None:
    """Refuses if the expression's value may be changed in place between the statements."""
    flow = facts.flow
    names = {part.value for part in walk(node) if type(part) is cst.Name}
    for target, _ in mutations(facts, flow.between(start, end)):
        require(target, "code that cannot be followed runs in between")
        name = root(target) if target else None
        apart = name and name.value not in names and _is_no_table(facts, name, target)
        require(apart, "a table may be changed in place in between")


def _is_no_table(facts: Facts, name: cst.Name, target: Node | None) -> bool:
    """Whether it is a module's setting, a counter, or a list or dictionary of results."""
    flow = facts.flow
    at = flow.at(name)
    if (meaning := flow.meaning(name.value, at)) and is_library(meaning):
        return True
    bindings = at.scope.bindings.get(name.value) or flow.module.bindings.get(name.value, [])
    made = [flow.value_of(b) for b in bindings if type(b.statement.node) is not cst.AugAssign]
    direct = target is name or getattr(target, "value", None) is name
    return direct and bool(made) and all(isinstance(value, _LITERALS) for value in made)


def _may_add_a_row(facts: Facts, target: Node) -> bool:
    """`df.loc[label] = ...` does if the label is new."""
    match target:
        case cst.Subscript(cst.Attribute(attr=cst.Name("loc" | "at")), [first, *_]):
            return isinstance(first.slice, cst.Index) and not facts.is_table(first.slice.value)
    return False


def _by_call(facts: Facts, call: cst.Call) -> Iterator[Mutation]:
    flow, name, options = facts.flow, called(call), keywords(call)
    first = call.args[0].value if call.args else None
    table = first if flow.function(call) else receiver(call)
    if not facts.calls_library(call):
        if not flow.body_of(flow.binding_of(call.func)):
            yield Mutation(None, moves_rows=True)
    elif name in rewrites.CHANGE_ROWS and type(flow.parent(call)) is cst.Expr:
        yield Mutation(first or table, moves_rows=True)
    elif name in rewrites.CHANGE_VALUES and table:
        yield Mutation(table)
    for option, harmless in rewrites.IN_PLACE_OPTIONS.items():
        if option in options and facts.constant(options[option]) is not harmless:
            moves = option == "inplace" and not method_keeps_rows(facts, call)
            yield Mutation(receiver(call) if option == "inplace" else None, moves)
