"""Classes of settings that a library fills from a dictionary: pydantic, dacite, marshmallow."""

from tuneaudit.static.python import records
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Object, Option, Value


@handles("pydantic", "Field")
def _field(machine: Machine, name: str, call: Call) -> Value:
    if factory := call.kwargs.get("default_factory"):
        return machine.invoke(factory, Call(call.site))
    return call.get(0, "default") or Option()


@handles("dacite", "from_dict")
def _from_dict(machine: Machine, name: str, call: Call) -> Value:
    cls, content = call.get(0, "data_class") or NONE, call.get(1, "data") or NONE
    return records.filled(machine, cls, content, call.site)


@handles("marshmallow_dataclass", "class_schema")
def _class_schema(machine: Machine, name: str, call: Call) -> Value:
    cls = first_argument(call)
    load = Builtin(lambda call: records.filled(machine, cls, first_argument(call), call.site))
    return Builtin(lambda _: Object({"load": load}))
