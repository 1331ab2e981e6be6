"""One value for several that a name may hold."""

from collections.abc import Hashable, Sequence
from functools import lru_cache, reduce
from itertools import count

from tuneaudit.static.constants import default, number, string
from tuneaudit.static.python.definitions import Alternatives, Instance, Module
from tuneaudit.static.regions import Region, either, union
from tuneaudit.static.taints import only
from tuneaudit.static.values import (
    MAX_NESTING,
    Const,
    Data,
    Dict,
    Numbers,
    Option,
    Rank,
    Scalar,
    Seq,
    Unknown,
    UserCode,
    Value,
    subject,
)
from tuneaudit.workflow.events import Learn, Resample
from tuneaudit.workflow.rows import Answer, Role

_OWN_TRAINING = ("fit", "train_model", "train_epoch", "train_one_epoch")
MAX_NESTED_WIDTH = 8
"""Wider containers are joined one level deep, which bounds the work."""


MAX_ALTERNATIVES = 8
"""How many of the classes or functions that a setting chooses among are followed."""

new_branching = count().__next__
"""Numbers are unique across programs, as one program's events can reach another through a file."""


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
        merged.others = a.others or b.others
        for listed, vague in ((a, b), (b, a)):
            # A placeholder, such as a first best of 0, where the other's keys are not known.
            for key in listed.entries.keys() - vague.entries.keys() if vague.others else ():
                if number(listed.entries[key]) is not None:
                    merged.entries[key] = join(listed.entries[key], vague.others[0][1], depth - 1)
        return merged
    if is_alternative(a) and is_alternative(b):
        return _alternatives(a, b)
    for known, other in ((a, b), (b, a)):
        if string(known) and _may_stand_in(known, other):
            return default(known, subject(other))
    plain = Const | Scalar | Numbers
    if isinstance(a, plain) and isinstance(b, plain):
        if isinstance(a, Const) and isinstance(b, Const) and a.value == b.value:
            return (a if a.option else b).tainted(a.taints | b.taints)
        unknown = Scalar(a.taints | b.taints)
        unknown.element = any(isinstance(side, Const) for side in (a, b))
        return unknown
    return max(a, b, key=_detail)


def is_alternative(value: Value) -> bool:
    """Whether the value is code that is worth following for each choice. Networks are all alike,
    unless they train themselves."""
    if isinstance(value, Instance):
        if value.estimator:
            return any(map(value.defines, _OWN_TRAINING))
        return not (value.cls.choices or value.defines("__len__"))
    return isinstance(value, UserCode | Module | Alternatives)


def _alternatives(a: Value, b: Value) -> Value:
    found: dict[Hashable, Value] = {}
    for value in (a, b):
        for option in value.options if isinstance(value, Alternatives) else [value]:
            found.setdefault(option.cls if isinstance(option, Instance) else option, option)
    options = list(found.values())[:MAX_ALTERNATIVES]
    return options[0] if len(options) == 1 else Alternatives(options, new_branching())


def _may_stand_in(text: Value, other: Value) -> bool:
    """Whether `text` is the fallback for a setting or a path that may not be given."""
    if isinstance(other, Unknown):
        return not other.tabular and not {"/", "."}.isdisjoint(string(text) or "")
    return isinstance(other, Option) and not other.taints


def _detail(value: Value) -> int:
    """Of unlike things, a join keeps the one that we know more about."""
    if isinstance(value, Const | Scalar | Numbers):
        return 0
    if isinstance(value, Instance) and value.estimator:  # a whole network, rather than its layers
        return 2 + sum(len(cls.names) for cls in value.cls.lineage)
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
        region = either(a.region, b.region) or _of_other_sources(a, b)
    both = a.derived(b.taints)
    both.region, both.estimator = region, a.estimator or b.estimator
    if a.schema is not b.schema:
        both.schema = None
    both.origins &= b.origins
    if b.columns is not a.columns:
        extra = {k: taints | a.columns.get(k, taints) for k, taints in b.columns.items()}
        both.columns = {**a.columns, **extra}
    return both


def _of_other_sources(a: Data, b: Data) -> Region:
    """One of two data sets. They are kept where what was done to them could matter later."""
    sources = [{part[0] for part in data.region.parts} for data in (a, b)]
    role = a.region.last.role
    if role is not b.region.last.role or not sources[0].isdisjoint(sources[1]):
        return Region()
    if all(data.region.last.cut for data in (a, b)):
        return union((a.region, b.region))
    learned = only(a.all_taints() | b.all_taints(), Learn, Resample)
    if learned and role is None and not (a.region.last.cut or b.region.last.cut):
        return union((a.region, b.region))
    return _one_of(a.region, b.region, role)


@lru_cache(maxsize=256)
def _one_of(a: Region, b: Region, role: Role | None) -> Region:
    """New rows, but the same ones whenever a loading function makes this choice again."""
    fresh = Region()
    fresh.last.role = role
    return fresh


def _is_plain_file(data: Data) -> bool:
    source = data.region.last
    untouched = not only(data.all_taints(), Learn, Resample)
    return untouched and source.cut is None and source.role is None
