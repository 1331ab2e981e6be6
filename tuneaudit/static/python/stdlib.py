"""The parts of the standard library that move values about."""

from tuneaudit.static.constants import string
from tuneaudit.static.constants import strings as known_strings
from tuneaudit.static.data import api
from tuneaudit.static.python import access, containers, loops
from tuneaudit.static.python.definitions import Class, Partial
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    NONE,
    Const,
    Container,
    Data,
    Dict,
    Estimator,
    External,
    Object,
    Option,
    Scalar,
    Seq,
    Value,
)


@handles("collections", "defaultdict")
def _defaultdict(machine: Machine, name: str, call: Call) -> Value:
    result = Dict()
    result.factory = lambda: machine.invoke(first_argument(call), Call(call.site))
    return result


@handles("functools", "partial")
def _partial(machine: Machine, name: str, call: Call) -> Value:
    return Partial(first_argument(call), call.args[1:], call.kwargs)


@handles("operator", "itemgetter attrgetter")
def _itemgetter(machine: Machine, name: str, call: Call) -> Value:
    return Partial(External(f"operator.getter.{name}"), call.args[:1], {})


@handles("operator.getter", "itemgetter attrgetter")
def _get_item(machine: Machine, name: str, call: Call) -> Value:
    key, owner = first_argument(call), call.get(1) or NONE
    if name == "attrgetter":
        return access.attribute(machine, owner, string(key) or "", call.site)
    return access.subscript(machine, owner, key, call.site)


@handles("types", "SimpleNamespace")
def _namespace(machine: Machine, name: str, call: Call) -> Value:
    for attribute, value in call.kwargs.items():
        api.bind_name(machine, value, attribute)
    if isinstance(rest := call.kwargs.get("**"), Option):
        return rest
    return Object(dict(call.kwargs))


@handles("collections", "namedtuple")
@handles("typing", "NamedTuple")
def _namedtuple(machine: Machine, name: str, call: Call) -> Value:
    cls = Class(string(call.get(0)) or "", [External("typing.NamedTuple")], {})
    fields = call.get(1) or NONE
    if name == "NamedTuple":  # pairs of a name and a type
        fields = Seq([next(iter(pair.members()), NONE) for pair in fields.members()])
    cls.fields = " ".join(known_strings(fields) or []).replace(",", " ").split()
    return cls


@handles("dataclasses", "field")
def _field(machine: Machine, name: str, call: Call) -> Value:
    factory = call.kwargs.get("default_factory")
    return (
        machine.invoke(factory, Call(call.site))
        if factory
        else call.get(None, "default") or Scalar()
    )


@handles("dataclasses", "replace")
def _replace(machine: Machine, name: str, call: Call) -> Value:
    changed = first_argument(call).copy()
    if isinstance(changed, Object):
        changed.attributes = {**changed.attributes, **call.kwargs}
    return changed


@handles("functools", "reduce")
def _reduce(machine: Machine, name: str, call: Call) -> Value:
    items = [*call.args[2:], *containers.items_of(machine, call.get(1) or NONE).items] or [Scalar()]
    result, *rest = items
    for item in rest[: loops.MAX_UNROLLED]:
        result = machine.invoke(first_argument(call), call.passing(result, item))
    return result


@handles("io", "StringIO BytesIO")
@handles("json", "dumps")
@handles("pickle", "dumps")
@handles("base64", "b64encode b64decode")
def _serialised(machine: Machine, name: str, call: Call) -> Value:
    """A value stands for its own bytes. An empty buffer is a file with an unknown name."""
    value = call.get(0) or Option()
    return (
        value
        if isinstance(value, Estimator | Container | Data) or name != "dumps"
        else api.as_text([value])
    )


@handles("pickle", "loads")
def _deserialised(machine: Machine, name: str, call: Call) -> Value:
    value = first_argument(call)
    return (
        machine.invoke(External("pickle.load"), call)
        if isinstance(value, Const | Scalar)
        else value
    )
