"""Calling the user's functions and classes. A function is read again at each call."""

from collections.abc import Callable

import libcst as cst

from tuneaudit.libraries import modelling
from tuneaudit.libraries.table import Does, Entry, look_up
from tuneaudit.static.data import calls, estimators, networks, objects, unlisted
from tuneaudit.static.data.holdouts import bind_name
from tuneaudit.static.data.mixing import mix_as_data, rows_in
from tuneaudit.static.python import access
from tuneaudit.static.python.definitions import Class, Function, Instance, Partial
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.python.scopes import Frame, Scope
from tuneaudit.static.state import Call
from tuneaudit.static.taints import Forward, of
from tuneaudit.static.values import NONE, Const, Data, Dict, Estimator, Seq, Value, opaque, tuple_of
from tuneaudit.workflow.events import Fit, Score
from tuneaudit.workflow.places import Site

MAX_DEPTH = 48
MAX_CALLS = 300
"""How often one function is read."""
MAX_QUIET_CALLS = 40
"""How often one is read that has never split, fitted or scored anything."""


def call_function(machine: Machine, function: Function, call: Call) -> Value:
    node = function.node
    if machine.taught and (entry := _taught(machine, function)):
        if function.owner:
            call = Call(call.site, call.args[1:], call.kwargs, call.open)
        return calls.perform(machine, function.name, entry, call)
    if not _within_budget(machine, node, call.site):
        return unlisted.call_unknown(machine, function.name, call)
    machine.calls[node] = machine.calls.get(node, 0) + 1
    frame = Frame(function, call.get(0) if function.owner else None)
    events = len(machine.workflow.events)
    fitting = function.owner is not None and function.name in ("fit", "fit_transform")
    machine.running.append(node)
    machine.fitting += fitting
    caller, machine.function = machine.function, function.name
    try:
        with machine.inside(_bound(function, call), frame):
            machine.cursor = function.cursor
            machine.context = machine.context._replace(calls=(*machine.context.calls, call.site))
            if isinstance(node, cst.Lambda):
                frame.returned.append(machine.evaluate(node.body))
            else:
                machine.execute(node.body.body)
    finally:
        machine.running.pop()
        machine.fitting -= fitting
        machine.function = caller
    if len(machine.workflow.events) > events:
        machine.eventful.add(node)
    if frame.yielded:
        yielded = Seq(frame.yielded, exact=False)
        return frame.yielded[0] if "contextmanager" in function.decorators else yielded
    return join_all(frame.returned or [NONE])


def _within_budget(machine: Machine, node: cst.CSTNode, site: Site) -> bool:
    if node in machine.running:
        return False  # what recursion adds, the first level has already shown
    count = machine.calls.get(node, 0)
    if len(machine.running) >= MAX_DEPTH:
        machine.cut_short.setdefault(f"calls are nested more than {MAX_DEPTH} deep", site)
        return False
    if node not in machine.eventful:
        return count < MAX_QUIET_CALLS
    if count >= MAX_CALLS:
        machine.cut_short.setdefault(f"a function is called more than {MAX_CALLS} times", site)
    return count < MAX_CALLS


def _taught(machine: Machine, function: Function) -> Entry | None:
    path = function.scope.path.with_suffix("")
    module = path.parent if path.name == "__init__" else path
    owner = [function.owner.name] if function.owner else []
    dotted = "." + ".".join([*module.parts, *owner, function.name])
    return next((e for name, e in machine.taught.items() if dotted.endswith(f".{name}")), None)


def _bound(function: Function, call: Call) -> Scope:
    scope, params = function.scope.child(), function.node.params
    positional = [param.name.value for param in (*params.posonly_params, *params.params)]
    kwargs = dict(call.kwargs)
    unlisted = kwargs.get("**")
    scope.names.update(zip(positional, call.args, strict=False))
    for name in (*positional[len(call.args) :], *(p.name.value for p in params.kwonly_params)):
        value = kwargs.pop(name, None) or function.defaults.get(name)
        if value is None and call.open and call.args and isinstance(call.args[-1], Data):
            value = call.args[-1].derived()  # the rest of a starred pair such as `*batch`
        value = value or opaque()
        scope.names[name] = (
            value.tainted(unlisted.taints) if unlisted and name not in call.kwargs else value
        )
    if isinstance(params.star_arg, cst.Param):
        rest = tuple_of(*call.args[len(positional) :])
        rest.exact = not call.open
        scope.names[params.star_arg.name.value] = rest
    if params.star_kwarg:
        others = Dict({name: value for name, value in kwargs.items() if name != "**"})
        others.others = [(opaque(), unlisted)] if unlisted else []
        scope.names[params.star_kwarg.name.value] = others
    return scope


