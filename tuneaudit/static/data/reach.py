"""The model of time: how far a value reaches into earlier and later rows.

A `Reach` is a taint. It must hold for certain, so it is dropped wherever the column that carries
it may have been left out.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.constants import string
from tuneaudit.static.lineage import UNKNOWN_ORIGINS, ColumnOrigin, same_row_columns
from tuneaudit.static.taints import NO_TAINTS, Taints, Timed, of, only, without
from tuneaudit.static.values import Const, Data, Form, Scalar, Value
from tuneaudit.workflow.dependence import Reach, Reading
from tuneaudit.workflow.events import Learn

UNNAMED = "\0"
"""The key among a frame's columns for those whose names are not known at all."""


def reading_rows(data: Data, reach: Reach) -> Data:
    """What an operation with this reach gives for `data`. Its `source` is filled in here."""
    if data.arrangement.is_noise:
        made = data.derived(form=Form.COLUMN)
        made.arrangement, made.window = AS_LOADED, None
        return made
    if data.arrangement.descending:
        reach = _mirrored(reach)
    result = _with_reaches(data, lambda old: _composed(old, reach))
    result.taints |= {reach._replace(source=name) for name in _sources(data)}
    if reach.is_local:
        result.taints |= {Timed(reach.site)}
        result.schema = None
        result.origins = frozenset({ColumnOrigin.at_offset(data.origins, reach.latest)})
    if data.form in (Form.GROUPS, Form.WINDOW):
        result.form = Form.COLUMN if data.column else Form.TABLE
    result.mask = result.window = None
    result.column = None if reach.is_local else result.column
    return result


def _sources(data: Data) -> set[str]:
    """The columns whose own row the value holds. A column that was lagged in place does not."""
    reached = {reach.source for reach in of(Reach, data.taints) if reach.is_local}
    names = {
        origin.name
        for origin in same_row_columns(data.origins)
        if origin.name not in reached or not (origin.inputs or data.origins == {origin})
    }
    return names if names or reached else {""}


def _composed(inner: Reach, outer: Reach) -> Reach:
    """The operation that goes furthest wrong keeps its place in the finding."""
    blamed = outer if inner.latest <= 0 < outer.latest else inner
    reading = Reading.WINDOW if blamed.reading is Reading.SUM else blamed.reading
    latest = inner.latest if inner.latest == math.inf else inner.latest + outer.latest
    earliest = inner.earliest + outer.earliest
    return blamed._replace(
        source=inner.source,
        reading=reading,
        earliest=-math.inf if math.isnan(earliest) else earliest,
        latest=-math.inf if math.isnan(latest) else latest,
    )


def _mirrored(reach: Reach) -> Reach:
    if reach.latest == -math.inf or not reach.is_local:
        return reach  # a lag of unknown length proves nothing in either direction
    return reach._replace(earliest=-reach.latest, latest=-reach.earliest)


def _with_reaches(data: Data, change: Callable[[Reach], Reach]) -> Data:
    def changed(taints: Taints) -> Taints:
        found = of(Reach, taints)
        return without(taints, Reach) | _widest(map(change, found)) if found else taints

    result = data.derived()
    result.taints = changed(data.taints)
    result.columns = {name: changed(taints) for name, taints in data.columns.items()}
    return result


def _widest(reaches: Iterable[Reach]) -> set[Reach]:
    """One for each operation and source, so that repeated shifts cannot multiply them."""
    ordered = sorted(reaches, key=lambda reach: (reach.latest, -reach.earliest))
    return set({(reach.site, reach.source): reach for reach in ordered}.values())


def reversed_rows(data: Data) -> Data:
    """`data[::-1]`: what was earlier is now later."""
    if data.arrangement.descending:
        result = data.derived()
        result.arrangement = data.arrangement._replace(descending=False)
        return result
    result = _with_reaches(data, _mirrored)
    result.origins = frozenset()
    return result


def as_history(data: Data) -> Data:
    """The rows as a window, whose label is taken to lie just after its end."""
    return _with_reaches(data, lambda reach: reach._replace(latest=reach.latest - 1))


def take_out_own_row(total: Data, own: Data, difference: Data) -> None:
    """`difference` is `total - own`. A running sum less the row's own value reads earlier rows."""
    names = {origin.name for origin in same_row_columns(own.origins)}
    sums = {r for r in of(Reach, total.taints) if r.reading is Reading.SUM and r.source in names}
    if sums:
        difference.taints = difference.taints - sums | {r._replace(latest=-1) for r in sums}
        difference.origins = frozenset({ColumnOrigin.at_offset(own.origins, -1)})
    elif any(step.kind == "group sum" and step.column in names for step in of(Learn, total.taints)):
        difference.origins = UNKNOWN_ORIGINS


def local(taints: Taints) -> Taints:
    return frozenset(reach for reach in of(Reach, taints) if reach.is_local)


def keep_certain(data: Data, is_kept: Callable[[str], bool] | None = None) -> None:
    """Forget the reach of the columns that may be gone; without `is_kept`, that is all of them."""
    if is_kept is None:
        data.taints -= local(data.taints)
    data.columns = {
        name: taints if not taints or (is_kept and is_kept(name)) else without(taints, Reach)
        for name, taints in data.columns.items()
    }


def column_key(key: Value | None) -> str:
    """A column's name, with placeholders for what is not known of it."""
    if isinstance(key, Const):
        return str(key.value)
    return key.text if isinstance(key, Scalar) and key.text else UNNAMED


def named_by(keys: Iterable[Value]) -> Callable[[str], bool] | None:
    """Which columns these names stand for, if anything is known of any of them."""
    known = [
        key
        for value in keys
        if isinstance(value, Scalar) or string(value)
        if any(_known_ends(key := column_key(value)))
    ]
    if not known:
        return None
    return lambda name: (
        any(_known_ends(name)) and any(may_be(k, name) or may_be(name, k) for k in known)
    )


def may_be(key: str, name: str) -> bool:
    """Whether a column whose name is partly known may be called `name`."""
    first, last = _known_ends(key)
    return name.startswith(first) and name.endswith(last) if UNNAMED in key else key == name


@lru_cache(maxsize=1024)
def _known_ends(key: str) -> tuple[str, str]:
    return key.partition(UNNAMED)[0], key.rpartition(UNNAMED)[2]


def by_pattern(columns: Mapping[str, Taints], name: str) -> Taints:
    """The reach of the columns such as `f"lead_{n}"` that `name` stands for."""
    found = NO_TAINTS
    for key, taints in columns.items():
        if taints and UNNAMED in key and any(_known_ends(key)) and may_be(key, name):
            found |= only(taints, Reach)
    return found
