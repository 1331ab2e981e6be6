"""DVC: `params.yaml` and tracked files. Its commands are read in `commands.py`."""

from tuneaudit.static.python import configs
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Option, Value


@handles("dvc", "params_show")
def _params(machine: Machine, name: str, call: Call) -> Value:
    return configs.read(machine, call.get(0) or Const("params.yaml"), call.site) or Option()


@handles("dvc", "open get_url")
def _tracked_file(machine: Machine, name: str, call: Call) -> Value:
    return call.get(0, "path") or Option()
