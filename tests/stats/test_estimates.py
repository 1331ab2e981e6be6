import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, get_scorer, make_scorer

from tuneaudit.search.metrics import metric_of
from tuneaudit.stats.estimates import from_fold_scores
from tuneaudit.stats.intervals import StandardError, score_interval, student, wilson
from tuneaudit.stats.jackknife import jackknife
from tuneaudit.stats.metrics import limits_of, metric_name
from tuneaudit.stats.winners import edges, tied_with

ANY_CLASSES = (
    "accuracy balanced_accuracy f1_macro f1_micro f1_weighted precision_macro recall_weighted"
)
SCORERS = [
    *(
        (name, 3)
        for name in [*ANY_CLASSES.split(), "matthews_corrcoef", "neg_log_loss", "roc_auc_ovr"]
    ),
    *((name, 2) for name in ["f1", "precision", "recall", "roc_auc", "average_precision"]),
    *((name, 2) for name in ["neg_log_loss", "neg_brier_score"]),
    (make_scorer(fbeta_score, beta=2, pos_label=0), 2),
    *((name, 0) for name in ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"]),
    *((name, 0) for name in ["neg_mean_absolute_error", "neg_mean_absolute_percentage_error"]),
]


@pytest.mark.filterwarnings("ignore:Precision is ill-defined")
@pytest.mark.parametrize(("scoring", "classes"), SCORERS)
def test_influence_is_the_derivative_of_sklearns_metric(scoring, classes):
    random = np.random.default_rng(0)
    X = random.integers(4, size=(60, 2))
    y = X[:, 0] + random.normal(size=60)
    y = np.digitize(y, [1.2, 2.2][: classes - 1]) if classes else y
    model = (LogisticRegression() if classes else Ridge()).fit(X, y)
    scorer, weights, nudge = get_scorer(scoring), random.uniform(0.5, 2, 60), random.normal(size=60)
    up, down = (scorer(model, X, y, sample_weight=weights * (1 + h * nudge)) for h in (1e-5, -1e-5))
    metric = metric_of(scorer)
    influence = metric.influence(y, metric.respond(model, X), weights)
    assert influence @ nudge == pytest.approx((up - down) / 2e-5, rel=1e-5)
    assert influence.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 100, 1000])
def test_student(degrees):
    assert student(degrees) == pytest.approx(
        stats.t.ppf(0.975, degrees), rel=2e-3 if degrees > 500 else 1e-6
    )


@pytest.mark.parametrize("right", [0, 17, 20])
def test_wilson(right):
    expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert wilson(right / 20, 20) == pytest.approx(tuple(expected), abs=1e-6)


def bbc_f(table, *, maximise=True, **options):
    means = np.mean(table, axis=1) * (1 if maximise else -1)
    winner = int(np.nan_to_num(means, nan=-np.inf).argmax())
    return from_fold_scores(table, winner, maximise=maximise, **options)


def test_bbc_f_removes_the_optimism_of_independent_noise():
    tables = np.random.default_rng(0).normal(0.5, 0.05, (60, 40, 5))
    assert tables.mean(axis=2).max(axis=1).mean() > 0.54
    assert np.mean([bbc_f(table).score for table in tables]) == pytest.approx(0.5, abs=0.01)
    loss, gain = bbc_f(-tables[0], maximise=False), bbc_f(tables[0])
    assert loss[:4] == pytest.approx((-gain.score, -gain.high, -gain.low, gain.optimism))


def test_repeating_the_same_folds_adds_no_confidence():
    table = np.random.default_rng(0).normal(0.5, 0.05, (40, 5))
    assert bbc_f(np.tile(table, 4), repeats=4)[:4] == pytest.approx(bbc_f(table)[:4])


def test_bbc_f_with_little_to_go_on():
    assert bbc_f([[0.7, 0.8, 0.9], [1, np.nan, 1]]).optimism == 0
    assert "one fold" in bbc_f([[0.7], [0.8]])
    assert "no finite score" in bbc_f([[np.nan, 1]])


def test_fold_scores_rest_on_the_rare_class():
    table = [[1.0] * 5]
    assert bbc_f(table, metric="recall", class_counts=[1980, 20]).low == pytest.approx(
        wilson(1, 20)[0]
    )
    assert bbc_f(table, metric="recall", rows=2000).low == pytest.approx(wilson(1, 5)[0])
    assert bbc_f(table, metric="accuracy", rows=2000).low == pytest.approx(wilson(1, 2000)[0])
    assert "too small" in bbc_f(table, metric="recall", class_counts=[1997, 3])


