"""Each snippet is run under the tracer alone, and must give just the findings marked in it."""

import pytest

pytestmark = pytest.mark.matrix

SPLIT = "p, q, r, s = train_test_split(X, y, random_state=0)\n"
SCORE = "Tree().fit(p, r).score(q, s)\n"
SCALED = "X = StandardScaler().fit_transform(X)  # expect: TUN101\n"
FROM_FRAME = "X, y = df.drop(columns='label'), df['label']\n"
GAPS = "df.loc[::7, 'a'] = np.nan\n"
WORDS = """
rng = np.random.default_rng(0)
docs = [" ".join(rng.choice([f"w{n}" for n in range(60)], 9)) for _ in y]
"""

FAULTY = {
    "scaled before the split": SCALED + SPLIT + SCORE,
    "fitted on all, applied to the sides": SPLIT
    + "step = PCA(3).fit(X)  # expect: TUN101\np, q = step.transform(p), step.transform(q)\n"
    + SCORE,
    "fitted on the sides, stacked": SPLIT
    + "step = MinMaxScaler().fit(np.vstack([p, q]))  # expect: TUN101\n"
    + "p, q = step.transform(p), step.transform(q)\n"
    + SCORE,
    "sliced": SCALED + "Tree().fit(X[:200], y[:200]).score(X[200:], y[200:])",
    "masked": SCALED + "m = np.arange(300) % 3 > 0\nTree().fit(X[m], y[m]).score(X[~m], y[~m])",
    "cast to single precision": SCALED + "X = X.astype('float32')\n" + SPLIT + SCORE,
    "changed after the split": SCALED + SPLIT + "p, q = np.tanh(p), np.tanh(q)\n" + SCORE,
    "a function": "X = minmax_scale(X)  # expect: TUN101\n" + SPLIT + SCORE,
    "selected, then edited in place": "X = SelectKBest(k=5).fit_transform(X, y)  # expect: TUN101\n"
    + "X[:, 0] **= 2\n"
    + SPLIT
    + SCORE,
    "columns scaled one by one": """
df["a"] = MinMaxScaler().fit_transform(df[["a"]])  # expect: TUN101
df["b"] = RobustScaler().fit_transform(df[["b"]])  # expect: TUN101
train, test = train_test_split(df, random_state=0)
Tree().fit(train[["a", "b", "c"]], train.label).score(test[["a", "b", "c"]], test.label)
""",
    "a column scaled, then rows dropped and sorted": GAPS
    + """
df[["b"]] = RobustScaler().fit_transform(df[["b"]])  # expect: TUN101
df = df.dropna().sort_values("c")
"""
    + FROM_FRAME
    + SPLIT
    + SCORE,
    "clusters as a feature": """
from sklearn.cluster import KMeans
X = np.c_[X, KMeans(3, random_state=0).fit_predict(X)]  # expect: TUN101
"""
    + SPLIT
    + SCORE,
    "a selector's mask": "X = X[:, SelectKBest(k=7).fit(X, y).get_support()]  # expect: TUN101\n"
    + SPLIT
    + SCORE,
    "the target left in": "cross_val_score(Tree(), df, df.label, cv=2)  # expect: TUN106",
    "a time index": "X = df.iloc[:, :8].set_index(pd.date_range('2020', periods=300))\n"
    + SPLIT.replace("\n", "  # expect: TUN107\n")
    + SCORE,
    "a lag": """
X = df[["a", "b"]].assign(before=df.c.shift(1)).fillna(0)
cross_val_score(Ridge(), X, df.c, cv=KFold(2, shuffle=True, random_state=0))  # expect: TUN107
""",
    "groups on both sides": """
folds = KFold(2).split(X, y, groups=np.arange(300) % 9)
for a, b in folds:  # expect: TUN108
    Tree().fit(X[a], y[a]).score(X[b], y[b])
""",
    "scaled on one side": SPLIT
    + "Tree().fit(StandardScaler().fit_transform(p), r).score(q, s)  # expect: TUN109",
    "folds drawn afresh for each candidate": """
for depth in (1, 2, 3):
    cross_val_score(Tree(max_depth=depth), X, y, cv=KFold(2, shuffle=True))  # expect: TUN207
""",
    "imputed in a mixed frame": GAPS
    + """
df["town"] = pd.Categorical(np.random.default_rng(0).choice(["x", "y", "z"], 300))
df[["a", "b"]] = SimpleImputer().fit_transform(df[["a", "b"]])  # expect: TUN101
df = pd.get_dummies(df)
"""
    + FROM_FRAME
    + SPLIT
    + SCORE,
    "pandas output": FROM_FRAME
    + "X = PCA(4).set_output(transform='pandas').fit_transform(X)  # expect: TUN101\n"
    + SPLIT
    + SCORE,
    "z-scored by hand": FROM_FRAME
    + "X = (X - X.mean()) / X.std()  # expect: TUN101\n"
    + SPLIT
    + SCORE,
    "filled with the mean by hand": GAPS
    + "df = df.fillna(df.mean())  # expect: TUN101\n"
    + FROM_FRAME
    + SPLIT
    + SCORE,
    "the target scaled": """
y = MinMaxScaler().fit_transform(X[:, :1] ** 3).ravel()  # expect: TUN101
p, q, r, s = train_test_split(X[:, 1:], y, random_state=0)
Ridge().fit(p, r).score(q, s)
""",
    "text": WORDS + "X = TfidfVectorizer().fit_transform(docs)  # expect: TUN101\n" + SPLIT + SCORE,
    "text made dense": WORDS
    + "X = TfidfVectorizer().fit_transform(docs).toarray()  # expect: TUN101\n"
    + SPLIT
    + SCORE,
    "text beside other columns": WORDS
    + "from scipy.sparse import hstack\n"
    + "words = TfidfVectorizer().fit_transform(docs)  # expect: TUN101\n"
    + "X = hstack([X, words]).tocsr()\n"
    + SPLIT
    + SCORE,
    "polars": """
import polars as pl
X = pl.DataFrame(X)
X = StandardScaler().set_output(transform="polars").fit_transform(X)  # expect: TUN101
X = X.drop(X.columns[0]).with_columns(extra=pl.col(X.columns[1]) * 2)
"""
    + SPLIT
    + SCORE,
    "before cross-validation": """
X = SelectKBest(k=3).fit_transform(X, y)  # expect: TUN102
cross_val_score(Tree(), X, y, cv=3)
""",
    "before a search": """
X = PCA(3).fit_transform(X)  # expect: TUN102
GridSearchCV(Tree(), {"max_depth": [1, 2]}, cv=2).fit(X, y)
""",
    "before a fold loop": """
Z = PCA(3).fit_transform(X)  # expect: TUN102
for a, b in KFold(3).split(X):
    f1_score(y[b], Tree().fit(Z[a], y[a]).predict(Z[b]))
""",
    "before folds cut by hand": """
X = PCA(3).fit_transform(X)  # expect: TUN102
for b in np.array_split(np.arange(300), 3):
    Tree().fit(np.delete(X, b, 0), np.delete(y, b)).score(X[b], y[b])
""",
    "before out-of-fold predictions": """
X = PCA(3).fit_transform(X)  # expect: TUN102
accuracy_score(y, cross_val_predict(Tree(), X, y, cv=3))
""",
    "upsampled": """
from sklearn.utils import resample
more, labels = resample(X[y == 1], y[y == 1], n_samples=300, random_state=0)  # expect: TUN103
X, y = np.vstack([X[y == 0], more]), np.r_[y[y == 0], labels]
"""
    + SPLIT
    + SCORE,
    "sampled by class": """
df = df.groupby("label").sample(200, replace=True, random_state=0)  # expect: TUN103
"""
    + FROM_FRAME
    + SPLIT
    + SCORE,
    "stacked twice": "df = pd.concat([df, df[df.label == 1]])  # expect: TUN103\n"
    + FROM_FRAME
    + SPLIT
    + SCORE,
    "fitted on all": SPLIT + "model = Tree().fit(X, y)  # expect: TUN104\nmodel.score(q, s)",
    "overlapping slices": """
model = Tree().fit(X[:220], y[:220])  # expect: TUN104
accuracy_score(y[180:], model.predict(X[180:]))
""",
    "two splits mixed": SPLIT
    + "_, q, _, s = train_test_split(X, y, random_state=1)\n"
    + "Tree().fit(p, r).score(q, s)  # expect: TUN104",
    "a pickled model": SPLIT
    + "import pickle\nmodel = Tree().fit(X, y)  # expect: TUN104\n"
    + "pickle.loads(pickle.dumps(model)).score(q, s)",
    "a model written from scratch": SPLIT
    + """
class Centroids:
    def fit(self, X, y):
        self.means = np.array([X[y == c].mean(0) for c in (0, 1)])
    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(2).argmin(1)
model = Centroids()
model.fit(X, y)  # expect: TUN104
accuracy_score(s, model.predict(q))
""",
    "fitted again on the test rows": SPLIT
    + "step = StandardScaler()\np = step.fit_transform(p)\n"
    + "q = step.fit_transform(q)  # expect: TUN105\n"
    + SCORE,
    "the winner rebuilt and cross-validated": """
search = GridSearchCV(Tree(), {"max_depth": [2, 3]}, cv=2).fit(X, y)
cross_val_score(Tree(**search.best_params_), X, y, cv=3)  # expect: TUN202
""",
    "a loop's winner cross-validated": """
scores = {d: cross_val_score(Tree(max_depth=d), X, y, cv=2).mean() for d in (1, 2, 3)}
cross_val_score(Tree(max_depth=max(scores, key=scores.get)), X, y, cv=3)  # expect: TUN202
""",
    "a sweep": SPLIT
    + "for d in (1, 2, 3):\n    Tree(max_depth=d).fit(p, r).score(q, s)  # expect: TUN203",
    "thresholds": SPLIT
    + """
chance = LogisticRegression().fit(p, r).predict_proba(q)[:, 1]
for cut in (0.2, 0.4, 0.6, 0.8):
    f1_score(s, chance > cut)  # expect: TUN203
""",
    "epochs": SPLIT
    + """
model = SGDClassifier(random_state=0)
for _ in range(4):
    model.partial_fit(p, r, classes=[0, 1]).score(q, s)  # expect: TUN203
""",
    "early stopping": SPLIT
    + """
class BoostedClassifier(DecisionTreeClassifier):
    def fit(self, X, y, eval_set=None, early_stopping_rounds=None):
        return super().fit(X, y)
BoostedClassifier().fit(p, r, [(q, s)], early_stopping_rounds=5).score(q, s)  # expect: TUN203
""",
    "a second model": SPLIT
    + SCORE
    + "LogisticRegression().fit(p, r).score(q, s)  # expect: TUN204",
}

