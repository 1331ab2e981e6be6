"""Metaflow: a flow runs its steps on one instance, in the order that `self.next` gives."""

from functools import partial

from tuneaudit.static.constants import default, string
from tuneaudit.static.python import containers, loops
from tuneaudit.static.python.definitions import Builtin, Function, Instance, Partial
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Object, Option, Seq, Value
from tuneaudit.workflow.places import Site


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
    if isinstance(flow, Instance):
        _Run(machine, call.site).follow(flow, "start")
    return NONE


class _Run:
    def __init__(self, machine: Machine, site: Site) -> None:
        self._machine, self._site = machine, site
        self._done: set[str] = set()

    def follow(self, flow: Instance, step: str | None, inputs: Value | None = None) -> str | None:
        """Run the steps from `step` on, and give the join at which they arrive."""
        while (
            step
            and step not in self._done
            and isinstance(function := flow.cls.find(step), Function)
        ):
            if inputs is None and len(function.parameter_names()) > 1:
                return step
            self._done.add(step)
            steps, over = self._step(flow, function, inputs)
            if len(steps) > 1 or (steps and over):
                step, inputs = self._branches(flow, steps, over)
            else:
                step, inputs = next(iter(steps), None), None
        return None

    def _step(
        self, flow: Instance, function: Function, inputs: Value | None
    ) -> tuple[list[str], Value | None]:
        """Run one step. Gives the steps that follow, and the items of a `foreach`."""
        calls: list[Call] = []

        def go_on(call: Call) -> Value:
            calls.append(call)
            return NONE

        flow.attributes |= {"next": Builtin(go_on), "merge_artifacts": Builtin(lambda _: NONE)}
        self._machine.invoke(flow.bound(function), Call(self._site, [inputs] if inputs else []))
        call = calls[0] if calls else Call(self._site)
        methods = (method.function for method in call.args if isinstance(method, Partial))
        over = flow.attributes.get(string(call.kwargs.get("foreach")) or "")
        return [method.name for method in methods if isinstance(method, Function)], over

    def _branches(
        self, flow: Instance, steps: list[str], over: Value | None
    ) -> tuple[str | None, Value]:
        """Each branch works on its own copy of the flow. Gives their join, and its `inputs`."""
        inputs, joins, states, done = Object(), [], Seq([]), set(self._done)

        def branch(step: str, item: Value | None = None) -> None:
            state = flow.copy()
            state.attributes = {**flow.attributes, **({"input": item} if item else {})}
            self._done = set(done)
            joins.append(self.follow(state, step))
            inputs.attributes[step] = state
            states.items.append(state)

        if over is None:
            for step in steps:
                branch(step)
        else:
            _, states.exact = loops.each(self._machine, over, self._site, partial(branch, steps[0]))
        for state in reversed(states.items):  # as `merge_artifacts` would
            flow.attributes.update(state.attributes if isinstance(state, Object) else {})
        inputs.attributes["__iter__"] = Builtin(lambda _: states)
        inputs.attributes["__getitem__"] = Builtin(
            lambda call: containers.read_seq(states, first_argument(call))
        )
        return next(filter(None, joins), None), inputs
