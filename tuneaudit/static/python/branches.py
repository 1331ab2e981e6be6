"""Conditions. A branching that cannot be decided has each arm read, and the results joined."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import libcst as cst

from tuneaudit.static.data import api
from tuneaudit.static.python.joins import join, join_all
from tuneaudit.static.python.machine import Jump, Machine, evaluates, executes
from tuneaudit.static.values import (
    Const,
    Container,
    Data,
    External,
    Value,
    identity,
    leaves,
    subject,
)

new_branching = count().__next__
"""Numbers are unique across programs, as one program's events can reach another through a file."""

Arm = tuple[int, int]


class Condition(NamedTuple):
    value: Value
    holds: bool | None
    negated: bool = False


def test(machine: Machine, node: cst.BaseExpression) -> Condition:
    negated = False
    while isinstance(node, cst.UnaryOperation) and type(node.operator) is cst.Not:
        node, negated = node.expression, not negated
    value = machine.evaluate(node)
    return Condition(
        value, bool(value.value) != negated if isinstance(value, Const) else None, negated
    )


def _arms(machine: Machine, condition: Condition) -> tuple[tuple[Arm, ...], tuple[Arm, ...]]:
    """Two tests of one unknown agree, and it cannot equal two constants."""
    value = condition.value
    equals = value.equals
    branching = machine.branchings.setdefault(equals or subject(value), new_branching())
    true: tuple[Arm, ...] = ((branching, 1),)
    if equals:
        true += ((machine.branchings.setdefault((equals[0],), new_branching()), hash(equals[1])),)
    false = ((branching, 0),)
    return (false, true) if condition.negated else (true, false)


def fork(
    machine: Machine, arms: Sequence[tuple[tuple[Arm, ...], Callable[[], Jump | None]]]
) -> Jump | None:
    """Read each arm from the same state of the names, and join those that go on."""
    scope, outer, journal = machine.scope, machine.context, machine.scope.journal
    results: list[tuple[Jump | None, dict[str, Value], tuple[Arm, ...]]] = []
    events_in_dead_ends = False
    machine.frame.undecided += 1
    try:
        for taken, body in arms:
            scope.journal, before = {}, len(machine.workflow.events)
            machine.context = outer._replace(branches=outer.branches + taken)
            jump = body()
            results.append((jump, scope.undo(), taken))
            events_in_dead_ends |= jump is Jump.RETURN and len(machine.workflow.events) > before
    finally:
        scope.journal, machine.context = journal, outer
        machine.frame.undecided -= 1
    alive = [result for result in results if result[0] is not Jump.RETURN]
    for name in dict.fromkeys(name for _, bound, _ in alive for name in bound):
        held = (bound.get(name) or scope.names.get(name) for _, bound, _ in alive)
        scope.bind(name, join_all([value for value in held if value is not None]))
    if events_in_dead_ends and len(alive) == 1:
        machine.context = outer._replace(branches=outer.branches + alive[0][2])
    return (alive or results)[0][0] if all(jump for jump, _, _ in results) else None


def branch(
    machine: Machine,
    node: cst.If | cst.IfExp,
    then: Callable[[], Jump | None],
    otherwise: Callable[[], Jump | None],
) -> Jump | None:
    condition = test(machine, node.test)
    if condition.holds is not None:
        return then() if condition.holds else otherwise()
    true, false = _arms(machine, condition)
    with api.under_condition(machine, condition.value, machine.site(node.test)):
        return fork(machine, [(true, then), (false, otherwise)])


@executes(cst.If)
def _if(machine: Machine, node: cst.If) -> Jump | None:
    orelse = node.orelse
    rest = [orelse] if isinstance(orelse, cst.If) else orelse.body.body if orelse else ()
    return branch(
        machine, node, lambda: machine.execute(node.body.body), lambda: machine.execute(rest)
    )


@evaluates(cst.IfExp)
def _conditional(machine: Machine, node: cst.IfExp) -> Value:
    values: list[Value] = []

    def arm(expression: cst.BaseExpression) -> Callable[[], None]:
        return lambda: values.append(api.conditioned(machine, machine.evaluate(expression)))

    branch(machine, node, arm(node.body), arm(node.orelse))
    return join_all(values)


@evaluates(cst.BooleanOperation)
def _boolean(machine: Machine, node: cst.BooleanOperation) -> Value:
    left, is_or = machine.evaluate(node.left), isinstance(node.operator, cst.Or)
    if isinstance(left, Const):
        return left if bool(left.value) == is_or else machine.evaluate(node.right)
    right = machine.evaluate(node.right)
    if isinstance(right, Const) and isinstance(right.value, bool):
        return right if right.value == is_or else left
    if is_or and not any(isinstance(side, Data) and side.mask for side in (left, right)):
        return join(left, right).tainted(left.taints | right.taints)
    return api.mix([side for side in (left, right) if not isinstance(side, Container)])


@executes(cst.Match)
def _match(machine: Machine, node: cst.Match) -> Jump | None:
    subject, branching = machine.evaluate(node.subject), new_branching()
    for case in node.cases:
        if isinstance(subject, Const) and isinstance(case.pattern, cst.MatchValue):
            if identity(machine.evaluate(case.pattern.value)) == subject.value:
                return machine.execute(case.body.body)

    blocks = enumerate(case.body.body for case in node.cases)
    return fork(machine, [(((branching, n),), partial(machine.execute, b)) for n, b in blocks])


@executes(cst.Try, cst.TryStar)
def _try(machine: Machine, node: cst.Try) -> Jump | None:
    """Handlers are not how the experiment runs, except one that makes a file that is missing."""
    missing = [handler for handler in node.handlers if _catches_missing_file(machine, handler.type)]
    if missing:
        branching = new_branching()
        blocks = (node.body, missing[0].body)
        arms = [(((branching, n),), partial(machine.execute, b.body)) for n, b in enumerate(blocks)]
        jump = fork(machine, arms)
    else:
        jump = machine.execute(node.body.body)
    if jump is None and node.orelse:
        jump = machine.execute(node.orelse.body.body)
    if jump is Jump.RETURN and node.handlers and not machine.frame.returned:
        jump = machine.execute(node.handlers[0].body.body)
    return (machine.execute(node.finalbody.body.body) if node.finalbody else None) or jump


def _catches_missing_file(machine: Machine, node: cst.BaseExpression | None) -> bool:
    caught = leaves(machine.evaluate(node)) if node else []
    names = ("FileNotFoundError", "IOError", "OSError")
    return any(isinstance(error, External) and error.dotted.endswith(names) for error in caught)
