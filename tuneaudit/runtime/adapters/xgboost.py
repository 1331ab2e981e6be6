"""XGBoost's native interface. Its scikit-learn estimators follow the conventions."""

from typing import Any

from tuneaudit.runtime.observe import boosters
from tuneaudit.runtime.observe.fitted import FITTED, StateReader
from tuneaudit.runtime.observe.targets import Targets


def _booster(model: Any) -> Any:
    return vars(model).get("_Booster")


def _trees(model: Any) -> list[str] | None:
    booster = model if _booster(model) is None else _booster(model)
    return booster.get_dump() if hasattr(booster, "get_dump") else None


FITTED.readers["xgboost"] = StateReader(_trees, _booster)
TARGETS: Targets = {
    **boosters.listed_targets("xgboost"),
    "xgboost:DMatrix.slice": boosters.SUBSET,
    "xgboost:Booster.predict": boosters.PREDICT,
    "xgboost:Booster.inplace_predict": boosters.PREDICT,
    "xgboost:Booster.save_model": boosters.SAVE,
    "xgboost:Booster.__getstate__": boosters.SAVE,
}
