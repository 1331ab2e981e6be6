"""Dagster: assets joined by the names of their parameters, and ops called in a job."""

from tuneaudit.static.constants import string
from tuneaudit.static.python.definitions import Function, PipelineNode
from tuneaudit.static.python.handlers import decorates, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Dict, Option, Value, leaves

_CONTEXT = ("context", "_", "_context")


@decorates("dagster", "asset multi_asset graph_asset")
def _asset(machine: Machine, call: Call, function: Function) -> None:
    ins, outs = call.kwargs.get("ins"), call.kwargs.get("outs")
    inputs: dict[int | str, str] = {}
    for name in function.parameter_names():
        source = ins.entries.get(name) if isinstance(ins, Dict) else None
        if name not in (*_CONTEXT, "config"):
            inputs[name] = string(source) or name
    outputs: str | dict[int | str, str] = string(call.kwargs.get("name")) or function.name
    if isinstance(outs, Dict):
        outputs = dict(enumerate(map(str, outs.entries)))
    machine.nodes.append(PipelineNode(function, inputs, outputs, call.site, machine.unknown))


@decorates("dagster", "op solid")
def _op(machine: Machine, call: Call, function: Function) -> None:
    names = function.parameter_names()
    function.supplied = [Option()] if names and names[0] in _CONTEXT else []


@handles("dagster", "AssetIn AssetKey")
def _key(machine: Machine, name: str, call: Call) -> Value:
    return (leaves(call.get(0, "key", "path") or NONE) or [NONE])[-1]


@handles("dagster", "Output")
def _output(machine: Machine, name: str, call: Call) -> Value:
    return call.get(0, "value") or NONE
