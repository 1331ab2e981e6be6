"""How each gradient boosting library is told to watch a validation set."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from inspect import signature
from itertools import islice
from statistics import fmean, median_low
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.base import is_classifier

from tuneaudit.search.aliases import Data, Model, Params

Validation = tuple[Data, Data, Params]
"""Features, labels, and the fit parameters cut to those rows."""

EVALUATION_ARGUMENTS = ("eval_set", "eval_X", "X_val")
LIGHTGBM_ROUNDS = (
    *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
    *("num_rounds", "nrounds", "num_boost_round", "max_iter", "n_estimators"),
)
"""Any of the others overrides `n_estimators`."""
LIGHTGBM_PATIENCE = (
    *("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
)
_FAMILIES = {
    "lightgbm": "LGBM",
    "xgboost": "XGB",
    "catboost": "CatBoost",
    "sklearn": "HistGradientBoosting",
}
_CATBOOST_ROUNDS = ("iterations", "n_estimators", "num_boost_round", "num_trees")


class StoppingPoint(NamedTuple):
    """Where one fit stopped."""

    rounds: int
    ran_out: bool
    """Whether it reached the model's limit on rounds before its patience ended."""
    parameter: str
    """The one that sets the number of rounds."""
    settings: Params
    """What else makes a model train for those rounds, as this one did, with no validation set."""


def fit_stopping_early(
    model: Model, X: Data, y: Data, params: Params, validation: Validation, patience: int
) -> StoppingPoint:
    """Fits the booster, and leaves it predicting with the rounds that did best on `validation`."""
    return fitter_of(model)(model, X, y, dict(params), validation, patience)


def library_of(kind: type) -> str | None:
    """The package, if this very class is one of its boosters. Nothing is imported to find out."""
    package = kind.__module__.partition(".")[0]
    family = kind.__name__.removesuffix("Classifier").removesuffix("Regressor")
    return package if _FAMILIES.get(package) == family else None


def fitter_of(model: Model) -> Callable[..., StoppingPoint]:
    """Raises a ValueError unless the model is a booster that can watch a validation set."""
    for kind in type(model).__mro__:
        if library := library_of(kind):
            return _FITTERS[library]
    raise ValueError(
        "early_stopping needs a LightGBM, XGBoost, CatBoost or HistGradientBoosting model, alone "
        f"or as the last step of a Pipeline, but got {type(model).__name__}."
    )


def refit_settings(folds: Sequence[StoppingPoint]) -> tuple[int, Params]:
    """The mean of the folds' rounds, and the parameters that train a model for as many."""
    rounds, first = round(fmean(fold.rounds for fold in folds)), folds[0]
    settings = {
        name: median_low(fold.settings[name] for fold in folds) if value else value
        for name, value in first.settings.items()
    }
    return rounds, {**settings, first.parameter: rounds}


def _lightgbm(
    model: Model, X: Data, y: Data, params: dict[str, Any], validation: Validation, patience: int
) -> StoppingPoint:
    given = {name for name, value in model.get_params().items() if value is not None}
    off = {name: 0 for name in LIGHTGBM_PATIENCE if name in given}
    X_val, y_val, extra = validation
    # LightGBM 4.7 prefers `eval_y`, but does not encode its class labels as it does these.
    if "eval_set" in signature(model.fit).parameters:
        params.update(eval_set=[(X_val, y_val)])
    else:
        params.update(eval_X=X_val, eval_y=y_val)
    for name in ("sample_weight", "init_score"):
        if extra.get(name) is not None:
            params[f"eval_{name}"] = [extra[name]]
    if getattr(model, "class_weight", None) is not None:
        params.update(eval_class_weight=[model.class_weight])
    stop = import_module("lightgbm").early_stopping(patience, verbose=False)
    params["callbacks"] = [*(params.get("callbacks") or ()), stop]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*'eval_set' is deprecated")
        model.set_params(**off).fit(X, y, **params)
    parameter = next(name for name in LIGHTGBM_ROUNDS if name in given)
    most = model.get_params()[parameter]
    rounds = model.best_iteration_ or most
    return StoppingPoint(rounds, rounds + patience > most, parameter, off)


