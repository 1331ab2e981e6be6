"""argparse: a parser gives the defaults that were declared to it."""

from tuneaudit.static.constants import default, string
from tuneaudit.static.python import commands, containers
from tuneaudit.static.python.definitions import Builtin, Parameter
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.joins import join
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    NONE,
    Config,
    Const,
    External,
    Object,
    Scalar,
    Seq,
    Value,
    leaves,
    tuple_of,
)


@handles("argparse", "ArgumentParser")
@handles("configargparse", "ArgumentParser ArgParser")
def _parser(machine: Machine, name: str, call: Call) -> Value:
    parameters: list[Parameter] = []
    overrides: dict[str, Value] = {}
    parents = leaves(call.kwargs.get("parents") or Seq([]))

    def add_argument(call: Call) -> Value:
        action = string(call.kwargs.get("action")) or ""
        if parameter := commands.declared(call, is_switch=action.startswith("store_")):
            if parameter.is_switch and parameter.default is None:
                parameter = parameter._replace(default=Const(action == "store_false"))
            parameters.append(parameter)
        return Scalar()

    def set_defaults(call: Call) -> Value:
        for key, value in call.kwargs.items():  # each subcommand may set its own `func`
            overrides[key] = join(overrides.get(key, value), value)
        return NONE

    def parse_args(call: Call) -> Value:
        found = Config()
        for parent in parents:
            containers.merged(found, machine.send(parent, "parse_args", call))
        found.entries.update(commands.parsed(machine, parameters))
        found.entries.update({key: default(value, object()) for key, value in overrides.items()})
        return found

    parser = Object()
    groups = ("add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser")
    parser.attributes = {
        **dict.fromkeys(groups, Builtin(lambda _: parser)),
        **dict.fromkeys(("add_argument", "add"), Builtin(add_argument)),
        "set_defaults": Builtin(set_defaults),
        "parse_args": Builtin(parse_args),
        "parse_known_args": Builtin(lambda call: tuple_of(parse_args(call), Scalar())),
    }
    return parser


@handles("argparse", "Namespace")
def _namespace(machine: Machine, name: str, call: Call) -> Value:
    return machine.invoke(External("types.SimpleNamespace"), call)
