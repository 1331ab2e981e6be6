import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_validate, train_test_split
from sklearn.tree import DecisionTreeClassifier

import tuneaudit

pytestmark = pytest.mark.matrix


def test_grid_search(trace):
    traced = trace("""
        search = GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=4, scoring="f1").fit(X, y)
    """)
    (found,) = traced.report.to_dict()["searches"]
    assert (found["candidates"], found["folds"], found["fits"], found["failed"]) == (3, 4, 13, 0)
    assert found["best_score"] == pytest.approx(traced.names["search"].best_score_)
    (search,) = traced.report.searches
    assert search.estimate.score <= search.best_score
    assert search.metric == "f1"
    assert traced.report.fits == 13


@pytest.mark.filterwarnings("ignore")
def test_fits_that_fail_before_they_start_are_counted(trace):
    traced = trace('GridSearchCV(Tree(), {"max_depth": [-1, 2]}, cv=3).fit(X, y)  # expect: TUN308')
    assert traced.found == traced.expected
    assert [(s.fits, s.failed) for s in traced.report.searches] == [(7, 3)]


def test_search_that_raises_is_still_recorded(trace):
    traced = trace("""
        try:
            GridSearchCV(Tree(), {"max_depth": [1, -1]}, cv=2, error_score="raise").fit(X, y)
        except ValueError:
            pass
    """)
    assert [(s.fits, s.failed, s.refits) for s in traced.report.searches] == [(3, 0, 0)]


def test_one_candidate_is_no_selection(trace):
    traced = trace('search = GridSearchCV(Tree(), {"max_depth": [2]}, cv=3).fit(X, y)')
    assert not traced.report.findings
    assert traced.report.scores[0].values == pytest.approx([traced.names["search"].best_score_])


def test_fits_inside_an_estimator_are_one_fit(trace):
    traced = trace("""
        stack = StackingClassifier([("tree", Tree())], cv=2)
        GridSearchCV(stack, {"passthrough": [False, True]}, cv=2).fit(X, y)
        RFECV(Tree(), cv=2, step=4).fit(X, y)
    """)
    assert [search.fits for search in traced.report.searches] == [5]


def test_search_inside_a_pipeline(trace):
    traced = trace("""
        make_pipeline(PCA(2), GridSearchCV(Tree(), {"max_depth": [1, 2]}, cv=2)).fit(X, y)
    """)
    assert [search.fits for search in traced.report.searches] == [traced.report.fits] == [5]


def test_halving(trace):
    traced = trace("""
        from sklearn.experimental import enable_halving_search_cv
        from sklearn.model_selection import HalvingGridSearchCV
        search = HalvingGridSearchCV(Tree(), {"max_depth": [1, 2, 3, 4]}, cv=2, factor=2).fit(X, y)
    """)
    (search,), real = traced.report.searches, traced.names["search"]
    assert (search.candidates, search.fits) == (4, 2 * sum(real.n_candidates_) + 1)
    assert search.best_score == pytest.approx(real.best_score_)


def test_candidates_are_totalled_across_searches(trace):
    traced = trace("""
        GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2).fit(X, y)
        GridSearchCV(Tree(), {"max_depth": [3, 4]}, cv=2).fit(X, y)
        GridSearchCV(ExtraTreeClassifier(), {"max_depth": [3, 4]}, cv=2).fit(X, y)
        GridSearchCV(Tree(), {"max_depth": [8, 9]}, cv=2).fit(*load_iris(return_X_y=True))
    """)
    assert [search.candidates_on_rows for search in traced.report.searches] == [6, 6, 6, 2]


def test_loop_written_by_hand(trace):
    traced = trace("""
        means = []
        for depth in (1, 2, 3):
            folds = KFold(4).split(X)
            scores = [Tree(max_depth=depth).fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds]
            means.append(np.mean(scores))
    """)
    (search,) = traced.report.searches
    assert (search.kind, search.candidates, search.folds, search.fits) == ("loop", 3, 4, 12)
    assert search.best_score == pytest.approx(max(traced.names["means"]))
    assert search.estimate


@pytest.mark.parametrize(
    "drive",
    [
        "study.optimize(objective, n_trials=4)",
        "study.optimize(objective, n_trials=4, n_jobs=2)",
        "for _ in range(4): study.tell(trial := study.ask(), objective(trial))",
    ],
)
def test_optuna(trace, drive):
    pytest.importorskip("optuna")
    traced = trace(f"""
        import optuna
        def objective(trial):
            model = Ridge(trial.suggest_float("alpha", 0.1, 900, log=True))
            return -cross_val_score(model, X, y, cv=3, scoring="neg_mean_squared_error").mean()
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        {drive}
        cross_val_score(Ridge(**study.best_params), X, y, cv=2)  # expect: TUN202
    """)
    (search,) = traced.report.searches
    assert (search.candidates, search.folds, search.fits, search.maximise) == (4, 3, 12, False)
    assert search.best_score == pytest.approx(traced.names["study"].best_value)
    assert search.estimate.score >= search.best_score
    assert traced.found == traced.expected


