"""Search spaces: ranges of numbers, distributions and grids."""

import math

from tuneaudit.static.state import Call
from tuneaudit.static.values import Distribution, Numbers, Scalar, number, string

MAX_LISTED = 10_000


def numbers(name: str, call: Call) -> Numbers:
    """`range`, `arange`, `linspace`, `logspace` and `geomspace`."""
    result = Numbers(None, call.taints())
    if len(call.args) in (1, 2) and isinstance(end := call.args[-1], Scalar):
        result.size_of = end.size_of
    listed = [call.get(0, "start"), call.get(1, "stop"), call.get(2, "step", "num")]
    bounds = [number(value) for value in listed]
    if any(
        bound is None and value is not None for bound, value in zip(bounds, listed, strict=True)
    ):
        return result
    start, stop, third = bounds
    if name.endswith("range"):
        start, stop = (0, start) if stop is None else (start or 0, stop)
        step = third or 1
        count = ((stop or 0) - start) / step
        if math.isfinite(count) and count <= MAX_LISTED:
            result.values = [start + step * n for n in range(math.ceil(count))]
    elif start is not None and stop is not None and (count := third or 50) <= MAX_LISTED:
        shares = [n / max(count - 1, 1) for n in range(int(count))]
        if name == "geomspace" and start * stop > 0:
            result.values = [start * (stop / start) ** share for share in shares]
        elif name == "linspace":
            result.evenly = call.site
            result.values = [start + (stop - start) * share for share in shares]
        elif max(abs(start), abs(stop)) < 300:
            result.values = [10.0 ** (start + (stop - start) * share) for share in shares]
    return result


def distribution(flags: frozenset[str], call: Call) -> Distribution:
    first = int("labelled" in flags)
    low, high = number(call.get(first, "loc", "low")), number(call.get(first + 1, "scale", "high"))
    label = string(call.get(0 if first else None, "label", "name"))
    prior = call.get(first + 2, "prior")
    if (
        low is None
        or high is None
        or "log" in flags
        or getattr(prior, "value", "uniform") != "uniform"
    ):
        return Distribution(call.site, label, None)
    return Distribution(call.site, label, (low, low + high if "width" in flags else high))