def _xgboost(
    model: Model, X: Data, y: Data, params: dict[str, Any], validation: Validation, patience: int
) -> StoppingPoint:
    X_val, y_val, extra = validation
    for name in ("sample_weight", "base_margin"):
        if extra.get(name) is not None:
            params[f"{name}_eval_set"] = [extra[name]]
    model.set_params(early_stopping_rounds=patience)
    model.fit(X, y, eval_set=[(X_val, y_val)], **{"verbose": False, **params})
    rounds = model.best_iteration + 1
    ran_out = rounds + patience > model.get_num_boosting_rounds()
    return StoppingPoint(rounds, ran_out, "n_estimators", {"early_stopping_rounds": None})


def _catboost(
    model: Model, X: Data, y: Data, params: dict[str, Any], validation: Validation, patience: int
) -> StoppingPoint:
    given, (X_val, y_val, extra) = model.get_params(), validation
    kinds = ("cat_features", "text_features", "embedding_features")
    columns = {name: params.get(name, given.get(name)) for name in kinds}
    rows = {"weight": extra.get("sample_weight"), "baseline": extra.get("baseline")}
    held = import_module("catboost").Pool(X_val, y_val, **rows, **columns)
    params.update(eval_set=held, early_stopping_rounds=patience, use_best_model=True)
    used = model.fit(X, y, **params).get_all_params()
    # CatBoost derives these from the number of rounds, so a shorter refit would change them.
    derived = ["leaf_estimation_iterations", *["learning_rate"] * ("eta" not in given)]
    settings = {name: used[name] for name in derived if name in used}
    parameter = next((name for name in _CATBOOST_ROUNDS if name in given), "iterations")
    ran_out = model.tree_count_ + patience > used["iterations"]
    return StoppingPoint(
        model.tree_count_, ran_out, parameter, {**settings, "use_best_model": False}
    )


def _hist_gradient_boosting(
    model: Model, X: Data, y: Data, params: dict[str, Any], validation: Validation, patience: int
) -> StoppingPoint:
    most, (X_val, y_val, extra) = model.max_iter, validation
    if "X_val" in signature(model.fit).parameters:
        model.set_params(early_stopping=True, n_iter_no_change=patience)
        model.fit(
            X, y, X_val=X_val, y_val=y_val, sample_weight_val=extra.get("sample_weight"), **params
        )
        rounds = int(np.argmax(model.validation_score_[1:])) + 1
    else:
        rounds = _grow_until_stalled(model, X, y, params, validation, patience)
    del model._predictors[rounds:]
    return StoppingPoint(rounds, rounds + patience > most, "max_iter", {"early_stopping": False})


def _grow_until_stalled(
    model: Model, X: Data, y: Data, params: Params, validation: Validation, patience: int
) -> int:
    """For scikit-learn 1.6, whose `fit` takes no validation set. Returns the best round."""
    most, (X_val, y_val, extra) = model.max_iter, validation
    model.set_params(early_stopping=False, warm_start=True)
    losses: list[float] = []
    while True:
        model.set_params(max_iter=min(most, 2 * max(len(losses), patience))).fit(X, y, **params)
        if is_classifier(model):
            stages = model.staged_predict_proba(X_val)
            loss = partial(metrics.log_loss, labels=model.classes_)
        else:
            stages, loss = model.staged_predict(X_val), _regression_loss(model)
        for predicted in islice(stages, len(losses), None):
            losses.append(loss(y_val, predicted, sample_weight=extra.get("sample_weight")))
            best = int(np.argmin(losses)) + 1
            if len(losses) in (best + patience, most):
                return best


def _regression_loss(model: Model) -> Any:
    return {
        "absolute_error": metrics.mean_absolute_error,
        "gamma": metrics.mean_gamma_deviance,
        "poisson": metrics.mean_poisson_deviance,
        "quantile": partial(metrics.mean_pinball_loss, alpha=model.quantile),
    }.get(model.loss, metrics.mean_squared_error)


_FITTERS: dict[str, Callable[..., StoppingPoint]] = {
    "lightgbm": _lightgbm,
    "xgboost": _xgboost,
    "catboost": _catboost,
    "sklearn": _hist_gradient_boosting,
}
