"""What our searches add to scikit-learn's."""

import io
import sys
import time
from types import SimpleNamespace

import joblib
import numpy as np
import optuna
import pytest
from scipy.stats import loguniform, randint
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tuneaudit import search
from tuneaudit.search import (
    BayesSearchCV,
    GridSearchCV,
    HalvingGridSearchCV,
    HyperbandSearchCV,
    fastest,
    plan,
    progress,
    simplest,
)

PIPE = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression())])
GRID = {"model__C": [0.001, 0.1, 10]}
ALL = [getattr(search, name) for name in search.__all__ if name.endswith("CV")]


class Peak(BaseEstimator):
    """Scores best at x=3, and is interrupted by the user at `stop`."""

    def __init__(self, x=0, stop=None, effort=1):
        self.x, self.stop, self.effort = x, stop, effort

    def fit(self, X, y=None):
        if self.x == self.stop:
            time.sleep(0.2)  # joblib drops the results that it has not yet handed over.
            raise KeyboardInterrupt
        self.rows_ = len(X)
        return self

    def score(self, X, y=None):
        return -abs(self.x - 3)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.filterwarnings("ignore:The total space")
def test_clear_errors(data, kind):
    for space, message in [
        ([], "no candidates"),
        ({"model__C": []}, "non-empty"),
        ({"model__c": [1]}, "Invalid parameter 'c'"),
        ({"C": [1]}, "Did you mean 'model__C'"),
        ({"model__C": [-1, -2]}, r"(?s)All the \d+ fits failed.*'C' parameter"),
    ]:
        with pytest.raises(ValueError, match=message):
            kind(PIPE, space, cv=2).fit(*data)
    with pytest.raises(ValueError, match=r"^The 'C' parameter"):
        kind(PIPE, {"model__C": [-1]}, error_score="raise").fit(*data)


def test_some_failures_warn(data):
    with pytest.warns(FitFailedWarning, match="5 fits failed"), pytest.warns(match="non-finite"):
        fitted = GridSearchCV(PIPE, {"model__C": [-1, 1]}).fit(*data)
    assert "5 of the fits failed" in str(fitted.summary())


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupted_search_keeps_what_it_finished(data, n_jobs):
    model = Pipeline([("scale", StandardScaler()), ("model", Peak())])
    stopped = GridSearchCV(model, {"model__x": range(60)}).fit(*data)
    stopped.set_params(n_jobs=n_jobs, estimator__model__stop=50)
    with joblib.parallel_config("threading"), pytest.raises(KeyboardInterrupt, match="keeps the"):
        stopped.fit(*data)
    kept = len(stopped.cv_results_["params"])
    assert kept == 50 if n_jobs == 1 else 0 < kept <= 50
    assert (stopped.best_params_, stopped.n_fits_) == ({"model__x": 3}, 5 * kept)
    assert "Interrupted" in str(stopped.summary())
    assert not hasattr(stopped, "best_estimator_")
    with pytest.raises(NotFittedError):
        stopped.score(*data)


@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_workers_give_the_same_results(data, backend):
    grids = [GRID, {"model": [SVC()], "model__C": [0.1, 1, 10], "scale__with_std": [True, False]}]
    alone = GridSearchCV(PIPE, grids, cv=3).fit(*data)
    if backend == "dask":
        distributed = pytest.importorskip("distributed")
        local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
        # Without a dashboard the scheduler still serves health checks, by default on a fixed port.
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with (
            distributed.LocalCluster(
                n_workers=1, threads_per_worker=2, scheduler_kwargs=scheduler, **local
            ) as cluster,
            distributed.Client(cluster) as client,
            joblib.parallel_config(backend="dask"),
        ):
            together = clone(alone).fit(*data)
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    else:
        with joblib.parallel_config(backend):
            together = clone(alone).set_params(n_jobs=2).fit(*data)
    assert together.estimate_ == alone.estimate_
    assert list(together.cv_results_["mean_test_score"]) == list(
        alone.cv_results_["mean_test_score"]
    )


def test_families_are_divided_among_many_workers(data, calls):
    forest, fits = RandomForestClassifier(random_state=0), calls(RandomForestClassifier)
    alone = GridSearchCV(forest, {"n_estimators": [1, 2, 3, 4]}, cv=2, refit=False).fit(*data)
    with joblib.parallel_config("threading"):
        together = clone(alone).set_params(n_jobs=4).fit(*data)
    assert len(fits) == 2 + 4
    assert together.estimate_ == alone.estimate_


@pytest.mark.parametrize("kind", [GridSearchCV, HalvingGridSearchCV])
def test_the_estimate_sees_through_lucky_guessers(kind):
    runs = []
    for seed in range(8):
        y = np.random.default_rng(seed).integers(2, size=200)
        options = (
            {}
            if kind is GridSearchCV
            else {"resource": "constant", "max_resources": 9, "return_train_score": False}
        )
        fitted = kind(
            DummyClassifier(strategy="uniform"), {"random_state": range(26)}, cv=KFold(2), **options
        )
        runs.append((fitted.fit(y[:, None], y).best_score_, *fitted.estimate_[:3]))
    best, score, low, high = np.array(runs).T
    assert best.mean() > 0.555
    assert abs(score.mean() - 0.5) < 0.02
    assert ((low < 0.5) & (high > 0.5)).all()


