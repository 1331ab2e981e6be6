"""Kedro: nodes joined by the names of data sets, with the catalog and the parameters."""

from collections.abc import Iterable

from tuneaudit.static.constants import absent, string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import text_of
from tuneaudit.static.python import configs, containers
from tuneaudit.static.python.definitions import PipelineNode
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Const, Dict, External, Option, Seq, Value, leaves
from tuneaudit.workflow.places import Site

_TABLES = ("csv", "excel", "parquet", "sql", "feather", "spark", "polars")


@handles("kedro", "node Node")
def _node(machine: Machine, name: str, call: Call) -> Value:
    outputs = call.get(2, "outputs")
    catalog = _settings(machine, "catalog", call.site)
    node = PipelineNode(
        call.get(0, "func") or NONE,
        _names(call.get(1, "inputs")),
        _plain(single) if (single := string(outputs)) else _names(outputs),
        call.site,
        lambda dataset: _fetched(machine, dataset, call.site),
    )
    files = {
        _plain(str(key)): string(configs.select(entry, "filepath"))
        for key, entry in catalog.entries.items()
    }
    node.files = {key: path for key, path in files.items() if path}
    machine.nodes.append(node)
    return node


def _plain(dataset: str) -> str:
    """`table@pandas` and `table@spark` are one data set."""
    return dataset.partition("@")[0]


def _names(value: Value | None) -> dict[int | str, str]:
    pairs: Iterable[tuple[int | str, Value]]
    if isinstance(value, Dict):
        pairs = ((str(key), item) for key, item in value.entries.items())
    else:
        pairs = enumerate([] if value is None or absent(value) else leaves(value))
    return {slot: _plain(text_of(item)) for slot, item in pairs}


@handles("kedro", "pipeline Pipeline")
def _pipeline(machine: Machine, name: str, call: Call) -> Value:
    """A pipeline is the list of its nodes. A namespace or a mapping makes renamed copies."""
    nodes = [n for n in leaves(call.get(0, "nodes", "pipe") or NONE) if isinstance(n, PipelineNode)]
    namespace, mapping = string(call.kwargs.get("namespace")), {}
    for role in ("inputs", "outputs", "parameters"):
        prefix = "params:" if role == "parameters" else ""
        for old, new in _names(call.kwargs.get(role)).items():
            old = new if isinstance(old, int) else old
            mapping[prefix + old.removeprefix(prefix)] = prefix + new.removeprefix(prefix)
    if not (namespace or mapping):
        return Seq(list(nodes))

    def renamed(dataset: str) -> str:
        if dataset in mapping or not namespace or dataset == "parameters":
            return mapping.get(dataset, dataset)
        kind, colon, rest = dataset.rpartition(":")
        return f"{kind}{colon}{namespace}.{rest}"

    copies = [node.copy() for node in nodes]
    for node in copies:
        node.inputs = {slot: renamed(dataset) for slot, dataset in node.inputs.items()}
        made = node.outputs
        node.outputs = (
            renamed(made) if isinstance(made, str) else {k: renamed(v) for k, v in made.items()}
        )
    machine.nodes = [*(node for node in machine.nodes if node not in nodes), *copies]
    return Seq(list(copies))


def _settings(machine: Machine, kind: str, site: Site) -> Config:
    """The catalog or the parameters, from the nearest `conf/base`."""
    key = f"kedro.{kind}"
    if key not in machine.shared:
        machine.shared[key] = found = Config()
        for base in reversed(machine.places_of("conf/base")):
            files = [file for file in machine.project.listing(base) if file.name.startswith(kind)]
            for file in (*files, *machine.project.listing(base / kind)):
                if file.suffix != ".py":
                    plain = configs.content(machine, file, site)
                    containers.merged(found, configs.as_value(plain or {}))
            if found.entries:
                machine.configured = True
                configs.interpolate(found)
                break
    return machine.shared[key]


def _fetched(machine: Machine, dataset: str, site: Site) -> Value:
    parameters = _settings(machine, "parameters", site)
    if dataset == "parameters":
        return parameters
    if dataset.startswith("params:"):
        key = dataset.removeprefix("params:")
        return parameters.entries.get(key) or configs.select(parameters, key) or Option()
    entries = _settings(machine, "catalog", site).entries.items()
    entry = next((entry for key, entry in entries if _plain(str(key)) == dataset), NONE)
    where = configs.select(entry, "filepath") or Const(dataset)
    is_table = any(
        word in (string(configs.select(entry, "type")) or "").lower() for word in _TABLES
    )
    value = machine.invoke(
        External("pandas.read_csv" if is_table else "pickle.load"), Call(site, [where])
    )
    api.bind_name(machine, value, dataset, keep_name=True)
    return value
