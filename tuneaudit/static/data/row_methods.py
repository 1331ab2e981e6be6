"""Methods that pick, split or add rows."""

from tuneaudit.static.data import indexing, selection, splitting, stacking
from tuneaudit.static.data.methods import handles, row_wise
from tuneaudit.static.data.mixing import resampling, rows_in
from tuneaudit.static.data.tables import tabulated
from tuneaudit.static.regions import Cut, How
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop, SortedByScore, of, only
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Dict,
    Form,
    Rank,
    Scalar,
    Seq,
    Slice,
    Value,
    given,
    length,
    number,
    string,
)


@handles("reset_index")
def _reset_index(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived()
    result.renumbered = True
    return result


@handles("nlargest", "nsmallest", "argsort")
def _sorted(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived(selection.ranked_by(state, data, call.get(1, "columns")))
    return _first_rows(state, result, "head", call) if name != "argsort" else result


@handles("query", "filter")
def _filter(state: State, data: Data, name: str, call: Call) -> Value:
    key = call.get(0, "expr", "items")
    if isinstance(key, Data | Seq):
        return indexing.read(state, data, key, call.site)
    if key is None:
        return indexing.columns(state, data, Scalar())
    if data.rank is Rank.SUMMARY:
        data = data.derived(indexing.rankings(data.all_taints()))
    cut = state.cut((data.region, string(key) or key), How.OTHER)
    cut.loops = only(key.taints, Loop)
    return splitting.masked(state, data, cut.sides[0], call.site)


@handles("isin", "is_in")
def _isin(state: State, data: Data, name: str, call: Call) -> Value:
    result, members = row_wise(state, data, name, call), rows_in(call.get(0, "values"))
    side = splitting.left_over(data, members).opposite if members else None
    result.mask = side or Cut(How.OTHER).sides[0]
    return result


@handles("isnull", "isna", "notnull", "notna", "is_null", "is_not_null")
def _missing(state: State, data: Data, name: str, call: Call) -> Value:
    result = data.derived()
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


@handles("head", "tail", "take", "skip", "limit")
def _first_rows(state: State, data: Data, name: str, call: Call) -> Value:
    count = call.get(0, "n", "count", "indices") or Const(5)
    if isinstance(count, Data) and count.form is Form.INDEX:
        return splitting.taken(data, count)
    if number(count) == 1 and of(SortedByScore, data.taints):
        return selection.looked_up(state, data, Const(0), data.derived(), call.site)
    if name == "tail":
        size = number(count)
        count = Const(-size) if size else Scalar()
    piece = Slice(count, None) if name in ("tail", "skip") else Slice(None, count)
    table = data.derived(form=Form.TABLE) if data.form is Form.GROUPS else data
    return splitting.sliced(state, table, piece, call.site)


@handles("train_test_split")
def _split_dataset(state: State, data: Data, name: str, call: Call) -> Value:
    parts = splitting.split(state, frozenset(), Call(call.site, [data], call.kwargs))
    return Dict(dict(zip(("train", "test"), parts.items, strict=True)))


@handles("split_frame", "randomSplit")
def _split_by_shares(state: State, data: Data, name: str, call: Call) -> Value:
    shares = call.get(0, "ratios", "weights")
    sides = ((shares and length(shares)) or 1) + (name == "split_frame")
    parts = Seq([Scalar()] * sides)
    return splitting.split(
        state, frozenset({"lengths"}), Call(call.site, [data, parts], call.kwargs)
    )


@handles("append", "vstack")
def _append(state: State, data: Data, name: str, call: Call) -> Value:
    other = call.get(0, "other") or NONE
    if isinstance(other, Dict) and not rows_in(other):
        other = tabulated(state, call.passing(other))
    blocks = other.items if isinstance(other, Seq) and other.exact else [other]
    return stacking.stacked(state, [data, *blocks], call)


@handles("permutation", "choice")
def _indices(state: State, data: Data, name: str, call: Call) -> Value:
    return splitting.indices(state, call)


@handles("difference")
def _difference(state: State, data: Data, name: str, call: Call) -> Value:
    if data.rank is Rank.SUMMARY:
        return row_wise(state, data, name, call)
    return splitting.masked(state, data, splitting.left_over(data, call.get(0)), call.site)
