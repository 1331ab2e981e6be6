"""pandas: statistics written by hand, and the calls that copy rows."""

from functools import partial
from typing import Any

from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.observe import splits, summaries
from tuneaudit.runtime.observe.calls import ObservedCall, TraceScope
from tuneaudit.runtime.observe.frames import is_users_call
from tuneaudit.runtime.observe.stack_levels import stack_level
from tuneaudit.runtime.observe.summaries import STATISTICS, Statistic, Summaries
from tuneaudit.runtime.observe.targets import HotTarget, Steps, Target, Targets
from tuneaudit.runtime.observe.values import family, length, numbers

_OF_GROUPS = (*STATISTICS, "sum", "count")
_USES = ("fillna", "clip", "replace", "sub", "div", "truediv")
_OPERATORS = ("__sub__", "__truediv__")


def _of_groups(call: ObservedCall) -> Steps:
    """`groupby(...)[column].mean()`, or `.transform("mean")`, which also applies it."""
    grouped = call.values[0]
    kind = call.values[1] if call.name in ("transform", "aggregate") else call.name
    state, data = call.scope.state(Summaries), grouped.obj
    if not isinstance(kind, str) or kind not in _OF_GROUPS or family(data) != "series":
        return
    if not state.wants(call, data):
        return
    call.hide()
    result = yield
    if rows := call.scope.fingerprints.of(data, whole=True):
        groups = grouped.ngroup().fillna(-1).to_numpy("int32")
        statistic = Statistic(
            kind,
            call.where,
            rows,
            summaries.column_name(data),
            groups,
            partial(_has_index, data.index),
        )
        if call.name == "transform":
            state.applied(call, statistic, rows, result)
        else:
            state.add(statistic, result)


def _has_index(index: Any, data: Any) -> bool:
    return bool(data.index.is_(index))


def _sample(call: ObservedCall) -> Steps:
    """Only with replacement: rows drawn without it are recognised by their hashes."""
    options = call.named()
    frame = options["self"]
    frame = frame if family(frame) else frame.obj
    if options["replace"] and options.get("axis") not in (1, "columns"):
        if family(frame) == "frame":
            call.hide()
            yield from splits.draw(call, "sample", frame)


def _concat(call: ObservedCall) -> Steps:
    if call.named()["axis"] in (0, "index"):
        yield from splits.stack(call, call.values[0], _repeats_rows)


def _repeats_rows(pieces: list[Any]) -> bool:
    """Whether the last piece starts with a row that the first holds under the same label."""
    if len(pieces) < 2 or not pieces[0].index.is_unique or not length(pieces[-1]):
        return False
    first, last = pieces[0], pieces[-1]
    if first.shape[1] != last.shape[1] or (label := last.index[0]) not in first.index:
        return False
    at = first.index.get_loc(label)
    return numbers(first, slice(at, at + 1)).tobytes() == numbers(last, slice(0, 1)).tobytes()


def _select(scope: TraceScope, values: tuple[Any, ...]) -> None:
    if type(values[1]) is list and is_users_call():
        scope.state(Inspector).origins.add_frame(values[0])


def _methods(classes: str, names: tuple[str, ...], target: Target) -> Targets:
    return {f"{each}.{name}": target for each in classes.split() for name in names}


_TABLES = "pandas:Series pandas:DataFrame"
_GROUPS = "pandas.core.groupby:SeriesGroupBy"
_TAKEN, _USED = Target(summaries.taken, direct=True), Target(summaries.used, direct=True)
TARGETS: Targets = {
    **_methods(_TABLES, STATISTICS, _TAKEN),
    **_methods(_TABLES, _USES, _USED),
    **_methods(_TABLES, (*_OPERATORS, "__isub__", "__itruediv__"), _USED._replace(outermost=True)),
    **_methods(_GROUPS, (*_OF_GROUPS, "transform", "aggregate"), Target(_of_groups, direct=True)),
    **_methods(f"pandas:DataFrame {_GROUPS}", ("sample",), Target(_sample, direct=True)),
    "pandas:Series.value_counts": _TAKEN,
    **_methods("pandas:DataFrame", ("drop", "select_dtypes"), Target(splits.narrow, direct=True)),
    "pandas:DataFrame.__getitem__": HotTarget(_select),
    "pandas:Series.map": _USED,
    "pandas:concat": Target(_concat, direct=True),
    "pandas.util._exceptions:find_stack_level": stack_level("pandas"),
}
