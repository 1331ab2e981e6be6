"""Copies, scorers, folds and candidates, as scikit-learn makes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, ParameterSampler, check_cv, train_test_split
from sklearn.utils import _safe_indexing

from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.records import LiveObjects, Positions

Sides = tuple[Positions, Positions]


def unfitted(estimator: Any, settings: Mapping[str, Any] = {}) -> Any:
    copy = clone(estimator, safe=False)
    return copy.set_params(**clone(dict(settings), safe=False)) if settings else copy


def rows_of(data: Any, rows: Positions) -> Any:
    return _safe_indexing(data, rows)


def scorer_of(model: Any, scoring: Any, metric: str) -> Any:
    """The scorer for `metric`, out of a `scoring` argument that may name several."""
    if isinstance(scoring, dict):
        scoring = scoring[metric] if metric in scoring else next(iter(scoring.values()))
    return check_scoring(model, metric if isinstance(scoring, list | tuple | set) else scoring)


def splits_any_rows(cv: Any) -> bool:
    return cv is None or isinstance(cv, int) or hasattr(cv, "split")


def folds_of(options: Mapping[str, Any], model: Any, rows: int, y: Any) -> list[Sides]:
    splitter = check_cv(options.get("cv"), y, classifier=is_classifier(model))
    return list(splitter.split(np.arange(rows), y, options.get("groups")))


def split_again(call: LiveObjects, rows: int, labels: Any) -> list[Sides]:
    """The user's split, with the same options and seed, of other rows."""
    if call.estimator is not None:
        return list(call.estimator.split(np.arange(rows), labels))
    if call.method != "train_test_split":
        raise CannotReplay(f"`{call.method}` cannot be repeated on the real rows")
    options = {k: call.options[k] for k in ("test_size", "train_size", "random_state", "shuffle")}
    stratify = None if call.options["stratify"] is None else labels
    train, test = train_test_split(np.arange(rows), stratify=stratify, **options)
    return [(train, test)]


def candidates_of(search: Any, kind: str) -> list[dict[str, Any]]:
    match kind:
        case "GridSearchCV":
            return list(ParameterGrid(search.param_grid))
        case "RandomizedSearchCV":
            seed = clone(search.random_state, safe=False)
            return list(
                ParameterSampler(search.param_distributions, search.n_iter, random_state=seed)
            )
        case _:
            raise CannotReplay(f"only a grid or a random search can be repeated, not `{kind}`")


def only_candidate(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that leave a search with these settings alone to try."""
    only = {name: [value] for name, value in settings.items()}
    if kind == "GridSearchCV":
        return {"param_grid": only}
    return {"param_distributions": only, "n_iter": 1}
