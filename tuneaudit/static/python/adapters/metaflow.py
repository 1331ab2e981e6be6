"""Metaflow: a flow runs its steps on one instance, in the order that `self.next` gives."""

from tuneaudit.static.python import containers
from tuneaudit.static.python.definitions import Builtin, Function, Instance, Partial
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Object, Option, Seq, Value, default, string


@handles("metaflow", "Parameter")
def _parameter(machine: Machine, name: str, call: Call) -> Value:
    usual = call.kwargs.get("default")
    return default(usual, object()) if usual else Option()


@handles("metaflow", "IncludeFile")
def _included(machine: Machine, name: str, call: Call) -> Value:
    return _parameter(machine, name, call)


@handles("metaflow.FlowSpec", "__init__")
def _run(machine: Machine, name: str, call: Call) -> Value:
    flow = first_argument(call)
    if not isinstance(flow, Instance) or not flow.defines("start"):
        return NONE
    waiting, done = ["start"], set()
    branches: list[Value] = []

    def go_on(call: Call) -> Value:
        steps = (step.function for step in call.args if isinstance(step, Partial))
        waiting.extend(step.name for step in steps if isinstance(step, Function))
        if over := string(call.kwargs.get("foreach")):
            flow.attributes["input"] = join_all(
                containers.items_of(machine, flow.attribute(over)).items
            )
        return NONE

    def is_join(step: str) -> bool:
        function = flow.cls.find(step)
        return isinstance(function, Function) and len(function.parameter_names()) > 1

    flow.attributes |= {"next": Builtin(go_on), "merge_artifacts": Builtin(lambda _: NONE)}
    inputs = Object({"__iter__": Builtin(lambda _: Seq(list(branches), exact=False))})
    inputs.attributes["__getitem__"] = Builtin(lambda _: branches[-1])
    while pending := [step for step in waiting if step not in done]:
        step = min(pending, key=is_join)
        done.add(step)
        machine.invoke(flow.attribute(step), call.passing(inputs if is_join(step) else None))
        inputs.attributes[step] = state = flow.copy()
        state.attributes = dict(flow.attributes)
        if is_join(waiting[-1]) and waiting[-1] != step:
            branches.append(state)
    return NONE
