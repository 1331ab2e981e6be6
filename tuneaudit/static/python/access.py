"""Attributes and subscripts of any value."""

from tuneaudit.static.data import estimators, indexing, reports, selection, stacking
from tuneaudit.static.data.holdouts import bind_name, is_part_name, named_part
from tuneaudit.static.data.mixing import as_data, mix, rows_in
from tuneaudit.static.python import containers, modules, strings
from tuneaudit.static.python.definitions import Class, Function, Instance, Module, Partial, Super
from tuneaudit.static.python.joins import join
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.taints import Dates, Loop, Timed, Tuned, of, only
from tuneaudit.static.values import (
    Const,
    Data,
    Dict,
    Estimator,
    External,
    Form,
    Method,
    Object,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
    opaque,
    string,
)
from tuneaudit.workflow.places import Site

_PROPERTIES = frozenset({"property", "cached_property"})


def attribute(machine: Machine, owner: Value, name: str, site: Site) -> Value:
    match owner:
        case External():
            return External(f"{owner.dotted}.{name}")
        case Data():
            if owner.estimator and name.endswith("_"):
                return estimators.attribute(machine, owner.estimator, name)
            found = indexing.attribute(machine, owner, name)
            return (
                selection.looked_up(machine, owner, Const(name), found, site)
                if found.taints
                else found
            )
        case Estimator():
            return estimators.attribute(machine, owner, name)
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
        case Const():
            return strings.attribute(owner, name)
    if name == "shape" and (data := rows_in(owner)):
        return indexing.attribute(machine, data, name)
    return mix([owner])


def _of_object(machine: Machine, owner: Object, name: str, site: Site) -> Value:
    if not owner.defines(name):
        if owner.estimator:
            return estimators.attribute(machine, owner.estimator, name)
        # Set by code that we have not read. It is unknown, but the same each time.
        owner.attributes[name] = opaque()
        bind_name(machine, owner.attributes[name], name)
    found = owner.attribute(name)
    if isinstance(found, Partial) and isinstance(found.function, Function):
        if found.function.decorators & _PROPERTIES:
            return machine.invoke(found, Call(site))
    return found.tainted(owner.taints) if isinstance(found, Const | Scalar) else found


def set_attribute(machine: Machine, owner: Value, name: str, value: Value, site: Site) -> None:
    match owner:
        case Object() | Class():
            names = owner.attributes if isinstance(owner, Object) else owner.names
            bind_name(machine, value, name)
            reports.named(machine, name, value, site)
            if machine.frame.undecided and isinstance(value, Const) and name in names:
                value = join(names[name], value)
            names[name] = value
        case Module():
            owner.scope.bind(name, value)
        case Estimator():
            owner.taints |= only(value.taints, Loop, Tuned)
            owner.settings = {**owner.settings, name: value}
        case Data() if name == "columns":
            owner.taints, owner.columns, owner.schema = owner.all_taints(), {}, None
        case Data() if name == "index":
            owner.taints |= {Timed(site)} if of(Dates, value.taints) else set()
        case Data():
            indexing.write(machine, owner, Const(name), value)


def subscript(machine: Machine, owner: Value, key: Value, site: Site) -> Value:
    found = _item(machine, owner, key, site)
    if owner.taints or key.taints:
        return selection.looked_up(machine, owner, key, found, site)
    return found


def _item(machine: Machine, owner: Value, key: Value, site: Site) -> Value:
    match owner:
        case Data():
            return indexing.read(machine, owner, key, site)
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
                and (data := rows_in(owner))
                and data.rank
            ):
                return indexing.read(machine, data, key, site)
            return containers.read_seq(owner, key)
        case Instance() if owner.defines("__getitem__"):
            return machine.send(owner, "__getitem__", Call(site, [key]))
        case Object() if "_fields" in owner.attributes:
            return containers.read_seq(containers.items_of(machine, owner), key)
        case Estimator() if owner.steps and isinstance(key, Const):
            named = estimators.named_steps(owner)
            return named.get(string(key) or "") or containers.read_seq(Seq(owner.steps), key)
        case Estimator() if owner.steps and isinstance(key, Slice):
            part = owner.copy()
            part.steps = list(containers.read_seq(Seq(owner.steps), key).members())
            return part
        case External(dotted="numpy.c_"):
            return stacking.beside(list(key.members()) or [key])
        case External(dotted="numpy.r_"):
            return stacking.stacked(machine, list(key.members()) or [key], Call(site))
        case Scalar() if (name := string(key)) and is_part_name(name):
            if rows := named_part(machine, as_data(owner), name):
                return rows
        case Scalar(as_data=Data()) if isinstance(key, Data) and key.form is Form.INDEX:
            return indexing.read(machine, as_data(owner), key, site)
    if isinstance(key, Data) and (key.mask or key.rank is Rank.SUMMARY):
        return Scalar(
            owner.taints | indexing.column_choices(key.all_taints())
        )  # `names[scores > 0.1]`
    result = mix([owner, key])
    if isinstance(result, Scalar):
        result.element = isinstance(key, Const) or getattr(key, "number", False)
    return result


def set_item(machine: Machine, owner: Value, key: Value, value: Value, site: Site) -> None:
    match owner:
        case Data():
            if (label := string(key)) and value.taints:
                reports.labelled(machine, label, value, site)
            indexing.write(machine, owner, key, value)
        case Dict():
            containers.write_dict(machine, owner, key, value, site)
        case Seq():
            containers.write_seq(owner, key, value)
        case Scalar():
            owner.taints |= value.all_taints()
