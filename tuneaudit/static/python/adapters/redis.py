"""Redis: values that stages hand over under a key."""

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.python import paths
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Object, Unknown, Value


@handles("redis", "Redis StrictRedis from_url")
def _client(machine: Machine, name: str, call: Call) -> Value:
    def place(call: Call) -> Value | None:
        key = string(call.get(0, "name"))
        return Const(f"{DATASET}redis.{key}") if key else None

    def storing(position: int) -> Builtin:
        return Builtin(
            lambda c: api.save(
                machine, place(c), paths.content_of(machine, c.get(position, "value"))
            )
        )

    get = Builtin(lambda call: api.saved_at(machine, place(call)) or Unknown())
    return Object({"set": storing(1), "setex": storing(2), "get": get})
