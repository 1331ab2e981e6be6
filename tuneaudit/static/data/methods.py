"""How a method of a frame or an array is carried out. Handlers register themselves here."""

from collections.abc import Callable

from tuneaudit.libraries import arrays
from tuneaudit.static.data import indexing, statistics
from tuneaudit.static.data.mixing import mix_as_data, rows_in
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Timed, without
from tuneaudit.static.values import (
    NONE,
    Data,
    External,
    Form,
    Rank,
    Value,
    given,
    literal,
    summary,
)
from tuneaudit.workflow.events import Resample

Handler = Callable[[State, Data, str, Call], Value]


_GATHERERS = frozenset({"builtins.list", "builtins.set", "builtins.tuple"})
_HANDLERS: dict[str, Handler] = {}


def handles(*names: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def call_method(state: State, data: Data, name: str, call: Call) -> Value:
    if data.form is Form.GROUPS and name in arrays.GROUP_STATISTICS:
        if isinstance(how := call.get(0), External) and how.dotted in _GATHERERS:
            return summary(data.taints)
        return statistics.statistic(state, data, name, None, call.site)
    handler = row_wise if data.form is Form.WINDOW else _HANDLERS.get(name, row_wise)
    result = handler(state, data, name, call)
    if not (given(call.kwargs.get("inplace")) and isinstance(result, Data)):
        return result
    indexing.change(data, result.taints - data.taints)
    data.region, data.columns, data.seam = result.region, result.columns, result.seam
    data.renumbered, data.schema = result.renumbered, result.schema
    return NONE


def row_wise(state: State, data: Data, name: str, call: Call) -> Data:
    result = data.derived(without(statistics.evaluated(state, data, call.values()), Resample))
    result.mask = None
    if name not in arrays.KEEP_COLUMNS:
        result.schema = None
    if name in arrays.LAGS or name.startswith("cum") or data.form is Form.GROUPS:
        result.origins = frozenset()
    if name in arrays.LAGS and literal(call.get(None, "axis")) in (None, 0):
        result.taints |= {Timed(call.site)}
    if data.form in (Form.WINDOW, Form.GROUPS, Form.LOCATOR):
        result.form = Form.COLUMN
    if data.rank is not Rank.SOLID and (other := rows_in(call.get(0))) and other.rank > data.rank:
        return mix_as_data([data, *call.values()])
    return result
