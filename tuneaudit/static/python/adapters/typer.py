"""Typer: a parameter's default is wrapped in `Option` or `Argument`."""

from tuneaudit.static.constants import default, literal
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Option, Value


@handles("typer", "Option Argument")
def _parameter(machine: Machine, name: str, call: Call) -> Value:
    usual = call.get(0, "default")
    return default(usual, object()) if literal(usual) is not None and usual else Option()


@handles("typer", "run")
def _run(machine: Machine, name: str, call: Call) -> Value:
    return machine.invoke_with(first_argument(call), call.site, machine.unknown)
