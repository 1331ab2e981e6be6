"""Calling the user's functions and classes. A function is read again at each call."""

from collections.abc import Callable

import libcst as cst

from tuneaudit.libraries.table import Entry
from tuneaudit.static.constants import absent, certain, default, literal
from tuneaudit.static.data import api
from tuneaudit.static.python import configs, records
from tuneaudit.static.python.definitions import Class, Function, Instance, Partial
from tuneaudit.static.python.handlers import HANDLERS, registered
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.python.scopes import Frame, Scope
from tuneaudit.static.state import Call
from tuneaudit.static.taints import Loop, only
from tuneaudit.static.values import (
    NONE,
    Config,
    Const,
    Data,
    Dict,
    Estimator,
    External,
    Object,
    Scalar,
    Seq,
    Table,
    Unknown,
    UserCode,
    Value,
    tuple_of,
)
from tuneaudit.workflow.places import Site

MAX_DEPTH = 48
MAX_CALLS = 300
"""How often one function is read."""
MAX_SKIMMED_CALLS = 8
"""The same, where we only want to know which files a program writes."""
MAX_SKIMMED_EFFORT = 1_000
"""How many calls in all are read for that."""
MAX_QUIET_CALLS = 2_000
"""How often one is read that has never split, fitted or scored anything."""
MAX_QUIET_REPEATS = 40
"""How often such a function is read for one call and one kind of arguments."""
MAX_PLAIN_REPEATS = 3
"""How often a call is read that is the same each time and tells us nothing."""


def call_function(machine: Machine, function: Function, call: Call) -> Value:
    node = function.node
    if function.supplied and call.args and len(call.args) < len(function.parameter_names()):
        call = Partial(function, function.supplied, {}).completed(call)
    if machine.taught and (entry := _taught(machine, function)):
        if function.owner:
            call = Call(call.site, call.args[1:], call.kwargs, call.open)
        return api.perform(machine, function.name, entry, call)
    if node in machine.running and (part := _part_of_settings(machine, function, call)):
        return part
    repeat = _repeat_of(machine, node, call)
    if repeat and len(results := machine.plain_results.get(repeat, [])) >= MAX_PLAIN_REPEATS:
        return results[-1].tainted(call.taints())
    if not (
        _within_budget(machine, node, call)
        and (machine.thorough or machine.effort < MAX_SKIMMED_EFFORT)
    ):
        return api.call_unknown(machine, function.name, call)
    machine.calls[node] = machine.calls.get(node, 0) + 1
    machine.effort += 1
    frame = Frame(function, call.get(0) if function.owner else None)
    events = len(machine.workflow.events)
    fitting = function.owner is not None and function.name in ("fit", "fit_transform")
    machine.running.append(node)
    machine.fitting += fitting
    scope = _bound(machine, function, call)
    parameters = dict(scope.names)
    if function.name == "__init__" and isinstance(frame.receiver, Object):
        frame.receiver.parameters = frame.receiver.parameters or parameters
    caller, machine.function = machine.function, function.name
    try:
        with machine.inside(scope, frame):
            machine.cursor = function.cursor
            machine.context = machine.context._replace(calls=(*machine.context.calls, call.site))
            if isinstance(node, cst.Lambda):
                frame.returned.append(machine.evaluate(node.body))
            elif machine.execute(node.body.body) is None and frame.returned:
                if all(isinstance(literal(value), bool) for value in frame.returned):
                    frame.returned.append(NONE)  # `if ...: return True`, and else nothing
    finally:
        machine.running.pop()
        machine.fitting -= fitting
        machine.function = caller
    if len(machine.workflow.events) > events:
        machine.eventful.add(node)
    if frame.yielded:
        yielded = Seq(frame.yielded, exact=False)
        return frame.yielded[0] if "contextmanager" in function.decorators else yielded
    result = join_all(frame.returned + frame.returned_otherwise or [NONE])
    if repeat and (result is NONE or type(result) is Scalar):
        machine.plain_results.setdefault(repeat, []).append(result)
    return api.returned(machine, parameters, result, events, call.site)


def _part_of_settings(machine: Machine, function: Function, call: Call) -> Value | None:
    """A function that calls itself on a part of the settings converts it, and keeps its meaning."""
    part = call.get(function.owner is not None and "staticmethod" not in function.decorators)
    if function.name == "__init__" or not machine.configured or api.rows_in(part):
        return None
    return default(part, object()) if isinstance(part, Config | Const | Seq) else None


def _repeat_of(machine: Machine, node: cst.CSTNode, call: Call) -> object:
    """Equal for calls from one place on the same objects and constants, as of a logging helper."""
    if node in machine.eventful:
        return None
    key: list[object] = [node, call.site]
    for value in call.values():
        if value.taints and only(value.taints, Loop) != value.taints:
            return None
        if isinstance(value, Data | Estimator | Seq | Dict):
            return None
        key.append(value if isinstance(value, Object | UserCode) else _kind_of(value))
    return tuple(key)


