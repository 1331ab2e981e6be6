"""Methods of unknown values that are not rows: scores, lists of names, trials, expressions."""

from tuneaudit.static.data import column_lists, expressions, maxima, methods, networks, plans
from tuneaudit.static.data.column_lists import ColumnList
from tuneaudit.static.data.mixing import mix
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import of
from tuneaudit.static.values import ColumnExpression, Scalar, Value, summary
from tuneaudit.workflow.events import Score

_RANKERS = frozenset(
    {"max", "min", "argmax", "argmin", "idxmax", "idxmin", "argsort", "sort_values"}
)
_EDITS = frozenset({"append", "add", "extend", "remove", "update", "insert"})


def call_method(state: State, value: Value, name: str, call: Call) -> Value:
    if isinstance(value, ColumnExpression):
        return expressions.call_method(state, value, name, call)
    if isinstance(value, ColumnList) and (names := column_lists.call_method(value, name, call)):
        return names
    if name.startswith("suggest_"):
        return plans.suggestion(state, name, call)
    if name == "backward":
        return networks.backward(state, value, call.site)
    if name in _RANKERS and of(Score, value.taints):
        return methods.call_method(state, summary(value.taints), name, call)
    if name == "index" and call.args:
        return Scalar(maxima.lookup_of_best(state, call.args[0].taints, call.site))
    if name in _EDITS:
        value.taints |= state.control | call.taints()
    if name in ("open", "resolve", "copy"):
        return value
    return mix([value, *call.values()])
