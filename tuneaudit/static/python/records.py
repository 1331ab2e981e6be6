"""Classes that only hold fields: dataclasses, named tuples and models of settings."""

from tuneaudit.static.constants import default
from tuneaudit.static.python import access
from tuneaudit.static.python.definitions import Class, Instance
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import MAX_NESTING, Config, Dict, Object, Option, Value
from tuneaudit.workflow.places import Site

_TO_DICT = frozenset({"_asdict", "dict", "model_dump", "to_dict"})
_FROM_DICT = frozenset({"from_dict", "model_validate", "parse_obj"})


def fill(machine: Machine, instance: Instance, call: Call) -> None:
    """What the generated `__init__` does."""
    cls = instance.cls
    # The environment overrides the defaults of such a class.
    overridden = any(base.dotted.endswith("Settings") for base in cls.library_bases())
    fields = dict.fromkeys(name for owner in reversed(cls.lineage) for name in owner.fields)
    for position, name in enumerate(fields):
        value = call.get(position, name)
        if value is None and (usual := cls.find(name)):
            value = default(usual, object()) if overridden or call.open else usual
        if value is None and isinstance(rest := call.kwargs.get("**"), Option):
            value = rest.field(name)
        if isinstance(value, Config) and isinstance(kind := cls.annotation(name), Class):
            value = filled(machine, kind, value, call.site)
        if value:
            access.set_attribute(machine, instance, name, value, call.site)
    if instance.defines("__post_init__"):
        machine.send(instance, "__post_init__", Call(call.site))


def filled(machine: Machine, cls: Value, content: Value, site: Site) -> Value:
    """`cls(**content)`."""
    if not isinstance(content, Dict):
        return machine.invoke(cls, Call(site, [], {"**": content}, open=True))
    if len(machine.context.calls) > MAX_NESTING * 8:
        return content
    outer = machine.context
    machine.context = outer._replace(calls=(*outer.calls, site))  # a class may hold its own kind
    try:
        return machine.invoke(cls, Call(site, [], {str(k): v for k, v in content.entries.items()}))
    finally:
        machine.context = outer


def as_dict(record: Object) -> Config:
    return Config({name: value for name, value in record.attributes.items() if name != "_fields"})


def generated_method(machine: Machine, owner: Value, name: str, call: Call) -> Value | None:
    """The result of a method that such a class is given, if `name` is one."""
    if isinstance(owner, Instance) and owner.cls.fields and name in _TO_DICT:
        return as_dict(owner)
    if isinstance(owner, Class) and name in _FROM_DICT and not owner.find(name):
        return filled(machine, owner, first_argument(call), call.site)
    return None


@handles("dataclasses", "asdict")
def _asdict(machine: Machine, name: str, call: Call) -> Value:
    record = first_argument(call)
    return as_dict(record) if isinstance(record, Object) else record
