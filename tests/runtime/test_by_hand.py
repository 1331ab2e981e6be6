"""Splits, statistics, predictions and scores that the program makes itself, under the tracer."""

import pytest

pytestmark = pytest.mark.matrix

SPLIT = "p, q, r, s = train_test_split(X, y, random_state=0)\n"
FRAMES = "train, test = train_test_split(df, random_state=0)\n"
SCORE = "Tree().fit(train[['a', 'b']], train.label).score(test[['a', 'b']], test.label)\n"
TWO_MODELS = SPLIT + (
    "one = LogisticRegression().fit(p, r).predict_proba(q)[:, 1]\n"
    "other = Tree(max_depth=3).fit(p, r).predict_proba(q)[:, 1]\n"
)
SERIES = "df['lag'] = df.a.shift(1)\ndf = df.dropna()\n"
FLAGS = "flags = df[['a', 'b']] > 0\nmask = np.random.default_rng(0).random(300) < 0.7\n"

HONEST = {
    "a mask": ("test", "train, test = df[df.c < 1], df[df.c >= 1]\n" + SCORE),
    "a flag that is called train": (
        "test",
        "train = df.c < 1\nTree().fit(X[train], y[train]).score(X[~train], y[~train])",
    ),
    "two files": (
        "test",
        "df[:200].to_csv(tmp / 'a.csv'), df[200:].to_csv(tmp / 'b.csv')\n"
        "train, test = pd.read_csv(tmp / 'a.csv'), pd.read_csv(tmp / 'b.csv')\n" + SCORE,
    ),
    "rows that are mostly equal": (
        "test",
        FLAGS + "Tree().fit(flags[mask], y[mask]).score(flags[~mask], y[~mask])",
    ),
    "records": (
        "test",
        FRAMES
        + """
from sklearn.feature_extraction import DictVectorizer
step, rows = DictVectorizer(), lambda part: part[["a", "b"]].round().to_dict("records")
model = Tree().fit(step.fit_transform(rows(train)), train.label)
model.score(step.transform(rows(test)), test.label)
""",
    ),
    "statistics of the training rows": (
        "test",
        "df.loc[::7, 'a'] = np.nan\n"
        + FRAMES
        + "train, test = train.fillna(train.mean()), test.fillna(train.mean())\n"
        + SCORE,
    ),
    "a statistic that is only shown": ("test", "print(df.a - df.a.mean())\n" + FRAMES + SCORE),
    "a ratio": ("test", "df['a'] = df.a.clip(0, 1) / df.b.abs().clip(1)\n" + FRAMES + SCORE),
    "an origin": ("test", "df['a'] = df.a - df.a.min()\n" + FRAMES + SCORE),
    "a mean within groups that are split whole": (
        "folds",
        """
df["shop"] = np.arange(300) // 5
df["a"] = df.groupby("shop").a.transform("mean")
cross_val_score(Tree(), df[["a", "b"]], y, groups=df.shop, cv=GroupKFold(3))
""",
    ),
    "a fold column": (
        "folds",
        """
df = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 3))).mask(lambda v: v > 2)
for k in range(4):
    train, val = df[df.index % 4 != k], df[df.index % 4 == k]
    fill = train.median()
    Ridge().fit(train.fillna(fill), train.index).score(val.fillna(fill), val.index)
""",
    ),
    "a backtest": (
        "folds",
        SERIES
        + """
for end in (150, 200, 250):
    train, test = df[:end], df[end : end + 49]
    r2_score(test.a, Ridge().fit(train[["lag"]], train.a).predict(test[["lag"]]))
""",
    ),
    "one step ahead": (
        "folds",
        SERIES
        + """
F = ["lag", "b"]
steps = [Ridge().fit(df[F][:n], df.a[:n]).predict(df[F][n : n + 1])[0] for n in range(290, 299)]
r2_score(df.a[290:], steps)
""",
    ),
    "compared by hand": ("test", SPLIT + "made = Tree().fit(p, r).predict(q)\n(made == s).mean()"),
    "a relative error": ("test", SPLIT + "abs(Ridge().fit(p, r).predict(q) / (s + 1) - 1).mean()"),
    "precision at the top": (
        "test",
        FRAMES
        + """
risk = Ridge().fit(train[["a"]], train.label).predict(test[["a"]])
test.label.to_numpy()[np.argsort(-risk)[:10]].mean()
""",
    ),
    "out of fold, compared by hand": ("folds", "(cross_val_predict(Tree(), X, y) == y).mean()"),
    "a blend": ("test", TWO_MODELS + "roc_auc_score(s, 0.3 * one + 0.7 * other)"),
    "a vote": ("test", TWO_MODELS + "f1_score(s, (one > 0.5) & (other > 0.4))"),
    "a bootstrap and a segment": (
        "test",
        SPLIT
        + """
risk = LogisticRegression().fit(p, r).predict_proba(q)[:, 1]
roc_auc_score(s, risk), roc_auc_score(s[:40], risk[:40])
for rows in np.random.default_rng(0).integers(75, size=(5, 75)):
    roc_auc_score(s[rows], risk[rows])
""",
    ),
    "beside a baseline": (
        "test",
        SPLIT + "r2_score(s, Ridge().fit(p, r).predict(q)), r2_score(s, q[:, 0])",
    ),
}

