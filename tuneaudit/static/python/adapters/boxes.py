"""Dictionaries with attribute access: Box, EasyDict, Munch, yacs and their like."""

from tuneaudit.static.python import configs
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Config, Option, Value


@handles("box", "Box ConfigBox")
@handles("easydict", "EasyDict")
@handles("addict", "Dict")
@handles("attrdict", "AttrDict")
@handles("dotmap", "DotMap")
@handles("munch", "Munch munchify fromDict")
@handles("ml_collections", "ConfigDict")
def _box(machine: Machine, name: str, call: Call) -> Value:
    box = configs.as_config(call.get(0))
    if isinstance(box, Config):
        box.entries.update(call.kwargs)
    return box


@handles("box", "from_yaml from_json from_toml")
def _from_file(machine: Machine, name: str, call: Call) -> Value:
    return configs.read_or_guess(machine, call.get(0, "filename"), call.site)


@handles("yacs", "CfgNode")
def _node(machine: Machine, name: str, call: Call) -> Value:
    """Its values are defaults, over which an experiment's file is merged later."""
    return Option()
