"""Methods that add, change or remove columns."""

from tuneaudit.libraries import arrays, time_series
from tuneaudit.static.constants import string
from tuneaudit.static.data import (
    expressions,
    indexing,
    projection,
    reach,
    series,
    slicing,
    stacking,
    statistics,
    writing,
)
from tuneaudit.static.data.column_lists import means_numbers
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import (
    NONE,
    ColumnExpression,
    Const,
    Data,
    Dict,
    Form,
    Rank,
    Scalar,
    Seq,
    UserCode,
    Value,
    leaves,
)


@handles("fillna", "fill_null", "fill_nan", "replace")
def _fill(state: State, data: Data, name: str, call: Call) -> Value:
    values = call.get(0, "value")
    strategy = string(call.get(None, "strategy", "method")) or ""
    if strategy in arrays.STATISTICS:
        return data.derived(statistics.learned_statistic(state, data, strategy, call.site))
    if strategy in time_series.FORWARD_FILLS | time_series.BACKWARD_FILLS:
        return series.fill(state, data, strategy, call)
    if name == "replace" or not isinstance(values, Dict) or values.others or data.column:
        return row_wise(state, data, name, call)
    result = data.derived()
    for column, value in values.entries.items():
        old = projection.columns(state, result, Const(str(column)))
        writing.change(old, value.all_taints())
    return result


@handles("assign", "with_columns")
def _assign(state: State, data: Data, name: str, call: Call) -> Value:
    result = expressions.assigned(state, data, call, data.derived(form=Form.TABLE))
    for column, value in call.kwargs.items():
        if isinstance(value, UserCode):
            value = state.invoke(value, call.passing(result))
        value = expressions.evaluated(data, value)
        writing.write(state, result, Scalar() if column == "**" else Const(column), value)
    return result


@handles("insert")
def _insert(state: State, data: Data, name: str, call: Call) -> Value:
    if (column := call.get(1, "column")) and (value := call.get(2, "value")):
        writing.write(state, data, column, value)
    return NONE


@handles("pop")
def _pop(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "item") or Scalar()
    column = projection.columns(state, data, key).derived()
    rest = projection.dropped(state, data, key)
    data.columns, data.schema = rest.columns, rest.schema
    return column


@handles("drop")
def _drop(state: State, data: Data, name: str, call: Call) -> Value:
    labels = call.get(0, "labels", "index")
    if len(call.args) > 1 and string(call.args[1]) not in (None, "columns", "index"):
        labels = Seq(call.args)  # polars takes each name as an argument
    elif call.open and call.args:
        return projection.dropped(state, data, Scalar(call.taints()))
    by_name = string(labels) is not None or not statistics.along_rows(call.get(1, "axis"))
    by_name |= isinstance(labels, Seq) and any(string(item) for item in labels.items)
    if names := call.kwargs.get("columns") or (labels if by_name else None):
        return projection.dropped(state, data, names)
    if data.rank is Rank.SUMMARY:
        return data.derived()
    return slicing.masked(state, data, slicing.left_over(data, labels), call.site)


@handles("rename")
def _rename(state: State, data: Data, name: str, call: Call) -> Value:
    result, names = data.derived(), call.get(0, "columns")
    result.schema = None
    if isinstance(names, Dict):
        renamed = names.entries
        result.columns = {string(renamed.get(k)) or k: v for k, v in data.columns.items()}
        if (schema := data.schema) and all(map(string, renamed.values())) and not names.others:
            result.schema = schema.dropping(map(str, renamed))
            for old, new in renamed.items():
                if schema.lists(str(old)):
                    origins = frozenset({schema.origin(str(old))})
                    result.schema = result.schema.assigning(str(string(new)), origins)
    elif data.form is Form.COLUMN:
        result.column = string(names)
    else:
        reach.keep_certain(result)
    return result


@handles(*arrays.AFFIXES)
def _affix(state: State, data: Data, name: str, call: Call) -> Value:
    result = row_wise(state, data, name, call)
    result.taints, result.columns = result.all_taints(), {}
    return result


@handles("get", "reindex", "select", "select_dtypes")
def _select(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "columns")
    keys = leaves(Seq(call.args))
    if name == "select" and any(isinstance(key, ColumnExpression) for key in keys):
        if len(keys) == 1 and isinstance(keys[0], ColumnExpression) and not string(keys[0].output):
            return keys[0].on(data)
        plain = projection.columns(state, data, Seq([key for key in keys if string(key)]))
        return expressions.assigned(state, data, call, plain.derived())
    if name == "select_dtypes" and (
        means_numbers(call.get(0, "include"), wanted=True)
        or means_numbers(call.get(1, "exclude"), wanted=False)
    ):
        schema, numbers = data.known_schema(), data.derived()
        numbers.schema = schema and schema._replace(numeric=True)
        return numbers
    if key is None or name == "select_dtypes":
        return projection.columns(state, data, Scalar())
    if name == "select" and len(call.args) > 1:
        key = Seq(call.args)
    return indexing.read(state, data, key, call.site)


@handles("merge", "join", "join_asof", "hstack")
def _merge(state: State, data: Data, name: str, call: Call) -> Value:
    other = call.get(0, "right", "other") or NONE
    if string(call.kwargs.get("how")) in ("anti", "left_anti", "leftanti"):
        return slicing.masked(state, data, slicing.left_over(data, other), call.site)
    return stacking.beside([data, series.as_of_join(other, call)])
