"""Steps that a framework joins by the names of their inputs and outputs."""

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.data import api
from tuneaudit.static.python.definitions import PipelineNode
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Data, Value


def run_nodes(machine: Machine) -> None:
    """Run the steps that are waiting, each after those that make its inputs."""
    nodes, machine.nodes = machine.nodes, []
    # A pipeline that is built twice still runs once.
    distinct = {(*node.made, *node.inputs.values(), node.site): node for node in nodes}
    makers = {name: node for node in distinct.values() for name in node.made}
    started: set[PipelineNode] = set()

    def run(node: PipelineNode) -> None:
        if node not in started:
            started.add(node)
            for name in node.inputs.values():
                if name in makers:
                    run(makers[name])
            _run(machine, node)

    for node in distinct.values():
        run(node)


def _run(machine: Machine, node: PipelineNode) -> None:
    call = Call(node.site)
    for slot, name in node.inputs.items():
        value = dataset(machine, name) or node.fetch(name)
        if isinstance(slot, int):
            call.args.append(value)
        else:
            call.kwargs[slot] = value
    result = machine.invoke(node.function, call)
    if isinstance(node.outputs, str):
        values = [result]
    elif isinstance(result, Data):
        values = api.unpacked(machine, result, node.made)
    else:
        values = [machine.subscript(result, Const(slot), node.site) for slot in node.outputs]
    for name, value in zip(node.made, values, strict=True):
        api.bind_name(machine, value, name.rpartition(".")[2], keep_name=True)
        api.save(machine, Const(DATASET + name), value)
        if name in node.files:
            api.save(machine, Const(node.files[name]), value)


def dataset(machine: Machine, name: str) -> Value | None:
    """What a step of this program or of another has made under `name`."""
    return None if name.startswith("param") else api.saved_at(machine, Const(DATASET + name))
