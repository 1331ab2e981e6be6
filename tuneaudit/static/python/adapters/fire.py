"""Fire: the function that it is given is the program."""

from tuneaudit.static.python.definitions import Function
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Value


@handles("fire", "Fire")
def _fire(machine: Machine, name: str, call: Call) -> Value:
    command = call.get(0, "component")
    if isinstance(command, Function):
        return machine.invoke_with(command, call.site, machine.unknown)
    return NONE  # Each of several commands is read later, as code that nothing calls.
