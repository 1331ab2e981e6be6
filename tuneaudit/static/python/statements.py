"""Simple statements, and the definitions of functions and classes."""

from collections.abc import Sequence

import libcst as cst

from tuneaudit.static.data import api
from tuneaudit.static.python import containers
from tuneaudit.static.python.assignment import assign, key_of
from tuneaudit.static.python.definitions import Class, Function, Instance
from tuneaudit.static.python.expressions import arguments, binary
from tuneaudit.static.python.handlers import DECORATORS, registered
from tuneaudit.static.python.machine import Jump, Machine, evaluates, executes
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Const, Data, External, Scalar, Seq, UserCode, Value

EXITS = frozenset({"sys.exit", "builtins.exit", "builtins.quit"})


@executes(cst.SimpleStatementLine)
def _line(machine: Machine, node: cst.SimpleStatementLine) -> Jump | None:
    if machine.statistics:
        machine.statistics = {}
    return machine.execute(node.body)


@executes(cst.Expr)
def _expression(machine: Machine, node: cst.Expr) -> Jump | None:
    if type(node.value) is cst.SimpleString:
        return None
    value = machine.evaluate(node.value)
    return Jump.RETURN if isinstance(value, External) and value.dotted in EXITS else None


@executes(cst.Assign)
def _assign(machine: Machine, node: cst.Assign) -> Jump | None:
    value = machine.evaluate(node.value)
    for target in node.targets:
        assign(machine, target.target, value)
    return None


@executes(cst.AnnAssign)
def _annotated(machine: Machine, node: cst.AnnAssign) -> Jump | None:
    if node.value:
        assign(machine, node.target, machine.evaluate(node.value))
    return None


@executes(cst.AugAssign)
def _augmented(machine: Machine, node: cst.AugAssign) -> Jump | None:
    old, operand = machine.evaluate(node.target), machine.evaluate(node.value)
    name = type(node.operator).__name__.removesuffix("Assign")
    if isinstance(old, Seq) and not old.is_tuple and name == "Add":
        containers.seq_method(machine, old, "extend", Call(machine.site(node), [operand]))
        return None
    new = binary(machine, old, name, operand, machine.site(node))
    if isinstance(new, Const) and machine.frame.repeating:
        new = Scalar(new.taints | {machine.loops[-1]})
        new.number = True
    elif type(node.target) is cst.Name:
        api.changed_in_place(old, new)
    assign(machine, node.target, new)
    return None


@executes(cst.Del)
def _delete(machine: Machine, node: cst.Del) -> Jump | None:
    target = node.target
    for item in [e.value for e in target.elements] if isinstance(target, cst.Tuple) else [target]:
        if isinstance(item, cst.Subscript) and isinstance(
            owner := machine.evaluate(item.value), Data | Scalar
        ):
            api.delete_item(machine, owner, key_of(machine, item))
    return None


@executes(cst.Return)
def _return(machine: Machine, node: cst.Return) -> Jump | None:
    value = machine.evaluate(node.value) if node.value else NONE
    machine.frame.returned.append(api.conditioned(machine, value))
    return Jump.RETURN


@executes(cst.Assert)
def _assert(machine: Machine, node: cst.Assert) -> Jump | None:
    machine.evaluate(node.test)
    return None


@executes(cst.Raise)
def _raise(machine: Machine, node: cst.Raise) -> Jump | None:
    return Jump.RETURN


@executes(cst.Break)
def _break(machine: Machine, node: cst.Break) -> Jump | None:
    api.leave_loop(machine)
    return Jump.BREAK


@executes(cst.Continue)
def _continue(machine: Machine, node: cst.Continue) -> Jump | None:
    api.skip_pass(machine)
    return Jump.CONTINUE


@executes(cst.Global, cst.Nonlocal)
def _outer_names(machine: Machine, node: cst.Global | cst.Nonlocal) -> Jump | None:
    for name in (item.name.value for item in node.names):
        home = machine.scope.module if isinstance(node, cst.Global) else machine.scope.parent
        while home and home.parent and name not in home.names:
            home = home.parent
        if home:
            machine.scope.outer[name] = home
    return None


@executes(cst.With)
def _with(machine: Machine, node: cst.With) -> Jump | None:
    for item in node.items:
        value = machine.evaluate(item.item)
        if isinstance(value, Instance) and value.defines("__enter__"):
            value = machine.send(value, "__enter__", Call(machine.site(item.item)))
        if item.asname:
            assign(machine, item.asname.name, value)
    return machine.execute(node.body.body)


@evaluates(cst.Lambda)
def _lambda(machine: Machine, node: cst.Lambda) -> Value:
    return _function(machine, node)


def _function(machine: Machine, node: cst.Lambda | cst.FunctionDef) -> Function:
    params = node.params
    listed = (*params.posonly_params, *params.params, *params.kwonly_params)
    defaults = {p.name.value: machine.evaluate(p.default) for p in listed if p.default}
    return Function(node, machine.scope, machine.cursor, defaults)


def _last_name(node: cst.BaseExpression) -> str:
    node = node.func if isinstance(node, cst.Call) else node
    node = node.attr if isinstance(node, cst.Attribute) else node
    return node.value if isinstance(node, cst.Name) else ""


def _decorate(machine: Machine, decorators: Sequence[cst.Decorator], target: Value) -> None:
    """Read decorators for what they register. Calls skip wrappers, as most pass them on."""
    for node in (decorator.decorator for decorator in reversed(decorators)):
        head = machine.evaluate(node.func if isinstance(node, cst.Call) else node)
        if isinstance(head, UserCode):
            machine.invoke(machine.evaluate(node), Call(machine.site(node), [target]))
        elif isinstance(head, External) and isinstance(target, Function):
            if adapter := registered(DECORATORS, head.dotted):
                given = node.args if isinstance(node, cst.Call) else ()
                adapter(machine, arguments(machine, node, given), target)


@executes(cst.FunctionDef)
def _define(machine: Machine, node: cst.FunctionDef) -> Jump | None:
    function = _function(machine, node)
    function.decorators = frozenset(_last_name(d.decorator) for d in node.decorators)
    _decorate(machine, node.decorators, function)
    setter = "setter" in function.decorators
    machine.scope.bind(f"{function.name}.setter" if setter else function.name, function)
    if machine.scope.path == machine.path:
        machine.defined.append(function)
    return None


@executes(cst.ClassDef)
def _class(machine: Machine, node: cst.ClassDef) -> Jump | None:
    bases: list[Value] = [machine.evaluate(base.value) for base in node.bases]
    body = machine.scope.child()
    with machine.inside(body):
        machine.execute(node.body.body)
    cls = Class(node.name.value, bases, body.names)
    for member in body.names.values():
        if isinstance(member, Function) and member.scope is body:
            member.scope, member.owner = machine.scope, cls  # methods do not see the class body
    for line in node.body.body:
        for small in line.body if isinstance(line, cst.SimpleStatementLine) else ():
            if isinstance(small, cst.AnnAssign) and isinstance(small.target, cst.Name):
                cls.fields.append(small.target.value)
                if kind := machine.scope.find(_last_name(small.annotation.annotation)):
                    cls.annotations[small.target.value] = kind
    if any(base.dotted.startswith("enum.") for base in cls.library_bases()):
        cls.make_members()
    _decorate(machine, node.decorators, cls)
    machine.scope.bind(cls.name, cls)
    if machine.scope.path == machine.path:
        machine.defined.append(cls)
    return None
