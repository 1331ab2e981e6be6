"""Packages that find the top of the project."""

from tuneaudit.static.python import paths
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Value


@handles("from_root", "from_root")
@handles("pyprojroot", "here")
def _below_root(machine: Machine, name: str, call: Call) -> Value:
    return paths.joined(machine, call.args, call.site)


@handles("rootutils", "find_root setup_root")
@handles("pyrootutils", "find_root setup_root")
def _root(machine: Machine, name: str, call: Call) -> Value:
    return Const(".")
