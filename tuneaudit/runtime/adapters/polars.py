"""polars: statistics written by hand, and the calls that copy rows."""

import re
from collections.abc import Iterator
from typing import Any

from tuneaudit.runtime.observe import splits, summaries
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.stack_levels import stack_level
from tuneaudit.runtime.observe.summaries import STATISTICS, Statistic, Summaries
from tuneaudit.runtime.observe.targets import Steps, Target, Targets

_IN_EXPRESSION = re.compile(r"\)\.(mean|median|std|var|max|quantile)\(")
_WITHIN_GROUPS = re.compile(r"\.(over|rolling|filter|head|slice)\(")


def _expressions(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _expressions(value)
        elif type(value).__name__ == "Expr":
            yield value


def _with_columns(call: ObservedCall) -> Steps:
    """An expression that holds a statistic of whole columns is a step on the frame's rows."""
    frame, positional, named = call.values
    yield from splits.narrow(call)
    given = [*_expressions(positional), *(e.alias(name) for name, e in _named(named))]
    steps = [
        (match[1], expression.meta.output_name(raise_if_undetermined=False))
        for expression in given
        if (match := _IN_EXPRESSION.search(text := str(expression)))
        and not _WITHIN_GROUPS.search(text)
    ]
    if steps and call.scope.state(Summaries).wants(call, frame):
        call.hide()
        result = yield
        names = [name for _, name in steps]
        _apply(call, steps[0][0], frame, result if None in names else result[names])


def _named(named: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name, value) for name, value in named.items() if type(value).__name__ == "Expr")


def _fill_null(call: ObservedCall) -> Steps:
    data, strategy = call.values[0], call.named()["strategy"]
    if strategy not in ("mean", "min", "max"):
        yield from summaries.used(call)
    elif call.scope.state(Summaries).wants(call, data):
        call.hide()
        _apply(call, strategy, data, (yield))


def _apply(call: ObservedCall, kind: str, data: Any, result: Any) -> None:
    fingerprints = call.scope.fingerprints
    if len(result) == len(data) and (rows := fingerprints.of(data, whole=True)):
        statistic = Statistic(kind, call.where, rows)
        if token := call.scope.state(Summaries).applied(call, statistic, rows, result):
            fingerprints.markers.add(token, result, data)


def _sample(call: ObservedCall) -> Steps:
    if call.named()["with_replacement"]:
        call.hide()
        yield from splits.draw(call, "sample", call.values[0])


def _concat(call: ObservedCall) -> Steps:
    if "vertical" in call.named()["how"]:
        yield from splits.stack(call, call.values[0])


TARGETS: Targets = {
    **{f"polars:Series.{name}": Target(summaries.taken, direct=True) for name in STATISTICS},
    "polars:Series.__sub__": Target(summaries.used, direct=True),
    "polars:Series.__truediv__": Target(summaries.used, direct=True),
    "polars:Series.fill_null": Target(_fill_null, direct=True),
    "polars:DataFrame.fill_null": Target(_fill_null, direct=True),
    "polars:DataFrame.with_columns": Target(_with_columns, direct=True),
    "polars:DataFrame.select": Target(_with_columns, direct=True),
    "polars:DataFrame.drop": Target(splits.narrow, direct=True),
    "polars:DataFrame.sample": Target(_sample, direct=True),
    "polars:concat": Target(_concat, direct=True),
    "polars._utils.various:find_stacklevel": stack_level("polars"),
}
