"""Abseil: flags that are declared anywhere are read from one object."""

from tuneaudit.static.constants import string
from tuneaudit.static.python import commands
from tuneaudit.static.python.definitions import Parameter
from tuneaudit.static.python.handlers import CONSTANTS, first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Config, Object, Option, Value


def _flags(machine: Machine) -> Config:
    return machine.shared.setdefault("absl", Config())


CONSTANTS["absl.flags.FLAGS"] = _flags


@handles("absl", "DEFINE_string DEFINE_integer DEFINE_float DEFINE_bool DEFINE_boolean DEFINE_enum")
def _define(machine: Machine, name: str, call: Call) -> Value:
    flag = string(call.get(0, "name")) or ""
    parameter = Parameter(flag, (f"--{flag}",), call.get(1, "default"), "bool" in name)
    _flags(machine).entries[flag] = value = commands.parsed(machine, [parameter])[flag]
    return Object({"value": value})


@handles("absl.app", "run")
def _run(machine: Machine, name: str, call: Call) -> Value:
    return machine.invoke(first_argument(call), call.passing(Option()))
