"""h5py: a file is a dictionary of arrays."""

from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.python import containers
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Dict, External, Method, Object, Scalar, Value, summary


@handles("h5py", "File")
def _file(machine: Machine, name: str, call: Call) -> Value:
    where = call.get(0, "name")
    if (string(call.get(1, "mode")) or "r") == "r":
        return machine.invoke(External("numpy.load"), call.passing(where))
    arrays = Dict()
    api.save(machine, where, arrays)

    def create(call: Call) -> Value:
        array = call.get(3, "data") or summary()
        containers.write_dict(machine, arrays, call.get(0, "name") or Scalar(), array, call.site)
        return array

    return Object(
        {
            "create_dataset": Builtin(create),
            "__setitem__": Builtin(lambda c: create(Call(c.site, c.args[:1], {"data": c.args[1]}))),
            "__getitem__": Method(arrays, "__getitem__"),
        }
    )
