"""Calls that no table lists: the rest of numpy and its like, and wholly unknown functions."""

from collections.abc import Sequence
from math import inf

from tuneaudit.libraries import arrays, time_series
from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.constants import string
from tuneaudit.static.data import (
    files,
    maxima,
    methods,
    objects,
    operators,
    ordering,
    reach,
    reports,
    scores,
    slicing,
    stores,
)
from tuneaudit.static.data.holdouts import role_named
from tuneaudit.static.data.mixing import (
    mix,
    mix_as_data,
    rows_in,
    unknown_result,
)
from tuneaudit.static.data.tables import indexed
from tuneaudit.static.lineage import UNKNOWN_ORIGINS
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Tuned, WinningScore, of
from tuneaudit.static.values import Data, Form, Rank, Scalar, Seq, Table, Value, summary, taints_of
from tuneaudit.workflow.dependence import Reach, Reading
from tuneaudit.workflow.events import Apply, Score

_LABELS = ("columns", "index", "name", "dtype")


def call_unlisted(state: State, dotted: str, call: Call) -> Value:
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    values = [*call.args, *(v for key, v in call.kwargs.items() if key not in _LABELS)]
    if name in arrays.PAIRWISE_EXTREMES and not of(Apply, call.taints()):
        if best := maxima.running_best(state, values, call.site):
            return best
    if name in arrays.BEST_POSITIONS and values:
        if best := maxima.best_position(state, values[0], call.site):
            return best
    if package == "random" and name in arrays.UNIFORM_DRAWS:
        return ordering.draw(summary(call.taints()))
    if package in time_series.INDICATOR_PACKAGES and any(map(rows_in, values)):
        window = Reach(call.site, f"`{name}`", Reading.WINDOW, "", -inf, 0)
        return reach.reading_rows(mix_as_data(values), window)
    if arrays.LOOKALIKES.get(package, package) not in arrays.ROW_KEEPERS:
        return call_unknown(state, name, call)
    if moved := stores.guessed(state, name, call):
        return moved
    if name.startswith(arrays.LOADERS) and not rows_in(call.get(0)):
        return files.load(state, name, frozenset(), call)
    if name in arrays.SORTERS and values:
        ordered = mix_as_data(values).tainted(maxima.ranked(state, values[0]))
        ordered.arrangement = AS_LOADED
        return ordered
    if name in arrays.NEGATIONS and len(values) == 1:
        return operators.inverse(state, values[0])
    if name in arrays.COMPARISONS and len(values) == 2:
        return mix(values).tainted(scores.by_hand(state, values[0], values[1], call.site))
    if name in arrays.POSITIONS and len(values) == 1:
        return _positions(state, values[0], name, call)
    if name in arrays.CONVERTERS and values and not isinstance(values[0], Data | Seq):
        return values[0]
    if name in arrays.WIDENERS and values and isinstance(values[0], Data):
        encoded = values[0].derived()  # only the columns of numbers keep their names
        encoded.schema = encoded.schema and encoded.schema._replace(numeric=True)
        return encoded
    if name in arrays.CONVERTERS and values and isinstance(values[0], Data):
        return methods.call_method(state, values[0], "copy", call)
    if name in arrays.CONVERTERS and values and (copy := rows_in(values[0])) and copy.rank:
        copy = copy.derived()
        copy.original = values[0]
        return copy
    if name in arrays.SEEDERS:
        state.seeded = True
    result = _row_wise(values)
    if isinstance(result, Data) and ".random." in dotted:
        result.origins = UNKNOWN_ORIGINS
        return ordering.draw(result) if name in arrays.UNIFORM_DRAWS else result
    return indexed(result, call) if isinstance(result, Data) else result


def _positions(state: State, condition: Value, name: str, call: Call) -> Value:
    """`np.where(mask)`."""
    if not isinstance(condition, Data) or condition.rank is Rank.SUMMARY:
        return summary(condition.taints)
    side = slicing.mask_side(state, condition)
    positions = slicing.masked(state, condition, side, call.site)
    positions.form = Form.INDEX
    return positions if name in ("flatnonzero", "argwhere") else Seq([positions], exact=False)


def _row_wise(values: Sequence[Value]) -> Value:
    result = mix(values)
    if isinstance(result, Data):
        return result
    if any(type(taint) in (Score, WinningScore, Tuned) for taint in result.taints):
        return result
    for value in values:
        for size in value.items[:1] if isinstance(value, Seq) else [value]:
            if isinstance(size, Scalar) and size.size_of:
                return Table(size.size_of, Rank.SUMMARY, result.taints)  # `np.zeros(len(X))`
    return summary(result.taints)


def asks_for_a_part(call: Call) -> bool:
    """`train=False` or `split="test"`, as a data set is asked for."""
    part = string(call.kwargs.get("split"))
    by_flag = "download" in call.kwargs or "transform" in call.kwargs
    return (by_flag and "train" in call.kwargs) or role_named(part or "") is not None


def call_unknown(state: State, name: str, call: Call) -> Value:
    """A function that we know nothing about but its name."""
    if moved := stores.guessed(state, name, call):
        return moved
    values = call.values()
    if not call.kwargs.keys().isdisjoint(Entry(Does.SEARCH).signature.roles["space"].names):
        return objects.construct(name, Entry(Does.SEARCH), call)
    if asks_for_a_part(call) and not any(map(rows_in, call.args)):
        return files.load(state, name or "Unnamed", frozenset(), call)
    if scores.sounds_like_a_metric(name):
        frames = [v for v in values if isinstance(v, Data) and not v.estimator]
        model = next((v for v in values if objects.estimator_in(v)), None)
        pairs = zip(frames[::2], frames[1::2], strict=False)
        labelled = [inputs for inputs, labels in pairs if inputs.region == labels.region]
        groups = (
            [[state.send(model, "predict", call.passing(X))] for X in labelled] if model else []
        )
        found = [scores.metric(state, group, call.site, name) for group in groups or [values]]
        if taints := taints_of(found):
            return Scalar(taints)
    if of(WinningScore, call.taints()):
        reports.shown(state, call.args, call.site)
    return unknown_result(values)
