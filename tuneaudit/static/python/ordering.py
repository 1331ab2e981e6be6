"""Sorting and taking extremes: the ways in which plain Python picks a winner."""

from tuneaudit.static.constants import length
from tuneaudit.static.data import api
from tuneaudit.static.python import containers, loops
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Data, Object, Scalar, Seq, Value


def _keys(machine: Machine, items: Seq, call: Call) -> Value:
    """What is compared."""
    if key := call.kwargs.get("key"):
        return loops.mapped(
            machine, items, call.site, lambda v: machine.invoke(key, call.passing(v))
        )
    tuples = (containers.items_of(machine, item) for item in items.items if _is_tuple(item))
    return Seq([members.items[0] for members in tuples if members.items] or items.items)


def _is_tuple(item: Value) -> bool:
    return isinstance(item, Seq) or (isinstance(item, Object) and item.defines("_fields"))


def _in_order(machine: Machine, value: Value, call: Call) -> Seq:
    items = containers.items_of(machine, value)
    keys = _keys(machine, items, call)
    result = Seq(list(items.items), exact=items.exact and len(items.items) < 2)
    result.size = length(items)
    result.taints = api.sorted_by(machine, items, keys)
    return result


def sort(machine: Machine, seq: Seq, call: Call) -> Value:
    ordered = _in_order(machine, seq, call)
    seq.taints, seq.exact = ordered.taints, ordered.exact
    return NONE


@handles("builtins", "sorted")
@handles("heapq", "nlargest nsmallest")
def _sorted(machine: Machine, name: str, call: Call) -> Value:
    value = first_argument(call) if name == "sorted" else call.get(1, "iterable") or NONE
    if isinstance(value, Data | Scalar) and "key" not in call.kwargs:
        return value.tainted(api.sorted_by(machine, value, value))
    return _in_order(machine, value, call)


@handles("heapq", "heappush")
def _push(machine: Machine, name: str, call: Call) -> Value:
    if isinstance(heap := first_argument(call), Seq):
        containers.extend(heap, call.args[1:], exact=False)
    return NONE


@handles("builtins", "max min")
@handles("heapq", "heappop")
def _extreme(machine: Machine, name: str, call: Call) -> Value:
    value = Seq(call.args) if len(call.args) > 1 else first_argument(call)
    items = containers.items_of(machine, value)
    if "key" not in call.kwargs and not any(map(_is_tuple, items.items)):
        if len(call.args) < 2:
            return api.reduce(machine, "min" if name == "heappop" else name, value, call.passing())
        return api.extreme(machine, call.args, call.site)
    return api.winner_by(machine, join_all(items.items), _keys(machine, items, call), call.site)
