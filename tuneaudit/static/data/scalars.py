"""Methods of unknown values that are not rows: scores, lists of names, trials, expressions."""

from tuneaudit.libraries import arrays
from tuneaudit.static.data import methods, networks, plans, selection
from tuneaudit.static.data.mixing import mix
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Deferred, of
from tuneaudit.static.values import Scalar, Value, string, summary
from tuneaudit.workflow.events import Score

_RANKERS = frozenset(
    {"max", "min", "argmax", "argmin", "idxmax", "idxmin", "argsort", "sort_values"}
)
_EDITS = frozenset({"append", "add", "extend", "remove", "update", "insert"})


def call_method(state: State, value: Value, name: str, call: Call) -> Value:
    if isinstance(value, Scalar) and value.expression:
        return _expression(value, name, call)
    if name.startswith("suggest_"):
        return plans.suggestion(state, name, call)
    if name == "backward":
        return networks.backward(state, value, call.site)
    if name in _RANKERS and of(Score, value.taints):
        return methods.call_method(state, summary(value.taints), name, call)
    if name == "index" and call.args:
        return Scalar(selection.lookup_of_best(state, call.args[0].taints, call.site))
    if name in _EDITS:
        value.taints |= state.control | call.taints()
    if name in ("open", "resolve", "copy"):
        return value
    return mix([value, *call.values()])


def _expression(value: Scalar, name: str, call: Call) -> Scalar:
    result = value.tainted(call.taints()).copy()
    kind = string(call.kwargs.get("strategy")) or name
    if kind in arrays.STATISTICS:
        result.taints |= {Deferred((kind, call.site))}
    return result
