"""Lists, tuples, sets and dictionaries."""

from collections.abc import Hashable
from typing import cast

from tuneaudit.static.constants import certain, default, literal, number, string
from tuneaudit.static.data import api
from tuneaudit.static.python.definitions import Class, Instance
from tuneaudit.static.python.joins import is_alternative, join, join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.taints import NO_TAINTS, Loop, SortedByScore, only, without
from tuneaudit.static.values import (
    NONE,
    Config,
    Const,
    Data,
    Dict,
    Formula,
    Numbers,
    Object,
    Option,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
    taints_of,
    tuple_of,
)
from tuneaudit.workflow.places import Site

MAX_ITEMS = 200
"""A longer list keeps this many items, which then stand for the rest."""


def items_of(machine: Machine, value: Value) -> Seq:
    """What iterating gives."""
    match value:
        case Seq():
            return value
        case Dict():
            keys = [key_value(key) for key in value.entries] + [key for key, _ in value.others]
            return Seq(keys, exact=not value.others).tainted(value.taints)
        case Class() if value.choices:
            return Seq(list(value.choices))
        case Object() if value.defines("__iter__"):
            result = machine.send(value, "__iter__", Call(machine.site(machine.cursor.statement)))
            if result is not value:
                return items_of(machine, result)
        case Object() if "_fields" in value.attributes:
            return Seq([item for name, item in value.attributes.items() if name != "_fields"])
    if rows := api.iterate(machine, value):
        return rows
    item = Scalar(value.taints)
    item.element, item.number = True, isinstance(value, Numbers)
    items = Seq([item], exact=False)
    if isinstance(value, Numbers) and value.values is not None:
        items.size = len(value.values)
    return items


def constant_key(key: Value) -> Hashable | None:
    if isinstance(key, Seq) and key.is_tuple:
        parts = tuple(constant_key(item) for item in key.items if not isinstance(item, Seq))
        return parts if None not in parts and len(parts) == len(key.items) else None
    if isinstance(key, Instance) and key.cls.choices:
        return literal(key.attributes.get("name"))
    return literal(key)


def key_value(key: Hashable) -> Value:
    if isinstance(key, tuple):
        return tuple_of(*map(key_value, key))
    return Const(key) if isinstance(key, str | int | float) else Scalar()


def _with_key_taints(value: Value, key: Value, container: Value) -> Value:
    """A setting that is looked up depends on the key; rows and models are themselves."""
    taints = key.taints | without(container.taints, SortedByScore)
    return (
        value.tainted(taints)
        if taints and isinstance(value, Const | Scalar | Seq | Dict)
        else value
    )


def read_seq(seq: Seq, key: Value) -> Value:
    if isinstance(key, Slice):
        bounds = [number(bound) for bound in (key.lower, key.upper, key.step)]
        given = [bound for bound in (key.lower, key.upper, key.step) if bound is not None]
        piece = seq.tainted(taints_of(given)).copy()
        piece.size = piece.chunks = None
        if (
            seq.exact
            and sum(bound is not None for bound in bounds) == len(given)
            and bounds[2] != 0
        ):
            piece.items = seq.items[slice(*(None if b is None else int(b) for b in bounds))]
        else:
            piece.exact = False
        return piece
    index = literal(key)
    if seq.chunks and index is None and (cut := seq.chunks[1].region.last.cut):
        cut.loops |= only(key.taints, Loop)
        return seq.chunks[1]
    if seq.exact and isinstance(index, int) and -len(seq.items) <= index < len(seq.items):
        return _with_key_taints(seq.items[index], key, seq)
    if index == -1 and seq.items:
        return _with_key_taints(seq.items[-1], key, seq)
    return _with_key_taints(join_all(seq.items), key, seq)


def read_dict(table: Dict, key: Value, fallback: Value | None = None) -> Value:
    name = constant_key(key)
    if name in table.entries and not certain(key) and isinstance(key, Const):
        if all(map(is_alternative, table.members())):  # a registry, chosen from by a setting
            return join_all([table.entries[name], *table.members()])
    if name in table.entries:
        return _with_key_taints(table.entries[name], key, table)
    if same := [value for other, value in table.others if other is key]:
        return same[-1]
    possible = [value for other, value in table.others if not _differ(key, other)]
    possible += table.entries.values() if name is None else ()
    if not possible and fallback is not None:
        return fallback
    if not possible and table.factory is not None:
        store(table, key, fresh := table.factory())
        return fresh
    if not possible and isinstance(table, Config) and name is not None:
        table.entries[name] = Option(str(name))
        return _with_key_taints(table.entries[name], key, table)
    if isinstance(key, Option) and possible and all(map(string, possible)):
        return default(possible[0], Formula.of("[]", table, key))
    found = join_all(possible)
    if isinstance(key, Data) and key.rank is not Rank.SUMMARY and isinstance(found, Const | Scalar):
        return key.derived(found.taints | table.taints)
    return _with_key_taints(found, key, table)


def _differ(a: Value, b: Value) -> bool:
    """Whether two keys that are only partly known, such as `("train", fold)`, cannot be equal."""
    pairs = zip(a.members(), b.members(), strict=False) if isinstance(a, Seq) else ()
    return any(certain(x) and certain(y) and literal(x) != literal(y) for x, y in pairs)


def store(table: Dict, key: Value, value: Value) -> None:
    name = constant_key(key)
    if name is not None:
        table.entries[name] = value
    elif len(table.others) < MAX_ITEMS:
        table.others.append((key, value))


