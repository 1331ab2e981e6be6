"""Whether the code that uses a step's result still works once the step learns from fewer rows.

The interpreter's taints say which expressions hold the result. Each must be used in a listed way.
"""

from collections.abc import Collection, Iterator

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.reading.defuse import Statement
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.steps import Effect
from tuneaudit.fixes.reading.syntax import Node, called, keywords, names_in, receiver, root, text
from tuneaudit.fixes.reading.tables import method_keeps_rows
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.table import Does
from tuneaudit.static.python.statements import EXITS
from tuneaudit.workflow.events import Event

_HANDS_ON = (cst.Expr, cst.Return, cst.Element, cst.DictElement, cst.FormattedStringExpression)
_SHOWS = ("builtins.print", "builtins.len", "builtins.type", "display", "collections.Counter")


def check_uses(facts: Facts, causes: Collection[Event], effect: Effect, start: Statement) -> None:
    """`start` is the statement of the first of the steps."""
    check_assertions(facts, causes, effect, start)
    if not effect:
        return
    flow, holding = facts.flow, facts.holding(causes)
    if node := next((node for node in holding if not _is_understood(facts, node, effect)), None):
        lost = str(effect.name).lower().replace("|", " or ")
        raise Refusal(f"later code may rely on the {lost} of `{text(root(node) or node)}`")
    for name in _names(facts, holding):
        reads = (m for scope in flow.scopes for m in scope.mentions.get(name, ()) if not m.binds)
        later = (m.node for m in reads if _may_follow(m.statement, start))
        seen = all(facts.evaluations(read) or is_shown(facts, read) for read in later)
        visible = seen and name not in flow.hidden and not flow.reflects
        require(visible, f"`{name}` is used by code that cannot be followed")
    if Effect.COLUMNS in effect:
        _check_fitted_objects(facts, causes, start)


def check_assertions(
    facts: Facts, causes: Collection[Event], effect: Effect, start: Statement
) -> None:
    """Refuses if the program stops on a test of the results, such as that a mean is 0."""
    flow = facts.flow
    tested = [name for test in _tests(facts, start) for name in names_in(test)]
    if not effect & (Effect.COLUMNS | Effect.ROWS):
        asked = ((name, flow.member(name)[0] or called(flow.call_of(name))) for name in tested)
        tested = [name for name, question in asked if question not in rewrites.LAYOUT]
    if tested:
        names = _names(facts, facts.holding(causes, results=True))
        names.update(cause.name for cause in causes)
        for name in (name.value for name in tested):
            require(name not in names, f"the program asserts something of `{name}`")


def is_shown(facts: Facts, node: Node) -> bool:
    """Whether the value is printed whole, or dropped."""
    parent = facts.flow.parent(node)
    if type(parent) is cst.Arg:
        return not parent.star and facts.flow.function(facts.flow.call_of(node)) in _SHOWS
    return type(parent) in (cst.Expr, cst.FormattedStringExpression)


def _tests(facts: Facts, start: Statement) -> Iterator[Node]:
    flow = facts.flow
    statements = (statement for scope in flow.scopes for statement in scope.statements)
    for statement in (each for each in statements if _may_follow(each, start)):
        node = statement.node
        value = node.value if type(node) is cst.Expr else None
        if type(node) is cst.Assert:
            yield node.test
        elif value and called(value).startswith("assert"):
            yield value
        elif type(node) is cst.Raise or flow.function(value) in EXITS:
            yield from (s.node.test for s in statement.around if type(s.node) is cst.If)


def _may_follow(statement: Statement, start: Statement) -> bool:
    first = start.loops[0] if start.loops else start
    return statement.scope is not start.scope or statement.index > first.index


def _names(facts: Facts, holding: list[Node]) -> set[str]:
    """The variables that hold the results, or hand them to a function."""
    names = {node.value for node in holding if type(node) is cst.Name}
    for node in holding:
        if type(statement := facts.flow.parent(node)) is cst.Assign and statement.value is node:
            targets = (root(each.target) or each.target for each in statement.targets)
            names.update(name.value for target in targets for name in names_in(target))
        if (call := facts.flow.call_of(node)) and facts.calls_own_code(call):
            body = facts.flow.body_of(facts.flow.binding_of(call.func))
            bindings = body[0].scope.bindings.items() if body else ()
            names.update(name for name, found in bindings if found[0].statement is body[0])
    return names


