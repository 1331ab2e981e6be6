"""One value for several that a name may hold."""

from collections.abc import Sequence
from functools import reduce

from tuneaudit.static.regions import Region
from tuneaudit.static.taints import only
from tuneaudit.static.values import (
    MAX_NESTING,
    Const,
    Data,
    Dict,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Value,
)
from tuneaudit.workflow.events import Learn, Resample
from tuneaudit.workflow.rows import Answer

MAX_NESTED_WIDTH = 8
"""Wider containers are joined one level deep, which bounds the work."""


def join_all(values: Sequence[Value]) -> Value:
    return reduce(join, values) if values else Scalar()


def join(a: Value, b: Value, depth: int = MAX_NESTING) -> Value:
    if a is b:
        return a
    if isinstance(a, Data) and isinstance(b, Data):
        return _join_rows(a, b)
    if isinstance(a, Seq | Dict) and len(list(a.members())) > MAX_NESTED_WIDTH:
        depth = min(depth, 1)
    if isinstance(a, Seq) and isinstance(b, Seq) and depth:
        both = a.copy()
        both.taints |= b.taints
        if a.exact and b.exact and len(a.items) == len(b.items):
            both.items = [join(x, y, depth - 1) for x, y in zip(a.items, b.items, strict=True)]
        elif a.is_tuple and b.is_tuple:
            return max(a, b, key=lambda seq: len(seq.items))
        else:
            both.items, both.exact = list(dict.fromkeys([*a.items, *b.items])), False
        return both
    if isinstance(a, Dict) and isinstance(b, Dict) and depth:
        merged = a.tainted(b.taints).copy()
        merged.entries = {**b.entries, **a.entries}
        for key in a.entries.keys() & b.entries.keys():
            merged.entries[key] = join(a.entries[key], b.entries[key], depth - 1)
        return merged
    plain = Const | Scalar | Numbers
    if isinstance(a, plain) and isinstance(b, plain):
        if isinstance(a, Const) and isinstance(b, Const) and a.value == b.value:
            return a.tainted(b.taints)
        unknown = Scalar(a.taints | b.taints)
        unknown.element = any(isinstance(side, Const) for side in (a, b))
        return unknown
    return max(a, b, key=_detail)


def _detail(value: Value) -> int:
    """Of unlike things, a join keeps the one that we know more about."""
    if isinstance(value, Const | Scalar | Numbers):
        return 0
    return 1 if isinstance(value, Data) and value.rank is not Rank.SOLID else 2


def _join_rows(a: Data, b: Data) -> Data:
    """Rows that are there either way. A finding must not rest on the branch that is not taken."""
    if a.rank is not b.rank and Rank.SUMMARY in (a.rank, b.rank):
        a, b = (a, b) if a.rank > b.rank else (b, a)
        region = a.region
    elif a.region.covers(b.region) is Answer.YES:
        region = b.region
    elif b.region.covers(a.region) is Answer.YES:
        region = a.region
    elif _is_plain_file(a) != _is_plain_file(b):
        region = b.region if _is_plain_file(a) else a.region  # a cache, and how it is made
    else:
        region = Region()
    both = a.derived(b.taints)
    both.region, both.estimator = region, a.estimator or b.estimator
    if a.schema is not b.schema:
        both.schema = None
    both.origins &= b.origins
    if b.columns is not a.columns:
        extra = {k: taints | a.columns.get(k, taints) for k, taints in b.columns.items()}
        both.columns = {**a.columns, **extra}
    return both


def _is_plain_file(data: Data) -> bool:
    source = data.region.last
    untouched = not only(data.all_taints(), Learn, Resample)
    return untouched and source.cut is None and source.role is None