def write_dict(machine: Machine, table: Dict, key: Value, value: Value, site: Site) -> None:
    if isinstance(name := constant_key(key), str):
        api.stored(machine, value, name, site, key=True)
    store(table, key, value)


def write_seq(seq: Seq, key: Value, value: Value) -> None:
    index = literal(key)
    if seq.exact and isinstance(index, int) and -len(seq.items) <= index < len(seq.items):
        seq.items[index] = value
    elif len(seq.items) == 1 and isinstance(value, Data):
        seq.items[0] = join(value, seq.items[0])
    else:
        extend(seq, [value], exact=False)


def extend(seq: Seq, items: list[Value], *, exact: bool) -> None:
    room = MAX_ITEMS - len(seq.items)
    seq.exact = seq.exact and exact and len(items) <= room
    seq.items += items[:room]
    seq.size = None


def _certain(machine: Machine) -> bool:
    """Whether the code being read runs exactly as often as we read it."""
    return not machine.frame.undecided and not any(loop.once for loop in machine.loops)


def _of_this_row(machine: Machine, record: Value) -> Value:
    """A record that is collected for each row is that row, though we lost sight of its values."""
    row = machine.loops[-1].row if machine.loops else None
    if not (row and isinstance(record, Dict)) or without(record.all_taints(), Loop):
        return record
    if (known := api.rows_in(record)) and known.rank:
        return record
    result, bare = merged(Dict(), record), row.derived()
    bare.taints, bare.columns = NO_TAINTS, {}
    result.others.append((Scalar(), bare))
    return result


def seq_method(machine: Machine, seq: Seq, name: str, call: Call) -> Value:
    first = call.get(0) or NONE
    match name:
        case "append" | "add" | "insert":
            added = [api.collected(machine, value) for value in call.args[-1:]]
            added = [_of_this_row(machine, item) for item in added]
            extend(seq, added, exact=name != "insert" and _certain(machine))
            seq.taints |= machine.control
        case "extend" | "update":
            more = items_of(machine, first)
            extend(seq, more.items, exact=more.exact and _certain(machine))
            seq.taints |= machine.control | more.taints
        case "remove" | "discard" | "pop":
            found = read_seq(seq, call.get(0) or Const(-1))
            gone = [item for item in seq.items if string(first) and string(item) == string(first)]
            if gone and _certain(machine):
                seq.items.remove(gone[0])
            else:
                seq.exact = False
            seq.taints, seq.chunks = seq.taints | machine.control | first.taints, None
            return found
        case "copy" | "tolist":
            twin = seq.copy()
            twin.items = list(seq.items)
            return twin
        case "index":
            position = Scalar(api.lookup_of_best(machine, first.taints, call.site))
            position.number = True
            return position
        case _:
            return machine.send(api.mix([seq]), name, call)
    return NONE


def dict_method(machine: Machine, table: Dict, name: str, call: Call) -> Value:
    first = call.get(0) or NONE
    match name:
        case "get" | "pop":
            return read_dict(table, first, call.get(1) or NONE)
        case "__getitem__":
            return read_dict(table, first)
        case "setdefault":
            found = read_dict(table, first, fallback := call.get(1) or NONE)
            if found is fallback:
                store(table, first, fallback)
            return found
        case "keys":
            return items_of(machine, table)
        case "values":
            return Seq(list(table.members()), exact=not table.others).tainted(table.taints)
        case "items":
            pairs = zip(items_of(machine, table).items, table.members(), strict=True)
            return Seq([tuple_of(*pair) for pair in pairs], not table.others).tainted(table.taints)
        case "copy":
            return merged(type(table)(), table)
        case "to_dict" | "as_dict" | "clone" if isinstance(table, Config):
            return merged(Config(), table)
        case "update":
            for entries in (first, Dict(dict(call.kwargs.items()))):
                merged(table, api.conditioned(machine, entries))
            return NONE
    if table.entries and all(isinstance(part, Data) for part in table.members()):
        # A dictionary of splits with methods, as Hugging Face has, applies them to each.
        return Dict({key: machine.send(part, name, call) for key, part in table.entries.items()})
    return machine.send(api.mix([table]), name, call)


def merged(table: Dict, other: Value) -> Dict:
    """Add the entries of `other` to `table`."""
    if isinstance(other, Dict):
        table.entries.update(other.entries)
        table.others = [*table.others, *other.others][:MAX_ITEMS]
    elif not isinstance(other, Const):
        table.others = [*table.others, (Scalar(), other)]
    table.taints |= other.taints
    return table


def concatenated(machine: Machine, left: Value, right: Value, site: Site) -> Value:
    """`left + right`, where at least one is a list."""
    sides = [items_of(machine, side) for side in (left, right)]
    if not all(side.exact for side in sides) and all(api.rows_in(side) for side in (left, right)):
        return api.stacked(machine, [left, right], Call(site))
    result = Seq([])
    result.is_tuple = sides[0].is_tuple
    for side in sides:
        extend(result, side.items, exact=side.exact)
        result.taints |= side.taints
    return result


def repeated(seq: Seq, times: Value) -> Seq:
    """`seq * times`."""
    result, count = Seq([]), literal(times)
    exact = seq.exact and isinstance(count, int) and count <= MAX_ITEMS
    extend(result, seq.items * (count if exact and isinstance(count, int) else 2), exact=exact)
    return result.tainted(times.taints | seq.taints)


def namespace_of(owner: Object) -> Dict:
    """`vars(owner)`, through which its attributes can be changed."""
    table = Dict()
    table.entries = cast("dict[Hashable, Value]", owner.attributes)
    return table
