"""Prefect: tasks and flows are plain functions that can also be submitted or mapped."""

from tuneaudit.static.python import loops
from tuneaudit.static.python.definitions import Builtin, Function
from tuneaudit.static.python.handlers import decorates, first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Value


@decorates("prefect", "task flow")
def _task(machine: Machine, call: Call, function: Function) -> None:
    def mapped(call: Call) -> Value:
        return loops.mapped(
            machine,
            first_argument(call),
            call.site,
            lambda item: machine.invoke(
                function, Call(call.site, [item, *call.args[1:]], call.kwargs)
            ),
        )

    function.attributes |= dict.fromkeys(("submit", "fn", "run", "delay"), function)
    function.attributes |= {"map": Builtin(mapped), "with_options": Builtin(lambda _: function)}


@handles("prefect", "unmapped")
def _unmapped(machine: Machine, name: str, call: Call) -> Value:
    return first_argument(call)
