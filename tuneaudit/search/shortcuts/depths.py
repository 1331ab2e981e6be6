"""A seeded tree that stops short of its depth limit is the same tree under any looser limit.

A tree that does reach its limit is not a truncated deeper one, since its random draws differ.
"""

from math import inf
from numbers import Integral

from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tuneaudit.search.aliases import Model
from tuneaudit.search.steps import CandidateStep

_KINDS = (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)


def applies(step: CandidateStep) -> bool:
    return (
        type(step.source) in _KINDS
        and "max_depth" in step.settings
        and isinstance(step.setting("max_depth"), Integral | None)
        and isinstance(step.setting("random_state"), Integral)
        # Pruning hides how deep the tree grew.
        and not step.setting("ccp_alpha")
    )


def limit(step: CandidateStep) -> float:
    return inf if (depth := step.setting("max_depth")) is None else float(depth)


def reached(model: Model) -> int:
    return int(max(tree.tree_.max_depth for tree in getattr(model, "estimators_", [model])))