@pytest.mark.filterwarnings("ignore")
def test_scikit_optimize(trace):
    pytest.importorskip("skopt", exc_type=ImportError)
    traced = trace("""
        from skopt import BayesSearchCV
        options = dict(n_iter=3, cv=2, random_state=0, optimizer_kwargs={"n_initial_points": 3})
        BayesSearchCV(RidgeClassifier(), {"alpha": (0.1, 9.0)}, **options).fit(X, y)
    """)
    assert [(s.candidates, s.fits) for s in traced.report.searches] == [(3, 7)]


def test_our_searches(trace):
    traced = trace("""
        from tuneaudit.search import GridSearchCV, compare, holdout, nested_cv
        train, test = holdout(X, y)
        search = GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2)
        nested = nested_cv(search, train.X, train.y, cv=2)
        compared = compare({"tree": search, "ridge": RidgeClassifier()}, train.X, train.y, cv=2)
        search.fit(train.X, train.y)
        final = test.score(search)
    """)
    names, report = traced.names, traced.report
    assert (
        report.fits
        == sum(names[n].n_fits_ for n in ("compared", "search")) + names["nested"].n_fits
    )
    assert report.searches[-1].estimate == names["search"].estimate_
    assert [(h["rows"], h["looks"]) for h in report.to_dict()["holdouts"]] == [(60, 1)]
    assert not traced.found
    assert not traced.unobserved


def grid():
    return GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3]}, cv=2)


class TestWatch:
    X, y = load_iris(return_X_y=True)

    def test_it_is_the_same_search(self):
        plain, watched = grid().fit(self.X, self.y), tuneaudit.watch(grid()).fit(self.X, self.y)
        assert isinstance(watched, GridSearchCV)
        assert repr(watched) == repr(plain)
        assert pickle.dumps(watched.best_estimator_) == pickle.dumps(plain.best_estimator_)
        assert [search.fits for search in watched.report.searches] == [7]

    def test_a_clone_starts_afresh_and_a_pickle_remembers(self):
        X_train, X_test, y_train, y_test = train_test_split(self.X, self.y, random_state=0)
        watched = tuneaudit.watch(grid()).fit(X_train, y_train)
        assert clone(watched).report.fits == 0
        restored = pickle.loads(pickle.dumps(watched))
        score = restored.score(X_test, y_test)
        assert restored.report.fits == 7
        assert (score,) in [verdict.values for verdict in restored.report.scores]
        assert [holdout["looks"] for holdout in restored.report.to_dict()["holdouts"]] == [1]

    def test_it_finds_a_search_that_saw_its_test_rows(self):
        _, X_test, _, y_test = train_test_split(self.X, self.y, random_state=0)
        watched = tuneaudit.watch(grid()).fit(self.X, self.y)
        watched.score(X_test, y_test)
        assert {"TUN104", "TUN203"} <= {found.code for found in watched.report.findings}

    def test_nested_and_under_an_audit(self):
        with tuneaudit.audit(show=False) as run:
            result = cross_validate(tuneaudit.watch(grid()), self.X, self.y, return_estimator=True)
        assert [search.report.fits for search in result["estimator"]] == [7] * 5
        assert run.report.fits == 35
        assert np.array_equal(
            result["test_score"], cross_validate(grid(), self.X, self.y)["test_score"]
        )

    def test_it_watches_our_own_searches(self):
        from tuneaudit import search

        ours = search.GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2, 3]}, cv=2)
        watched = tuneaudit.watch(ours).fit(self.X, self.y)
        assert watched.report.fits == watched.n_fits_ == 7

    def test_it_refuses_what_is_no_search(self):
        with pytest.raises(TypeError, match="takes a search object"):
            tuneaudit.watch(DecisionTreeClassifier())


def test_a_search_that_is_also_compared_counts_its_candidates_once(trace):
    traced = trace("""
        from tuneaudit.search import GridSearchCV, compare
        search = GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2).fit(X, y)
        compare({"tree": search, "ridge": RidgeClassifier()}, X, y, cv=2, baselines=False)
    """)
    assert json.loads(traced.report.to_json())["searches"][-1]["candidates_on_rows"] == 4


def test_a_holdout_by_group_goes_with_folds_by_group(trace):
    traced = trace("""
        from sklearn.model_selection import GroupKFold
        from tuneaudit.search import GridSearchCV, holdout
        train, test = holdout(X, y, groups=np.arange(len(y)) // 5)
        search = GridSearchCV(Tree(), {"max_depth": [1, 2]}, cv=GroupKFold(2))
        test.score(search.fit(train.X, train.y, groups=train.groups))
    """)
    assert traced.report.scores[0].trust == "traced"