def test_copies_of_rows_add_no_confidence_if_they_are_grouped(data):
    def width(copies, **fit):
        X, y = (np.repeat(part, copies, axis=0) for part in data)
        held = np.arange(len(y)) >= len(y) // 2
        cv = [(np.flatnonzero(~held), np.flatnonzero(held))]
        found = GridSearchCV(KNeighborsClassifier(1), {}, cv=cv).fit(X, y, **fit).estimate_
        return found.high - found.low

    assert width(8, groups=np.arange(960) // 8) == pytest.approx(width(1), rel=0.2)
    assert width(8) < width(1) / 2


def test_repeats_add_little_confidence(data):
    once, often = (
        GridSearchCV(PIPE, GRID, cv=RepeatedKFold(n_repeats=n, random_state=0)).fit(*data).estimate_
        for n in (1, 6)
    )
    assert often.high - often.low > 0.7 * (once.high - once.low)


def test_a_perfect_score_keeps_an_interval():
    y = np.arange(40) % 2
    found = GridSearchCV(SVC(), {"C": [1, 2]}, cv=GroupKFold(2)).fit(
        y[:, None], y, groups=np.arange(40) // 2
    )
    assert found.estimate_ == (1, pytest.approx(0.839, abs=0.001), 1, 0, "BBC-CV")


def test_it_says_why_there_is_no_estimate(data):
    fitted = GridSearchCV(Peak(), {"x": [1, 2]}, cv=ShuffleSplit(1)).fit(*data)
    assert fitted.estimate_ is None
    assert "No estimate: there is one fold" in str(fitted.summary())


def test_the_summary(data):
    grid = {"x": [0, 1, 2], "stop": [None, "<b>\x1b[2J[red]"]}
    fitted = GridSearchCV(Peak(), grid).fit(*data)
    summary = fitted.summary(top=3)
    assert [row.params["x"] for row in (*summary.top, *summary.tied)] == [2, 2, 1, 2]
    for said in [
        "6 of 6 candidates",
        "31 fits",
        "x=2 is the highest",
        "[red]",
        "folds were resampled",
    ]:
        assert said in str(summary)
        assert said in fitted._repr_mimebundle_()["text/html"]
    assert "\x1b" not in str(summary)
    assert "<b>" not in summary._repr_html_()


def test_secrets_are_never_shown(data, capsys):
    class Remote(Peak):
        def __init__(self, x=0, api_key=None, url=None, client=None):
            super().__init__(x)
            self.api_key, self.url, self.client = api_key, url, client

    grid = {
        "x": [1, 2],
        "api_key": ["hunter2"],
        "url": ["s3://me:hunter2@b/f?token=hunter2"],
        "client": [Remote(api_key="hunter2"), {"password": "hunter2"}],
    }
    fitted = GridSearchCV(Remote(api_key="hunter2"), grid, cv=2, verbose=10).fit(*data)
    log = search.compare([fitted], *data, cv=2)
    shown = [fitted, fitted.summary(), fitted.summary().top, log, log.entries]
    shown += [fitted._repr_mimebundle_(), search.nested_cv(fitted, *data, cv=2)]
    shown += [getattr(fitted, "_repr_html_", str)()]
    for text in map(str, [*shown, capsys.readouterr().out]):
        assert "hunter2" not in text
    assert "api_key='***'" in str(fitted.summary())
    assert fitted.best_params_["api_key"] == "hunter2"


def test_picks_among_ties():
    results = {
        "params": [
            {"alpha": 1, "max_depth": None},
            {"alpha": 5, "max_depth": 3},
            {"alpha": 0.5, "max_depth": 2},
            {"alpha": 9, "max_depth": 1},
        ],
        "split0_test_score": np.array([0.9, 0.91, 0.89, 0.5]),
        "split1_test_score": np.array([0.9, 0.88, 0.9, 0.5]),
        "split2_test_score": np.array([0.8, 0.79, 0.8, 0.5]),
        "mean_test_score": None,
        "mean_fit_time": np.array([2, 3, 1, 0.1]),
        "mean_score_time": np.zeros(4),
    }
    picks = [simplest(), simplest("max_depth"), simplest("-alpha"), simplest(key=len), fastest()]
    assert [pick(results) for pick in picks] == [1, 2, 1, 0, 2]
    with pytest.raises(ValueError, match="but the search varies"):
        simplest("C")(results)


def test_a_pick_chooses_the_model_that_is_refitted(data):
    grid, metrics = {"model__C": [1e4, 1e3, 1e2]}, ["f1", "accuracy"]
    fitted = GridSearchCV(PIPE, grid, scoring=metrics, refit=simplest(metric="accuracy")).fit(*data)
    assert fitted.best_estimator_["model"].C == 100
    assert fitted.best_score_ == fitted.cv_results_["mean_test_accuracy"][2]
    assert fitted.score(*data) == fitted.best_estimator_.score(*data)


@pytest.mark.parametrize("pick", [simplest(), simplest("C"), fastest()])
def test_a_pick_that_cannot_work_is_refused_before_any_fit(data, calls, pick):
    fits = calls(LogisticRegression)
    with pytest.raises(ValueError, match=r"simplest|metric="):
        GridSearchCV(PIPE, {"model__tol": [1]}, scoring=["f1", "recall"], refit=pick).fit(*data)
    assert not fits


def test_hyperband_follows_its_published_schedule(data):
    band = HyperbandSearchCV(
        Peak(),
        {"x": loguniform(0.1, 100)},
        resource="effort",
        max_resources=81,
        cv=2,
        random_state=0,
    )
    assert plan(band).fits == band.fit(*data).n_fits_ == 2 * 206 + 1
    assert [rungs[0] for rungs in band.brackets_] == [(81, 1), (34, 3), (15, 9), (8, 27), (5, 81)]
    assert plan(band).candidates == band.summary().candidates == 143
    closest = min(band.cv_results_["param_x"], key=lambda x: abs(x - 3))
    assert band.best_params_ == {"x": closest, "effort": 81}


def test_hyperband_over_rows_keeps_rare_classes(data):
    y = np.arange(120) < 6
    band = HyperbandSearchCV(PIPE, {"model__C": loguniform(0.1, 10)}, cv=2, random_state=0)
    assert band.fit(data[0], y).n_failed_ == 0
    assert sorted(set(band.cv_results_["n_resources"])) == [13, 40, 120]
    assert clone(band).fit(data[0], y).best_params_ == band.best_params_


@pytest.mark.parametrize(
    "values",
    [loguniform(0.01, 1000), optuna.distributions.FloatDistribution(-50, 50), range(-50, 50)],
)
def test_bayes_homes_in(data, values):
    bayes = BayesSearchCV(Peak(), {"x": values}, n_iter=30, cv=2, random_state=0).fit(*data)
    scores = bayes.cv_results_["mean_test_score"]
    assert plan(bayes).fits == bayes.n_fits_ == 61
    assert np.median(scores[-10:]) > np.median(scores[:10])
    assert bayes.best_score_ > -1


def test_bayes_fits_no_candidate_twice_and_keeps_its_folds(data):
    space = [{"model__C": [1, 10]}, {"model__max_iter": randint(100, 102)}]
    bayes = BayesSearchCV(PIPE, space, n_iter=4, cv=KFold(shuffle=True), random_state=0).fit(*data)
    scores = dict(
        zip(map(str, bayes.cv_results_["params"]), bayes.cv_results_["std_test_score"], strict=True)
    )
    assert len(scores) == 4
    assert scores["{'model__C': 1}"] == scores["{'model__max_iter': 100}"]


def test_adaptive_searches_refuse_spaces_that_mislead(data):
    with pytest.raises(TypeError, match="a range or a choice"):
        BayesSearchCV(PIPE, {"model__C": (0.01, 100)}).fit(*data)
    for kind in (BayesSearchCV, HyperbandSearchCV):
        with pytest.raises(ValueError, match="space is empty"):
            kind(PIPE, {}).fit(*data)


def test_a_candidate_of_two_brackets_is_not_tied_with_itself(data):
    band = HyperbandSearchCV(Peak(), {"x": [2, 3]}, resource="effort", max_resources=9).fit(*data)
    assert ([row.params["x"] for row in band.summary().top], band.summary().tied) == ([3, 2], ())


def test_bayes_says_what_to_install(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(ModuleNotFoundError, match="pip install optuna"):
        BayesSearchCV(PIPE, GRID).fit(*data)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_slow_search_shows_a_bar_on_a_terminal_only(data, monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 0)
    GridSearchCV(PIPE, GRID).fit(*data)
    assert ("/15" in screen.getvalue()) == terminal


def test_a_slow_search_shows_a_bar_in_a_notebook(data, monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr(progress, "_in_notebook", lambda: True)
    monkeypatch.setitem(
        sys.modules, "IPython.display", SimpleNamespace(display=lambda *_, **__: handle)
    )
    monkeypatch.setattr(progress, "DELAY", 0)
    GridSearchCV(PIPE, GRID).fit(*data)
    assert 'max="15"' in shown[0]["text/html"]
    assert shown[-1] == {"text/plain": ""}


@pytest.mark.parametrize(
    "values",
    [
        randint(1, 4),
        [1, 2, 3, 3],
        optuna.distributions.IntDistribution(1, 5, step=2),
        optuna.distributions.FloatDistribution(0.1, 0.3, step=0.1),
        optuna.distributions.CategoricalDistribution([1, 2, 3]),
    ],
)
def test_the_plan_of_a_bayesian_search_stops_when_its_space_is_used_up(data, values):
    bayes = BayesSearchCV(Peak(), {"x": values}, cv=2, random_state=0)
    assert plan(bayes).fits == bayes.fit(*data).n_fits_ == 7
