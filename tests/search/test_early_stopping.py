"""A booster stops on rows cut from its fold's training side, and is refitted for those rounds."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tuneaudit import search
from tuneaudit.search import EarlyStopping, GridSearchCV, compare, nested_cv

X, y = make_classification(300, 5, n_informative=3, flip_y=0.25, random_state=0)
QUIET_CAT = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "depth": 3}
BOOSTERS = {
    "lightgbm": ("LGBM", "n_estimators", {"verbose": -1, "n_jobs": 1, "learning_rate": 0.2}),
    "xgboost": ("XGB", "n_estimators", {"n_jobs": 1, "max_depth": 3}),
    "catboost": ("CatBoost", "iterations", {"learning_rate": 0.3, **QUIET_CAT}),
    "sklearn.ensemble": ("HistGradientBoosting", "max_iter", {"learning_rate": 0.2}),
}


def booster(library, task="Classifier", rounds=150, **more):
    name, parameter, options = BOOSTERS[library]
    kind = getattr(pytest.importorskip(library), name + task)
    return kind(**{parameter: rounds, **options, **more}), parameter


def hist(**options):
    return HistGradientBoostingClassifier(**{"learning_rate": 0.5, "max_depth": 2, **options})


@pytest.mark.matrix
@pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning:tuneaudit")
@pytest.mark.parametrize("library", BOOSTERS)
def test_each_fold_scores_the_round_that_did_best_on_its_validation_rows(library):
    model, parameter = booster(library)
    stopping, cv = EarlyStopping(5, 0.2), StratifiedKFold(2)
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
    fitted = GridSearchCV(pipeline, {}, cv=cv, scoring="neg_log_loss", early_stopping=stopping)
    fitted.fit(X, y)
    if library == "catboost":
        pipeline.set_params(model__leaf_estimation_iterations=1)
    rounds = []
    for fold, split in enumerate(cv.split(X, y)):
        train, held = stopping.cut(split, X, y, None, classifier=True)
        models, losses = [], []
        while not losses or len(losses) <= np.argmin(losses) + 5:
            sized = clone(pipeline).set_params(**{f"model__{parameter}": len(losses) + 1})
            models.append(sized.fit(X[train], y[train]))
            losses.append(log_loss(y[held], sized.predict_proba(X[held])))
        rounds.append(np.argmin(losses) + 1)
        loss = log_loss(y[split[1]], models[rounds[-1] - 1].predict_proba(X[split[1]]))
        assert fitted.cv_results_[f"split{fold}_test_score"][0] == pytest.approx(-loss)
    assert fitted.cv_results_["mean_rounds"][0] == np.mean(rounds)
    assert fitted.best_rounds_ == round(np.mean(rounds))
    expected = pipeline.set_params(**{f"model__{parameter}": fitted.best_rounds_}).fit(X, y)
    np.testing.assert_allclose(fitted.predict_proba(X), expected.predict_proba(X))
    assert f"chose {fitted.best_rounds_} rounds" in str(fitted.summary())


@pytest.mark.matrix
@pytest.mark.parametrize("library", BOOSTERS)
def test_validation_rows_carry_their_weights(library):
    """The rows of no weight have labels that would stop the training at once."""
    model, _ = booster(library, "Regressor", rounds=12)
    weights = np.arange(300) % 2
    target = np.where(weights, X[:, 0], -20 * X[:, 0])
    fitted = GridSearchCV(model, {}, cv=2, early_stopping=EarlyStopping(3, 0.3))
    assert fitted.fit(X, target, sample_weight=weights).best_rounds_ > 6


@pytest.mark.parametrize(
    ("library", "name"),
    [("lightgbm", "init_score"), ("xgboost", "base_margin"), ("catboost", "baseline")],
)
def test_validation_rows_carry_their_offsets(library, name):
    """Without its offset, a validation row's label moves against what the trees learn."""
    model, _ = booster(library, "Regressor", rounds=12)
    fitted = GridSearchCV(model, {}, cv=2, early_stopping=3)
    assert fitted.fit(X, X[:, 0], **{name: 2 * X[:, 0]}).best_rounds_ > 6


@pytest.mark.parametrize(
    ("library", "options"),
    [
        ("lightgbm", {"early_stopping_rounds": 50, "class_weight": "balanced"}),
        ("xgboost", {"early_stopping_rounds": 50}),
        ("catboost", {"early_stopping_rounds": 50, "use_best_model": True}),
        ("sklearn.ensemble", {"early_stopping": True}),
    ],
)
def test_a_models_own_early_stopping_gives_way(library, options):
    model, parameter = booster(library, **options)
    labels = y if library == "xgboost" else np.array(["no", "yes"])[y]
    fitted = GridSearchCV(model, {}, cv=2, early_stopping=3).fit(pd.DataFrame(X), labels)
    assert fitted.best_estimator_.get_params()[parameter] == fitted.best_rounds_ < 40


