"""Whatever scikit-learn's searches take, ours take, with the same scores to the last bit."""

import pickle
import re
from inspect import signature

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.stats import loguniform
from sklearn import model_selection
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, recall_score
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from tuneaudit import search

PIPE = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression())])
GRID = {"model__C": [0.001, 0.1, 10]}
CLASSIC = ["GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"]


@pytest.mark.parametrize("kind", CLASSIC)
def test_constructors_match(kind):
    theirs = str(signature(getattr(model_selection, kind)))
    assert str(signature(getattr(search, kind))) == f"{theirs[:-1]}, early_stopping=False)"
    assert repr(getattr(search, kind)(PIPE, GRID)) == repr(
        getattr(model_selection, kind)(PIPE, GRID)
    )


@pytest.mark.parametrize(
    ("kind", "space", "options"),
    [
        ("RandomizedSearchCV", {"model__C": loguniform(1e-3, 10)}, {"n_iter": 4}),
        ("HalvingGridSearchCV", {"model__C": np.logspace(-3, 1, 6)}, {}),
        ("HalvingGridSearchCV", GRID, {"resource": "model__max_iter", "max_resources": 9}),
        ("HalvingRandomSearchCV", {"model__C": loguniform(1e-3, 10)}, {"factor": 2.5}),
    ],
)
def test_the_same_seed_gives_the_same_search(same, data, kind, space, options):
    assert same(PIPE, space, *data, kind=kind, random_state=3, **options).estimate_


def test_lists_of_grids_and_steps_as_parameters(same, data):
    grids = [
        {"scale": [MinMaxScaler(), "passthrough", None], **GRID},
        {"scale": [PCA(), SelectKBest(k=2)], "model": [SVC()], "model__C": [1, 10]},
        {"scale": [PCA()], "scale__n_components": [1, 0.9], "verbose": [False]},
        {},
    ]
    same(PIPE, grids, *data, return_train_score=True)


@pytest.mark.parametrize("refit", ["roc_auc", False, lambda results: 1])
def test_several_metrics(same, data, refit):
    metrics = ["accuracy", "roc_auc", "f1", "neg_log_loss", "jaccard"]
    fitted = same(PIPE, GRID, *data, scoring=metrics, refit=refit, return_train_score=True)
    assert (fitted.estimate_ is None) == (refit is False)
    assert ("several metrics" in fitted.no_estimate_) == (refit is False)
    assert "3 of 3 candidates" in str(fitted.summary())


def test_a_function_as_scorer_sees_the_whole_pipeline_and_the_raw_rows(same, data):
    def scorer(model, X, y):
        return {"own": model["scale"].mean_[0] + X.sum(), "accuracy": model.score(X, y)}

    grid = {"model__C": [-1, 0.1, 10]}
    assert same(PIPE, grid, *data, scoring=scorer, refit="accuracy").estimate_.method == "BBC-F"


def test_groups_and_weights(same, data):
    weights, groups = np.linspace(0, 2, 120), np.arange(120) // 4
    same(
        PIPE, GRID, *data, cv=GroupKFold(3), fit={"groups": groups, "model__sample_weight": weights}
    )
    for model in (LogisticRegression(), SVC()):
        same(model, {"C": [0.1, 1, 10]}, *data, fit={"sample_weight": weights})


