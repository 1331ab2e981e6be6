"""Each price must be the score that the program gives once it is corrected by hand."""

import pickle
import runpy

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import tuneaudit
from tuneaudit.report.audit.inputs import Measured, Unmeasured

PRELUDE = """
import numpy as np, pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, log_loss, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV, KFold, ShuffleSplit, cross_val_predict, cross_val_score, train_test_split)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier

rng = np.random.default_rng(0)
X, y = rng.normal(size=(120, 200)) * rng.uniform(1, 9, 200), rng.integers(2, size=120)
rare = (np.arange(120) % 6 == 0).astype(int)
model, select = LogisticRegression(max_iter=1000), SelectKBest(k=10)
copier = RandomOverSampler(random_state=0)
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)\n"
FIT = "model.fit(X_train, y_train)\n"
SCORE = "score = model.score(X_test, y_test)\n"
LOSS = "score = log_loss(y_test, model.predict_proba(X_test))\n"
SELECT = "X = select.fit_transform(X, y)\n"
PIPE = "model = make_pipeline(select, model)\n"
CV = "score = cross_val_score(model, X, y).mean()\n"
RARE = "y, model = rare, KNeighborsClassifier(3)\n"
SMOTE = "X, y = SMOTE(random_state=0).fit_resample(X, y)\n"
SMOTE_PIPE = "model = make_pipeline(SMOTE(random_state=0), model)\n"
STRATIFIED = SPLIT.replace("random_state", "stratify=y, random_state")
SEEDED = "np.random.seed(3)\nmodel = DecisionTreeClassifier(max_features=1)\n"
FRAME = """
X = pd.DataFrame(X[:, :4], columns=list("abcd"))
X.loc[::7, "a"] = np.nan
"""
SCALED_FRAME = "X = pd.DataFrame(MinMaxScaler().fit_transform(X))\n"
TEXT = """
X = [" ".join(f"w{n}" for n in rng.integers(300, size=12)) for _ in y]
vectorizer = TfidfVectorizer()
"""
FOLD_LOOP = """
scores = []
for train, test in KFold(4, shuffle=True, random_state=0).split(X):
    model.fit(X[train], y[train])
    scores.append(accuracy_score(y[test], model.predict(X[test])))
