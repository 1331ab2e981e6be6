"""PyCaret: `setup` splits the rows, and each model is cross-validated on the training side."""

from collections.abc import Hashable

from tuneaudit.static.constants import absent
from tuneaudit.static.data import api
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, Config, Const, External, Option, Unknown, Value


def _experiment(machine: Machine) -> dict[Hashable, Value]:
    return machine.shared.setdefault("pycaret", Config()).entries


@handles("pycaret", "setup")
def _setup(machine: Machine, name: str, call: Call) -> Value:
    rows, test = call.get(0, "data") or Unknown(), call.kwargs.get("test_data")
    if test is None or absent(test):
        options = {
            "random_state": Option(),
            "shuffle": call.kwargs.get("data_split_shuffle", Const(True)),
        }
        splitter = External("sklearn.model_selection.train_test_split")
        rows, test = machine.invoke(splitter, Call(call.site, [rows], options)).members()
    _experiment(machine).update(train=rows, test=test)
    return Option()


@handles("pycaret", "compare_models create_model tune_model blend_models stack_models")
def _train(machine: Machine, name: str, call: Call) -> Value:
    model, rows = Unknown(), _experiment(machine).get("train")
    if rows:
        machine.invoke(
            External("sklearn.model_selection.cross_val_score"), call.passing(model, rows)
        )
        machine.send(model, "fit", call.passing(rows))
    return model


@handles("pycaret", "predict_model")
def _predict(machine: Machine, name: str, call: Call) -> Value:
    model, rows = call.get(0, "estimator") or NONE, call.get(1, "data")
    if rows is None and (test := _experiment(machine).get("test")):
        machine.send(model, "score", call.passing(test))
    return machine.send(model, "predict", call.passing(rows)) if rows else Unknown()


@handles("pycaret", "save_model load_model")
def _stored(machine: Machine, name: str, call: Call) -> Value:
    if name == "save_model":
        return api.save(machine, call.get(1, "model_name"), call.get(0, "model"))
    return api.saved_at(machine, call.get(0, "model_name")) or Unknown()
