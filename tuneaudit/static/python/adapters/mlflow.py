"""MLflow: a model that is logged by one stage and loaded by another."""

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.data import api
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, Unknown, Value

_MODEL = Const(f"{DATASET}log_model")


@handles("mlflow", "log_model")
def _log_model(machine: Machine, name: str, call: Call) -> Value:
    models = (v for key, v in call.kwargs.items() if key.endswith("model"))
    return api.save(machine, _MODEL, call.get(0) or next(models, None))


@handles("mlflow", "load_model")
def _load_model(machine: Machine, name: str, call: Call) -> Value:
    return api.saved_at(machine, _MODEL) or Unknown()