score = np.mean(scores)
"""
SEARCH = """
search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_features": [1, 3, 9]}, cv=3)
"""

CASES = {
    "selection before a split": (
        "TUN101",
        SELECT + SPLIT + FIT + SCORE,
        PIPE + SPLIT + FIT + SCORE,
    ),
    "two steps and a probability": (
        "TUN101",
        "X = PCA(5, random_state=0).fit_transform(StandardScaler().fit_transform(X))\n"
        f"{SPLIT}{FIT}score = roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])",
        "model = make_pipeline(StandardScaler(), PCA(5, random_state=0), model)\n"
        f"{SPLIT}{FIT}score = roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])",
    ),
    "fitted on all, applied to each side": (
        "TUN101",
        f"select.fit(X, y)\n{SPLIT}X_train, X_test = select.transform(X_train), "
        f"select.transform(X_test)\n{FIT}{LOSS}",
        PIPE + SPLIT + FIT + LOSS,
    ),
    "a function, and a frame around its result": (
        "TUN101",
        f"X = pd.DataFrame(scale(X))\n{SPLIT}{FIT}{LOSS}",
        f"model = make_pipeline(StandardScaler(), model)\n{SPLIT}{FIT}{LOSS}",
    ),
    "a function that only the library model knows": (
        "TUN101",
        f"from scipy.stats import zscore\nX = zscore(X)\n{SPLIT}{FIT}{LOSS}",
        f"model = make_pipeline(StandardScaler(), model)\n{SPLIT}{FIT}{LOSS}",
    ),
    "some columns of a frame": (
        "TUN101",
        f"{FRAME}X[['a']] = SimpleImputer().fit_transform(X[['a']])\n"
        f"X[['a', 'b']] = MinMaxScaler().fit_transform(X[['a', 'b']])\n{SPLIT}{FIT}{LOSS}",
        f"{FRAME}steps = make_pipeline(SimpleImputer(), MinMaxScaler())\n"
        "columns = make_column_transformer((steps, ['a', 'b']), remainder='passthrough')\n"
        f"model = make_pipeline(columns, model)\n{SPLIT}{FIT}{LOSS}",
    ),
    "column by column": (
        "TUN101",
        f"{FRAME}X = X.dropna(axis=1)\nfor c in X: X[c] = scale(X[[c]])\n{SPLIT}{FIT}{LOSS}",
        f"{FRAME}X, model = X.dropna(axis=1), make_pipeline(StandardScaler(), model)\n"
        f"{SPLIT}{FIT}{LOSS}",
    ),
    "text": (
        "TUN101",
        f"{TEXT}X = vectorizer.fit_transform(X)\n{SPLIT}{FIT}{LOSS}",
        f"{TEXT}model = make_pipeline(vectorizer, model)\n{SPLIT}{FIT}{LOSS}",
    ),
    "slices": (
        "TUN101",
        f"{SELECT}X_train, X_test, y_train, y_test = X[:90], X[90:], y[:90], y[90:]\n{FIT}{LOSS}",
        f"{PIPE}X_train, X_test, y_train, y_test = X[:90], X[90:], y[:90], y[90:]\n{FIT}{LOSS}",
    ),
    "numpy's global seed": (
        "TUN101",
        SEEDED + SELECT + SPLIT + FIT + SCORE,
        SEEDED + PIPE + SPLIT + FIT + SCORE,
    ),
    "a shuffled splitter and a scorer": (
        "TUN102",
        SELECT + CV.replace("y)", "y, cv=ShuffleSplit(4, random_state=0), scoring='roc_auc')"),
        PIPE + CV.replace("y)", "y, cv=ShuffleSplit(4, random_state=0), scoring='roc_auc')"),
    ),
    "a loop over folds": ("TUN102", SELECT + FOLD_LOOP, PIPE + FOLD_LOOP),
    "pooled predictions": (
        "TUN102",
        SELECT + "score = f1_score(y, cross_val_predict(model, X, y), average='macro')",
        PIPE + "score = f1_score(y, cross_val_predict(model, X, y), average='macro')",
    ),
    "a search": (
        "TUN102",
        SELECT + "score = GridSearchCV(model, {'C': [0.001, 1]}).fit(X, y).best_score_",
        PIPE + "space = {'logisticregression__C': [0.001, 1]}\n"
        "score = GridSearchCV(model, space).fit(X, y).best_score_",
    ),
    "a search before a test score": (
        "TUN101",
        f"{SELECT}model = GridSearchCV(model, {{'C': [1e-6, 1]}}, scoring='neg_log_loss')\n"
        f"{SPLIT}{FIT}{LOSS}",
        f"{PIPE}space = {{'logisticregression__C': [1e-6, 1]}}\n"
        f"model = GridSearchCV(model, space, scoring='neg_log_loss')\n{SPLIT}{FIT}{LOSS}",
    ),
    "SMOTE before a split": (
        "TUN103",
        RARE + SMOTE + STRATIFIED + FIT + SCORE,
        RARE + SMOTE_PIPE + STRATIFIED + FIT + SCORE,
    ),
    "SMOTE before folds": ("TUN103", RARE + SMOTE + CV, RARE + SMOTE_PIPE + CV),
    "copies, then a step, then a split": (
        "TUN103",
        f"{RARE}X, y = copier.fit_resample(X, y)\n{SELECT}{SPLIT}{FIT}{LOSS}",
        f"{RARE}model = make_pipeline(copier, select, model)\n{SPLIT}{FIT}{LOSS}",
    ),
    "a refit on the test rows": (
        "TUN105",
        f"{SPLIT}X_train = select.fit_transform(X_train, y_train)\n"
        f"X_test = select.fit_transform(X_test, y_test)\n{FIT}{LOSS}",
        PIPE + SPLIT + FIT + LOSS,
    ),
    "the winner cross-validated again": (
        "TUN202",
        f"{SEARCH}model = search.fit(X, y).best_estimator_\n{CV}",
        f"{SEARCH}model = search\n{CV}",
    ),
}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tables this small, threads cost far more than they save."""
    import sklearn.neighbors  # noqa: F401  (Only libraries that are loaded can be limited.)

    with threadpool_limits(1):
        yield


