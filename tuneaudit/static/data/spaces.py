"""Search spaces: ranges of numbers, distributions and grids."""

import math

from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Entry
from tuneaudit.static.constants import number, string
from tuneaudit.static.state import Call
from tuneaudit.static.taints import Stride
from tuneaudit.static.values import Distribution, Numbers, Scalar, Value

MAX_LISTED = 10_000


def numbers(entry: Entry, call: Call) -> Numbers:
    """`range`, and its like in numpy."""
    arguments, flags = call.bound(entry.signature), entry.flags
    result = Numbers(None, call.taints())
    if len(call.args) in (1, 2) and isinstance(end := call.args[-1], Scalar):
        result.size_of = end.size_of
    listed = [arguments.get(role) for role in ("start", "stop", "count")]
    if "ends" not in flags and listed[2] is not None:
        result.taints |= {Stride(listed[2])}
    bounds = [number(value) for value in listed]
    if any(
        bound is None and value is not None for bound, value in zip(bounds, listed, strict=True)
    ):
        return result
    start, stop, third = bounds
    if "ends" not in flags:
        start, stop = (0, start) if stop is None else (start or 0, stop)
        step = third or 1
        count = ((stop or 0) - start) / step
        if math.isfinite(count) and count <= MAX_LISTED:
            result.values = [start + step * n for n in range(math.ceil(count))]
    elif start is not None and stop is not None and (count := _count(arguments)) <= MAX_LISTED:
        shares = [n / max(count - 1, 1) for n in range(int(count))]
        if "geometric" in flags and start * stop > 0:
            result.values = [start * (stop / start) ** share for share in shares]
        elif flags == {"ends"}:
            result.evenly = call.site
            result.values = [start + (stop - start) * share for share in shares]
        elif max(abs(start), abs(stop)) < 300:
            result.values = [10.0 ** (start + (stop - start) * share) for share in shares]
    return result


def _count(arguments: Arguments[Value]) -> float:
    count = arguments.constant("count")
    return count if isinstance(count, int | float) else 0


def distribution(entry: Entry, call: Call) -> Distribution:
    arguments, flags = call.bound(entry.signature), entry.flags
    low, high = number(arguments.get("low")), number(arguments.get("high"))
    label = string(arguments.get("label"))
    if low is None or high is None or "log" in flags or arguments.constant("prior") != "uniform":
        return Distribution(call.site, label, None)
    return Distribution(call.site, label, (low, low + high if "width" in flags else high))