def test_catboost_refits_at_the_rate_that_it_chose_for_the_folds():
    kind = pytest.importorskip("catboost").CatBoostClassifier
    frame = pd.DataFrame(X).assign(kind=np.where(X[:, 0] > 0, "a", "b")).rename(columns=str)
    model = kind(iterations=300, **QUIET_CAT)
    fitted = GridSearchCV(model, {}, cv=2, early_stopping=3).fit(frame, y, cat_features=["kind"])
    short = kind(iterations=fitted.best_rounds_, **QUIET_CAT).fit(X, y)
    assert fitted.best_estimator_.learning_rate_ < short.learning_rate_


class Spy(TransformerMixin, BaseEstimator):
    """Records the row numbers, held in the first column, that each copy fits and transforms."""

    seen = ()

    def fit_transform(self, X, y=None):
        self.rows_ = [X[:, 0].astype(int)]
        Spy.seen.append(self.rows_)
        return X[:, 1:]

    def transform(self, X):
        self.rows_.append(X[:, 0].astype(int))
        return X[:, 1:]


def rows_seen(cv, stopping=2, labels=y, **fit):
    """For each fold, its training, validation and test rows."""
    Spy.seen = []
    model, grid = Pipeline([("spy", Spy()), ("model", hist())]), {"model__max_depth": [1, 2]}
    fitted = GridSearchCV(model, grid, cv=cv, early_stopping=stopping, refit=False)
    fitted.fit(np.c_[np.arange(300), X], labels, **fit)
    assert [list(rows[2]) for rows in Spy.seen] == [list(t) for _, t in fitted.fold_indices_]
    return Spy.seen


def test_earlier_steps_learn_from_neither_validation_nor_test_rows():
    rare = np.arange(300) % 50 == 0
    for train, held, test in rows_seen(3, labels=rare):
        assert sorted([*train, *held, *test]) == list(range(300))
        assert (len(held), rare[held].sum()) == (21, 1)


def test_groups_stay_whole():
    groups = np.arange(300) % 30
    for train, held, _ in rows_seen(GroupKFold(3), groups=groups):
        assert len(held) == 20
        assert not set(groups[train]) & set(groups[held])


def test_validation_rows_are_the_latest_and_keep_the_gap():
    for train, held, test in rows_seen(TimeSeriesSplit(3, gap=4)):
        assert (held.min() - train.max(), test.min() - held.max()) == (5, 5)


def test_a_splitter_cuts_the_validation_rows():
    for train, held, _ in rows_seen(KFold(2), EarlyStopping(2, KFold(5))):
        assert (len(held), held.min() > train.max()) == (30, True)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("RandomizedSearchCV", {"n_iter": 2, "n_jobs": 2}),
        ("HalvingGridSearchCV", {}),
        ("HalvingRandomSearchCV", {"min_resources": 100, "n_candidates": 2}),
        ("HyperbandSearchCV", {"min_resources": 100}),
        ("BayesSearchCV", {"n_iter": 2}),
    ],
)
def test_every_search_stops_early(kind, options):
    made = getattr(search, kind)(hist(), {"max_depth": [1, 2]}, cv=2, early_stopping=2, **options)
    with joblib.parallel_config("threading"):
        fitted = clone(made).fit(X, y)
    assert fitted.best_estimator_.n_iter_ == fitted.best_rounds_ < 30


def test_compare_and_nested_cv_stop_early():
    inner = GridSearchCV(hist(), {"max_depth": [1, 2]}, cv=2, early_stopping=2)
    assert compare([inner], X, y, cv=2).best_estimator_.n_iter_ < 30
    assert nested_cv(inner, X, y, cv=2).score > 0.6


def test_the_summary_says_when_the_rounds_ran_out():
    model = HistGradientBoostingRegressor(max_iter=3)
    fitted = GridSearchCV(model, {}, cv=2, early_stopping=True).fit(X, X[:, 0])
    assert "raise the limit" in str(fitted.summary())


@pytest.mark.parametrize(
    ("model", "stopping", "fit", "message"),
    [
        (make_pipeline(LogisticRegression()), True, {}, "but got LogisticRegression"),
        (hist(), "yes", {}, "takes True"),
        (hist(), 0, {}, "patience must be"),
        (hist(), True, {"X_val": X[:9]}, "leave out X_val"),
    ],
)
def test_clear_errors(model, stopping, fit, message):
    with pytest.raises((ValueError, TypeError), match=message):
        GridSearchCV(model, {}, early_stopping=stopping).fit(X, y, **fit)
