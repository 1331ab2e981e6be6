"""The stopping policy names the sets that really decide: changing any other changes nothing."""

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor

from tuneaudit.libraries.stopping import real_evaluation_sets
from tuneaudit.libraries.table import look_up

X = np.random.default_rng(0).normal(size=(200, 2))
y = X[:, 0]
OTHER = X[:100] + 0.01
GOOD, BAD = (OTHER, OTHER[:, 0]), (OTHER.copy(), -OTHER[:, 0])


def light(**settings):
    return lightgbm.LGBMRegressor(n_estimators=12, verbose=-1, n_jobs=1, **settings)


def extreme(**settings):
    return xgboost.XGBRegressor(n_estimators=12, n_jobs=1, **settings)


def cat(**settings):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostRegressor(iterations=12, depth=2, **quiet, **settings)


def named(name):
    return [xgboost.callback.EarlyStopping(rounds=2, data_name=name)]


FITS = {
    "lightgbm only watches": lambda sets: (light(), {"eval_set": sets}),
    "lightgbm alias": lambda sets: (light(n_iter_no_change=2), {"eval_set": sets}),
    "lightgbm callback": lambda sets: (
        light(),
        {"eval_set": sets, "callbacks": [lightgbm.early_stopping(2, verbose=False)]},
    ),
    "lightgbm eval_X": lambda sets: (
        light(early_stopping=2),
        dict(zip(("eval_X", "eval_y"), zip(*sets, strict=True), strict=True)),
    ),
    "xgboost only watches": lambda sets: (extreme(), {"eval_set": sets}),
    "xgboost": lambda sets: (extreme(early_stopping_rounds=2), {"eval_set": sets}),
    "xgboost by name": lambda sets: (extreme(callbacks=named("validation_0")), {"eval_set": sets}),
    "catboost unasked": lambda sets: (cat(), {"eval_set": sets}),
    "catboost turned off": lambda sets: (cat(use_best_model=False), {"eval_set": sets}),
    "catboost turned off in fit": lambda sets: (cat(), {"eval_set": sets, "use_best_model": False}),
    "catboost pools": lambda sets: (cat(), {"eval_set": [catboost.Pool(*pair) for pair in sets]}),
}


def deciding(model, kwargs):
    entry = look_up(f"{type(model).__module__}.{type(model).__name__}")
    arguments = entry.fit_signature.bind((X, y), kwargs)
    return [found.decides for found in real_evaluation_sets(entry, arguments, model.get_params())]


@pytest.mark.filterwarnings("ignore:.*eval_set.*deprecated")
@pytest.mark.parametrize("name", FITS)
def test_the_sets_that_decide_are_those_that_change_the_model(name):
    def predictions(*sets):
        model, kwargs = FITS[name](list(sets))
        return model.fit(X, y, **kwargs).predict(X)

    usual = predictions(GOOD, GOOD)
    changed = [not np.allclose(usual, predictions(*sets)) for sets in ((BAD, GOOD), (GOOD, BAD))]
    assert deciding(*FITS[name]([GOOD, BAD])) == changed


def test_one_pair_is_one_set():
    assert deciding(cat(), {"eval_set": GOOD}) == [True]
    assert deciding(HistGradientBoostingRegressor(), {"X_val": X, "y_val": y}) == [True]