@pytest.fixture
def run(tmp_path):
    def run(program):
        path = tmp_path / f"program{len(list(tmp_path.iterdir()))}.py"
        path.write_text(PRELUDE + program)
        return runpy.run_path(str(path))

    return run


@pytest.fixture
def audited(run):
    def audited(program, code, measure=True):
        with tuneaudit.audit(measure=measure, show=False) as audit:
            names = run(program)
        finding = next(item for item in audit.report.findings if item.code == code)
        return finding.measured, names, audit.report

    return audited


@pytest.mark.parametrize(("code", "leaky", "corrected"), CASES.values(), ids=CASES)
def test_the_price_is_what_the_corrected_program_scores(run, audited, code, leaky, corrected):
    measured, names, _ = audited(leaky, code)
    expected = run(corrected)["score"]
    assert isinstance(measured, Measured), measured
    assert measured.reported == pytest.approx(names["score"], abs=1e-12)
    assert measured.leak_free == pytest.approx(expected, abs=1e-12)
    assert measured.leak_free != measured.reported


def test_noise_features_selected_before_cross_validation_are_worth_a_coin_flip(run, audited):
    noise = "X, y, select = rng.normal(size=(100, 6000)), np.arange(100) % 2, SelectKBest(k=30)\n"
    measured, _, report = audited(noise + SELECT + CV, "TUN102")
    assert measured.reported > 0.8
    assert 0.4 <= measured.leak_free <= 0.6
    assert measured.leak_free == pytest.approx(run(noise + PIPE + CV)["score"], abs=1e-12)
    assert measured.stands_out
    assert report.scores[0].leak_free == report.to_dict()["findings"][0]["measured"]["leak_free"]
    for shown in (str(report), report.to_markdown(), report.to_html()):
        assert f"is {measured.leak_free:.3f} leak-free" in " ".join(shown.split())  # It may wrap.


def test_scaling_the_breast_cancer_data_before_the_split_is_within_noise(audited):
    load = "X, y = load_breast_cancer(return_X_y=True)\nX = StandardScaler().fit_transform(X)\n"
    measured, *_ = audited(load + SPLIT + FIT + SCORE, "TUN101")
    assert measured.stands_out is False


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (f"X = (X - X.mean(0)) / X.std(0)\n{SPLIT}{FIT}{SCORE}", "the program's own code"),
        (
            f"{SELECT}{SPLIT}{FIT}f1_score(y_test, model.decision_function(X_test) > 1)",
            "changed the predictions",
        ),
        (
            f"{SCALED_FRAME}X[0] = X[0] ** 2\n{SPLIT}{FIT}{SCORE}",
            "columns that `MinMaxScaler` made",
        ),
    ],
)
def test_what_cannot_be_replayed_is_named(audited, program, reason):
    measured, *_ = audited(program, "TUN101")
    assert isinstance(measured, Unmeasured)
    assert reason in measured.reason


def test_replays_change_nothing_and_count_as_nothing(audited):
    def after(measure):
        measured, names, report = audited(CASES["numpy's global seed"][1], "TUN101", measure)
        assert (measured is not None) == measure
        objects = pickle.dumps([names[name] for name in ("model", "select", "X")])
        return objects, np.random.random(), report.fits, len(report.holdouts[0].looks)

    assert after(True) == after(False)


def test_each_line_that_scores_is_priced_and_the_finding_gives_the_clearest(audited):
    guessing = "KNeighborsClassifier(90).fit(X_train, y_train).score(X_test, y_test)"
    measured, _, report = audited(f"{SELECT}{SPLIT}{FIT}{LOSS}{guessing}", "TUN101")
    assert measured.metric == "log_loss"
    loss, guess = report.scores
    assert (loss.price.corrected, guess.price.corrected) == (measured.corrected, guess.values[0])
    # The second model also reuses the test rows, and no replay takes that out.
    assert (measured.remaining, loss.leak_free) == (("TUN204",), None)
    assert "leak-free" not in str(report) + report.to_html() + report.to_markdown()