SOUND = {
    "scaled after the split": SPLIT
    + "step = StandardScaler()\np, q = step.fit_transform(p), step.transform(q)\n"
    + SCORE,
    "a stateless step": "X = PolynomialFeatures().fit_transform(X)\n" + SPLIT + SCORE,
    "a look-up": "X = OneHotEncoder().fit_transform(X.round())\n" + SPLIT + SCORE,
    "a stateless step of the user's": """
from sklearn.base import BaseEstimator, TransformerMixin
class Squarer(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.width_ = X.shape[1]
        return self
    def transform(self, X): return X ** 2
X = Squarer().fit_transform(X)
"""
    + SPLIT
    + SCORE,
    "scaled only for a plot": "PCA(2).fit_transform(scale(X))\n" + SPLIT + SCORE,
    "a scaled column that is not used": """
df["a"] = MinMaxScaler().fit_transform(df[["a"]])
train, test = train_test_split(df, random_state=0)
Tree().fit(train[["b", "c"]], train.label).score(test[["b", "c"]], test.label)
""",
    "a scaler reused in a pipeline": SPLIT
    + """
step = StandardScaler().fit(X)
model = make_pipeline(step, Tree()).fit(p, r)
model[-1].score(step.transform(q), s)
""",
    "scaled by hand with the training side": SPLIT
    + "p, q = (p - p.mean(0)) / p.std(0), (q - p.mean(0)) / p.std(0)\n"
    + SCORE,
    "many metrics of one model": SPLIT
    + """
model = LogisticRegression().fit(p, r)
model.score(p, r), model.score(q, s), model.score(X, y)
classification_report(s, model.predict(q)), roc_auc_score(s, model.predict_proba(q)[:, 1])
get_scorer("f1")(model, q, s)
""",
    "an unscored final refit": SPLIT + SCORE + "Tree().fit(X, y).predict(q)",
    "the same model again": SPLIT + SCORE + SCORE,
    "groups kept apart": """
search = GridSearchCV(Tree(), {"max_depth": [1, 2]}, cv=GroupKFold(2))
search.fit(X, y, groups=np.arange(300) % 9)
""",
    "a lag, split in order": """
X = df[["a", "b"]].assign(before=df.c.shift(1)).fillna(0)
cross_val_score(Ridge(), X, df.c, cv=TimeSeriesSplit(2))
""",
    "the target dropped by the pipeline": """
from sklearn.compose import make_column_transformer
model = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b"])), Tree())
cross_val_score(model, df, df.label, cv=2)
""",
    "a dummy first": SPLIT + "DummyClassifier().fit(p, r).score(q, s)\n" + SCORE,
    "a line-up": SPLIT
    + "for model in Tree(), LogisticRegression(), RidgeClassifier():\n"
    + "    model.fit(p, r).score(q, s)",
    "a line-up of pipelines": SPLIT
    + "for step in PCA(), StandardScaler(), MinMaxScaler():\n"
    + "    make_pipeline(step, Tree()).fit(p, r).score(q, s)",
    "quantiles": SPLIT
    + "for level in (0.1, 0.5, 0.9):\n"
    + "    model = GradientBoostingRegressor(loss='quantile', alpha=level, n_estimators=2)\n"
    + "    model.fit(p, r).score(q, s)",
    "seeds": SPLIT
    + "for n in range(4):\n    DecisionTreeClassifier(random_state=n).fit(p, r).score(q, s)",
    "a learning curve": SPLIT + "for n in (50, 99, 150):\n    Tree().fit(p[:n], r[:n]).score(q, s)",
    "repeated holdouts": """
for seed in range(3):
    p, q, r, s = train_test_split(X, y, random_state=seed)
    Tree().fit(p, r).score(q, s)
""",
    "a sweep on validation rows": """
p, X_val, r, y_val = train_test_split(X, y, random_state=0)
for d in (1, 2, 3):
    Tree(max_depth=d).fit(p, r).score(X_val, y_val)
""",
    "a sweep, then untouched rows": SPLIT
    + """
a, b, c, d = train_test_split(p, r, random_state=0)
best = max((1, 2, 3), key=lambda n: Tree(max_depth=n).fit(a, c).score(b, d))
Tree(max_depth=best).fit(p, r).score(q, s)
""",
    "a sweep over folds cut by hand": """
for depth in (1, 2, 3):
    for b in np.array_split(np.arange(300), 3):
        X_test = X[b]
        Tree(max_depth=depth).fit(np.delete(X, b, 0), np.delete(y, b)).score(X_test, y[b])
""",
    "scaled in each fold": """
for a, b in StratifiedKFold(3).split(np.zeros(300), y):
    step = StandardScaler().fit(X[a])
    Tree().fit(step.transform(X[a]), y[a]).score(step.transform(X[b]), y[b])
""",
    "columns picked in each fold": """
for a, b in KFold(3, shuffle=True, random_state=0).split(df):
    train, test = df.iloc[a], df.iloc[b]
    Tree().fit(train[["a", "b"]], train.label).score(test[["a", "b"]], test.label)
""",
    "leave one out by hand": """
for n in range(12):
    model = RidgeClassifier().fit(np.delete(X, n, 0), np.delete(y, n))
    model.score(X[n : n + 1], y[n : n + 1])
""",
    "nested cross-validation": """
model = make_pipeline(StandardScaler(), LogisticRegression())
cross_val_score(GridSearchCV(model, {"logisticregression__C": [1, 9]}, cv=2), X, y, cv=2)
""",
    "a search, then its winner twice": SPLIT
    + """
search = GridSearchCV(Tree(), {"max_depth": [2, 3]}, cv=2).fit(p, r)
search.score(q, s)
Tree(**search.best_params_).fit(p, r).score(q, s)
""",
    "upsampled after the split": SPLIT
    + "from sklearn.utils import resample\np, r = resample(p, r, n_samples=500, random_state=0)\n"
    + SCORE,
    "out of bag": """
for seed in range(3):
    bag = df.sample(frac=1, replace=True, random_state=seed)
    rest = df.drop(bag.index)
    Tree().fit(bag.iloc[:, :8], bag.label).score(rest.iloc[:, :8], rest.label)
""",
    "permutation importance": SPLIT
    + """
from sklearn.inspection import permutation_importance
model = Tree().fit(p, r)
permutation_importance(model, q, s, n_repeats=2), model.score(q, s)
""",
    "an ignore comment": SCALED.replace("expect: TUN101", "tuneaudit: ignore[TUN101]")
    + SPLIT
    + SCORE,
}


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize("name", FAULTY)
def test_fault_is_found(trace, name):
    traced = trace(FAULTY[name])
    assert traced.expected
    assert traced.found == traced.expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", SOUND)
