"""Built-in functions, and library functions that work like them."""

import re
from itertools import product

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import computed, length, number, string
from tuneaudit.static.data import api
from tuneaudit.static.python import containers, loops, strings
from tuneaudit.static.python.definitions import Class, Instance, Super
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.taints import WinningScore, of
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    External,
    Form,
    Numbers,
    Object,
    Scalar,
    Seq,
    Slice,
    Value,
    tuple_of,
)


@handles("builtins", "print")
def show(machine: Machine, name: str, call: Call) -> Value:
    """`print`, or a log call, whose first argument may be a `%` template."""
    for value in call.args:
        if isinstance(value, Object) and value.defines("__str__"):
            machine.send(value, "__str__", call.passing())
    template = string(call.get(0))
    if template and "%" in template and name != "print" and of(WinningScore, call.taints()):
        parts = strings.percent_parts(template, tuple_of(*call.args[1:]))
        return strings.assembled(machine, parts, call.site)
    return api.display(machine, call)


@handles("builtins", "len")
def _len(machine: Machine, name: str, call: Call) -> Value:
    value = first_argument(call)
    if (count := length(value)) is not None and not machine.frame.repeating:
        return Const(count)
    return api.size(value)


@handles("builtins", "range")
def numbers(machine: Machine, name: str, call: Call) -> Value:
    return api.perform(machine, "range", Entry(Does.NUMBERS), call)


@handles("builtins", "list tuple set frozenset reversed iter")
def _collection(machine: Machine, name: str, call: Call) -> Value:
    value = first_argument(call)
    if isinstance(value, Data) and value.form is not Form.GROUPS:
        return machine.send(value, "tolist", call.passing())
    if isinstance(value, Scalar | Numbers):
        return value
    result = containers.items_of(machine, value).copy()
    result.items = result.items[::-1] if name == "reversed" else list(result.items)
    result.is_tuple = name == "tuple" and result.exact
    return result


@handles("builtins", "next")
def _next(machine: Machine, name: str, call: Call) -> Value:
    return containers.read_seq(containers.items_of(machine, first_argument(call)), Const(0))


@handles("builtins", "dict")
@handles("collections", "OrderedDict")
def _dict(machine: Machine, name: str, call: Call) -> Value:
    result, source = Dict(), first_argument(call)
    if isinstance(source, Seq):
        for pair in source.items:
            key, value = (
                containers.read_seq(containers.items_of(machine, pair), Const(n)) for n in (0, 1)
            )
            containers.write_dict(
                machine, result, key if source.exact else Scalar(key.taints), value, call.site
            )
    else:
        containers.merged(result, source)
    for keyword, value in call.kwargs.items():
        containers.write_dict(
            machine, result, Scalar() if keyword == "**" else Const(keyword), value, call.site
        )
    return result


@handles("builtins", "enumerate")
def _enumerate(machine: Machine, name: str, call: Call) -> Value:
    seq = containers.items_of(machine, first_argument(call))
    start = number(call.get(1, "start")) or 0
    position = Scalar()
    position.number = position.element = True
    pairs = [
        tuple_of(Const(start + n) if seq.exact else position, item)
        for n, item in enumerate(seq.items)
    ]
    return Seq(list(pairs), seq.exact).tainted(seq.taints)


@handles("builtins", "zip")
@handles("itertools", "product")
def _zip(machine: Machine, name: str, call: Call) -> Value:
    seqs = [containers.items_of(machine, value) for value in call.args]
    size = 1
    for seq in seqs:
        size *= len(seq.items)
    if call.open and len(seqs) == 1 and seqs[0].is_tuple:  # `zip(*pairs)` gives the columns
        return Seq([Seq([item], exact=False) for item in seqs[0].items])
    if all(seq.exact for seq in seqs) and (name == "zip" or size <= containers.MAX_ITEMS):
        lists = [seq.items for seq in seqs]
        rows = zip(*lists, strict=False) if name == "zip" else product(*lists)
        return Seq([tuple_of(*row) for row in rows])
    width = max((len(seq.items) for seq in seqs), default=0) if name == "zip" else 1
    columns = [s.items if len(s.items) == width else [join_all(s.items)] * width for s in seqs]
    return Seq([tuple_of(*row) for row in zip(*columns, strict=True)], exact=False)


@handles("builtins", "filter")
def _filter(machine: Machine, name: str, call: Call) -> Value:
    seq = containers.items_of(machine, call.get(1) or NONE)
    return Seq(list(seq.items), exact=False).tainted(seq.taints)


@handles("builtins", "sum")
def _sum(machine: Machine, name: str, call: Call) -> Value:
    return api.reduce(machine, name, first_argument(call), call.passing())


@handles("builtins", "int float round abs")
@handles("math", "floor ceil")
def _numeric(machine: Machine, name: str, call: Call) -> Value:
    value = call.get(0) or Const(0)
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", text := string(value) or ""):
        value = computed(float(text), name, value)
    if (known := number(value)) is not None and len(call.args) == 1 and abs(known) < 1e15:
        result = abs(known) if name == "abs" else known if name == "float" else int(known)
        return computed(result, name, value)
    return api.mix([value]) if isinstance(value, Const | Data) else value


@handles("builtins", "str repr format open")
@handles("io", "open")
@handles("gzip", "open")
@handles("codecs", "open")
def unchanged(machine: Machine, name: str, call: Call) -> Value:
    return call.get(0, "iterable", "file") or Scalar()


@handles("builtins", "callable id any all bool")
def _question(machine: Machine, name: str, call: Call) -> Value:
    return Scalar(call.taints() if name in ("any", "all", "bool") else frozenset())


@handles("builtins", "super")
def _super(machine: Machine, name: str, call: Call) -> Value:
    frame = machine.frame
    if isinstance(frame.receiver, Instance) and frame.function:
        return Super(frame.receiver, frame.function.owner)
    if isinstance(frame.receiver, Class):
        return Object({"__new__": External("builtins.object.__new__")})
    return Scalar()


@handles("builtins", "exit quit")
@handles("sys", "exit")
def _exit(machine: Machine, name: str, call: Call) -> Value:
    return External("sys.exit")


@handles("builtins", "map")
def _map(machine: Machine, name: str, call: Call) -> Value:
    function, rows = first_argument(call), _zip(machine, "zip", call.passing(*call.args[1:]))
    return loops.mapped(
        machine, rows, call.site, lambda row: machine.invoke(function, call.passing(*row.members()))
    )


@handles("builtins", "slice")
def _slice(machine: Machine, name: str, call: Call) -> Value:
    bounds = [None if value is NONE else value for value in call.args]
    return Slice(*bounds[:3]) if len(bounds) > 1 else Slice(None, call.get(0))


@handles("builtins.object", "__new__")
def _blank_instance(machine: Machine, name: str, call: Call) -> Value:
    return Instance(cls) if isinstance(cls := call.get(0), Class) else Scalar()