def _is_understood(facts: Facts, node: Node, effect: Effect) -> bool:
    """Whatever is made of the value holds the result too, and is looked at in its turn."""
    flow = facts.flow
    parent, same_shape = flow.parent(node), effect is Effect.RANGE
    if call := flow.call_of(node):
        return _takes_any(facts, call, effect)
    if type(parent) is cst.Attribute:
        name, whole = flow.member(node)
        if name in rewrites.LAYOUT or name in rewrites.SHOW:
            return True
        keeps = isinstance(whole, cst.Call) and method_keeps_rows(facts, whole)
        plain = same_shape and name not in rewrites.NEED_A_RANGE and (keeps or whole is parent)
        return plain or name in rewrites.TO_ARRAY or name in ("copy", "append")
    if type(parent) is cst.Subscript:
        key = parent.slice[0].slice
        rows = facts.is_table(key.value) if type(key) is cst.Index else Effect.ROWS not in effect
        return same_shape or (rows and len(parent.slice) == 1)
    if type(parent) is cst.Assign:
        whole_names = all(type(t.target) in (cst.Name, cst.Tuple) for t in parent.targets)
        return same_shape or whole_names
    if type(parent) is cst.BinaryOperation:
        return same_shape and not isinstance(parent.operator, cst.Power)
    return isinstance(parent, _HANDS_ON)


def _takes_any(facts: Facts, call: cst.Call, effect: Effect) -> bool:
    """Whether the call works whatever the `effect` has done to its argument."""
    function, owner = facts.flow.function(call), receiver(call)
    if called(call) in rewrites.NEED_A_RANGE and Effect.RANGE in effect:
        return False
    if function in _SHOWS or facts.does(call, Does.METRIC):
        return True
    if facts.does(call, Does.REPORT):
        return effect is Effect.RANGE
    if facts.does(call, Does.CROSS_VALIDATE) and call.args:
        owner = call.args[0].value
    if facts.is_estimator(owner):
        # Another option may have something for each row, such as a weight.
        plain = Effect.ROWS not in effect or all(map(facts.is_constant, keywords(call).values()))
        return plain and estimator_takes_any(facts, owner, effect)
    if function in rewrites.KEEP_ROWS_FUNCTIONS:
        return effect is Effect.RANGE or len(call.args) == 1
    if facts.does(call, Does.SPLIT):
        sizes = filter(None, map(keywords(call).get, ("test_size", "train_size")))
        return Effect.ROWS not in effect or all(type(facts.constant(s)) is float for s in sizes)
    return facts.calls_own_code(call)


def estimator_takes_any(facts: Facts, node: Node | None, effect: Effect) -> bool:
    for part in facts.objects(node):
        if Effect.RANGE in effect and part.involves(rewrites.NEED_A_RANGE):
            return False
        if Effect.COLUMNS in effect and part.entry.does not in (Does.PIPELINE, Does.SPLITTER):
            lists = {name for name, value in part.settings.items() if isinstance(value, list)}
            by_column = part.entry.does is not Does.SEARCH and lists - rewrites.SHAPELESS_SETTINGS
            reduces = rewrites.STEPS.get(part.kind) == "reducer"
            if by_column or reduces or part.package not in rewrites.MODEL_PACKAGES:
                return False
    return True


def _check_fitted_objects(facts: Facts, causes: Collection[Event], start: Statement) -> None:
    """What a step or a model has for each column may be shown whole, but not picked from."""
    flow = facts.flow
    for use in facts.predictions:
        missing = any(c in use.model.rows.learned and c not in use.rows.learned for c in causes)
        require(not missing, "the model is also given rows that did not go through the step")
    for node in (node for node in flow.parents.values() if type(node) is cst.Attribute):
        name = node.attr.value
        learned = name.endswith("_") or name.startswith(("get_", "inverse_"))
        if learned and name not in rewrites.SHAPELESS_ATTRIBUTES and facts.is_estimator(node.value):
            shown = is_shown(facts, flow.member(node.value)[1])
            used = shown or not _may_follow(flow.at(node), start)
            require(used, f"later code may rely on the columns of `{text(node)}`")