def test_sound_workflow_passes(trace, name):
    traced = trace(SOUND[name])
    assert traced.report.scores
    assert traced.found == set()


@pytest.mark.parametrize("sampler", ["SMOTE", "RandomOverSampler"])
def test_imbalanced_learn(trace, sampler):
    pytest.importorskip("imblearn.over_sampling", exc_type=ImportError)
    start = f"from imblearn.over_sampling import {sampler} as Sampler\ny = y * (X[:, 0] > 0)\n"
    before = trace(
        start + "X, y = Sampler().fit_resample(X, y)  # expect: TUN103\n" + SPLIT + SCORE
    )
    assert before.found == before.expected
    assert not trace(start + SPLIT + "p, r = Sampler().fit_resample(p, r)\n" + SCORE).found


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("X = np.tanh(PCA(3).fit_transform(X))\n" + SPLIT + SCORE, "`PCA` at snippet0.py:1 may"),
        (SPLIT + "print(Tree().fit(p, r).predict(q))", "not seen being scored"),
        ("accuracy_score(y, X[:, 0] > 0)", "could not be traced to a model"),
        (
            "import array\nIsotonic = __import__('sklearn.isotonic').isotonic.IsotonicRegression\n"
            "Isotonic().fit(array.array('d', X[:, 0]), y)",
            "in a `array`",
        ),
    ],
)
def test_blind_spot_is_listed(trace, source, said):
    assert said in trace(source).unobserved


def test_nothing_is_listed_when_all_was_seen(trace):
    assert trace(SOUND["scaled after the split"]).unobserved == ""


def test_a_caller_s_functions_and_paths_do_not_rename_the_test_set(trace):
    traced = trace("""
        def study(seed, folder):
            p, q, r, s = train_test_split(X, y, random_state=seed)
            Tree().fit(p, r).score(q, s)
            LogisticRegression().fit(p, r).score(q, s)  # expect: TUN204

        study(eval("0"), "/srv/dev/runs")
    """)
    assert traced.found == traced.expected
