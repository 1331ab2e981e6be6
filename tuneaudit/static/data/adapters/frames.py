"""Methods that reshape, summarise or apply a function to a frame or an array."""

from contextlib import nullcontext

from tuneaudit.libraries import arrays, time_series
from tuneaudit.static.constants import absent, number, string, strings
from tuneaudit.static.data import (
    files,
    maxima,
    methods,
    ordering,
    projection,
    scores,
    statistics,
)
from tuneaudit.static.data.holdouts import rows_of
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.lineage import UNKNOWN_ORIGINS, ColumnOrigin
from tuneaudit.static.regions import Cut, How
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Augmented, Dates, Loop, SortedByScore, Timed, of, only, without
from tuneaudit.static.values import (
    NONE,
    Data,
    External,
    Form,
    Method,
    Object,
    Rank,
    Scalar,
    Seq,
    UserCode,
    Value,
    summary,
    tuple_of,
)
from tuneaudit.workflow.dependence import Windows
from tuneaudit.workflow.events import Grouping, Learn, Resample, Score

_ALTERED = arrays.FANNING_OUT | {"augmentation"}
"""The kinds of resampling whose copies differ from their originals."""


@handles("copy", "to_numpy", "numpy", "tolist", "to_list", "ravel", "flatten", *arrays.SHAPING)
def _same_rows(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived(form=Form.COLUMN if data.form is Form.GROUPS else None)
    result.original = data.original or data
    result.listed = name in ("tolist", "to_list")
    if name in ("shuffle", "sort_values", "sort_index"):
        result.seam = None
    if name == "reshape" and number(call.get(0)) == -1 and (number(call.get(1)) or 2) > 1:
        result.taints, result.columns = without(result.all_taints(), Timed), {}  # whole sequences
    if name == "set_index":
        result = projection.dropped(state, result, keys := call.get(0, "keys") or Scalar())
        if of(Dates, projection.columns(state, data, keys).taints | keys.taints):
            result.taints |= {Timed(call.site)}
    if name in ("sort_values", "sort", "sort_index"):
        order = Seq(call.args) if name == "sort" and len(call.args) > 1 else call.get(0, "by")
        result.arrangement = ordering.sorted_arrangement(data, order, call)
    if name in ("sort_values", "sort"):
        by = call.get(0, "by")
        result.taints = without(result.taints, SortedByScore) | maxima.ranked_by(state, data, by)
    return data if name == "to" else result


@handles(*arrays.STATISTICS)
def _statistic(state: State, data: Data, name: str, call: Call) -> Value:
    if name in ("max", "min") and (best := maxima.best_score(state, data, call.site)):
        return best
    position = None if name in arrays.NO_AXIS_FIRST else 0
    return statistics.statistic(state, data, name, call.get(position, "axis", "dim"), call.site)


@handles("argmax", "argmin", "idxmax", "idxmin")
def _best_position(state: State, data: Data, name: str, call: Call) -> Value:
    return maxima.best_position(state, data, call.site) or data.derived()


@handles(*arrays.RANKINGS)
def _rank(state: State, data: Data, name: str, call: Call) -> Value:
    return statistics.rank_call(state, name, call.passing(data, *call.args))


@handles("rank")
def _ranks(state: State, data: Data, name: str, call: Call) -> Value:
    found = statistics.statistic(state, data, name, call.get(0, "axis"), call.site)
    return data.derived(found.taints, Form.COLUMN)


@handles(*arrays.SUMMARIES)
def _summary(state: State, data: Data, name: str, call: Call) -> Value:
    if not statistics.along_rows(call.get(None, "axis")) or data.form is Form.ROW:
        return row_wise(state, data, name, call)
    result = summary(only(data.all_taints(), Learn, Score))
    result.distinct_of = data if name == "unique" else None
    if name == "unique" and data.column:
        result.arrangement = ordering.one_row_per((data.column,), lists_groups=True)
    return result


@handles("drop_duplicates")
def _distinct(state: State, data: Data, name: str, call: Call) -> Value:
    result = row_wise(state, data, name, call)
    by_key = call.get(0, "subset") is not None
    result.taints -= {
        copies
        for copies in of(Resample, data.taints)
        if not copies.kind[:1].isupper() and (by_key or copies.kind not in _ALTERED)
    }
    if keys := [data.column] if data.column else strings(call.get(0, "subset")):
        distinct = ordering.one_row_per(tuple(keys), lists_groups=bool(data.column))
        result.arrangement = distinct._replace(shuffled_at=data.arrangement.shuffled_at)
    return result


@handles(*arrays.UNIFORM_DRAWS)
def _uniform(state: State, data: Data, name: str, call: Call) -> Value:
    return ordering.draw(row_wise(state, data, name, call))


@handles("eq", "ne", "sub", "subtract")
def _against(state: State, data: Data, name: str, call: Call) -> Value:
    found = scores.by_hand(state, data, call.get(0) or NONE, call.site)
    return row_wise(state, data, name, call).tainted(found)


@handles("view_as", "type_as", "expand_as")
def _shaped_like(state: State, data: Data, name: str, call: Call) -> Value:
    return data.derived()


@handles(*arrays.GROUPINGS, *time_series.RESAMPLINGS)
def _group(state: State, data: Data, name: str, call: Call) -> Value:
    groups = data.on(data.region).derived(form=Form.GROUPS)
    groups.schema = data.known_schema()
    if name in time_series.RESAMPLINGS:
        return groups.tainted(frozenset({Timed(call.site)}))
    groups.group_by = projection.key_columns(
        data, Seq(call.args) if call.args else call.get(0, "by")
    )
    names = tuple(origin.name for origin in groups.group_by)
    state.emit(
        Grouping(site=call.site, rows=rows_of(state, data), context=state.context, columns=names)
    )
    return groups


@handles("apply", "progress_apply", "transform", "pipe", *arrays.ELEMENTWISE)
def _apply(state: State, data: Data, name: str, call: Call) -> Value:
    function = call.get(0, "func", "arg", "function") or NONE
    grouped = data.form is Form.GROUPS
    if grouped and (kind := string(function) or _library_name(function)):
        if kind not in arrays.GROUP_STATISTICS:
            return methods.call_method(
                state, data, kind, Call(call.site, call.args[1:], call.kwargs)
            )
        learned = statistics.learned_statistic(state, data, kind, call.site)
        if name != "transform":
            return summary(learned)
        return _by_group(data, data.derived(learned, Form.COLUMN), UNKNOWN_ORIGINS)
    if not isinstance(function, UserCode | External | Method | Object):
        return row_wise(state, data, name, call)
    by_row = name in arrays.ELEMENTWISE or data.form in (Form.COLUMN, Form.ROW, Form.INDEX)
    by_row |= not statistics.along_rows(call.get(None, "axis"))
    whole = name == "pipe" or (name == "transform" and not grouped)
    form = data.form if whole else Form.ROW if by_row else Form.TABLE
    extra = call.kwargs.get("args")
    argument, args = (
        data.derived(form=form),
        extra.items if isinstance(extra, Seq) else call.args[1:],
    )
    kwargs = {k: v for k, v in call.kwargs.items() if k not in ("axis", "args", "func", "batched")}
    with state.looping(Loop(call.site, once=True)) if form is Form.ROW else nullcontext() as loop:
        argument.row_of = loop
        result = state.invoke(function, Call(call.site, [argument, *args], kwargs))
    if name == "pipe":
        return result
    if isinstance(result, Data) and not by_row:
        if name != "transform" or result.rank or result.region == data.region:
            joined = result.derived(form=Form.COLUMN if data.column else Form.TABLE)
            return _by_group(data, joined, joined.origins) if grouped else joined
    applied = data.derived(result.all_taints(), Form.COLUMN if by_row else Form.TABLE)
    if by_row and data.form is Form.TABLE and name not in arrays.ELEMENTWISE:
        applied.columns = {}  # the function has read the columns that it needs
    applied.form = data.form if name in arrays.ELEMENTWISE else applied.form
    applied.mask = applied.schema = None
    if isinstance(result, Data) and applied.origins:
        applied.origins |= result.origins
    return _by_group(data, applied, UNKNOWN_ORIGINS) if grouped else applied


def _by_group(groups: Data, result: Data, origins: frozenset[ColumnOrigin]) -> Data:
    """A statistic of each group also depends on which group a row is in."""
    learned = only(result.taints - groups.taints, Learn)
    result.origins = origins.union(groups.group_by) if learned else origins
    return result


def _library_name(function: Value) -> str | None:
    return function.dotted.rpartition(".")[2] if isinstance(function, External) else None


@handles("iterrows", "itertuples", "items", "iteritems")
def _pairs(state: State, data: Data, name: str, call: Call) -> Value:
    label = Scalar(only(data.taints, Learn) if data.rank is Rank.SUMMARY else frozenset())
    label.element = True
    by_row = name.startswith("iter") and name != "iteritems"
    item = data.derived(form=Form.ROW if by_row or data.form is Form.COLUMN else Form.COLUMN)
    return Seq([item if name == "itertuples" else tuple_of(label, item)], exact=False)


@handles(*arrays.WRITERS)
def _write(state: State, data: Data, name: str, call: Call) -> Value:
    where = call.get(0, "path_or_buf", "path", "file", "excel_writer", "name", "table_name")
    if absent(where):
        return data.derived()  # as text, which stands for the rows
    if name in arrays.SHEET_METHODS and (sheet := string(call.get(1, *arrays.SHEET_OPTIONS))):
        return files.save_sheet(state, where, sheet, data)
    return files.save(
        state, files.table_named(where) if name.endswith(("sql", "database")) else where, data
    )


@handles("normal", "standard_normal", "randn")
def _noise(state: State, data: Data, name: str, call: Call) -> Value:
    return ordering.noise(summary(call.taints() | {Augmented(call.site)}))


@handles("plot", "hist", "boxplot", "show", "to_string")
def _show(state: State, data: Data, name: str, call: Call) -> Value:
    return Scalar()


def element(data: Data) -> Value:
    """What iterating gives."""
    if data.form is Form.GROUPS:
        group = data.on(data.region.narrowed(Cut(How.OTHER).sides[0]))
        group.form = Form.TABLE
        return tuple_of(Scalar(), group)
    if data.transposed:
        column = data.derived(form=Form.COLUMN)
        column.transposed = False
        return column
    row = data.derived(form=Form.ROW)
    row.mask = None
    if data.form is Form.ROW:
        row.taints -= {w for w in of(Windows, row.taints) if w.may_be_batches}  # a row of a batch
    return row
