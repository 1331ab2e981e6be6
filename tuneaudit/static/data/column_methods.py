"""Methods that add, change or remove columns."""

from tuneaudit.libraries import arrays
from tuneaudit.static.data import indexing, splitting, stacking, statistics
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    Form,
    Rank,
    Scalar,
    Seq,
    UserCode,
    Value,
    string,
)


@handles("fillna", "fill_null", "fill_nan", "replace")
def _fill(state: State, data: Data, name: str, call: Call) -> Value:
    values = call.get(0, "value")
    if (strategy := string(call.kwargs.get("strategy"))) in arrays.STATISTICS:
        return data.derived(statistics.learned_statistic(state, data, str(strategy), call.site))
    if name == "replace" or not isinstance(values, Dict) or values.others or data.column:
        return row_wise(state, data, name, call)
    result = data.derived()
    for column, value in values.entries.items():
        old = indexing.columns(state, result, Const(str(column)))
        indexing.change(old, value.all_taints())
    return result


@handles("assign", "with_columns")
def _assign(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived(statistics.evaluated(state, data, call.args), Form.TABLE)
    for column, value in call.kwargs.items():
        if isinstance(value, UserCode):
            value = state.invoke(value, call.passing(result))
        elif isinstance(value, Scalar):
            value = Scalar(statistics.evaluated(state, data, [value]))
        indexing.write(state, result, Scalar() if column == "**" else Const(column), value)
    return result


@handles("insert")
def _insert(state: State, data: Data, name: str, call: Call) -> Value:
    if (column := call.get(1, "column")) and (value := call.get(2, "value")):
        indexing.write(state, data, column, value)
    return NONE


@handles("pop")
def _pop(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "item") or Scalar()
    column = indexing.columns(state, data, key).derived()
    rest = indexing.dropped(state, data, key)
    data.columns, data.schema = rest.columns, rest.schema
    return column


@handles("drop")
def _drop(state: State, data: Data, name: str, call: Call) -> Value:
    labels = call.get(0, "labels", "index")
    by_name = string(labels) is not None or not statistics.along_rows(call.get(1, "axis"))
    by_name |= isinstance(labels, Seq) and any(string(item) for item in labels.items)
    if names := call.kwargs.get("columns") or (labels if by_name else None):
        return indexing.dropped(state, data, names)
    if data.rank is Rank.SUMMARY:
        return data.derived()
    return splitting.masked(state, data, splitting.left_over(data, labels), call.site)


@handles("rename")
def _rename(state: State, data: Data, name: str, call: Call) -> Value:
    result, names = data.derived(), call.get(0, "columns")
    result.schema = None
    if isinstance(names, Dict):
        renamed = names.entries
        result.columns = {string(renamed.get(k)) or k: v for k, v in data.columns.items()}
    elif data.form is Form.COLUMN:
        result.column = string(names)
    return result


@handles("get", "reindex", "select", "select_dtypes")
def _select(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "columns")
    if name == "select" and isinstance(key, Scalar) and key.expression:
        return row_wise(state, data, name, call)
    if key is None or name == "select_dtypes":
        return indexing.columns(state, data, Scalar())
    if name == "select" and len(call.args) > 1:
        key = Seq(call.args)
    return indexing.read(state, data, key, call.site)


@handles("merge", "join", "hstack")
def _merge(state: State, data: Data, name: str, call: Call) -> Value:
    other = call.get(0, "right", "other") or NONE
    if string(call.kwargs.get("how")) in ("anti", "left_anti", "leftanti"):
        return splitting.masked(state, data, splitting.left_over(data, other), call.site)
    return stacking.beside([data, other])
