"""Methods that pick, split or add rows."""

from tuneaudit.libraries import arrays
from tuneaudit.libraries.table import method_entries
from tuneaudit.static.constants import given, literal, number, string, strings
from tuneaudit.static.data import (
    calls,
    indexing,
    maxima,
    operators,
    ordering,
    projection,
    slicing,
    splitting,
    stacking,
)
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.data.mixing import resampling, rows_in
from tuneaudit.static.data.scores import is_prediction
from tuneaudit.static.data.tables import tabulated
from tuneaudit.static.regions import Cut, How
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop, SortedByScore, Streamed, of, only, without
from tuneaudit.static.values import (
    NONE,
    ColumnExpression,
    Const,
    Data,
    Dict,
    Form,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
    tuple_of,
)

_FUNCTIONS = method_entries()


@handles("reset_index")
def _reset_index(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived()
    result.renumbered = True
    return result


@handles("nlargest", "nsmallest", "argsort")
def _sorted(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived(maxima.ranked_by(state, data, call.get(1, "columns")))
    return _first_rows(state, result, "head", call) if name != "argsort" else result


@handles("query", "filter")
def _filter(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "expr", "items")
    if isinstance(key, ColumnExpression):
        key = key.on(data)
    if isinstance(key, Data | Seq):
        return indexing.read(state, data, key, call.site)
    if key is None:
        return projection.columns(state, data, Scalar())
    if data.rank is Rank.SUMMARY:
        data = data.derived(projection.rankings(data.all_taints()))
    cut = state.cut((data.region, string(key) or key), How.OTHER)
    cut.loops = only(key.taints, Loop)
    return slicing.masked(state, data, cut.sides[0], call.site)


@handles("isin", "is_in")
def _isin(state: State, data: Data, name: str, call: Call) -> Value:
    result, members = row_wise(state, data, name, call), rows_in(call.get(0, "values"))
    side = slicing.left_over(data, members).opposite if members else None
    result.mask = side or Cut(How.OTHER).sides[0]
    narrowing = slicing.further_sides(data, members) if members else []
    if len(narrowing) > 1 and members and len(members.region.parts) == 1:
        result.mask = Cut(How.OTHER).sides[0]
        result.mask.implies = tuple(narrowing)  # ids that were split twice
    for side in (result.mask, *result.mask.implies):
        if side.cut:
            side.cut.keeps |= ordering.deciding_columns(data)
    return result


@handles("between", "is_between")
def _between(state: State, data: Data, name: str, call: Call) -> Value:
    start, end = call.get(0, "left", "lower_bound"), call.get(1, "right", "upper_bound")
    included = call.get(2, "inclusive", "closed")
    ends = "both" if included is None else string(included)
    if start is None or end is None or ends is None:
        return row_wise(state, data, name, call)
    after = operators.comparison(
        state, data, ">" + "=" * (ends in ("both", "left")), start, call.site
    )
    before = operators.comparison(
        state, data, "<" + "=" * (ends in ("both", "right")), end, call.site
    )
    return operators.arithmetic(state, after, "&", before, call.site)


@handles("isnull", "isna", "notnull", "notna", "is_null", "is_not_null")
def _missing(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived()
    result.origins = frozenset()
    result.mask = state.cut((data.region, data.column or data, "null"), How.OTHER).sides[
        "not" in name
    ]
    return result


@handles("sample")
def _sample(state: State, data: Data, name: str, call: Call) -> Value:
    replace = given(call.get(2, "replace", "with_replacement"))
    table = data.derived(form=Form.TABLE) if data.form is Form.GROUPS else data
    return splitting.sample(state, table, call, replace=replace, kind=name)


@handles("repeat")
def _repeat(state: State, data: Data, name: str, call: Call) -> Value:
    if data.form is not Form.INDEX:
        return data.derived()
    return data.derived(frozenset({state.emit(resampling(data, call.site, "", name))}))


@handles(*arrays.FANNING_OUT)
def _explode(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived()
    records = len(call.args) > 1 or len(strings(call.get(0, "column")) or ()) > 1
    if data.rank is Rank.SOLID and not records:  # several lists in step are nested rows
        result.taints |= {state.emit(resampling(data, call.site, "", name))}
    return result


@handles("align")
def _align(state: State, data: Data, name: str, call: Call) -> Value:
    return tuple_of(data.derived(), call.get(0, "other") or NONE)


@handles("head", "tail", "take", "skip", "limit")
def _first_rows(state: State, data: Data, name: str, call: Call) -> Value:
    count = call.get(0, "n", "count", "indices") or Const(5)
    if isinstance(count, Data) and count.form is Form.INDEX:
        return slicing.taken(data, count)
    if number(count) == 1 and of(SortedByScore, data.taints):
        return maxima.looked_up(state, data, Const(0), data.derived(), call.site)
    if Streamed(True) in data.taints:  # each pass takes other rows
        drawn = splitting.sample(state, data, Call(call.site), replace=False, kind=name)
        drawn.taints -= {Streamed(True)}
        return drawn
    if name == "tail":
        size = number(count)
        count = Const(-size) if size else Scalar()
    piece = Slice(count, None) if name in ("tail", "skip") else Slice(None, count)
    table = data.derived(form=Form.TABLE) if data.form is Form.GROUPS else data
    result = slicing.sliced(state, table, piece, call.site)
    if data.form is Form.GROUPS and number(call.get(0, "n")) == 1:
        result.arrangement = ordering.one_row_per(tuple(key.name for key in data.group_by))
    return result


@handles("slice")
def _slice(state: State, data: Data, name: str, call: Call) -> Value:
    start, count = call.get(0, "offset") or Const(0), call.get(1, "length")
    stop = count and given(count) and operators.arithmetic(state, start, "+", count, call.site)
    first, size = number(start), number(count)
    if first is not None and count is not None:
        stop = count if not first else stop if size is None else Const(first + size)
    return slicing.sliced(state, data, Slice(start, stop or None), call.site)


@handles(*arrays.SUBSETS)
def _subset(state: State, data: Data, name: str, call: Call) -> Value:
    if any(map(is_prediction, call.args)):  # a data set's own metric, under the same name
        return row_wise(state, data, name, call)
    table = data.derived(form=Form.TABLE) if data.form is Form.GROUPS else data
    return slicing.masked(state, table, Cut(How.OTHER).sides[0], call.site)


@handles(*_FUNCTIONS)
def _as_function(state: State, data: Data, name: str, call: Call) -> Value:
    entry = _FUNCTIONS[name]
    result = calls.perform(state, name, entry, Call(call.site, [data, *call.args], call.kwargs))
    if "named" in entry.flags:
        return Dict(dict(zip(("train", "test"), result.members(), strict=False)))
    return result


@handles(*arrays.FREE_METHODS)
def _free(state: State, data: Data, name: str, call: Call) -> Value:
    return calls.call_library(state, arrays.FREE_METHODS[name], call)


@handles("shuffle", "cache")
def _shuffle(state: State, data: Data, name: str, call: Call) -> Value:
    if (
        name == "shuffle"
        and data.rank is Rank.SUMMARY
        and isinstance(call.get(0), Data | Numbers | Seq)
    ):
        ordering.shuffle_in_place(call.args[0], call.site)  # a generator of random numbers
        return NONE
    result = data.derived()
    if name == "shuffle":
        ordering.shuffle_in_place(result, call.site)
    if of(Streamed, data.taints):
        once = literal(call.get(2, "reshuffle_each_iteration")) is False
        if name == "cache" or not once:
            result.taints = without(data.taints, Streamed) | {Streamed(name == "shuffle")}
    return result


@handles("append", "vstack")
def _append(state: State, data: Data, name: str, call: Call) -> Value:
    other = call.get(0, "other") or NONE
    if isinstance(other, Dict) and not rows_in(other):
        other = tabulated(state, call.passing(other))
    blocks = other.items if isinstance(other, Seq) and other.exact else [other]
    return stacking.stacked(state, [data, *blocks], call)


@handles("difference")
def _difference(state: State, data: Data, name: str, call: Call) -> Value:
    if data.rank is Rank.SUMMARY:
        return row_wise(state, data, name, call)
    return slicing.masked(state, data, slicing.left_over(data, call.get(0)), call.site)
