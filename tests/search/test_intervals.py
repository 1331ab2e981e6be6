"""Intervals count the rows that the metric rests on, and small folds are pooled."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

from tuneaudit.search import GridSearchCV, holdout, nested_cv
from tuneaudit.stats.intervals import wilson

pytestmark = pytest.mark.matrix


@pytest.mark.parametrize("metric", ["recall", "precision", "average_precision"])
def test_a_perfect_score_on_a_rare_class(metric):
    y = 1 * (np.arange(2000) < 20)
    X = np.random.default_rng(0).normal(size=(2000, 1)) + 20 * y[:, None]
    search = GridSearchCV(LinearDiscriminantAnalysis(), {"tol": [1e-3, 1e-4]}, scoring=metric)
    for found in (search.fit(X, y).estimate_, nested_cv(search, X, y, cv=2)):
        assert (found.low, found.high) == pytest.approx(wilson(1, 20))
    found = holdout(X, y).test.score(search)
    assert (found.low, found.high) == pytest.approx(wilson(1, 4))


@pytest.mark.filterwarnings("ignore:Recall is ill-defined")
@pytest.mark.parametrize(
    ("metric", "cv"),
    [("neg_root_mean_squared_error", LeaveOneOut()), ("r2", KFold(20)), ("recall", LeaveOneOut())],
)
def test_tiny_folds_are_pooled(metric, cv):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    y = X.sum(axis=1) + random.normal(size=60)
    model, y = (LinearDiscriminantAnalysis(), 1 * (y > 0)) if metric == "recall" else (Ridge(), y)
    scorer = get_scorer(metric)
    pooled = scorer._sign * scorer._score_func(y, cross_val_predict(model, X, y, cv=cv))
    search = GridSearchCV(model, {}, cv=cv, scoring=metric).fit(X, y)
    assert abs(search.best_score_ - pooled) > 0.1
    assert search.estimate_.score == pytest.approx(pooled)
    assert "is a mean over small folds" in " ".join(str(search.summary()).split())
    assert nested_cv(search.set_params(cv=2), X, y, cv=cv).score == pytest.approx(pooled)


def test_folds_that_differ_beyond_their_noise_widen_the_interval():
    random = np.random.default_rng(0)
    y = random.normal(size=2000) * np.repeat([1, 3, 1, 2, 1], 400)
    plain, shuffled = (
        GridSearchCV(Ridge(), {}, cv=cv, scoring="neg_mean_absolute_error").fit(y[:, None] * 0, y)
        for cv in (KFold(), KFold(shuffle=True, random_state=0))
    )
    assert np.ptp(plain.estimate_[1:3]) > 5 * np.ptp(shuffled.estimate_[1:3])