def test_metadata_routing(same, data):
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            LogisticRegression().set_fit_request(sample_weight=True),
        )
        scorer = get_scorer("accuracy").set_score_request(sample_weight=True)
        fit = {"sample_weight": np.linspace(0, 2, 120), "groups": np.arange(120) // 4}
        grid = {"logisticregression__C": [0.01, 1]}
        same(model, grid, *data, cv=GroupKFold(3), scoring=scorer, fit=fit)


@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_failed_fits_get_the_error_score(same, data, error_score):
    grid = {"scale": [PCA(2), PCA(99)], "model__C": [-1, 1]}
    fitted = same(PIPE, grid, *data, error_score=error_score, scoring=["f1", "recall"], refit="f1")
    assert (fitted.n_fits_, fitted.n_failed_) == (13, 9)


def test_a_step_that_fails_on_the_test_rows_is_a_scoring_failure(same, data):
    X = np.arange(120)[:, None] // 40
    grid = {"scale": [OneHotEncoder()], "scale__handle_unknown": ["error", "ignore"], **GRID}
    assert same(PIPE, grid, X, data[1], cv=KFold(3)).n_failed_ == 0


def test_sparse_rows_text_and_frames(same, data):
    X, y = data
    same(SVC(), {"C": [0.1, 1, 10]}, sparse.csr_matrix(X), y)
    texts = [
        " ".join(f"w{at}{round(value)}".replace("-", "n") for at, value in enumerate(row))
        for row in X
    ]
    model = Pipeline([("words", TfidfVectorizer()), ("model", MultinomialNB())])
    grid = {"words__ngram_range": [(1, 1), (1, 2)], "model__alpha": [0.1, 1]}
    same(model, grid, texts, ["yes" if label else "no" for label in y])
    frame = pd.DataFrame(
        {"size": X[:, 0], "kind": X[:, 1].round().astype(str)}, index=-np.arange(120)
    )
    encoder = OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    columns = make_column_transformer((encoder, ["kind"]), remainder="passthrough")
    grid = {"scale": [columns.set_output(transform="pandas")], **GRID}
    labels = pd.Series(y).map({0: "no", 1: "yes"})
    same(PIPE, grid, frame, labels, scoring=["accuracy", "roc_auc"], refit="roc_auc")


class RecallPipeline(Pipeline):
    def score(self, X, y):
        return recall_score(y, self.predict(X))


def test_a_pipeline_with_a_score_of_its_own(same, data):
    grid = {"model__class_weight": [None, {0: 1, 1: 9}]}
    assert same(RecallPipeline(PIPE.steps), grid, *data).best_index_ == 1
    outer = Pipeline([("first", MinMaxScaler()), ("rest", RecallPipeline(PIPE.steps))])
    same(outer, {"rest__model__class_weight": grid["model__class_weight"]}, *data)


def test_a_step_that_returns_a_generator(same, data):
    texts = [f"W{at % 7} w{label}{at % 2}" for at, label in enumerate(data[1])]
    lower = FunctionTransformer(lambda texts: (text.lower() for text in texts))
    model = make_pipeline(lower, TfidfVectorizer(), LogisticRegression())
    assert same(model, {"tfidfvectorizer__binary": [True, False]}, texts, data[1]).n_failed_ == 0


class Drifting(StandardScaler):
    def transform(self, X):
        self.calls_ = getattr(self, "calls_", 0) + 1
        return X + self.calls_


@pytest.mark.parametrize(
    "step", [IterativeImputer(sample_posterior=True, random_state=0, max_iter=1), Drifting()]
)
@pytest.mark.parametrize(
    "options",
    [
        {"scoring": lambda model, X, y: model.predict_proba(X).std()},
        {"scoring": ["accuracy", "roc_auc", "neg_log_loss"], "refit": "roc_auc"},
    ],
)
def test_a_step_that_transform_changes(same, data, step, options):
    X = np.where(np.random.default_rng(0).random((120, 3)) < 0.2, np.nan, data[0][:, :3])
    X = np.nan_to_num(X) if isinstance(step, Drifting) else X
    same(PIPE, {"scale": [step], **GRID}, X, data[1], cv=2, return_train_score=True, **options)


def test_groups_with_missing_values(same, data):
    groups = np.array([None if at % 9 == 0 else f"g{at % 5}" for at in range(120)], dtype=object)
    assert same(PIPE, GRID, *data, fit={"groups": groups}).estimate_


@pytest.mark.parametrize("verbose", [1, 2, 3, 10])
@pytest.mark.parametrize("train", [True, False])
@pytest.mark.parametrize("scoring", [None, ["f1", "accuracy"]])
def test_verbose_prints_the_same(data, capsys, verbose, train, scoring):
    def printed(module):
        options = {"verbose": verbose, "return_train_score": train, "scoring": scoring}
        module.GridSearchCV(PIPE, {"model__C": [1, 2]}, cv=2, refit=False, **options).fit(*data)
        return re.sub(r"time= *[\d.]+s", "", capsys.readouterr().out)

    assert printed(search) == printed(model_selection)


def test_imbalanced_learn_pipelines(same, data):
    pipeline = pytest.importorskip("imblearn.pipeline")
    from imblearn.over_sampling import SMOTE

    model = pipeline.Pipeline([PIPE.steps[0], ("smote", SMOTE(random_state=0)), PIPE.steps[1]])
    y = data[1] * (np.arange(120) % 2)
    same(model, {"smote__k_neighbors": [2, 3], **GRID}, data[0], y, return_train_score=True)


def test_other_shapes_of_problem(same, data):
    X, y = data
    same(KMeans(n_init=1, random_state=0), {"n_clusters": [2, 3]}, X)
    same(make_pipeline(StandardScaler(), PCA()), {"pca__n_components": [1, 2]}, X)
    same(SVC(kernel="precomputed"), {"C": [0.1, 1]}, X @ X.T, y)
    same(make_pipeline(SVC(kernel="precomputed")), {"svc__C": [0.1, 1]}, X @ X.T, y)
    same(Ridge(), {"alpha": [1, 100]}, X[:, :4], X[:, 4:])
    assert same(Ridge(), {"alpha": [1, 100]}, X[:, :4], X[:, 4].astype(object)).estimate_
    for labels in (1 * (X[:, 4:] > 0), sparse.csr_matrix(1 * (X[:, 4:] > 0))):
        assert same(OneVsRestClassifier(SVC()), {}, X, labels, scoring="f1_macro").estimate_
    same(PIPE, GRID, X.tolist(), y.tolist(), cv=[(list(range(80)), list(range(80, 120)))])
    same(
        PIPE,
        GRID,
        X.astype(np.float32),
        y,
        cv=PredefinedSplit(np.arange(120) % 3 - 1),
        scoring="roc_auc",
    )


def test_a_global_seed_gives_the_same_unseeded_models(data):
    def run(module):
        np.random.seed(0)
        fitted = module.RandomizedSearchCV(
            DecisionTreeClassifier(max_features=1),
            {"max_depth": range(1, 30)},
            n_iter=4,
            cv=KFold(3, shuffle=True),
        ).fit(*data)
        return fitted.cv_results_["mean_test_score"].tolist()

    assert run(search) == run(model_selection)


@pytest.mark.skipif(not hasattr(search.GridSearchCV, "set_callbacks"), reason="no callbacks yet")
def test_callbacks_see_what_they_see_in_sklearn(data):
    from sklearn.callback import FitCallback

    class Tasks(FitCallback):
        def __init__(self):
            self.names = []

        def setup(self, estimator, context): ...

        def teardown(self, estimator, context): ...

        def on_fit_task_begin(self, estimator, context):
            self.names.append(context.task_name)

        def on_fit_task_end(self, estimator, context): ...

    ours, theirs = Tasks(), Tasks()
    model_selection.GridSearchCV(PIPE, GRID).set_callbacks(theirs).fit(*data)
    fitted = search.GridSearchCV(PIPE, GRID).set_callbacks(ours).fit(*data)
    assert ours.names == theirs.names
    assert (fitted.n_fits_, fitted.estimate_.method) == (16, "BBC-F")


def test_a_pickle_keeps_the_results_and_not_the_folds(data):
    fitted = search.GridSearchCV(PIPE, GRID).fit(*data)
    loaded = pickle.loads(pickle.dumps(fitted))
    assert str(loaded.summary()) == str(fitted.summary())
    assert len(fitted.fold_indices_) == 5
    assert not hasattr(loaded, "fold_indices_")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("GridSearchCV", {}),
        ("RandomizedSearchCV", {"n_iter": 1, "random_state": 0}),
        ("HalvingGridSearchCV", {"min_resources": "smallest", "random_state": 0}),
        ("HalvingRandomSearchCV", {"n_candidates": 1, "random_state": 0}),
        ("HyperbandSearchCV", {"factor": 100, "random_state": 0}),
        ("BayesSearchCV", {"n_iter": 1, "random_state": 0}),
    ],
)
@pytest.mark.parametrize(("model", "name"), [(Ridge(), "alpha"), (LogisticRegression(), "C")])
def test_estimator_checks(kind, options, model, name):
    def failures(module, kind, options):
        subject = getattr(module, kind)(model, {name: [1.0]}, cv=2, error_score="raise", **options)
        checks = check_estimator(subject, on_fail=None, on_skip=None)
        return {check["check_name"] for check in checks if check["status"] == "failed"}

    failed = failures(search, kind, options)
    # Up to 1.8, scikit-learn's halving searches fail some checks before our code is reached.
    assert not failed or (
        kind.startswith("Halving") and failed <= failures(model_selection, kind, options)
    )
