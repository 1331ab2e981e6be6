"""Reading attributes and subscripts of a frame or an array, and telling rows from columns."""

import re

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import absent, number, string
from tuneaudit.static.data import reach, slicing, sliding, splitting
from tuneaudit.static.data.column_lists import ColumnList
from tuneaudit.static.data.holdouts import role_named
from tuneaudit.static.data.mixing import rows_in
from tuneaudit.static.data.projection import column_choices, columns, named_column, rankings, view
from tuneaudit.static.regions import How
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    NO_TAINTS,
    Augmented,
    Loop,
    Timed,
    Tuned,
    only,
)
from tuneaudit.static.values import (
    ColumnExpression,
    Const,
    Data,
    External,
    Form,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
    leaves,
    tuple_of,
)
from tuneaudit.workflow.events import Resample
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Role


def located(data: Data) -> Data:
    return data.view_of if data.form is Form.LOCATOR and data.view_of else data


def attribute(state: State, data: Data, name: str) -> Value:
    if name in arrays.LOCATORS or name in ("values", "shape", "columns", "index"):
        data.use_as_table()
    if name in arrays.LOCATORS:
        return view(data, Form.LOCATOR)
    if name == "dataset" and data.whole:
        return data.whole.derived()
    if name in arrays.SAME_DATA:
        same = data.derived()
        if name == "data":  # of a bundle, it is the features without the target
            same.schema = None
        return same
    if name in arrays.ACCESSORS:
        return data.derived(form=Form.WINDOW)
    if name in arrays.DESCRIPTIONS:
        return Scalar()
    match name:
        case "shape":
            return tuple_of(size(data), Scalar(), Scalar(), Scalar())
        case "columns":
            return ColumnList.of(data, rankings(data.taints))
        case "T":
            turned = data.derived(form=Form.TABLE if data.transposed else Form.ROW)
            turned.transposed = not data.transposed
            return turned
        case "index" if data.rank is not Rank.SUMMARY:
            labels = data.derived(form=Form.INDEX)
            labels.taints, labels.columns, labels.mask = (
                only(data.taints, Resample, Timed),
                {},
                None,
            )
            return labels
        case "index":
            return data.derived()
    return named_column(state, data, name)


def size(data: Data) -> Scalar:
    length = Scalar()
    length.size_of, length.share, length.number = data.region, (data.region, 1.0), True
    return length


def read(state: State, data: Data, key: Value, site: Site) -> Data:
    """`data[key]`."""
    by_label = data.form is Form.LOCATOR
    data = located(data)
    if isinstance(key, Seq) and key.is_tuple and key.items:
        rows = _rows(state, data, key.items[0], site)
        if len(key.items) > 2 and any(number(getattr(k, "step", None)) == -1 for k in key.items):
            rows = rows.derived(frozenset({Augmented(site)}))  # images, mirrored
        if len(key.items) == 1:
            return rows
        if rows.region == data.region and rows.schema is None:
            rows.schema = data.known_schema()
        result = columns(state, rows, key.items[1] if len(key.items) == 2 else _any(key.items[1]))
        if len(key.items) == 3 and all(isinstance(item, Slice) for item in key.items[:2]):
            result = sliding.section(state, data, result, key.items[2], site)
        if isinstance(key.items[1], Slice):  # time may run along the second axis
            result = result if rows.form is Form.ROW else sliding.cropped(result, key.items[1])
            return sliding.window(state, rows, result, key.items[1], site)
        return result
    if isinstance(key, ColumnExpression):
        key = key.on(data)
    if by_label or picks_rows(data, key):
        return _rows(state, data, key, site)
    return columns(state, data, key)


def _any(key: Value) -> Value:
    """The key, without the positions that would be taken for those of a table's columns."""
    unknown = Scalar(key.all_taints())
    unknown.element = isinstance(key, Const) or getattr(key, "element", False)
    return key if isinstance(key, Data) else unknown


