"""Frames that are built from lists and dictionaries."""

from tuneaudit.static.data import reports
from tuneaudit.static.data.mixing import as_data
from tuneaudit.static.lineage import Schema
from tuneaudit.static.state import Call, State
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
    literal,
    summary,
    taints_of,
)


def tabulated(state: State, call: Call) -> Data:
    """`DataFrame(...)`. A table of results keeps its scores apart by column."""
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
            table.schema = None if labels and table.schema else table.schema or Schema(object())
            return table
        for name, cell in cells:
            if isinstance(record, Seq) or isinstance(cell, Seq):
                reports.labelled(state, str(name), Scalar(cell.all_taints()), call.site)
            columns[str(name)] = columns.get(str(name), frozenset()) | taints_of([cell])
    table = as_data(content).derived(form=Form.TABLE)
    table.taints, table.columns, table.schema = content.taints, columns, Schema(object())
    return table
