"""Changing the rows and columns of a frame or an array in place."""

from tuneaudit.static.constants import literal, strings
from tuneaudit.static.data import reach, slicing
from tuneaudit.static.data.indexing import located, picks_rows
from tuneaudit.static.data.mixing import over_all_passes, rows_in
from tuneaudit.static.lineage import UNKNOWN_ORIGINS
from tuneaudit.static.regions import Cut, How
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Taints,
    only,
    without,
)
from tuneaudit.static.values import Const, Data, Form, Rank, Seq, Slice, Value
from tuneaudit.workflow.dependence import Reach
from tuneaudit.workflow.events import Learn, Resample


def write(state: State, data: Data, key: Value, value: Value) -> None:
    """`data[key] = value`."""
    by_label = data.form is Form.LOCATOR
    data = located(data)
    taints = without(value.all_taints(), Resample)
    rows: Value | None = None
    names: Value | None = key
    if isinstance(key, Seq) and key.is_tuple and len(key.items) > 1:
        rows, names = key.items[:2]
    elif by_label or picks_rows(data, key):
        rows, names = key, None
    everywhere = rows is None or (isinstance(rows, Slice) and not (rows.lower or rows.upper))
    if isinstance(rows, Data) and rows.mask:
        taints |= only(rows.all_taints(), Learn)
    if isinstance(literal(value), bool) and isinstance(rows, Data) and data.rank is Rank.SUMMARY:
        rest = slicing.left_over(data, rows)  # `mask[positions] = True`
        data.mask = rest.opposite if literal(value) else rest
    source = rows_in(value)
    if data.rank is Rank.SUMMARY and source and source.rank > data.rank:
        # An empty frame or array takes its rows from what it is filled with.
        data.rank = source.rank
        sized_by_it = data.region.parts[0][0] is source.region.parts[0][0]
        if everywhere or (sized_by_it and source.form is Form.ROW):
            data.region = source.region
        elif not sized_by_it:  # piece by piece, and perhaps not with all of it
            data.region = over_all_passes(source.region).narrowed(Cut(How.OTHER).sides[0])
    listed = strings(names)
    if listed is None:
        if names is not None and everywhere:
            taints = _write_unnamed(data, names, taints)
            if isinstance(names, Const) and isinstance(value, Const):
                data.schema = None  # the column at a position is blanked
        change(data, taints)
        return
    data.region.note_columns(listed)
    schema = data.known_schema()
    for name in listed:
        own, inputs = taints, (source.origins or UNKNOWN_ORIGINS) if source else frozenset()
        if source and name in source.columns and len(listed) > 1:
            own = without(taints, Reach) | only(source.taints | source.columns[name], Reach)
        if schema and not everywhere:
            # Gaps that are filled class by class; a test of the class alone makes data up.
            mixed = isinstance(rows, Data) and len(rows.origins) > 1
            chosen_by = rows.origins if mixed and isinstance(rows, Data) else frozenset()
            inputs |= {schema.origin(name), *chosen_by, *UNKNOWN_ORIGINS}
        old = NO_TAINTS if everywhere else data.columns.get(name, NO_TAINTS)
        data.columns = {**data.columns, name: old | own}
        schema = data.schema = schema and schema.assigning(name, inputs)


def _write_unnamed(data: Data, key: Value, taints: Taints) -> Taints:
    """File the reach of a column under what is known of its name. Gives the other taints."""
    if own := reach.local(taints):
        name = reach.column_key(key)
        if reach.named_by([key]) is None:
            name = reach.UNNAMED
            reach.keep_certain(data)  # it may be any column that is lagged in place
        data.columns = {**data.columns, name: data.columns.get(name, NO_TAINTS) | own}
    return taints - own


def change(data: Data, taints: Taints) -> None:
    """Add taints in place, to the frame too if `data` is a view of one."""
    data.taints |= taints
    if owner := data.view_of:
        if data.column:
            old = owner.columns.get(data.column, NO_TAINTS)
            owner.columns = {**owner.columns, data.column: old | taints}
        else:
            owner.taints |= taints
