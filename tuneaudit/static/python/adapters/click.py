"""click: options and arguments become the defaults of the command's function."""

from tuneaudit.static.constants import given, string
from tuneaudit.static.python import commands
from tuneaudit.static.python.definitions import Function
from tuneaudit.static.python.handlers import decorates
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const


@decorates("click", "option argument")
def _parameter(machine: Machine, call: Call, function: Function) -> None:
    is_switch = given(call.kwargs.get("is_flag")) or "/" in (string(call.get(0)) or "")
    if parameter := commands.declared(call, is_switch=is_switch):
        usual = parameter.default or (Const(False) if is_switch else None)
        # Decorators are applied from the bottom, and arguments are taken from the top.
        function.parameters.insert(
            0, parameter._replace(name=parameter.name.lower(), default=usual)
        )
        function.defaults.update(commands.parsed(machine, function.parameters))
