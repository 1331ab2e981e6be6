"""Work that is handed to threads and processes, which is read where it is handed over."""

from tuneaudit.static.python import loops
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import first_argument, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Dict, External, Object, Scalar, Value


def _with_arguments(machine: Machine, function: Value | None, call: Call, position: int) -> Value:
    args, kwargs = call.get(position, "args") or NONE, call.get(position + 1, "kwargs", "kwds")
    named = {str(k): v for k, v in kwargs.entries.items()} if isinstance(kwargs, Dict) else {}
    return machine.invoke(function or NONE, Call(call.site, list(args.members()), named))


def _future(result: Value) -> Value:
    return Object(dict.fromkeys(("result", "get"), Builtin(lambda _: result)))


@handles("threading", "Thread")
@handles("multiprocessing", "Process")
def _thread(machine: Machine, name: str, call: Call) -> Value:
    _with_arguments(machine, call.get(1, "target"), call, 3)
    return Scalar()


@handles("concurrent.futures", "ThreadPoolExecutor ProcessPoolExecutor")
@handles("multiprocessing", "Pool")
@handles("multiprocessing.pool", "Pool ThreadPool")
def _pool(machine: Machine, name: str, call: Call) -> Value:
    def submit(call: Call) -> Value:
        rest = Call(call.site, call.args[1:], call.kwargs, call.open)
        return _future(machine.invoke(first_argument(call), rest))

    def starmap(call: Call) -> Value:
        def one(args: Value) -> Value:
            return _with_arguments(machine, call.get(0), call.passing(args), 0)

        return loops.mapped(machine, call.get(1) or NONE, call.site, one)

    return Object(
        {
            **dict.fromkeys(("map", "imap", "imap_unordered"), External("builtins.map")),
            "submit": Builtin(submit),
            "starmap": Builtin(starmap),
            "apply_async": Builtin(lambda c: _future(_with_arguments(machine, c.get(0), c, 1))),
        }
    )


@handles("concurrent.futures", "as_completed")
@handles("asyncio", "run")
def _finished(machine: Machine, name: str, call: Call) -> Value:
    return first_argument(call)
