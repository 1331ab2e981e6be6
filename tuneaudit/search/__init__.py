"""Hyperparameter searches that say how far their winning score can be trusted."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "tuneaudit.search needs scikit-learn: pip install scikit-learn", name="sklearn"
    )

from tuneaudit.search.bayes import BayesSearchCV
from tuneaudit.search.classic import (
    GridSearchCV,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
)
from tuneaudit.search.comparison import compare
from tuneaudit.search.early_stopping import EarlyStopping
from tuneaudit.search.finished import summarize
from tuneaudit.search.hyperband import HyperbandSearchCV
from tuneaudit.search.nested import nested_cv
from tuneaudit.search.planning import plan
from tuneaudit.search.sealed import HoldoutReuseError, holdout
from tuneaudit.search.tie_breaking import fastest, simplest

__all__ = [
    "BayesSearchCV",
    "EarlyStopping",
    "GridSearchCV",
    "HalvingGridSearchCV",
    "HalvingRandomSearchCV",
    "HoldoutReuseError",
    "HyperbandSearchCV",
    "RandomizedSearchCV",
    "compare",
    "fastest",
    "holdout",
    "nested_cv",
    "plan",
    "simplest",
    "summarize",
]
