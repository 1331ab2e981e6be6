"""LightGBM's native interface. Its scikit-learn estimators follow the conventions."""

from typing import Any

from tuneaudit.runtime.observe import boosters
from tuneaudit.runtime.observe.fitted import FITTED, StateReader
from tuneaudit.runtime.observe.targets import Targets


def _booster(model: Any) -> Any:
    return vars(model).get("_Booster")


def _trees(model: Any) -> str | None:
    booster = _booster(model) or model
    if not hasattr(booster, "model_to_string"):
        return None
    return str(booster.model_to_string().partition("Tree=0")[2].partition("end of trees")[0])


FITTED.readers["lightgbm"] = StateReader(_trees, _booster)
TARGETS: Targets = {
    **boosters.listed_targets("lightgbm"),
    "lightgbm:Dataset.subset": boosters.SUBSET,
    "lightgbm:Booster.predict": boosters.PREDICT,
    "lightgbm:Booster.save_model": boosters.SAVE,
    "lightgbm:Booster.__getstate__": boosters.SAVE,
}
