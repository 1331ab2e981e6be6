"""What the text of a call, a loop or a condition says, apart from its value."""

from collections.abc import Iterator, Sequence

import libcst as cst

from tuneaudit.static.sources.parsing import NodeSite
from tuneaudit.workflow.places import Site


def names_at(site: Site) -> tuple[str, list[str]]:
    """The name that a call calls, and the names and strings in its arguments or its receiver.

    For a loop, its variable and the names in what it goes over.
    """
    match site.node if isinstance(site, NodeSite) else None:
        case cst.Call(func=function, args=arguments):
            *receiver, callee = [*_names(function)] or [""]
            return callee, [*(name for arg in arguments for name in _names(arg.value)), *receiver]
        case (cst.For() as loop) | cst.ListComp(for_in=loop):
            return "_".join(_names(loop.target)), list(_names(loop.iter))
    return "", []


def _names(node: cst.CSTNode) -> Iterator[str]:
    match node:
        case cst.Name():
            yield node.value
        case cst.SimpleString():
            yield from [node.raw_value] if " " not in node.raw_value else ()
        case cst.Arg():
            yield from _names(node.value)
        case _:
            for child in node.children:
                yield from _names(child)


def unset_until_later(node: cst.If) -> Iterator[cst.BaseExpression]:
    """What an `if` tests for None or falsehood, and its own arms assign, as a running best is."""
    tested = list(_tested_for_none(node.test))
    assigned = list(_assigned([node])) if tested else []
    return (target for target in tested if any(map(target.deep_equals, assigned)))


def _tested_for_none(test: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    if type(test) is cst.BooleanOperation:
        yield from _tested_for_none(test.left)
        yield from _tested_for_none(test.right)
    elif type(test) is cst.UnaryOperation:
        yield test.expression
    elif type(test) is cst.Comparison:
        other = test.comparisons[0].comparator
        if type(other) is cst.Name and other.value == "None":
            yield test.left


def _assigned(statements: Sequence[cst.CSTNode]) -> Iterator[cst.CSTNode]:
    for statement in statements:
        match statement:
            case cst.Assign(targets=targets):
                for target in (each.target for each in targets):
                    yield from (e.value for e in getattr(target, "elements", ()))
                    yield target
            case cst.SimpleStatementLine(body=body):
                yield from _assigned(body)
            case cst.If() | cst.Else():
                yield from _assigned(
                    [*statement.body.body, *filter(None, [getattr(statement, "orelse", None)])]
                )


def stepped_bounds(node: cst.While) -> Iterator[tuple[cst.Name, cst.BaseExpression]]:
    """The variables that start a slice and move on with each pass, and the step of each."""
    lines = (line for line in node.body.body if isinstance(line, cst.SimpleStatementLine))
    for statement in (statement for line in lines for statement in line.body):
        match statement:
            case cst.AugAssign(target=cst.Name() as name, operator=cst.AddAssign(), value=step):
                pass
            case cst.Assign(
                targets=[cst.AssignTarget(target=cst.Name() as name)],
                value=cst.BinaryOperation(left=cst.Name() as old, operator=cst.Add(), right=step),
            ) if old.value == name.value:
                pass
            case _:
                continue
        if not isinstance(step, cst.Call) and _starts_a_slice(node.body, name.value):
            yield name, step


def _starts_a_slice(node: cst.CSTNode, variable: str) -> bool:
    if isinstance(node, cst.Slice):
        return isinstance(node.lower, cst.Name) and node.lower.value == variable
    return any(_starts_a_slice(child, variable) for child in node.children)
