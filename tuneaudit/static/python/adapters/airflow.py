"""Airflow: operators that call a function, and the values that they exchange."""

from tuneaudit.static.constants import string
from tuneaudit.static.data import api
from tuneaudit.static.python.definitions import Builtin, Function
from tuneaudit.static.python.handlers import decorates, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Dict, Object, Unknown, Value, leaves


@handles("airflow", "PythonOperator BranchPythonOperator PythonVirtualenvOperator")
def _operator(machine: Machine, name: str, call: Call) -> Value:
    """Tasks are read in the order in which they are defined."""
    function, task = call.kwargs.get("python_callable") or NONE, call.kwargs.get("task_id") or NONE
    options, args = call.kwargs.get("op_kwargs"), call.kwargs.get("op_args") or NONE
    kwargs = {str(k): v for k, v in options.entries.items()} if isinstance(options, Dict) else {}
    exchanged = machine.shared.setdefault("airflow", Config()).entries

    def push(call: Call) -> Value:
        key, value = string(call.get(0, "key")) or "", call.get(1, "value") or NONE
        api.bind_name(machine, value, key, keep_name=True)
        exchanged[string(task), key] = exchanged[None, key] = value
        return NONE

    def pull(call: Call) -> Value:
        source = (leaves(call.get(0, "task_ids") or NONE) or [NONE])[0]
        return (
            exchanged.get((string(source), string(call.kwargs.get("key")) or "return_value"))
            or Unknown()
        )

    if isinstance(function, Function):
        instance = Object({"xcom_push": Builtin(push), "xcom_pull": Builtin(pull)})
        names = function.parameter_names()
        for key in ("ti", "task_instance"):
            if key in names or function.node.params.star_kwarg:
                kwargs[key] = instance
    result = machine.invoke(function, Call(call.site, list(args.members()), kwargs))
    exchanged[string(task), "return_value"] = result
    return Object({"output": result})


@decorates("airflow", "task python virtualenv")
def _task(machine: Machine, call: Call, function: Function) -> None:
    function.attributes["override"] = Builtin(lambda _: function)
