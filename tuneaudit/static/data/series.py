"""Methods and functions that read neighbouring rows: lags, windows, fills and filters."""

from math import inf

from tuneaudit.libraries import time_series
from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Entry
from tuneaudit.static.constants import given, literal, number, string
from tuneaudit.static.data import ordering, reach, statistics
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.data.mixing import as_data
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Augmented, Lagged, Loop, Taints, Timed, of
from tuneaudit.static.values import Const, Data, Estimator, Form, Rank, Value
from tuneaudit.workflow.dependence import Reach, Reading, Windows
from tuneaudit.workflow.events import Learn
from tuneaudit.workflow.naming import means_time
from tuneaudit.workflow.places import Site


def _offset(periods: Value | None) -> float:
    """The row that `shift(periods)` reads. An unknown lead is at least 1; a lag may be any."""
    if periods is None:
        return -1
    if (known := number(periods)) is not None:
        return -known
    formula = periods.formula
    if formula and formula.operator == "-" and (number(formula.operands[0]) or 0) <= 0:
        return 1 if isinstance(formula.operands[0], Const) else -inf
    if formula and formula.operator == "*" and any((number(v) or 0) < 0 for v in formula.operands):
        return 1
    return -inf


def _across_columns(data: Data, call: Call) -> bool:
    return data.form is Form.ROW or not statistics.along_rows(call.get(None, "axis", "dim"))


def _is_by_period(step: Learn) -> bool:
    """A statistic of groups that has no named keys comes from resampling, or from dates."""
    keys = [key for key in step.group_by if key]
    return step.kind.startswith("group") and (not keys or any(map(means_time, keys)))


def _shifted(data: Data, periods: Value | None, site: Site) -> Data:
    offset = _offset(periods)
    if offset == 0:
        return data.derived()
    if isinstance(periods, Data) and not data.origins:  # by a random amount
        return data.derived(frozenset({Augmented(site)}))
    if offset < 0 and data.rank is Rank.SUMMARY:
        data = data.tainted(frozenset(map(Lagged, filter(_is_by_period, of(Learn, data.taints)))))
    operation = "the negative shift" if offset > 0 else "the shift"
    return reach.reading_rows(data, Reach(site, operation, Reading.SHIFT, "", offset, offset))


@handles(*time_series.SHIFTS)
def _shift(state: State, data: Data, name: str, call: Call) -> Value:
    if _across_columns(data, call):
        return _within_rows(state, data, name, call)
    return _shifted(data, call.get(0, "periods", "n"), call.site).tainted(call.taints())


@handles(*time_series.DIFFERENCES)
def _difference(state: State, data: Data, name: str, call: Call) -> Value:
    if _across_columns(data, call):
        return _within_rows(state, data, name, call)
    other = _offset(call.get(0, "periods", "n"))
    span = Reach(call.site, f"`{name}`", Reading.WINDOW, "", min(other, 0), max(other, 0))
    return reach.reading_rows(data, span).tainted(call.taints())


def _within_rows(state: State, data: Data, name: str, call: Call) -> Data:
    result = row_wise(state, data, name, call)
    result.origins = frozenset()
    return result


