"""MLflow: models, files and scores that one stage logs, and another fetches."""

import re

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.constants import string, strings
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import path_of
from tuneaudit.static.python import paths
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.taints import NO_TAINTS
from tuneaudit.static.values import (
    NONE,
    Const,
    Dict,
    Estimator,
    External,
    Object,
    Option,
    Scalar,
    Unknown,
    Value,
    summary,
)

_MODEL = Const(f"{DATASET}log_model")


@handles("mlflow", "log_model")
def _log_model(machine: Machine, name: str, call: Call) -> Value:
    models = (v for key, v in call.kwargs.items() if key.endswith("model"))
    return api.save(machine, _MODEL, call.get(0) or next(models, None))


@handles("mlflow", "load_model")
def _load_model(machine: Machine, name: str, call: Call) -> Value:
    return api.saved_at(machine, _MODEL) or Unknown()


@handles("mlflow", "log_artifact")
def _log_artifact(machine: Machine, name: str, call: Call) -> Value:
    """A run's artifacts are files in a folder of which we know nothing."""
    local, folder = call.get(0, "local_path"), call.get(1, "artifact_path")
    if local and folder and string(folder) and path_of(local) in machine.files:
        copy = paths.joined(machine, [Option(), folder, paths.attribute(local, "name")], call.site)
        paths.copy(machine, name, call.passing(local, copy))
    return NONE


@handles("mlflow", "download_artifacts get_artifact_uri")
def _download(machine: Machine, name: str, call: Call) -> Value:
    # The client's method takes the run first.
    wanted = call.get(None, "artifact_path", "path", "artifact_uri") or call.get(1) or call.get(0)
    inside = re.sub(r"^runs:/[^/]*/", "", path_of(wanted) or ".")
    return paths.joined(machine, [Option(), paths.like(inside)], call.site)


@handles("mlflow", "log_metric log_metrics")
def _log_metrics(machine: Machine, name: str, call: Call) -> Value:
    table = call.get(0, "metrics")
    logged = (
        table.entries
        if isinstance(table, Dict)
        else {string(call.get(0, "key")): call.get(1, "value")}
    )
    for key, value in logged.items():
        if key:
            api.save(machine, Const(f"{DATASET}metrics.{key}"), value)
    return api.call_library(machine, f"mlflow.{name}", call)


@handles("mlflow", "MlflowClient")
def _client(machine: Machine, name: str, call: Call) -> Value:
    methods = ("search_runs", "get_run", "download_artifacts")
    return Object({name: External(f"mlflow.{name}") for name in methods})


@handles("mlflow", "search_runs")
def _search_runs(machine: Machine, name: str, call: Call) -> Value:
    """A table of runs, with a column for each metric that the calling file names."""
    runs = summary()
    for column in dict.fromkeys(re.findall(r"""['"](metrics\.\w+)""", machine.cursor.unit.code)):
        if logged := api.saved_at(machine, Const(DATASET + column)):
            runs.columns = {**runs.columns, column: api.of_many_runs(machine, logged)}
    order = (strings(call.kwargs.get("order_by")) or [""])[0].partition(" ")[0]
    return runs.tainted(api.sorted_by(machine, runs, Scalar(runs.columns.get(order, NO_TAINTS))))


@handles("mlflow", "evaluate")
def _evaluate(machine: Machine, name: str, call: Call) -> Value:
    model = call.get(0, "model")
    if not isinstance(model, Estimator | Object):  # an address
        model = _load_model(machine, name, call)
    return machine.send(model, "score", call.passing(call.get(1, "data")))


@handles("mlflow", "get_run")
def _get_run(machine: Machine, name: str, call: Call) -> Value:
    def metric(call: Call) -> Value:
        key = string(call.get(0))
        logged = api.saved_at(machine, Const(f"{DATASET}metrics.{key}")) if key else None
        return Scalar(api.of_many_runs(machine, logged or NONE))

    metrics = Object(dict.fromkeys(("get", "__getitem__"), Builtin(metric)))
    return Object({"data": Object({"metrics": metrics})})