def _within_budget(machine: Machine, node: cst.CSTNode, call: Call) -> bool:
    if node in machine.running:
        return False  # what recursion adds, the first level has already shown
    if len(machine.running) >= MAX_DEPTH:
        machine.cut_short.setdefault(f"calls are nested more than {MAX_DEPTH} deep", call.site)
        return False
    limit = MAX_CALLS if machine.thorough else MAX_SKIMMED_CALLS
    if node not in machine.eventful:
        limit, same = MAX_QUIET_CALLS, (node, call.site, *map(_kind_of, call.values()))
        machine.quiet_calls[same] += 1
        if machine.quiet_calls[same] > MAX_QUIET_REPEATS:
            return False
    if machine.calls.get(node, 0) < limit:
        return True
    if limit == MAX_CALLS or any(isinstance(value, Table) for value in call.values()):
        machine.cut_short.setdefault(f"a function is called more than {limit:,} times", call.site)
    return False


def _kind_of(argument: Value) -> object:
    """Differs for two arguments that could send a function down different paths."""
    match argument:
        case Const():
            return argument.value
        case Function():
            return argument.node
        case Estimator():
            return argument.kind
        case Partial():
            return _kind_of(argument.function)
        case External():
            return argument.dotted
        case Object():
            return argument.class_name
    return type(argument)


def _taught(machine: Machine, function: Function) -> Entry | None:
    path = function.scope.path.with_suffix("")
    module = path.parent if path.name == "__init__" else path
    owner = [function.owner.name] if function.owner else []
    dotted = "." + ".".join([*module.parts, *owner, function.name])
    return next((e for name, e in machine.taught.items() if dotted.endswith(f".{name}")), None)


def _bound(machine: Machine, function: Function, call: Call) -> Scope:
    scope, params = function.scope.child(), function.node.params
    positional = [param.name.value for param in (*params.posonly_params, *params.params)]
    kwargs = dict(call.kwargs)
    unlisted = kwargs.get("**")
    scope.names.update(zip(positional, call.args, strict=False))
    for name in (*positional[len(call.args) :], *(p.name.value for p in params.kwonly_params)):
        value = kwargs.pop(name, None) or function.defaults.get(name)
        if value is None and call.open and call.args and isinstance(call.args[-1], Data):
            value = call.args[-1].derived()  # the rest of a starred pair such as `*batch`
        value = value or machine.unknown(name)
        scope.names[name] = (
            value.tainted(unlisted.taints) if unlisted and name not in call.kwargs else value
        )
    if isinstance(params.star_arg, cst.Param):
        rest = tuple_of(*call.args[len(positional) :])
        rest.exact = not call.open
        scope.names[params.star_arg.name.value] = rest
    if params.star_kwarg:
        others = Dict({name: value for name, value in kwargs.items() if name != "**"})
        others.others = [(Unknown(), unlisted)] if unlisted else []
        scope.names[params.star_kwarg.name.value] = others
    return scope


def call_with(
    machine: Machine, callee: Value, site: Site, argument: Callable[[str], Value]
) -> Value:
    """Call with a made-up argument for each parameter that has no value yet."""
    given = callee.completed(Call(site)) if isinstance(callee, Partial) else Call(site)
    function = callee.function if isinstance(callee, Partial) else callee
    if isinstance(function, Instance) and function.defines("__call__"):
        return call_with(machine, function.attribute("__call__"), site, argument)
    if isinstance(function, Class):
        function, given.args = function.find("__init__") or function, [NONE]
    call = Call(site, [], {})
    if isinstance(function, Function):
        params = function.node.params
        listed = [*params.posonly_params, *params.params][len(given.args) :]
        for name in (param.name.value for param in (*listed, *params.kwonly_params)):
            usual = function.defaults.get(name, NONE)
            if name not in given.kwargs and certain(usual):
                call.kwargs[name] = argument(name) if absent(usual) else default(usual, object())
        if params.star_kwarg:
            call.kwargs["**"] = argument("")
    return machine.invoke(callee, call)


def instantiate(machine: Machine, cls: Class, call: Call) -> Value:
    if cls.find("__getattr__") or cls.find("__init__") is None or "Attr" in cls.name:
        if any(base.dotted.endswith(("builtins.dict", "Dict")) for base in cls.library_bases()):
            if not any(isinstance(m, Function) and m.name[0] != "_" for m in cls.names.values()):
                # A dictionary with attribute access, written by hand.
                return configs.as_config(machine.invoke(External("builtins.dict"), call))
    initialiser = cls.find("__init__")
    if isinstance(initialiser, Function) and initialiser.node in machine.running:
        if isinstance(group := call.get(0), Config):
            return group  # a wrapper of settings, which wraps each group in turn
    instance = Instance(cls)
    if isinstance(maker := cls.find("__new__"), Function):
        made = machine.invoke(Partial(maker, [cls], {}), call)
        instance = made if isinstance(made, Instance) else instance
    for base in cls.library_bases():
        api.inherit(machine, instance, base.dotted, call)
        if base.dotted.endswith("NamedTuple"):
            instance.attributes["_fields"] = NONE
    if isinstance(initialiser, Function):
        machine.invoke(instance.bound(initialiser), call)
        api.constructed(machine, instance, call.site)
        return instance
    if maker is None:
        records.fill(machine, instance, call)
    for base in cls.library_bases():
        if handler := registered(HANDLERS, f"{base.dotted}.__init__"):
            handler(machine, "__init__", call.passing(instance))
    return instance