def test_fold_scores_of_tiny_folds():
    errors = np.random.default_rng(0).normal(size=(1, 200))
    found = bbc_f(abs(errors), metric="root_mean_squared_error", maximise=False, rows=200)
    assert found.score == pytest.approx(np.sqrt((errors**2).mean()))
    assert "too small" in bbc_f(errors / 10, metric="r2", rows=600)


def test_luck_that_a_sampler_has_bred_is_removed_and_a_real_gain_is_kept():
    def estimates(seed, real):
        """Each later candidate adds up the changes that helped on these folds."""
        random = np.random.default_rng(seed)
        changes = random.normal(0, 0.01, (30, 5)) + random.normal(0, real, (30, 1))
        helps = changes.mean(axis=1) > 0
        chosen = random.random((50, 30)) < np.r_[[[0.5] * 30] * 10, [0.1 + 0.8 * helps] * 40]
        table = (2 * chosen - 1) @ changes
        return table.mean(axis=1).max(), bbc_f(table).score, bbc_f(table, adaptive=True).score

    best, plain, adaptive = np.mean([estimates(seed, 0) for seed in range(30)], axis=0)
    assert adaptive < 0.35 * best < 0.6 * best < plain
    best, _, adaptive = np.mean([estimates(seed, 0.05) for seed in range(10)], axis=0)
    assert adaptive > 0.97 * best


def test_the_jackknife_of_a_mean_is_its_standard_error():
    values = np.random.default_rng(0).normal(size=20)
    error = jackknife(lambda rows: values[rows].mean(), np.arange(20))
    assert error == (pytest.approx(stats.sem(values)), 19)
    assert np.isnan(jackknife(len, np.zeros(5, dtype=int)).value)


@pytest.mark.parametrize("name", ["f1", "f1_macro", "neg_log_loss", "neg_mean_squared_error"])
def test_a_scorer_has_the_name_of_its_string(name):
    assert metric_name(get_scorer(name), "") == metric_name(name, "") == name


def test_ties():
    scores = [
        [0.90, 0.92, 0.88, 0.91, 0.89],
        [0.91, 0.90, 0.89, 0.90, 0.89],
        [0.80, 0.83, 0.79, 0.80, 0.80],
        [0.95, 0.95, 0.30, 0.95, 0.95],
        [0.90, 0.92, 0.88, 0.91, np.nan],
        [0.90, 0.92, 0.88, 0.91, 0.89],
    ]
    assert tied_with(scores, 0) == (5, 1)
    assert tied_with((-np.array(scores)).tolist(), 0, maximise=False) == (5, 1)
    assert tied_with([[0.9], [0.9]], 0) == ()


@pytest.mark.parametrize(
    ("name", "values", "means", "side"),
    [
        ("svc__C", [0.1, 1, 10], [1, 2, 3], "highest"),
        ("C", [1, 10, 100], [3, 2, 1], "lowest"),
        ("C", [0.1, 1, 10], [1, 3, 2], None),
        ("C", [0.1, 1, 10], [3, 3, 2], None),
        ("C", [0.1, 1], [1, 2], None),
        ("min_samples_leaf", [1, 5, 9], [3, 2, 1], None),
        ("subsample", [0.5, 0.8, 1.0], [1, 2, 3], None),
        ("max_depth", [2, 4, 8, None], [1, 2, 4, 3], None),
        ("random_state", [1, 2, 3], [1, 2, 3], None),
    ],
)
def test_edges(name, values, means, side):
    found = edges([{name: value} for value in values], means, int(np.argmax(means)))
    assert [edge.side for edge in found] == [side] * bool(side)


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        *[("accuracy", 0.98), ("f1_macro", 0.05), ("matthews_corrcoef", -0.99)],
        *[("neg_mean_squared_error", -0.05), ("r2", 0.98)],
    ],
)
def test_an_interval_keeps_to_the_range_of_its_metric(metric, score):
    least, most = limits_of(metric)
    low, high = score_interval(score, StandardError(0.05, 1000), (least, most), 1000)
    assert least < low < score < high < most
    assert high - low > 0.1


@pytest.mark.parametrize(("metric", "score"), [("accuracy", 98), ("profit", 0.98)])
def test_an_interval_is_symmetric_where_no_range_is_known(metric, score):
    found = score_interval(score, StandardError(0.05, 1000), limits_of(metric), 1000)
    assert found == pytest.approx((score - 0.098, score + 0.098), abs=1e-4)
