"""Frames that are built from lists and dictionaries."""

from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.constants import literal
from tuneaudit.static.data import reports
from tuneaudit.static.data.column_lists import ColumnList
from tuneaudit.static.data.mixing import as_data
from tuneaudit.static.lineage import Schema
from tuneaudit.static.regions import Region
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Augmented, Dates, Stride, Timed, of, only, without
from tuneaudit.static.values import (
    Data,
    Dict,
    Form,
    Object,
    Rank,
    Scalar,
    Seq,
    Unknown,
    Value,
    summary,
    taints_of,
)
from tuneaudit.workflow.dependence import Reach
from tuneaudit.workflow.events import Resample


def indexed(table: Data, call: Call) -> Data:
    """A new frame or column, with what its `index` says about time."""
    if (index := call.kwargs.get("index")) is not None:
        dated = frozenset({Timed(call.site)} if of(Dates, index.taints) else ())
        return table.tainted(dated | only(index.taints, Timed))
    return table


def tabulated(state: State, call: Call) -> Data:
    """`DataFrame(...)`."""
    return indexed(_from_content(state, call), call)


def _from_content(state: State, call: Call) -> Data:
    """A table of results keeps its scores apart by column."""
    content = call.get(0, "data")
    if content is None:
        return summary()
    records = content.items if isinstance(content, Seq) else [content]
    labels = call.kwargs.get("columns")
    names = [literal(label) for label in labels.items] if isinstance(labels, Seq) else []
    columns: dict[str, frozenset[object]] = {}
    for record in records:
        if isinstance(record, Object):
            cells: list[tuple[object, Value]] = list(record.attributes.items())
        elif isinstance(record, Dict) and record.entries:
            cells = [*record.entries.items(), *(("", cell) for _, cell in record.others)]
        elif isinstance(record, Seq) and record.exact and len(record.items) == len(names):
            cells = list(zip(names, record.items, strict=True))
        else:
            table = as_data(content)
            inside_a_row = table.row_of is not None and table.row_of.running
            table = Unknown(table.taints) if inside_a_row else table.derived(form=Form.TABLE)
            table.rank = max(table.rank, Rank.OPAQUE) if not table.taints else table.rank
            own_names = (
                isinstance(labels, ColumnList)
                and table.schema
                and labels.table == table.schema.table
            )
            renamed = labels and table.schema and not own_names
            table.schema = None if renamed else table.schema or Schema(object())
            return table
        for name, cell in cells:
            if isinstance(record, Seq) or isinstance(cell, Seq):
                reports.labelled(state, str(name), Scalar(cell.all_taints()), call.site)
            own = taints_of([cell])
            if isinstance(cell, Data) and cell.form is Form.INDEX:
                own = without(own, Resample)  # drawn numbers, which here pick no rows
            columns[str(name)] = columns.get(str(name), frozenset()) | own
    table = as_data(content).derived(form=Form.TABLE)
    table.taints, table.columns, table.schema = content.taints, columns, Schema(object())
    table.arrangement = AS_LOADED
    if _is_generated(content, table):
        table.rank, table.region = Rank.SOLID, Region()
        table.columns = {name: without(taints, Resample) for name, taints in columns.items()}
    table.region.note_columns(columns)
    return table


def _is_generated(content: Value, table: Data) -> bool:
    """Whether the table is made-up rows, as opposed to results or statistics."""
    cells = [cell for cell in content.members() if isinstance(cell, Data)]
    drawn = all(cell.rank is Rank.SUMMARY or _is_drawn_value(cell) for cell in cells)
    made_up = only(table.all_taints(), Augmented, Dates, Timed, Reach, Stride, Resample)
    return isinstance(content, Dict) and bool(cells) and drawn and made_up == table.all_taints()


def _is_drawn_value(cell: Data) -> bool:
    """A column that is drawn from a list of values, and not from the rows of a table."""
    return cell.form is Form.INDEX and cell.counts is None and bool(of(Resample, cell.taints))
