"""Attributes and subscripts of any value."""

from tuneaudit.static.constants import default, string
from tuneaudit.static.data import api
from tuneaudit.static.python import containers, modules, paths
from tuneaudit.static.python.definitions import (
    Alternatives,
    Class,
    Function,
    Instance,
    Module,
    Partial,
    Super,
)
from tuneaudit.static.python.handlers import external
from tuneaudit.static.python.joins import join, join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    Config,
    Const,
    Data,
    Dict,
    External,
    Form,
    Method,
    Object,
    Option,
    Scalar,
    Seq,
    Slice,
    Value,
)
from tuneaudit.workflow.places import Site

_PROPERTIES = frozenset({"property", "cached_property"})


def attribute(machine: Machine, owner: Value, name: str, site: Site) -> Value:
    match owner:
        case External():
            return external(machine, f"{owner.dotted}.{name}")
        case Option():
            return owner.field(name)
        case Config() if name == "__dict__":
            return owner
        case Config() if name in owner.entries or name != "get":
            return containers.read_dict(owner, Const(name))
        case Alternatives():
            return join_all([attribute(machine, option, name, site) for option in owner.options])
        case Function() if name in owner.attributes:
            return owner.attributes[name]
        case Function() if name == "__name__":
            return Const(owner.name)
        case Object() if name == "__dict__":
            return containers.namespace_of(owner)
        case Instance() if name == "__class__":
            return owner.cls
        case Module():
            return modules.member(machine, owner, name)
        case Object():
            return _of_object(machine, owner, name, site)
        case Class():
            member = owner.find(name)
            if isinstance(member, Function) and "classmethod" in member.decorators:
                return Partial(member, [owner], {})
            return member or (Const(owner.name) if name == "__name__" else Scalar())
        case Super():
            member = owner.instance.cls.find(name, owner.after)
            return owner.instance.bound(member) if member else Scalar()
        case Seq() | Dict() if name in ("get", "__getitem__", "append"):
            return Method(owner, name)
        case Const() | Scalar(text=str()):
            return paths.attribute(owner, name)
    return api.attribute(machine, owner, name, site)


def _of_object(machine: Machine, owner: Object, name: str, site: Site) -> Value:
    if not owner.defines(name):
        if owner.defines("__getattr__") and not name.startswith("__"):
            return machine.send(owner, "__getattr__", Call(site, [Const(name)]))
        if owner.estimator:
            return api.attribute(machine, owner.estimator, name, site)
        # Set by code that we have not read. It is unknown, but the same each time.
        owner.attributes[name] = machine.unknown(name)
    found = owner.attribute(name)
    if isinstance(found, Partial) and isinstance(found.function, Function):
        if found.function.decorators & _PROPERTIES:
            return machine.invoke(found, Call(site))
    return found.tainted(owner.taints) if isinstance(found, Const | Scalar) else found


def set_attribute(machine: Machine, owner: Value, name: str, value: Value, site: Site) -> None:
    match owner:
        case Instance() if isinstance(setter := owner.cls.find(f"{name}.setter"), Function):
            machine.invoke(owner.bound(setter), Call(site, [value]))
        case Object():
            api.stored(machine, value, name, site)
            machine.store(owner, name, value)
        case Class():
            api.stored(machine, value, name, site)
            if machine.frame.undecided and isinstance(value, Const) and name in owner.names:
                value = join(owner.names[name], value)
            owner.names[name] = value
        case Config():
            api.stored(machine, value, name, site)
            owner.entries[name] = value
        case Alternatives():
            for option in owner.options:
                set_attribute(machine, option, name, value, site)
        case Option():
            api.stored(machine, value, name, site)
            owner.fields[name] = default(value, object())
        case Module():
            owner.scope.bind(name, value)
        case _:
            api.set_attribute(machine, owner, name, value, site)


def subscript(machine: Machine, owner: Value, key: Value, site: Site) -> Value:
    found = _item(machine, owner, key, site)
    if owner.taints or key.taints:
        return api.looked_up(machine, owner, key, found, site)
    return found


def _item(machine: Machine, owner: Value, key: Value, site: Site) -> Value:
    match owner:
        case External(dotted="os.environ"):
            return machine.invoke(External("os.getenv"), Call(site, [key]))
        case External(dotted="sys.modules"):
            return modules.loaded(machine, key)
        case Option() if isinstance(key, Const):
            return owner.field(key.value)
        case Dict():
            return containers.read_dict(owner, key)
        case Seq():
            whole = isinstance(key, Slice | Seq) or (
                isinstance(key, Data) and key.form is not Form.ROW
            )
            if (
                whole
                and not owner.exact
                and not owner.chunks
                and (data := api.rows_in(owner))
                and data.rank
            ):
                return api.item(machine, data, key, site)
            if isinstance(key, Slice) and not owner.exact:
                return api.window_of_list(machine, owner, key, site) or containers.read_seq(
                    owner, key
                )
            return containers.read_seq(owner, key)
        case Object() if owner.defines("__getitem__"):
            return machine.send(owner, "__getitem__", Call(site, [key]))
        case Object() if "_fields" in owner.attributes:
            return containers.read_seq(containers.items_of(machine, owner), key)
    return api.item(machine, owner, key, site)


def set_item(machine: Machine, owner: Value, key: Value, value: Value, site: Site) -> None:
    match owner:
        case Object() if owner.defines("__setitem__"):
            machine.send(owner, "__setitem__", Call(site, [key, value]))
        case Option() if name := string(key):
            set_attribute(machine, owner, name, value, site)
        case Dict():
            containers.write_dict(machine, owner, key, value, site)
        case Seq():
            containers.write_seq(owner, key, value)
        case _:
            api.set_item(machine, owner, key, value, site)