def picks_rows(data: Data, key: Value) -> bool:
    match key:
        case Const(value=value):
            return isinstance(value, int)
        case Scalar():
            return key.number
        case Slice() | Numbers():
            return True
    found = rows_in(key)
    if found is None or _names_columns(data, key):
        return False
    if (
        found.region == data.region
        and not found.mask
        and (found.form is Form.ROW or found is not key)
    ):
        return False  # iterating a frame gives the names of its columns
    if found.rank is Rank.SUMMARY:
        if found.region.parts[0][0] is data.region.parts[0][0] and data.rank:
            return True  # an array with a value for each of these rows
        return found.form is Form.INDEX or (
            found.mask is not None and not column_choices(found.taints)
        )
    return True


def _names_columns(data: Data, key: Value) -> bool:
    """Whether the key comes from an entry of something unknown, such as `schema["numeric"]`."""
    entries = [leaf for leaf in leaves(key) if isinstance(leaf, Data)]
    return (
        data.rank is Rank.SOLID
        and bool(entries)
        and all(
            entry.rank is Rank.OPAQUE
            and entry.column is not None
            and entry.region.last.cut is None
            and entry.region.last is not data.region.parts[0][0]
            and not entry.mask
            and not re.search("(?i)ind|idx|mask|row|ids?$", entry.column)
            for entry in entries
        )
    )


def _rows(state: State, data: Data, key: Value, site: Site) -> Data:
    if isinstance(key, Slice):
        return slicing.sliced(state, data, key, site)
    if absent(key) or (isinstance(key, External) and key.dotted.endswith("newaxis")):
        wrapped = data.derived()
        wrapped.rank = min(data.rank, Rank.OPAQUE)  # its one item is all the rows
        return wrapped
    if isinstance(key, Numbers):
        if key.size_of != data.region:
            return some_rows(state, data, key)
        return slicing.taken(data, splitting.as_rows(key)) if key.shuffled_at else data.derived()
    if data.seam and (role := role_named(string(key) or "")):
        return data.on(data.seam[role is not Role.UNKNOWN])  # stacked under `keys`
    found = rows_in(key)
    if found is None:
        if isinstance(key, Const) and data.rank is Rank.OPAQUE:
            return data.derived()  # as likely one of several results as one row
        if isinstance(key, Const) or (isinstance(key, Scalar) and (key.number or key.element)):
            chosen = only(key.taints, Loop, Tuned) if data.rank is Rank.SUMMARY else NO_TAINTS
            row = data.derived(chosen, Form.ROW)
            row.row_of = next((loop for loop in state.loops if loop in key.taints), data.row_of)
            return row
        return data.derived() if data.rank is Rank.SUMMARY else some_rows(state, data, key)
    if found.mask:
        result = slicing.masked(state, data, found.mask, site)
        if data.rank is Rank.SUMMARY:
            result.taints |= column_choices(found.taints)
        return result
    if found.form is Form.INDEX:
        return slicing.taken(data, found)
    if data.rank is Rank.SUMMARY and found.rank is not Rank.SUMMARY:
        return found.derived(data.all_taints())  # a look-up, such as `means[df.city]`
    if found.form is Form.ROW:
        row = slicing.taken(data, found)
        row.form = Form.ROW
        return row
    if found.rank is not Rank.OPAQUE and found.region.covers(data.region) is Answer.YES:
        return slicing.masked(state, data, slicing.mask_side(state, found), site)
    if any(side.cut and side.cut.how is not How.OTHER for side in found.region.parts[0]):
        return slicing.taken(data, found)
    # An unknown key may as well name columns.
    return some_rows(state, data, found).tainted(column_choices(found.all_taints()))


def some_rows(state: State, data: Data, key: Value) -> Data:
    """The rows that an unknown key picks: the same ones for the same key."""
    cut = state.cut(("chosen by", key.region if isinstance(key, Data) else key), How.OTHER)
    result = data.on(data.region.narrowed(cut.sides[0]))
    result.view_of, result.schema = data, None
    reach.keep_certain(result)
    return result
