"""Where a call goes, by what is called."""

from collections.abc import Callable

from tuneaudit.libraries.scoring import SCORING_METHODS, is_score
from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.python import (
    access,
    branches,
    commands,
    comparisons,
    concurrency,
    containers,
    functions,
    loops,
    modules,
    ordering,
    paths,
    records,
    reflection,
    spelling,
    standard,
    statements,
    stdlib,
    strings,
)
from tuneaudit.static.python.definitions import (
    Alternatives,
    Builtin,
    Class,
    Function,
    Instance,
    Partial,
    Super,
)
from tuneaudit.static.python.handlers import HANDLERS, registered
from tuneaudit.static.python.joins import join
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
    Option,
    Scalar,
    Seq,
    Table,
    Value,
)
from tuneaudit.workflow.places import Site

# Importing these modules registers their handlers.
_HANDLERS = (commands, comparisons, concurrency, loops, reflection, statements, stdlib)

_MAGICS = frozenset({"run_cell_magic", "run_line_magic", "magic"})
_WRITES = frozenset({"write", "write_text", "write_bytes"})
_MOVES = frozenset({"rename", "replace"})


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
            case Builtin():
                return callee.run(call)
            case Alternatives():
                return branches.for_each_option(self, callee, lambda one: self.invoke(one, call))
            case Method():
                return self.send(callee.receiver, callee.name, call)
            case Instance():
                return api.call_instance(self, callee, call)
        return api.call_value(self, callee, call)

    def names_at(self, site: Site) -> tuple[str, list[str]]:
        return spelling.names_at(site)

    def _external(self, dotted: str, call: Call) -> Value:
        if handler := registered(HANDLERS, dotted):
            return handler(self, dotted.rpartition(".")[2], call)
        if dotted.startswith("logging."):
            return standard.show(self, dotted, call)
        if is_score(dotted):
            self.scoring_calls[call.site] = call, not self.context.calls
        return api.call_library(self, dotted, call)

    def send(self, receiver: Value, name: str, call: Call) -> Value:
        if name in _MAGICS:
            return modules.magic(self, name, call)
        if name in SCORING_METHODS and call.args and isinstance(receiver, Data | Estimator):
            if isinstance(receiver, Estimator) or name == "score":
                self.scoring_calls[call.site] = call, not self.context.calls
        if name == "result" and isinstance(receiver, Seq | Dict):
            return receiver  # A task is read when it is submitted, so its future is its result.
        match receiver:
            case Const() | Scalar(text=str()) if name in _WRITES and isinstance(
                content := call.get(0), Table | Estimator
            ):
                return api.save(self, receiver, content)
            case Const() | Scalar(text=str()) | Option() if name in ("exists", "is_file"):
                return paths.exists(self, name, call.passing(receiver))
            case Const() | Scalar(text=str()) | Option() if name in paths.METHODS:
                return paths.call_method(self, receiver, name, call)
            case Const() | Scalar(text=str()) if name in _MOVES and len(call.args) == 1:
                paths.copy(self, name, call.passing(receiver, *call.args))
                return call.args[0]
            case Const() | Scalar(text=str()) if name == "glob" and (
                files := paths.matches(self, paths.joined(self, [receiver, *call.args], call.site))
            ):
                return files
            case Scalar() | Data(form=Form.ROW) if name == "replace" and (
                renamed := paths.edited(receiver, call)
            ):
                return renamed
            case Option() if name == "get" and isinstance(key := call.get(0), Const):
                found, fallback = receiver.field(key.value), call.get(1, "default")
                return join(found, fallback) if fallback and string(fallback) else found
            case Alternatives():
                return branches.for_each_option(self, receiver, lambda o: self.send(o, name, call))
            case Data() | External() | Estimator() | Scalar() | Numbers():
                return api.call_method(self, receiver, name, call)
            case Seq() if name == "sort":
                return ordering.sort(self, receiver, call)
            case Seq():
                return containers.seq_method(self, receiver, name, call)
            case Dict():
                return containers.dict_method(self, receiver, name, call)
            case Const():
                return strings.call_method(self, receiver, name, call)
            case Instance() if receiver.defines(name):
                return api.call_own_method(self, receiver, name, call)
            case Instance() | Class() if made := records.generated_method(
                self, receiver, name, call
            ):
                return made
            case Instance():
                return api.call_inherited(self, receiver, name, call)
            case Super() if receiver.instance.cls.find(name, receiver.after) is None:
                return api.call_inherited(self, receiver.instance, name, call)
        return self.invoke(access.attribute(self, receiver, name, call.site), call)

    def subscript(self, owner: Value, key: Value, site: Site) -> Value:
        return access.subscript(self, owner, key, site)

    def invoke_with(self, callee: Value, site: Site, argument: Callable[[str], Value]) -> Value:
        return functions.call_with(self, callee, site, argument)