def _window_reach(name: str, call: Call) -> Reach:
    size = call.get(0, "window", "window_size") if name.startswith("rolling") else None
    width = number(size)
    operation, earliest, latest = "the window", 1 - (width or inf), 0.0
    if isinstance(size, Estimator) and size.kind in time_series.FORWARD_WINDOWS:
        operation, earliest, latest = "the forward window", 0, 1
    elif literal(call.kwargs.get("center")) is True:
        operation, latest = "the centred window", (width - 1) // 2 if width else 1
        earliest = -(width // 2) if width else -1
    elif closed := call.kwargs.get("closed"):
        latest = -1 if (string(closed) or "left") in time_series.OPEN_AT_THE_END else 0
    elif name in time_series.CUMULATIVE:
        operation = f"`{name}`"
        if given(call.kwargs.get("reverse")):
            earliest, latest = 0, 1
    reading = Reading.SUM if name.endswith("sum") else Reading.WINDOW
    return Reach(call.site, operation, reading, "", earliest, latest)


@handles(*time_series.WINDOWS)
def _window(state: State, data: Data, name: str, call: Call) -> Value:
    window = data.derived(call.taints(), Form.WINDOW)
    window.schema = data.schema
    if not _across_columns(data, call):
        window.window = _window_reach(name, call)
    return window


@handles(*time_series.WINDOW_STATISTICS, *time_series.CUMULATIVE)
def _windowed(state: State, data: Data, name: str, call: Call) -> Value:
    if _across_columns(data, call) or (name in time_series.CUMULATIVE and given(call.get(0))):
        return _within_rows(state, data, name, call)
    result = reach.reading_rows(data, _window_reach(name, call))
    # A running total also serves to count and to rank, so it does not prove a time series.
    return _untimed(result, data) if name.startswith("cum") else result


def _untimed(result: Data, source: Data) -> Data:
    result.taints -= set(of(Timed, result.taints)) - source.taints
    return result


@handles(*time_series.FORWARD_FILLS, *time_series.BACKWARD_FILLS, *time_series.INTERPOLATIONS)
def fill(state: State, data: Data, name: str, call: Call) -> Value:
    """Fill gaps from neighbouring rows, in the way that `name` or the call's `method` says."""
    way = string(call.get(0 if name in time_series.INTERPOLATIONS else None, "method")) or name
    # After a lag or a forward fill, the gaps that are left are the first few rows.
    if _across_columns(data, call) or of(Reach, data.all_taints()):
        return row_wise(state, data, "fillna", call)
    if way in time_series.FORWARD_FILLS:
        span = Reach(call.site, "the forward fill", Reading.FILL, "", -inf, 0)
    else:
        operation = "the backfill" if way in time_series.BACKWARD_FILLS else "the interpolation"
        span = Reach(call.site, operation, Reading.FILL, "", -inf, inf)
    return reach.reading_rows(data, span)


def as_of_join(right: Value, call: Call) -> Value:
    """The right-hand table of a join, with the reach of its columns if it may match later rows."""
    direction = string(call.get(None, "direction", "strategy"))
    if direction not in time_series.FORWARD_JOINS or not isinstance(right, Data):
        return right
    later: Taints = frozenset({Reach(call.site, "the as-of join", Reading.JOIN, "", 0, 1)})
    keys = {string(call.kwargs.get(key)) for key in ("on", "right_on", "by", "right_by")}
    listed = right.schema.kept if right.schema and right.schema.kept else ()
    names = {*right.columns, *listed, reach.UNNAMED} - keys
    joined = right.derived()
    joined.columns = {name: right.columns.get(name, later) | later for name in names if name}
    return joined


def _axis_is_rows(data: Data, arguments: Arguments[Value]) -> bool | None:
    """None where that depends on how many dimensions an array has."""
    axis = arguments.constant("axis")
    if data.form is Form.ROW or axis not in (None, 0, -1):
        return False
    return True if axis == 0 or data.form is Form.COLUMN or data.column else None


def rolled(arguments: Arguments[Value], site: Site) -> Data:
    """A function that moves the rows, as `shift` does."""
    data = as_data(arguments.get("data"))
    if not _axis_is_rows(data, arguments):
        return data.derived()
    return _shifted(data, arguments.get("periods"), site)


def filtered(name: str, entry: Entry, arguments: Arguments[Value], site: Site) -> Data:
    """A function that smooths or decomposes a series."""
    data, flags = as_data(arguments.get("data")), entry.flags
    along_rows = _axis_is_rows(data, arguments)
    if "series" in flags and along_rows is None:
        along_rows = True
    centred = "convolves" not in flags or arguments.constant("mode") == "same"
    cuts = (side.cut for side in data.region.parts[0] if side.cut)
    history = any(loop.running for cut in cuts for loop in of(Loop, cut.loops))
    if history or ("fills" in flags and not data.origins):
        along_rows = False  # filtered afresh for each prediction, or not a series
    if along_rows is False or not centred or entry.learns_nothing(arguments):
        result = data.derived()
    elif "trailing" in flags:
        reading = Reading.SUM if name.endswith("sum") else Reading.WINDOW
        span = Reach(site, f"`{name}`", reading, "", -inf, 0)
        return (
            _untimed(reach.reading_rows(data, span), data)
            if along_rows
            else ordering.computed(data)
        )
    else:
        reading = Reading.FILTER if along_rows else Reading.ARRAY_FILTER
        reading = Reading.FILL if "fills" in flags else reading
        result = reach.reading_rows(data, Reach(site, f"`{name}`", reading, "", -inf, inf))
    result.origins, result.schema = frozenset(), None
    return result


def windows_of(
    state: State, flags: frozenset[str], arguments: Arguments[Value], site: Site
) -> Data:
    """A function that cuts a series into windows."""
    data = as_data(arguments.get("data"))
    loops = tuple(loop for loop in state.loops if not loop.folds)
    windows = Windows(site, data.region, "apart" not in flags, data.form is Form.ROW, loops)
    result = reach.as_history(data).derived(frozenset({windows}))
    result.origins, result.schema = frozenset(), None
    return result
