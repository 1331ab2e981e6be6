"""Each shortcut gives scikit-learn's scores exactly, and does save the work it claims to."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, metrics
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tuneaudit.search import GridSearchCV
from tuneaudit.search.engine import schedule
from tuneaudit.search.shortcuts import kernels
from tuneaudit.search.shortcuts.fast_metrics import fast_score

seeds = st.integers(0, 1000)


def examples(count):
    return settings(max_examples=count, deadline=None, derandomize=True, database=None)


def problem(seed, model, classes=2, rows=60):
    """Rows, labels, and scoring that would show the least change in a prediction."""
    X, y = make_classification(rows, 7, n_informative=4, n_classes=classes, random_state=seed)
    X = X.round() if seed % 2 else X
    if not is_classifier(model):
        return X, y + X[:, 0], {"refit": False, "scoring": ["r2", "neg_max_error"]}
    fine = (
        "neg_log_loss"
        if hasattr(model, "predict_proba")
        else metrics.make_scorer(total, response_method="decision_function")
    )
    return X, y, {"refit": False, "scoring": {"accuracy": "accuracy", "fine": fine}}


def total(y, decisions):
    return abs(decisions).sum()


def chain(*steps):
    return Pipeline(list(zip("abcd", steps, strict=False)))


def lists(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=3, unique=True)


@examples(10)
@given(seeds, lists(True, False), lists(1, 3, 0.9), lists(0.1, 10), st.booleans())
def test_shared_preprocessing(same, seed, centre, components, strengths, keep):
    model = chain(StandardScaler(), PCA(), LogisticRegression())
    X, y, options = problem(seed, model)
    grid = {"a__with_mean": centre, "b__n_components": components, "c__C": strengths}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "MAX_KEPT_BYTES", 2**20 * keep)
        same(model, grid, np.asfortranarray(X), y, return_train_score=True, **options)


def test_each_distinct_prefix_is_fitted_once_a_fold(data, calls):
    scalers, reducers = calls(StandardScaler), calls(PCA, "fit_transform")
    grid = {"b__n_components": [1, 2], "c__C": [0.1, 1, 10]}
    model = chain(StandardScaler(), PCA(), LogisticRegression())
    assert GridSearchCV(model, grid, refit=False).fit(*data).n_fits_ == 30
    assert (len(scalers), len(reducers)) == (5, 10)


def doubled_in_place(frame):
    frame["x"] = frame["x"] * 2
    return frame


def test_steps_that_write_into_their_input_corrupt_nothing(same, data):
    X, y = data[0].copy(), data[1]
    model = chain(PCA(), StandardScaler(copy=False), Ridge(copy_X=False))
    same(model, {"b__with_mean": [True, False], "c__alpha": [1, 30]}, X, y + 0.5)
    np.testing.assert_array_equal(X, data[0])
    model = chain(
        StandardScaler().set_output(transform="pandas"),
        FunctionTransformer(doubled_in_place),
        Ridge(),
    )
    same(
        model,
        {"b__check_inverse": [True, False], "c__alpha": [1, 30]},
        pd.DataFrame({"x": X[:, 0]}),
        y,
    )


FAMILIES = ["RandomForest", "ExtraTrees", "GradientBoosting", "AdaBoost", "HistGradientBoosting"]


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize("family", FAMILIES)
@examples(3)
@given(seed=seeds, sizes=st.sets(st.integers(1, 7), min_size=2, max_size=3), odd=st.booleans())
def test_grown_ensembles(same, family, task, seed, sizes, odd):
    model = getattr(ensemble, family + task)(random_state=seed)
    unusual = {
        "RandomForest": {"max_samples": 0.7, "max_features": 1},
        "GradientBoosting": {
            "subsample": 0.7,
            "n_iter_no_change": 1,
            "tol": 0.1,
            "validation_fraction": 0.2,
        },
        "HistGradientBoosting": {
            "early_stopping": True,
            "n_iter_no_change": 1,
            "min_samples_leaf": 2,
            "validation_fraction": 0.2,
        },
    }
    model.set_params(**unusual.get(family, {}) if odd else {})
    X, y, options = problem(seed, model, classes=2 + odd)
    size = "max_iter" if family.startswith("Hist") else "n_estimators"
    same(model, {size: list(sizes)}, X, y, cv=2, return_train_score=True, **options)


@pytest.mark.parametrize(("seed", "fits"), [(0, 2), (None, 6)])
def test_only_a_seeded_ensemble_is_grown_once(data, calls, seed, fits):
    seen = calls(ensemble.RandomForestClassifier)
    model = ensemble.RandomForestClassifier(random_state=seed)
    GridSearchCV(model, {"n_estimators": [1, 2, 3]}, cv=2, refit=False).fit(*data)
    assert len(seen) == fits


def lightgbm(task):
    return getattr(pytest.importorskip("lightgbm"), f"LGBM{task}")(
        verbose=-1, min_child_samples=3, n_jobs=1
    )


def xgboost(task):
    return getattr(pytest.importorskip("xgboost"), f"XGB{task}")(n_jobs=1)


SAMPLED = {"subsample": [0.6], "colsample_bytree": [0.5]}


@pytest.mark.parametrize(
    ("task", "classes"), [("Classifier", 2), ("Classifier", 3), ("Regressor", 2)]
)
@pytest.mark.parametrize(
    ("make", "grid"),
    [
        (lightgbm, {"subsample_freq": [2], "random_state": [None, 1], **SAMPLED}),
        (lightgbm, {"boosting_type": ["gbdt", "goss", "dart"], "learning_rate": [0.5]}),
        (lightgbm, {"min_child_samples": [10], "subsample_freq": [1], "subsample": [0.7]}),
        (lightgbm, {"num_iterations": [3]}),
        (xgboost, {"random_state": [None, 1], **SAMPLED}),
        (xgboost, {"max_bin": [4, 256], "tree_method": ["hist", "approx"]}),
        (xgboost, {"booster": ["dart"], "rate_drop": [0.5]}),
    ],
)
def test_boosting_rounds(same, make, grid, task, classes):
    X, y, options = problem(classes, model := make(task), classes)
    same(model, {"n_estimators": [2, 5, 9], **grid}, X, y, cv=2, return_train_score=True, **options)


@pytest.mark.parametrize("make", [lightgbm, xgboost])
def test_a_booster_is_trained_once_for_all_its_rounds(same, data, calls, make):
    model = chain(PCA(), make("Classifier"))
    grid = {"a__n_components": [1, 4], "b__n_estimators": [1, 2, 3], "b__max_depth": [1, 2]}
    fits, weights = calls(type(model[-1])), {"b__sample_weight": np.linspace(0.1, 2, 120)}
    same(model, grid, *data, cv=2, scoring="neg_log_loss", refit=False, fit=weights)
    assert len(fits) == 24 + 8


def test_xgboost_bins_a_fold_once(data, calls):
    model = xgboost("Classifier").set_params(n_estimators=1)
    matrices = calls(type(model), "_create_dmatrix")
    GridSearchCV(model, {"max_depth": [1, 2, 3]}, cv=2, refit=False).fit(*data)
    assert len(matrices) == 2


@pytest.mark.parametrize(("options", "fits"), [({}, 2), ({"early_stopping": True}, 4)])
def test_an_unseeded_booster_that_draws_nothing_is_grown_once(data, calls, options, fits):
    seen = calls(ensemble.HistGradientBoostingClassifier)
    model = ensemble.HistGradientBoostingClassifier(**options)
    GridSearchCV(model, {"max_iter": [1, 2]}, cv=2, refit=False).fit(*data)
    assert len(seen) == fits


@examples(12)
@given(
    seeds,
    st.sampled_from(
        [DecisionTreeClassifier(), DecisionTreeRegressor(), ensemble.ExtraTreesClassifier(3)]
    ),
    st.permutations([2, 3, 4, 5, 6, 7, None]),
    st.sampled_from(
        [{}, {"max_leaf_nodes": [6]}, {"ccp_alpha": [0.03]}, {"min_samples_leaf": [3]}]
    ),
)
def test_depth_limits_that_never_bind(same, seed, model, limits, extra):
    X, y, options = problem(seed, model)
    grid = {"max_depth": limits[:5], "random_state": [seed], "max_features": [2], **extra}
    same(model, grid, X, y, cv=2, **options)


def test_a_tree_short_of_its_limit_is_grown_once(data, calls):
    seen = calls(DecisionTreeClassifier)
    grid = {"max_depth": [1, 50, 60, None]}
    GridSearchCV(DecisionTreeClassifier(random_state=0), grid, refit=False).fit(*data)
    assert len(seen) == 10


@examples(25)
@given(
    seeds,
    st.sampled_from([SVC(), SVC(class_weight="balanced"), SVC(class_weight={0: 0.3}), SVR()]),
    st.sampled_from(["rbf", "linear", "poly"]),
    st.sampled_from(["scale", "auto", 0.01, 0.5]),
    st.integers(2, 3),
)
def test_shared_kernels(same, seed, model, kernel, gamma, classes):
    X, y, options = problem(seed, model, classes)
    grid = {
        "C": [0.01, 3, 0.1, 1],
        "kernel": [kernel],
        "gamma": [gamma],
        "degree": [classes],
        "coef0": [0.5],
    }
    same(model, grid, X, y, cv=2, return_train_score=True, **options)


def test_a_kernel_is_computed_once_and_only_within_its_memory_limit(same, calls, monkeypatch):
    X, y, options = problem(0, SVC(), rows=1300)
    grams, grid = calls(kernels._Kernel, "_gram"), {"C": [0.01, 0.1, 0.3, 1]}
    same(SVC(), grid, X, y, cv=2, **options)
    assert len(grams) == 2
    monkeypatch.setattr(kernels, "MAX_BYTES", 2**20)
    GridSearchCV(SVC(), grid, cv=2).fit(X, y)
    assert len(grams) == 2


def test_an_invalid_value_fails_alone(same, data):
    assert same(SVC(), {"C": [-1, 1, 2, 3]}, *data).n_failed_ == 3
    forest = ensemble.RandomForestClassifier(random_state=0)
    assert same(forest, {"n_estimators": [0, 1, 2]}, *data).n_failed_ == 3


@examples(60)
@given(seeds, st.integers(4, 400), st.integers(0, 3))
def test_fast_metrics(seed, rows, decimals):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.integers(2, size=rows - 2)]
    real, guess = random.normal(size=rows), (labels + random.normal(size=rows)).round(decimals)
    words = np.array(["no", "yes"], dtype=object)
    for function, y, response in [
        (metrics.accuracy_score, labels, guess > 0.5),
        (metrics.accuracy_score, words[labels], words[(guess > 0.5) * 1]),
        (metrics.f1_score, labels, guess >= np.median(guess)),
        (metrics.precision_score, labels, guess >= np.median(guess)),
        (metrics.recall_score, labels, guess >= np.median(guess)),
        (metrics.roc_auc_score, labels, guess),
        (metrics.roc_auc_score, labels, guess.astype(np.float32)),
        (metrics.r2_score, real, guess),
        (metrics.mean_squared_error, real, guess),
        (metrics.root_mean_squared_error, real, guess),
        (metrics.mean_absolute_error, real, guess),
    ]:
        assert fast_score(function, y, response) == function(y, response)


@pytest.mark.parametrize(
    ("function", "y", "response"),
    [
        (metrics.accuracy_score, [0, 1], [0.2, 0.7]),
        (metrics.accuracy_score, [0.5, 1.0], [0.5, 1.0]),
        (metrics.accuracy_score, ["0", "1"], [0, 1]),
        (metrics.f1_score, [0, 2], [0, 1]),
        (metrics.precision_score, [0, 1], [0, 0]),
        (metrics.roc_auc_score, [1, 1], [0.2, 0.7]),
        (metrics.mean_squared_error, [0.0, 1.0], [0.2, np.nan]),
        (metrics.r2_score, [1.0, 1.0], [0.2, 0.7]),
    ],
)
def test_fast_metrics_leave_odd_input_to_sklearn(function, y, response):
    assert fast_score(function, np.array(y), np.array(response)) is None
