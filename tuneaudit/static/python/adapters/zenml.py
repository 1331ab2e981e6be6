"""ZenML: steps are plain functions that can be configured, and artifacts are kept by name."""

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.python.definitions import Builtin, Function
from tuneaudit.static.python.handlers import decorates, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Unknown, Value


@decorates("zenml", "step pipeline")
def _step(machine: Machine, call: Call, function: Function) -> None:
    function.attributes |= dict.fromkeys(("with_options", "configure"), Builtin(lambda _: function))
    function.attributes["entrypoint"] = function


def _place(name: Value | None) -> Value | None:
    return Const(f"{DATASET}zenml.{string(name)}") if string(name) else None


@handles("zenml", "save_artifact")
def _save(machine: Machine, name: str, call: Call) -> Value:
    return api.save(machine, _place(call.get(1, "name")), call.get(0, "data"))


@handles("zenml", "load_artifact")
def _load(machine: Machine, name: str, call: Call) -> Value:
    return api.saved_at(machine, _place(call.get(0, "name_or_id"))) or Unknown()
