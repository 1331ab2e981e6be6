"""neuro_mf: a factory that runs a grid search for each model that its settings file lists."""

from tuneaudit.static.constants import string
from tuneaudit.static.python import access, configs
from tuneaudit.static.python.definitions import Builtin
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import NONE, External, Object, Option, Unknown, Value


@handles("neuro_mf", "ModelFactory")
def _factory(machine: Machine, name: str, call: Call) -> Value:
    settings = configs.read(machine, call.get(0, "model_config_path"), call.site) or NONE

    def best_model(call: Call) -> Value:
        """The first model stands for all."""
        first = next(iter((configs.select(settings, "model_selection") or NONE).members()), NONE)
        dotted = ".".join(string(configs.select(first, key)) or "" for key in ("module", "class"))
        model = machine.invoke(External(dotted), call.passing()) if first is not NONE else Unknown()
        folds = configs.select(settings, "grid_search.params.cv") or Option()
        options = {"param_grid": Option(), "cv": folds}
        searcher = External("sklearn.model_selection.GridSearchCV")
        search = machine.invoke(searcher, Call(call.site, [model], options))
        machine.send(search, "fit", call.passing(call.get(0, "X"), call.get(1, "y")))
        results = {"model": "estimator", "score": "score", "parameters": "params"}
        return Object(
            {
                f"best_{field}": access.attribute(machine, search, f"best_{result}_", call.site)
                for field, result in results.items()
            }
        )

    return Object({"get_best_model": Builtin(best_model)})
