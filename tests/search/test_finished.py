"""`summarize`, on searches that another library ran."""

import io

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn import model_selection as sk
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge

from tuneaudit.search import GridSearchCV, summarize

pytestmark = pytest.mark.matrix
GRID = {"C": [1e-4, 1e-3, 0.1, 10]}


def test_a_search_its_table_and_a_saved_table_agree_with_our_own_search(data):
    def accuracy(model, X, y):
        return model.score(X, y)

    ours = GridSearchCV(LogisticRegression(), GRID, scoring=accuracy).fit(*data)
    theirs = sk.GridSearchCV(LogisticRegression(), GRID, scoring=accuracy).fit(*data)
    frame = pd.DataFrame(theirs.cv_results_).sort_values("rank_test_score")
    saved = pd.read_csv(io.StringIO(frame.sort_index().to_csv()))
    for source in (theirs, theirs.cv_results_, frame, saved):
        summary = summarize(source, metric="score")
        assert summary.estimate[:4] == pytest.approx(ours.estimate_[:4], abs=1e-9)
        assert summary.winner.params == theirs.best_params_
        assert len(summary.tied) == len(ours.summary().tied)
    assert "GridSearchCV: 4 of 4 candidates, 5 folds, 21 fits" in str(summarize(theirs))
    assert str(summarize(ours)) == str(ours.summary())


def test_several_metrics_and_a_rule_for_the_winner(data):
    options = {"scoring": ["f1", "accuracy"], "refit": lambda results: 0}
    fitted = sk.GridSearchCV(LogisticRegression(), GRID, **options).fit(*data)
    with pytest.raises(ValueError, match="metric= one of"):
        summarize(fitted)
    assert summarize(fitted, metric="f1").winner.mean == fitted.cv_results_["mean_test_f1"].max()
    assert summarize(fitted.set_params(scoring=None).fit(*data)).winner.position == 0


def test_halving_is_judged_on_its_last_round(data):
    fitted = sk.HalvingGridSearchCV(LogisticRegression(), GRID, random_state=0).fit(*data)
    summary = summarize(fitted)
    assert (summary.candidates, summary.winner.mean) == (4, pytest.approx(fitted.best_score_))
    assert summary.estimate.score <= fitted.best_score_


@pytest.mark.parametrize(
    "cv", [sk.RepeatedKFold(n_repeats=8, random_state=0), sk.ShuffleSplit(40, test_size=0.2)]
)
def test_more_splits_of_the_same_rows_add_little_confidence(data, cv):
    once, often = (
        summarize(
            sk.GridSearchCV(Ridge(), {}, cv=each, scoring="neg_mean_absolute_error").fit(*data)
        )
        for each in (sk.KFold(shuffle=True, random_state=0), cv)
    )
    assert np.ptp(often.estimate[1:3]) > 0.6 * np.ptp(once.estimate[1:3])


def study_of(record, *, direction="maximize"):
    table = np.random.default_rng(0).normal(0.5, 0.05, (20, 5))

    def objective(trial):
        scores = table[trial.suggest_int("row", 0, 19)]
        record(trial, scores)
        return scores.mean() if direction == "maximize" else 1 - scores.mean()

    sampler = optuna.samplers.GridSampler({"row": range(20)}, seed=0)
    study = optuna.create_study(direction=direction, sampler=sampler)
    study.optimize(objective, n_trials=20)
    return study


def as_list(trial, scores):
    trial.set_user_attr("seconds", [1, 2, 3, 4, 5])
    trial.set_user_attr("any name", scores.tolist())


def as_reports(trial, scores):
    for fold, score in enumerate(scores):
        trial.report(score, fold)


@pytest.mark.parametrize("record", [as_list, as_reports])
def test_a_study_with_fold_scores(record):
    study = study_of(record)
    gain, loss = summarize(study), summarize(study_of(record, direction="minimize"))
    assert gain.winner.params == loss.winner.params == loss.top[0].params == study.best_params
    assert gain.estimate.low < 0.5 < gain.estimate.score < study.best_value - 0.01
    assert loss.estimate.score == pytest.approx(1 - gain.estimate.score)
    assert "holds about" in str(loss)
    assert "small folds" not in str(loss)


def test_it_says_how_to_record_fold_scores():
    summary = summarize(study := study_of(lambda trial, scores: None))
    assert (summary.estimate, summary.winner.mean) == (None, study.best_value)
    assert 'set_user_attr("fold_scores"' in summary.no_estimate
    means = {"mean_test_score": [0.1, 0.2], "param_C": [1, 2]}
    assert "split0_test_score" in str(summarize(means))


def test_clear_errors():
    with pytest.raises(NotFittedError):
        summarize(sk.GridSearchCV(Ridge(), {}))
    with pytest.raises(TypeError, match="not list"):
        summarize([0.1])
    with pytest.raises(ValueError, match="not a cv_results_"):
        summarize({"a": [1]})
    with pytest.raises(ValueError, match="no completed trial"):
        summarize(optuna.create_study())
    with pytest.raises(ValueError, match="several objectives"):
        summarize(optuna.create_study(directions=["maximize"] * 2))
