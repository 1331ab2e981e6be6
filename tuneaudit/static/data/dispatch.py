"""Where a call goes when its callee or its receiver is a library's, or unknown."""

from tuneaudit.libraries import arrays, deep_learning
from tuneaudit.libraries.table import Does, is_library, look_up
from tuneaudit.static.data import (
    calls,
    estimators,
    methods,
    networks,
    objects,
    scalars,
    scores,
    series,
    stores,
    unlisted,
)
from tuneaudit.static.data.adapters import column_methods, frames, row_methods
from tuneaudit.static.data.mixing import as_data, mix_as_data
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Forward, of
from tuneaudit.static.values import (
    Data,
    Estimator,
    External,
    Form,
    Rank,
    Scalar,
    Table,
    Unknown,
    Value,
    tuple_of,
)
from tuneaudit.workflow.dependence import Reach

# Importing these modules registers their handlers.
_HANDLERS = (column_methods, frames, row_methods, series)

_LOGGING = frozenset({"info", "debug", "warning", "error", "critical", "success", "log", "write"})
_FRAME_VERBS = frozenset({"transform"})


def call_value(state: State, callee: Value, call: Call) -> Value:
    """`callee(...)`."""
    match callee:
        case Estimator() if callee.entry.does is Does.METRIC:
            return state.send(callee, "update", call)
        case Estimator() if callee.entry.does is Does.OBJECT and not state.networks.owner:
            return unlisted.call_unknown(state, callee.kind, call).tainted(callee.taints)
        case Estimator():
            return networks.forward(state, callee, call)
        case Data(estimator=Estimator() as network):
            return networks.forward(state, network, call)
    name = (callee.column or callee.name) if isinstance(callee, Data) else ""
    if not scores.sounds_like_a_metric(name) and any(map(scores.is_prediction, call.args[:2])):
        name = "metric" if len(call.args) == 2 else name  # a scorer held in a variable
    return unlisted.call_unknown(state, name, call)


def call_method(state: State, receiver: Value, name: str, call: Call) -> Value:
    """`receiver.name(...)`."""
    if _may_be_a_store(receiver, name) and (moved := stores.guessed(state, name, call, receiver)):
        return moved
    match receiver:
        case External() if name in estimators.VERBS and not is_library(receiver.dotted):
            return call_method(state, as_data(receiver), name, call)
        case External():
            return state.invoke(External(f"{receiver.dotted}.{name}"), call)
        case Data():
            return _of_data(state, receiver, name, call)
        case Estimator():
            return estimators.call_method(state, receiver, name, call)
        case Scalar() if name in _LOGGING:
            return _log(state, call)
        case Scalar() if name in estimators.VERBS and name not in _FRAME_VERBS:
            return call_method(state, as_data(receiver), name, call)
    return scalars.call_method(state, receiver, name, call)


def _may_be_a_store(receiver: Value, name: str) -> bool:
    """Whether the method is one of which the library model says nothing."""
    if isinstance(receiver, Estimator):
        return receiver.entry.does is Does.OBJECT
    if isinstance(receiver, External) or (isinstance(receiver, Data) and receiver.estimator):
        return False
    return name not in arrays.WRITERS and name not in deep_learning.WEIGHT_LOADERS


def _log(state: State, call: Call) -> Value:
    return state.invoke(External("logging.info"), call)


def _of_data(state: State, data: Data, name: str, call: Call) -> Value:
    if name in deep_learning.BACKWARD_METHODS and (
        name == "backward" or of(Forward, call.taints())
    ):
        return networks.backward(state, tuple_of(data, *call.args), call.site)
    if name == "fit" and not call.values() and of(Reach, data.taints):
        return data  # a decomposition
    if data.rank is not Rank.SOLID and data.form is not Form.GROUPS:
        if name in _LOGGING and call.args:
            return _log(state, call)
        if data.rank and len(call.args) > 1 and "_" in name and look_up(name):
            return calls.call_library(state, name, call)  # a module that we lost sight of
        if _is_unseen_module(data, name, call):
            return unlisted.call_unknown(state, name, call)
        if _used_as_estimator(data, name, call):
            stand_in = objects.as_estimator(data, call.site)
            result = estimators.call_method(state, stand_in, name, call)
            return data if result is stand_in else result
    if name == "inverse_transform":
        return mix_as_data(call.args[:1])
    if name in estimators.VERBS and name not in _FRAME_VERBS:
        return mix_as_data(call.values())
    if name != "get":
        data.use_as_table()
    return methods.call_method(state, data, name, call)


def _is_unseen_module(data: Data, name: str, call: Call) -> bool:
    """Whether a name that was never used as a table is asked to work on one sample."""
    unseen = isinstance(data, Unknown) and not (data.tabular or data.estimator or data.view_of)
    sample = isinstance(first := call.get(0), Data) and first.form is Form.ROW
    return unseen and sample and name not in estimators.VERBS and name != "append"


def _used_as_estimator(data: Data, name: str, call: Call) -> bool:
    takes_rows = isinstance(call.get(0, "X"), Data)
    if name in _FRAME_VERBS or name == "split":
        return takes_rows
    if name in estimators.NETWORK_VERBS:
        return not call.args or (name == "train" and isinstance(call.get(0), Table))
    return data.estimator is not None or name in estimators.VERBS or name == "set_params"
