"""How a method of a frame or an array is carried out. Handlers register themselves here."""

from collections.abc import Callable

from tuneaudit.libraries import arrays
from tuneaudit.static.constants import given
from tuneaudit.static.data import expressions, reach, statistics, writing
from tuneaudit.static.data.mixing import mix_as_data, rows_in
from tuneaudit.static.lineage import UNKNOWN_ORIGINS
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import without
from tuneaudit.static.values import NONE, Data, External, Form, Rank, Value, summary, taints_of
from tuneaudit.workflow.dependence import Reading
from tuneaudit.workflow.events import Resample

MethodHandler = Callable[[State, Data, str, Call], Value]


_GATHERERS = frozenset({"builtins.list", "builtins.set", "builtins.tuple"})
_PENDING = (Form.GROUPS, Form.WINDOW)
"""The forms that wait for a method to be applied to each group or window."""
_HANDLERS: dict[str, MethodHandler] = {}


def handles(*names: str) -> Callable[[MethodHandler], MethodHandler]:
    def register(handler: MethodHandler) -> MethodHandler:
        _HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def call_method(state: State, data: Data, name: str, call: Call) -> Value:
    if data.form is Form.GROUPS and name in arrays.GROUP_STATISTICS:
        if isinstance(how := call.get(0), External) and how.dotted in _GATHERERS:
            return summary(data.taints)
        return statistics.aggregated(state, data, name, call)
    handler = _HANDLERS.get(name, row_wise)
    if data.form is Form.WINDOW:
        handler = _over_windows if data.window else row_wise
    result = handler(state, data, name, call)
    if not isinstance(result, Data):
        return result
    if data.form in _PENDING and result.form not in _PENDING and result.group_by:
        result = result.derived()
        result.group_by = ()
    if not given(call.kwargs.get("inplace")):
        return result
    writing.change(data, result.taints - data.taints)
    data.region, data.columns, data.seam = result.region, result.columns, result.seam
    data.renumbered, data.schema = result.renumbered, result.schema
    data.arrangement = result.arrangement
    return NONE


def _over_windows(state: State, windows: Data, name: str, call: Call) -> Value:
    """A method of what `rolling` and its like give."""
    assert windows.window is not None
    span = windows.window._replace(reading=Reading.SUM) if name == "sum" else windows.window
    others = [value for value in call.args if isinstance(value, Data)]
    return reach.reading_rows(mix_as_data([windows, *others]) if others else windows, span)


def row_wise(state: State, data: Data, name: str, call: Call) -> Data:
    values = [expressions.evaluated(data, value) for value in call.values()]
    result = data.derived(without(taints_of(values), Resample))
    result.mask = None
    if name not in arrays.KEEP_COLUMNS:
        result.schema = None
    if data.form is Form.GROUPS or name.startswith("cum"):
        result.origins = UNKNOWN_ORIGINS
    elif data.origins:
        others = (value.origins or UNKNOWN_ORIGINS for value in values if isinstance(value, Data))
        result.origins = data.origins.union(*others)
    if data.form in (Form.WINDOW, Form.GROUPS, Form.LOCATOR):
        result.form = Form.COLUMN
    if data.rank is not Rank.SOLID and (other := rows_in(call.get(0))) and other.rank > data.rank:
        return mix_as_data([data, *values])
    return result