LEAKY = {
    "a median, then a split": "df.loc[::3, 'a'] = np.nan\n"
    + "df['a'] = df.a.fillna(df.a.median())  # expect: TUN101\n"
    + FRAMES
    + SCORE,
    "a mean, then a mask": "df.loc[::7, 'a'] = np.nan\n"
    + "df['a'] = df.a.fillna(df.a.mean())  # expect: TUN101\n"
    + "train, test = df[df.c < 0], df[df.c >= 0]\n"
    + SCORE,
    "a range": "df['a'] = df.a / (df.a.max() - df.a.min())  # expect: TUN101\n" + FRAMES + SCORE,
    "a mean of all rows, applied to each side": "centre = df.a.mean()  # expect: TUN101\n"
    + FRAMES
    + "train, test = train.assign(a=train.a - centre), test.assign(a=test.a - centre)\n"
    + SCORE,
    "a target encoding": "df['shop'] = np.random.default_rng(0).integers(30, size=300)\n"
    + "df['a'] = df.shop.map(df.groupby('shop').label.mean())  # expect: TUN101\n"
    + FRAMES
    + SCORE,
    "a polars expression": """
import polars as pl
df = pl.DataFrame(df.to_dict("list"))
df = df.with_columns(a=pl.col("a") - pl.col("a").mean())  # expect: TUN101
Tree().fit(df["a", "b"][:200], y[:200]).score(df["a", "b"][200:], y[200:])
""",
    "scaled, then cut into windows": """
values = MinMaxScaler().fit_transform(df[["a"]])[:, 0]  # expect: TUN101
windows = np.array([values[n : n + 5] for n in range(295)], "float32")
Ridge().fit(windows[:200], values[5:205]).score(windows[200:], values[205:])
""",
    "equal rows under the same labels": FLAGS
    + "Tree().fit(flags[:250], y[:250]).score(flags[~mask], y[~mask])  # expect: TUN104",
    "trained on all, compared by hand": SPLIT
    + "model = Tree().fit(X, y)  # expect: TUN104\n(model.predict(q) == s).mean()",
    "a sweep compared by hand": SPLIT
    + "for depth in (1, 2, 3):\n"
    + "    (Tree(max_depth=depth).fit(p, r).predict(q) == s).mean()  # expect: TUN203",
    "the weights of a blend": TWO_MODELS
    + "for w in (0.2, 0.5, 0.8):\n"
    + "    roc_auc_score(s, w * one + (1 - w) * other)  # expect: TUN203",
    "a runner-up cross-validated again": """
scores = [cross_val_score(Tree(max_depth=d), X, y, cv=2).mean() for d in range(1, 7)]
cross_val_score(Tree(max_depth=int(np.argsort(scores)[-2]) + 1), X, y)  # expect: TUN202
""",
}

CALIBRATES = """
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
X_train, X_cal, y_train, y_cal = train_test_split(X_train, y_train, random_state=0)
model = CalibratedClassifierCV(FrozenEstimator(Ridge().fit(X_train, y_train)), cv=2)
""".replace("Ridge", "LogisticRegression")


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_gets_one_clean_verdict(trace, name):
    ground, source = HONEST[name]
    traced = trace(source)
    assert traced.found == set()
    assert traced.verdicts == [(ground, "traced")]


@pytest.mark.parametrize("name", LEAKY)
def test_leak_is_found(trace, name):
    traced = trace(LEAKY[name])
    assert traced.found == traced.expected != set()


def test_a_statistic_of_the_target_is_an_error(trace):
    [finding] = trace(LEAKY["a target encoding"]).report.findings
    assert finding.severity.name == "ERROR"


def test_a_backtest_is_the_mean_of_its_periods(trace):
    source = HONEST["a backtest"][1].replace("    r2_score", "    scores += r2_score")
    traced = trace("scores = ()\n" + source.rstrip() + ",")
    assert traced.report.scores[0].values == pytest.approx([sum(traced.names["scores"]) / 3])


def test_calibrating_is_a_fault_only_on_the_test_rows(trace):
    honest = trace(
        CALIBRATES + "model.fit(X_cal, y_cal).score(X_cal, y_cal)\nmodel.score(X_test, y_test)"
    )
    assert honest.found == set()
    assert sorted(trust for _, trust in honest.verdicts) == ["selection", "traced"]
    leaky = trace(CALIBRATES + "model.fit(X_test, y_test).score(X_test, y_test)  # expect: TUN104")
    assert leaky.found == leaky.expected


def test_a_blind_spot_touches_only_its_own_score_and_names_its_line(trace):
    from sklearn.decomposition import PCA

    step = PCA(2).fit([[n % 3, n % 5, n, 1, 2, 3, 4, 5] for n in range(9)])
    traced = trace(
        SPLIT
        + "raw, reduced = Tree().fit(p, r), Tree().fit(step.transform(p), r)\n"
        + "raw.score(q, s)\nreduced.score(step.transform(q), s)",
        step=step,
    )
    assert traced.verdicts == [("test", "traced"), ("test", "unverified")]
    assert "`PCA` used at snippet0.py:2" in traced.report.scores[1].reason


def test_a_secret_setting_reaches_no_record(trace):
    traced = trace("""
        class Remote(DummyClassifier):
            def __init__(self, api_key=None, strategy="prior"):
                super().__init__(strategy=strategy)
                self.api_key = api_key
        grid = {"api_key": ["hunter" + "2"], "strategy": ["prior", "uniform"]}
        GridSearchCV(Remote("hunter" + "2"), grid, cv=2).fit(X, y)
    """)
    assert traced.report.fits == 5
    assert "hunter2" not in traced.report.to_json() + repr(traced.session.journal)
