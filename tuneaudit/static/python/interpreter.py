"""Where a call goes, by what is called."""

from collections.abc import Callable

from tuneaudit.libraries.table import Does, is_library, look_up
from tuneaudit.static.data import (
    calls,
    column_methods,
    estimators,
    frames,
    methods,
    networks,
    objects,
    row_methods,
    scalars,
    scores,
    unlisted,
)
from tuneaudit.static.data.mixing import as_data, mix_as_data
from tuneaudit.static.python import (
    access,
    branches,
    containers,
    functions,
    loops,
    modules,
    ordering,
    standard,
    statements,
    stdlib,
    strings,
)
from tuneaudit.static.python.definitions import Class, Function, Instance, Partial, Super
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import (
    Const,
    Data,
    Dict,
    Estimator,
    External,
    Form,
    Method,
    Numbers,
    Rank,
    Scalar,
    Seq,
    Value,
)
from tuneaudit.workflow.places import Site

# Importing these modules registers their handlers.
_HANDLERS = (branches, column_methods, frames, loops, row_methods, statements, stdlib)

_MAGICS = frozenset({"run_cell_magic", "run_line_magic", "magic"})
_LOGGING = frozenset({"info", "debug", "warning", "error", "critical", "success", "log", "write"})
_FRAME_VERBS = frozenset({"transform"})


class Interpreter(Machine):
    def invoke(self, callee: Value, call: Call) -> Value:
        match callee:
            case External():
                return self._external(callee.dotted, call)
            case Function():
                return functions.call_function(self, callee, call)
            case Partial():
                return self.invoke(callee.function, callee.completed(call))
            case Class():
                return functions.instantiate(self, callee, call)
            case Method():
                return self.send(callee.receiver, callee.name, call)
            case Instance():
                return functions.call_instance(self, callee, call)
            case Estimator() if callee.entry.does is Does.METRIC:
                return self.send(callee, "update", call)
            case Estimator() if callee.entry.does is Does.OBJECT:
                return unlisted.call_unknown(self, callee.kind, call).tainted(callee.taints)
            case Estimator():
                return networks.forward(self, callee, call)
            case Data(estimator=Estimator() as network):
                return networks.forward(self, network, call)
        name = (callee.column or callee.name) if isinstance(callee, Data) else ""
        if not scores.sounds_like_a_metric(name) and any(map(scores.is_prediction, call.args[:2])):
            name = "metric" if len(call.args) == 2 else name  # a scorer held in a variable
        return unlisted.call_unknown(self, name, call)

    def _external(self, dotted: str, call: Call) -> Value:
        if handler := standard.HANDLERS.get(dotted):
            return handler(self, dotted.rpartition(".")[2], call)
        if dotted.startswith("logging."):
            return standard.show(self, dotted, call)
        return calls.call_library(self, dotted, call)

    def send(self, receiver: Value, name: str, call: Call) -> Value:
        if name in _MAGICS:
            return modules.magic(self, name, call)
        match receiver:
            case External() if name in estimators.VERBS and not is_library(receiver.dotted):
                return self.send(as_data(receiver), name, call)
            case External():
                return self._external(f"{receiver.dotted}.{name}", call)
            case Data():
                return self._send_to_data(receiver, name, call)
            case Estimator():
                return estimators.call_method(self, receiver, name, call)
            case Seq() if name == "sort":
                return ordering.sort(self, receiver, call)
            case Seq():
                return containers.seq_method(self, receiver, name, call)
            case Dict():
                return containers.dict_method(self, receiver, name, call)
            case Const():
                return strings.call_method(self, receiver, name, call)
            case Instance():
                return functions.call_method(self, receiver, name, call)
            case Super() if receiver.instance.cls.find(name, receiver.after) is None:
                return functions.inherited(self, receiver.instance, name, call)
            case Scalar() if name in _LOGGING:
                return standard.show(self, name, call)
            case Scalar() if name in estimators.VERBS and name not in _FRAME_VERBS:
                return self.send(as_data(receiver), name, call)
            case Scalar() | Numbers():
                return scalars.call_method(self, receiver, name, call)
        return self.invoke(access.attribute(self, receiver, name, call.site), call)

    def _send_to_data(self, data: Data, name: str, call: Call) -> Value:
        if name == "backward":
            return networks.backward(self, data, call.site)
        if data.rank is not Rank.SOLID and data.form is not Form.GROUPS:
            if name in _LOGGING and call.args:
                return standard.show(self, name, call)
            if data.rank and len(call.args) > 1 and "_" in name and look_up(name):
                return calls.call_library(self, name, call)  # a module that we lost sight of
            if _used_as_estimator(data, name, call):
                stand_in = objects.as_estimator(data, call.site)
                result = estimators.call_method(self, stand_in, name, call)
                return data if result is stand_in else result
        if name in estimators.VERBS and name not in _FRAME_VERBS:
            return mix_as_data(call.values())
        return methods.call_method(self, data, name, call)

    def invoke_with(self, callee: Value, site: Site, argument: Callable[[], Value]) -> Value:
        return functions.call_with(self, callee, site, argument)


def _used_as_estimator(data: Data, name: str, call: Call) -> bool:
    takes_rows = isinstance(call.get(0, "X"), Data)
    if name in _FRAME_VERBS or name == "split":
        return takes_rows
    if name in estimators.NETWORK_VERBS:
        return not call.args
    return data.estimator is not None or name in estimators.VERBS or name == "set_params"
