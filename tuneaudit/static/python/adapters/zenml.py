"""ZenML: steps are plain functions that can be configured."""

from tuneaudit.static.python.definitions import Builtin, Function
from tuneaudit.static.python.handlers import decorates
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call


@decorates("zenml", "step pipeline")
def _step(machine: Machine, call: Call, function: Function) -> None:
    function.attributes |= dict.fromkeys(("with_options", "configure"), Builtin(lambda _: function))
    function.attributes["entrypoint"] = function
