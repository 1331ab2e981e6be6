"""Conditions. A branching that cannot be decided has each arm read, and the results joined."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import libcst as cst

from tuneaudit.static.constants import absent, certain, computed, default, literal, string
from tuneaudit.static.data import api
from tuneaudit.static.python import spelling
from tuneaudit.static.python.assignment import assign
from tuneaudit.static.python.definitions import Alternatives, Instance
from tuneaudit.static.python.joins import join, join_all, new_branching
from tuneaudit.static.python.machine import Jump, Machine, evaluates, executes
from tuneaudit.static.values import (
    Const,
    Container,
    Data,
    Estimator,
    External,
    Object,
    Scalar,
    UserCode,
    Value,
    leaves,
    subject,
)

Arm = tuple[int, int]


class Condition(NamedTuple):
    value: Value
    holds: bool | None
    negated: bool = False
    by_default: bool | None = None
    """Whether it holds when no setting is overridden."""


def test(machine: Machine, node: cst.BaseExpression) -> Condition:
    negated = False
    while isinstance(node, cst.UnaryOperation) and type(node.operator) is cst.Not:
        node, negated = node.expression, not negated
    value = machine.evaluate(node)
    if _is_true(value):
        return Condition(value, not negated, negated)
    truth = bool(value.value) != negated if isinstance(value, Const) else None
    return Condition(value, truth if certain(value) else None, negated, truth)


def _is_true(value: Value) -> bool:
    """Whether the value is an object, which is true as surely as it is not None."""
    if isinstance(value, Instance):
        return not (value.defines("__bool__") or value.defines("__len__"))
    return isinstance(value, Estimator | UserCode)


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


class _ArmResult(NamedTuple):
    """What reading one arm of a branching did."""

    jump: Jump | None
    names: dict[str, Value]
    attributes: dict[tuple[Object, str], Value]
    returned: list[Value]
    taken: tuple[Arm, ...]


def fork(
    machine: Machine,
    arms: Sequence[tuple[tuple[Arm, ...], Callable[[], Jump | None]]],
    usual: int | None = None,
) -> Jump | None:
    """Read each arm from the same state, and join those that go on.

    The `usual` arm is the one that the defaults take. Where a join must choose, it prevails.
    """
    scope, frame, outer = machine.scope, machine.frame, machine.context
    saved = scope.journal, machine.journal, frame.returned
    outcomes: list[_ArmResult] = []
    events_in_dead_ends = False
    frame.undecided += 1
    try:
        for taken, body in arms:
            scope.journal, machine.journal, frame.returned = {}, {}, []
            machine.context = outer._replace(branches=outer.branches + taken)
            before = len(machine.workflow.events)
            jump = body()
            outcomes.append(_ArmResult(jump, scope.undo(), machine.undo(), frame.returned, taken))
            events_in_dead_ends |= jump is Jump.RETURN and len(machine.workflow.events) > before
    finally:
        scope.journal, machine.journal, frame.returned = saved
        machine.context = outer
        frame.undecided -= 1
    if usual is not None:
        outcomes.insert(0, outcomes.pop(usual))
    for number, outcome in enumerate(outcomes):
        unusual = usual is not None and number
        (frame.returned_otherwise if unusual else frame.returned).extend(outcome.returned)
    alive = [outcome for outcome in outcomes if outcome.jump is not Jump.RETURN]
    for name in dict.fromkeys(name for outcome in alive for name in outcome.names):
        held = [outcome.names.get(name) or scope.names.get(name) for outcome in alive]
        scope.bind(name, _joined(held, usual is not None))
    lasting = [outcome for outcome in outcomes if outcome in alive or outcome.attributes]
    for owner, name in dict.fromkeys(key for outcome in outcomes for key in outcome.attributes):
        held = [o.attributes.get((owner, name)) or owner.attributes.get(name) for o in lasting]
        machine.store(owner, name, _joined(held, usual is not None))
    if events_in_dead_ends and len(alive) == 1:
        machine.context = outer._replace(branches=outer.branches + alive[0].taken)
    return (alive or outcomes)[0].jump if all(outcome.jump for outcome in outcomes) else None


def _joined(held: Sequence[Value | None], first_is_usual: bool) -> Value:
    values = [value for value in held if value is not None]
    found = join_all(values)
    if first_is_usual and isinstance(found, Scalar) and literal(values[0]) is not None:
        return default(values[0].tainted(found.taints), found)
    return found


def for_each_option(machine: Machine, choice: Alternatives, run: Callable[[Value], Value]) -> Value:
    """Do something with each of the alternatives, as branches that exclude each other."""
    results: list[Value] = []

    def arm(option: Value) -> Callable[[], None]:
        return lambda: results.append(run(option))

    taken = dict(machine.context.branches).get(choice.branching)
    options = [(n, option) for n, option in enumerate(choice.options) if taken in (None, n)]
    fork(machine, [(((choice.branching, n),), arm(option)) for n, option in options])
    found = join_all(results)
    if isinstance(found, Alternatives) and found.options == results and taken is None:
        found.branching = choice.branching  # the instance of a class goes with that class
    return found


def branch(
    machine: Machine,
    condition: Condition,
    node: cst.If | cst.IfExp,
    then: Callable[[], Jump | None],
    otherwise: Callable[[], Jump | None],
) -> Jump | None:
    if condition.holds is not None:
        return then() if condition.holds else otherwise()
    true, false = _arms(machine, condition)
    with api.under_condition(machine, condition.value, machine.site(node.test)):
        usual = None if condition.by_default is None else int(not condition.by_default)
        return fork(machine, [(true, then), (false, otherwise)], usual)


@executes(cst.If)
def _if(machine: Machine, node: cst.If) -> Jump | None:
    if machine.loops and machine.trained:
        _allow_for_later_passes(machine, node)
    orelse = node.orelse
    rest = [orelse] if isinstance(orelse, cst.If) else orelse.body.body if orelse else ()
    return branch(
        machine,
        test(machine, node.test),
        node,
        lambda: machine.execute(node.body.body),
        lambda: machine.execute(rest),
    )


def _allow_for_later_passes(machine: Machine, node: cst.If) -> None:
    """One pass stands for all, so `best is None` must not be decided by the first."""
    for target in spelling.unset_until_later(node) if any(x.once for x in machine.loops) else ():
        if absent(machine.evaluate(target)):
            assign(machine, target, Scalar())


@evaluates(cst.IfExp)
def _conditional(machine: Machine, node: cst.IfExp) -> Value:
    values: list[Value] = []

    def arm(expression: cst.BaseExpression) -> Callable[[], None]:
        return lambda: values.append(api.conditioned(machine, machine.evaluate(expression)))

    condition = test(machine, node.test)
    branch(machine, condition, node, arm(node.body), arm(node.orelse))
    usual = condition.by_default
    return _joined(values[::-1] if usual is False else values, usual is not None)


@evaluates(cst.BooleanOperation)
def _boolean(machine: Machine, node: cst.BooleanOperation) -> Value:
    left, is_or = machine.evaluate(node.left), isinstance(node.operator, cst.Or)
    if _is_true(left):
        return left if is_or else machine.evaluate(node.right)
    settles = bool(literal(left)) == is_or
    if certain(left):
        return left if settles else machine.evaluate(node.right)
    right = machine.evaluate(node.right)
    if isinstance(left, Const) and isinstance(right, Const):
        return computed((left if settles else right).value, "or" if is_or else "and", left, right)
    if isinstance(left, Const):
        return left if settles and string(left) else right
    if isinstance(right, Const) and isinstance(right.value, bool):
        return right if right.value == is_or and certain(right) else left
    if is_or and not any(isinstance(side, Data) and side.mask for side in (left, right)):
        return join(left, right).tainted(left.taints | right.taints)
    return api.mix([side for side in (left, right) if not isinstance(side, Container)])


@executes(cst.Match)
def _match(machine: Machine, node: cst.Match) -> Jump | None:
    value, branching, usual = machine.evaluate(node.subject), new_branching(), None
    if isinstance(value, Const):
        answers = [_matches(machine, case.pattern, value) for case in node.cases]
        usual = next((n for n, answer in enumerate(answers) if answer is not False), None)
        if usual is not None and answers[usual] and certain(value) and not node.cases[usual].guard:
            return machine.execute(node.cases[usual].body.body)
    blocks = enumerate(case.body.body for case in node.cases)
    arms = [(((branching, n),), partial(machine.execute, block)) for n, block in blocks]
    return fork(machine, arms, usual)


def _matches(machine: Machine, pattern: cst.MatchPattern, value: Const) -> bool | None:
    match pattern:
        case cst.MatchValue() | cst.MatchSingleton():
            other = machine.evaluate(pattern.value)
            return other.value == value.value if isinstance(other, Const) else None
        case cst.MatchOr():
            answers = {_matches(machine, option.pattern, value) for option in pattern.patterns}
            return True if True in answers else None if None in answers else False
        case cst.MatchAs(pattern=None):
            return True
    return None


@executes(cst.Try, cst.TryStar)
def _try(machine: Machine, node: cst.Try) -> Jump | None:
    """Handlers are not how the experiment runs, except one that makes a file that is missing."""
    missing = [handler for handler in node.handlers if _catches_missing_file(machine, handler.type)]
    if missing:
        jump = _found_or_missing(machine, node, missing[0])
    else:
        jump = machine.execute(node.body.body)
    if jump is None and node.orelse:
        jump = machine.execute(node.orelse.body.body)
    if jump is Jump.RETURN and node.handlers and not machine.frame.returned:
        jump = machine.execute(node.handlers[0].body.body)
    return (machine.execute(node.finalbody.body.body) if node.finalbody else None) or jump


def _found_or_missing(machine: Machine, node: cst.Try, handler: cst.ExceptHandler) -> Jump | None:
    settings, sources = machine.settings_read, len(machine.sources)

    def missing() -> Jump | None:
        if machine.settings_read > settings and len(machine.sources) == sources:
            return Jump.RETURN  # only settings were opened, and they are there
        return machine.execute(handler.body.body)

    branching, found = new_branching(), partial(machine.execute, node.body.body)
    return fork(machine, [(((branching, 0),), found), (((branching, 1),), missing)])


def _catches_missing_file(machine: Machine, node: cst.BaseExpression | None) -> bool:
    caught = leaves(machine.evaluate(node)) if node else []
    names = ("FileNotFoundError", "IOError", "OSError")
    return any(isinstance(error, External) and error.dotted.endswith(names) for error in caught)
