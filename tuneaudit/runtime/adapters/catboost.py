"""CatBoost's pools and functions. Its estimators follow scikit-learn's conventions."""

from typing import Any

from tuneaudit.runtime.observe import boosters
from tuneaudit.runtime.observe.fitted import FITTED, StateReader
from tuneaudit.runtime.observe.targets import Targets


def _leaves(model: Any) -> bytes | None:
    return model.get_leaf_values().astype("float32").tobytes() if model.is_fitted() else None


FITTED.readers["catboost"] = StateReader(_leaves)
TARGETS: Targets = {
    **boosters.listed_targets("catboost"),
    "catboost:Pool.slice": boosters.SUBSET,
    "catboost:CatBoost.save_model": boosters.SAVE,
    "catboost:CatBoost.__getstate__": boosters.SAVE,
}
