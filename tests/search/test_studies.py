"""nested_cv, compare and holdout."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from tuneaudit import search
from tuneaudit.search import GridSearchCV, HoldoutReuseError, compare, holdout, nested_cv, plan

GRID = {"C": [0.001, 0.1, 10]}


@pytest.mark.parametrize("module", [search, model_selection])
@pytest.mark.parametrize(
    ("kind", "options"), [("GridSearchCV", {}), ("HalvingGridSearchCV", {"random_state": 0})]
)
def test_nested_cv_is_cross_validation_of_the_search(data, calls, module, kind, options):
    inner = getattr(module, kind)(LogisticRegression(), GRID, cv=2, scoring="roc_auc", **options)
    fits = calls(LogisticRegression)
    nested = nested_cv(inner, *data, cv=3)
    assert nested.n_fits == len(fits) == plan(inner, *data, outer_cv=3).fits
    assert list(nested.scores) == list(cross_val_score(inner, *data, cv=3))
    assert nested.low < nested.score < nested.high
    assert f"C={nested.winners[2]['C']}" in str(nested)
    assert not hasattr(inner, "cv_results_")


def test_groups_stay_whole_in_both_loops_and_in_compare():
    random = np.random.default_rng(0)
    X, y = (np.repeat(part, 4, axis=0) for part in (random.normal(size=(60, 3)), np.arange(60) % 2))
    order = random.permutation(240)
    X, y, groups = X[order], y[order], order // 4
    inner = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, refit=False)
    assert nested_cv(inner, X, y).score > 0.95
    nested = nested_cv(inner, X, y, groups=groups)
    assert max(nested.score, nested.inner_scores.mean()) < 0.8
    assert compare([inner], X, y, groups=groups).best_score_ < 0.8


def test_nested_cv_refuses_what_it_would_get_wrong(data):
    with pytest.raises(ValueError, match="fixed rows"):
        nested_cv(GridSearchCV(Ridge(), {}, cv=list(KFold().split(data[0]))), *data)
    with pytest.raises(TypeError, match="takes a search"):
        nested_cv(Ridge(), *data)


def test_compare_uses_one_set_of_folds_and_one_metric(data):
    entries = {
        "grid": model_selection.GridSearchCV(LogisticRegression(), GRID, cv=2, scoring="roc_auc"),
        "halving": search.HalvingGridSearchCV(LogisticRegression(), GRID, random_state=0),
        "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    }
    log = compare(entries, *data, cv=KFold(3, shuffle=True))
    by_name = {entry.name: entry for entry in log.entries}
    assert by_name.keys() == {*entries, "grid, untuned", "halving, untuned", "dummy"}
    for entry in log.entries:
        model = copy.deepcopy(entry.search.estimator).set_params(**entry.params)
        expected = cross_val_score(model, *data, cv=log.fold_indices_, scoring="roc_auc")
        assert list(entry.scores) == list(expected)
    assert log.n_fits_ == 9 + (12 + 3) + 4 * 3 + 1
    assert log.best_score_ == max(entry.score for entry in log.entries)
    assert log.best_estimator_.predict(data[0]).shape == (120,)
    assert "dummy" in log._repr_html_()


def test_compare_takes_optimism_over_everything_tried(data):
    guesser = DummyClassifier(strategy="uniform")
    parts = [GridSearchCV(guesser, {"random_state": range(at, at + 5)}) for at in range(0, 20, 5)]
    whole = GridSearchCV(guesser, {"random_state": range(20)}).fit(*data)
    assert compare(parts, *data, baselines=False).estimate_ == whole.estimate_


def test_a_baseline_that_fails_costs_the_comparison_nothing(data):
    tuned = GridSearchCV(LogisticRegression(C=-1), GRID)
    with pytest.warns(match="'a, untuned' is left out"):
        assert [entry.name for entry in compare({"a": tuned}, *data).entries] == ["a", "dummy"]
    with pytest.raises(ValueError, match="entry 'b'"):
        compare({"b": tuned.estimator}, *data)


def test_compare_refuses_unlike_things(data):
    with pytest.raises(ValueError, match="different metrics"):
        compare(
            [GridSearchCV(LogisticRegression(), GRID, scoring=m) for m in ("f1", "recall")], *data
        )
    with pytest.raises(ValueError, match="Classifiers and regressors"):
        compare([LogisticRegression(), Ridge()], *data)
    with pytest.raises(ValueError, match="one or more"):
        compare({}, *data)


def test_a_test_set_is_looked_at_once(data):
    train, test = holdout(*data)
    model = GridSearchCV(LogisticRegression(), GRID, scoring="roc_auc")
    with pytest.raises(NotFittedError):
        test.score(model)
    first = test.score(model.fit(train.X, train.y))
    rest = np.setdiff1d(np.arange(120), train.indices)
    assert first.score == model.score(data[0][rest], data[1][rest])
    assert (first.rows, first.reused) == (24, False)
    renewed = holdout(data[0][:, :2], pd.Series(data[1])).test
    assert (
        holdout(*data, random_state=1).test.looks == holdout(data[0], 1 - data[1]).test.looks == 0
    )
    for sealed in (test, copy.deepcopy(test), renewed):
        with pytest.raises(HoldoutReuseError, match="reuse=True"):
            sealed.score(model)
    again = test.score({"a": model, "b": model}, ["accuracy", "f1"], reuse=True)
    assert (len(again.scores), again.reused) == (4, True)
    assert "REUSED" in str(again)


def test_holdout_is_stratified_and_repeatable():
    frame, y = pd.DataFrame({"x": range(100)}), pd.Series(["rare"] * 10 + ["common"] * 90)
    for seed in range(5):
        assert (holdout(frame, y, random_state=seed).train.y == "rare").sum() == 8
    assert holdout(frame, y).train.X.equals(holdout(frame, y).train.X)
    assert len(holdout(frame, frame.x * 1000, test_size=7).test) == 7


def test_holdout_by_group():
    groups = np.arange(200) // 5
    train, test = holdout(groups[:, None], groups < 10, groups=groups)
    assert set(np.bincount(train.groups)) == {0, 5}
    assert (len(test), train.y.sum()) == (40, 40)


def test_holdout_by_time():
    days = pd.Series(pd.date_range("2024-01-01", periods=10, tz="UTC").repeat(3)).sample(
        frac=1, random_state=0
    )
    train, test = holdout(days.to_frame(), time=days, test_size=4)
    assert list(train.X[0].dt.day) == list(np.repeat(range(1, 9), 3))
    assert len(test) == 6
    assert list(holdout(list("abcde"), time=True).train.X) == list("abcd")
    assert len(holdout(list("abcde"), time=True, groups=[0, 0, 1, 1, 2], test_size=2).test) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": [1, 2, np.nan, 4]}, "missing"),
        ({"time": [1, 1, 1, 1]}, "times are equal"),
        ({"time": ["1/2", "1/10", "1/3", "1/4"]}, "Convert it to dates"),
        ({"time": True, "stratify": True}, "cannot be stratified"),
        ({"groups": [1, 1, 1, 1]}, "one group"),
        ({"test_size": 1.5}, "test_size"),
        ({"time": [1, 2]}, "inconsistent"),
    ],
)
def test_holdout_refuses_impossible_splits(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        holdout(np.zeros((4, 1)), [0, 1, 0, 1], **options)


def mean_label(model, X, y):
    return y.mean()


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize(
    ("model", "scoring", "truth"),
    [
        (DummyClassifier(strategy="constant", constant=1), None, 0.8),
        (DummyRegressor(strategy="constant", constant=0.75), "neg_mean_absolute_error", -0.35),
        (DummyRegressor(), mean_label, 0.8),
    ],
)
def test_the_interval_covers_the_truth(model, scoring, truth, copies):
    random, covered, widths = np.random.default_rng(0), [], []
    groups = np.repeat(np.arange(200), copies)
    model.fit([[0], [0]], [0, 1])
    for _ in range(100):
        y = (random.random(200) < 0.8)[groups] * 1
        test = holdout(y[:, None], y, groups=groups, test_size=0.5, stratify=False).test
        found = test.score(model, scoring)
        covered.append(found.low <= truth <= found.high)
        widths.append(found.high - found.low)
    assert np.mean(covered) >= 0.9
    assert np.median(widths) < 0.18