def call_with(machine: Machine, callee: Value, site: Site, argument: Callable[[], Value]) -> Value:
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
            if name not in given.kwargs and isinstance(function.defaults.get(name, NONE), Const):
                call.kwargs[name] = value = argument()
                bind_name(machine, value, name)
        if params.star_kwarg:
            call.kwargs["**"] = argument()
    return machine.invoke(callee, call)


def instantiate(machine: Machine, cls: Class, call: Call) -> Value:
    instance = Instance(cls)
    for base in cls.library_bases():
        entry = look_up(base.dotted)
        if entry and entry.does not in (Does.OBJECT, Does.KEEP, Does.REPORT):
            instance.estimator = objects.construct(base.dotted, entry, call)
            instance.estimator.kind = cls.name
            instance.estimator.made_in = machine.context.loops if "network" in entry.flags else None
        elif base.dotted.endswith("NamedTuple"):
            instance.attributes["_fields"] = NONE
    if isinstance(initialiser := cls.find("__init__"), Function):
        machine.invoke(instance.bound(initialiser), call)
        return instance
    fields = dict.fromkeys(name for owner in reversed(list(cls.lineage())) for name in owner.fields)
    for position, name in enumerate(fields):
        if value := call.get(position, name) or cls.find(name):
            access.set_attribute(machine, instance, name, value, call.site)
    if instance.defines("__post_init__"):
        machine.send(instance, "__post_init__", Call(call.site))
    return instance


def call_instance(machine: Machine, instance: Instance, call: Call) -> Value:
    if instance.defines("__call__"):
        return machine.send(instance, "__call__", call)
    if len(call.args) > 1 and of(Forward, call.args[0].taints) and instance.defines("forward"):
        return machine.invoke(instance.attribute("forward"), call)  # a loss, written as a module
    if instance.estimator:
        return networks.forward(machine, instance.estimator, call)
    return mix_as_data(call.values())


def call_method(machine: Machine, instance: Instance, name: str, call: Call) -> Value:
    if not instance.defines(name):
        return inherited(machine, instance, name, call)
    stand_in = instance.estimator
    if stand_in and ("reset" in name or "init" in name):
        stand_in.made_in = None
    if stand_in and name == "forward":
        return call_instance(machine, instance, call)
    if stand_in and stand_in.fit and (name in modelling.PREDICTS or name in modelling.SCORES):
        return estimators.call_method(machine, stand_in, name, call)
    before = len(machine.workflow.of(Fit)) + len(machine.workflow.of(Score))
    result = machine.invoke(instance.attribute(name), call)
    after = len(machine.workflow.of(Fit)) + len(machine.workflow.of(Score))
    if name == "fit" and before == after and instance.defines("predict") and rows_in(call.get(0)):
        # A model written from scratch: its own arithmetic tells us less than its interface.
        stand_in = objects.as_estimator(instance, call.site)
        stand_in.kind, stand_in.entry = instance.cls.name, Entry(Does.MODEL)
        estimators.call_method(machine, stand_in, name, call)
    return result


def inherited(machine: Machine, instance: Instance, name: str, call: Call) -> Value:
    """A method that comes from a library's base class."""
    if name == "fit_transform" and instance.defines("transform"):
        machine.send(instance, "fit", call)
        return machine.send(instance, "transform", call.passing(call.get(0, "X")))
    if name == "score" and instance.defines("predict"):
        predicted = machine.send(instance, "predict", call.passing(call.get(0, "X")))
        return unlisted.call_unknown(machine, name, call.passing(predicted))
    if name in ("_replace", "set_params"):
        instance.attributes.update(call.kwargs)
    if name == "__init__":
        return NONE
    if instance.estimator is None and name not in estimators.VERBS:
        return (
            instance
            if name in ("_replace", "set_params")
            else mix_as_data([instance, *call.values()])
        )
    stand_in: Estimator = objects.as_estimator(instance, call.site)
    result = estimators.call_method(machine, stand_in, name, call)
    return instance if result is stand_in else result
