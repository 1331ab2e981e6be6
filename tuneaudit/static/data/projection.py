"""Picking and dropping the columns of a frame or an array."""

from tuneaudit.static.constants import absent, number, string, strings
from tuneaudit.static.data import reach
from tuneaudit.static.data.column_lists import ColumnList
from tuneaudit.static.data.holdouts import is_part_name, named_part
from tuneaudit.static.lineage import UNKNOWN_ORIGINS, ColumnOrigin
from tuneaudit.static.state import State
from tuneaudit.static.taints import (
    Loop,
    Taints,
    Timed,
    Tuned,
    of,
    only,
    without,
)
from tuneaudit.static.values import (
    Const,
    Data,
    Form,
    Rank,
    Scalar,
    Seq,
    Slice,
    Unknown,
    Value,
    leaves,
)
from tuneaudit.workflow.events import Learn, Step


def column_choices(taints: Taints) -> Taints:
    """The taints that matter when a value names columns: rankings, loops and winners.

    A count of missing values or of categories also picks columns, but is not called a leak.
    """
    return frozenset(
        taint
        for taint in taints
        if isinstance(taint, Loop | Tuned)
        or (isinstance(taint, Learn) and taint.step is not Step.STATISTIC)
    )


def view(data: Data, form: Form) -> Data:
    result = data.derived(form=form)
    result.view_of = data
    return result


def _form_of_part(data: Data, otherwise: Form) -> Form:
    """Some columns of a row, of groups or of rolling windows are still that."""
    return data.form if data.form in (Form.ROW, Form.GROUPS) or data.window else otherwise


def _own_taints(data: Data, name: str) -> Taints:
    return data.columns[name] if name in data.columns else reach.by_pattern(data.columns, name)


def key_columns(data: Data, keys: Value | None) -> tuple[ColumnOrigin, ...]:
    """The columns that rows are grouped by. One that is not known has no name."""
    schema, found = data.known_schema(), list[ColumnOrigin]()
    for key in leaves(keys or Scalar()):
        if (name := string(key)) is not None:
            data.region.note_columns((name,))
            found.append(schema.origin(name) if schema else ColumnOrigin(None, name))
        else:
            plain = isinstance(key, Data) and key.view_of and key.origins
            found += key.origins if plain and isinstance(key, Data) else UNKNOWN_ORIGINS
    return tuple(found)


def named_column(state: State, data: Data, name: str) -> Data:
    if is_part_name(name) and (part := named_part(state, data, name)):
        return part
    schema = data.schema if isinstance(data, Unknown) and not data.tabular else data.known_schema()
    data.region.note_columns((name,))
    result = view(data, _form_of_part(data, Form.COLUMN))
    result.taints = data.taints | _own_taints(data, name)
    if data.form is Form.INDEX:
        result.taints = without(result.taints, Timed)  # the hour, say, is a column like any other
    result.columns, result.column, result.mask = {}, name, None
    if data.form is not Form.WINDOW or data.window:  # a part of a date is computed from the date
        result.origins = frozenset({schema.origin(name)} if schema else ())
    return data.field(result) if isinstance(data, Unknown) else result


def columns(state: State, data: Data, key: Value) -> Data:
    chosen_by = column_choices(key.all_taints())
    if (name := string(key)) is not None:
        result = named_column(state, data, name)
    elif (names := strings(key)) is not None:
        schema = data.known_schema()
        data.region.note_columns(names)
        result = view(data, _form_of_part(data, Form.TABLE))
        result.columns = {name: _own_taints(data, name) for name in names}
        result.schema = schema and schema.keeping(names)
    else:
        single = isinstance(key, Const) or (isinstance(key, Scalar) and key.element)
        single |= isinstance(key, Data) and key.form is Form.ROW
        result = view(data, _form_of_part(data, Form.COLUMN) if single else data.form)
        result.column = result.schema = None
        _narrow(result, data, key)
    result.taints |= chosen_by
    return result


def _narrow(result: Data, data: Data, key: Value) -> None:
    """Keep what is certain of `result`, the columns of `data` that no list of names describes."""
    schema = data.known_schema() if data.form is Form.TABLE else None
    match key:
        case Slice(lower=None, upper=None, step=None):
            result.schema = schema
            return
        case ColumnList():
            test = key.test_for(data)
            result.schema = schema and schema.passing(test)._replace(numeric=key.numeric)
            reach.keep_certain(result, lambda name: name != reach.UNNAMED and test(name))
            return
        case Const(value=int(position)) if schema and data.rank is Rank.SOLID:
            result.origins = frozenset({schema.at(position)})
        case Slice(step=None) if schema:
            start, stop = number(key.lower), number(key.upper)
            if (start is None) == absent(key.lower) and (stop is None) == absent(key.upper):
                result.schema = schema.between(start or 0, stop)
    reach.keep_certain(result, reach.named_by(leaves(key)))


def dropped(state: State, data: Data, names: Value) -> Data:
    """The frame without these columns."""
    result = data.derived(without(column_choices(names.all_taints()), Loop) | state.control)
    if isinstance(names, Scalar | Const):
        result.taints |= only(names.taints, Loop)
    items = names.items if isinstance(names, Seq) else [names]
    gone = {string(item) for item in items}
    result.columns = {name: taints for name, taints in data.columns.items() if name not in gone}
    listed = strings(names)
    if listed is None:
        result.schema = None
        reach.keep_certain(result)
    else:
        data.region.note_columns(listed)
        result.schema = (schema := data.known_schema()) and schema.dropping(listed)
        reach.keep_certain(result, lambda key: not any(reach.may_be(key, name) for name in listed))
    return result


def rankings(taints: Taints) -> Taints:
    """The rankings of features among the taints."""
    return frozenset(step for step in of(Learn, taints) if step.step is Step.SELECTION)