def test_each_leak_gets_its_share_of_the_gap(audited):
    *_, report = audited("X = StandardScaler().fit_transform(X)\n" + SELECT + CV, "TUN102")
    selector, scaler = report.findings
    assert "`select`" in selector.message and "`select`" in report.scores[0].reason
    whole = selector.measured.reported - selector.measured.leak_free
    assert selector.measured.share + scaler.measured.share == pytest.approx(whole)
    assert abs(scaler.measured.share) < 0.02 < 0.1 < selector.measured.share
    assert scaler.measured.matters is False


UPSAMPLED = """
from sklearn.utils import resample
df = pd.DataFrame(X[:, :5]).assign(y=rare)
df = pd.concat([df[df.y == 0], resample(df[df.y == 1], n_samples=100, random_state=0)])
X, y, model = df.drop(columns="y"), df.y, DecisionTreeClassifier(random_state=0)
"""
SCALED = (
    "step = MinMaxScaler()\nX_train, X_test = step.fit_transform(X_train), step.transform(X_test)\n"
)
F1 = "score = f1_score(y_test, model.predict(X_test))\n"


@pytest.mark.parametrize(
    "rest",
    [
        SPLIT + FIT + F1,
        SPLIT + SCALED + FIT + F1,
        "X = MinMaxScaler().fit_transform(X)\n" + SPLIT + FIT + F1,
        CV.replace("y)", "y, scoring='f1')"),
    ],
    ids=["holdout", "honest step", "leaky step", "folds"],
)
def test_noise_that_was_upsampled_by_hand_scores_as_noise_does(audited, rest):
    measured, *_ = audited(UPSAMPLED + rest, "TUN103")
    assert measured.leak_free < 0.35 < 0.8 < measured.reported
    assert measured.matters


VISITS = """
who = rng.integers(120, size=600)
df = pd.DataFrame(X[who, :4], columns=list("abcd"))
df = df.assign(patient_id=who, pulse=rng.normal(size=600), y=y[who])
X, y, model = df[[*"abcd", "pulse"]], df.y, DecisionTreeClassifier(random_state=0)
"""
REPEATS = """
rows = rng.integers(120, size=600)
X, y, model = X[rows, :5], y[rows], DecisionTreeClassifier(random_state=0)
"""


@pytest.mark.parametrize("rest", [SPLIT + FIT + SCORE, CV], ids=["holdout", "folds"])
@pytest.mark.parametrize(
    ("code", "data"), [("TUN108", VISITS), ("TUN111", REPEATS)], ids=["entities", "copies"]
)
def test_coin_flips_score_as_such_once_their_rows_are_kept_together(audited, code, data, rest):
    measured, *_ = audited(data + rest, code)
    assert 0.3 < measured.leak_free < 0.7 < 0.85 < measured.reported
    assert measured.stands_out


def test_entities_are_kept_together_in_the_test_rows_as_well_as_in_a_search(audited):
    search = SEARCH.replace("[1, 3, 9]", "[4, 5]") + "model = search\n"
    _, _, report = audited(VISITS + SPLIT + search + FIT + SCORE, "TUN108")
    test = report.scores[0]
    assert (test.ground, test.price.stands_out) == ("test", True)
    assert test.price.corrected < 0.7 < 0.85 < test.price.reported


@pytest.mark.parametrize("scored", ["model.score(X_test, y_test)", "accuracy_score(y_test, p)"])
def test_a_choice_on_the_test_rows_is_priced_without_a_refit(audited, scored):
    sweep = f"""
fits, scores = [], []
class Counted(DecisionTreeClassifier):
    def fit(self, X, y):
        fits.append(self)
        return super().fit(X, y)
for n in range(1, 21):
    model = Counted(max_features=n, random_state=0).fit(X_train, y_train)
    p = model.predict(X_test)
    scores.append({scored})
"""
    measured, names, _ = audited(SPLIT + sweep, "TUN203")
    assert len(names["fits"]) == 20
    assert measured.reported == max(names["scores"])
    assert np.mean(names["scores"]) - 0.08 < measured.leak_free < measured.reported - 0.05
