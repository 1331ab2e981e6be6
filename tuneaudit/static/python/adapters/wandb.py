"""Weights & Biases: an artifact that holds one file stands for that file."""

from tuneaudit.static.constants import string
from tuneaudit.static.placeholders import path_of
from tuneaudit.static.python import paths
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Const, External, Object, Option, Value


def _place(name: Value | None) -> Value:
    """The path of the artifact `entity/project/name:version`, whatever the version."""
    known = (path_of(name) or "\0").rpartition("/")[2].partition(":")[0]
    return Option() if "\0" in known else Const(f"wandb-artifacts/{known}")


def _add(machine: Machine, file: Value | None, name: Value | None, call: Call) -> Value:
    if path_of(file) in machine.files and string(place := _place(name)):
        paths.copy(machine, "copy", call.passing(file, place))
    return NONE


@handles("wandb", "init Api")
def _run(machine: Machine, name: str, call: Call) -> Value:
    return External("wandb.run")


@handles("wandb", "Artifact")
def _artifact(machine: Machine, name: str, call: Call) -> Value:
    add = Builtin(lambda c: _add(machine, c.get(0, "local_path"), call.get(0, "name"), c))
    return Object({"add_file": add})


@handles("wandb", "log_artifact")
def _log(machine: Machine, name: str, call: Call) -> Value:
    return _add(machine, call.get(0, "artifact_or_path"), call.get(1, "name"), call)


@handles("wandb", "use_artifact artifact")
def _use(machine: Machine, name: str, call: Call) -> Value:
    place = _place(call.get(0, "artifact_or_name", "name"))
    return Object({"file": Builtin(lambda _: place), "download": Builtin(lambda _: Option())})
