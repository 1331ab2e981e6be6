"""TUN107 and TUN110 on the usual ways to build features from a series, and to split it."""

import pytest

HEAD = """
import numpy as np, pandas as pd, polars as pl, pywt, random
from scipy import ndimage, signal
from sklearn.linear_model import Ridge
from sklearn.model_selection import *
from sklearn.utils import shuffle
from statsmodels.tsa.seasonal import STL, seasonal_decompose
from statsmodels.tsa.filters.hp_filter import hpfilter
rng = np.random.default_rng(0)
"""
LOADED = 'df = pd.read_csv("sales.csv").sort_values("date")\n'
MADE = (
    'df = pd.DataFrame({"date": pd.date_range("2020", periods=99), "store": rng.integers(3, '
    'size=99), "sales": rng.normal(size=99).cumsum(), "temp": rng.normal(size=99)})\n'
)
BY_TIME = """
X_train, X_test, y_train, y_test = train_test_split(X, y, shuffle=False)
print(Ridge().fit(X_train, y_train).score(X_test, y_test))
"""
sources = pytest.mark.parametrize("source", [LOADED, MADE], ids=["loaded", "made"])

LATER = [
    "s.shift(-1)",
    "s.shift(-horizon)",
    "s.shift(periods=-2).rolling(3).mean()",
    "s.rolling(5, center=True).mean()",
    "s.rolling(5, center=True).mean().shift(1)",
    "s.rolling(width, center=True).apply(np.ptp)",
    "s.rolling(pd.api.indexers.FixedForwardWindowIndexer(window_size=3)).max()",
    "s[::-1].rolling(3).mean()[::-1]",
    "s.iloc[::-1].cumsum().iloc[::-1]",
    "s.pct_change(-1)",
    "np.log(s.shift(-1) / s)",
    "np.roll(s, -1)",
    "np.gradient(s.to_numpy())",
    "np.convolve(s, np.ones(5) / 5, mode='same')",
    "s.bfill()",
    "s.fillna(method='bfill')",
    "s.interpolate().shift(1)",
    "g.shift(-1)",
    "g.transform('shift', -1)",
    "g.transform(lambda v: v.rolling(7, center=True).mean())",
    "g.rolling(7, center=True).mean().reset_index(level=0, drop=True)",
    "g.bfill()",
    "signal.savgol_filter(s, 11, 2)",
    "signal.filtfilt(b, a, s.values)",
    "ndimage.gaussian_filter1d(s, 3)",
    "STL(s, period=7).fit().trend",
    "seasonal_decompose(s, period=7).seasonal",
    "hpfilter(s)[1]",
]
SAME_ROW = [
    "s.rolling(3).mean()",
    "s.diff()",
    "s.pct_change(7)",
    "s.ewm(span=5).mean()",
    "s.expanding().max()",
    "g.cumsum()",
    "g.diff()",
    "g.transform(lambda v: v.rolling(3).mean())",
    "np.log1p(s).rolling(3).std()",
    "s.rolling(3, center=True).mean().shift(1)",
]
EARLIER = [
    "s.shift()",
    "s.shift(lag)",
    "s.shift(1).rolling(3).mean()",
    "s.rolling(3).mean().shift(1)",
    "s.rolling(3, closed='left').mean()",
    "s.rolling(5, center=True).mean().shift(3)",
    "s.rolling(width, center=True).mean().shift(width)",
    "s.diff().shift(1)",
    "s.shift(1).diff()",
    "s.shift(1).bfill()",
    "s.ffill().bfill().shift(1)",
    "s.shift(1) - s.shift(2)",
    "(g.cumsum() - s) / df.groupby('store').cumcount()",
    "s.rolling(8).sum() - s",
    "g.transform(lambda v: v.shift(1).expanding().mean())",
    "g.apply(lambda v: v.rolling(3).mean().shift())",
    "g.shift(1).rolling(3).mean()",
    "np.roll(s, 1)",
    "df['temp'].rolling(3).mean()",
    "df['temp'].diff()",
    "df['is_holiday'].shift(-1)",
    "df['temp'].interpolate(method='pad')",
    "signal.lfilter(b, a, df['temp'])",
    "seasonal_decompose(df['temp'], period=7, two_sided=False).trend",
    "(df['date'] - df['date'].min()).dt.days",
]


def program(source, feature, label="s"):
    return (
        f"{HEAD}{source}s, g = df['sales'], df.groupby('store')['sales']\n"
        f"df['feature'] = {feature}\ndf['label'] = {label}\n"
        f"X, y = df[['feature', 'temp']], df['label']{BY_TIME}"
    )


@sources
def test_a_feature_must_not_read_later_rows(codes, source):
    assert [f for f in LATER if codes(program(source, f, "s.shift(-1)")) != ["TUN110"]] == []


@sources
def test_a_feature_may_read_the_present_only_if_the_label_is_later(codes, source):
    assert [f for f in SAME_ROW if codes(program(source, f)) != ["TUN110"]] == []
    assert [f for f in SAME_ROW if codes(program(source, f, "g.shift(-1) > s"))] == []


@sources
def test_lags_and_trailing_windows_are_quiet(codes, source):
    assert [f for f in EARLIER if codes(program(source, f))] == []


LEADS = """
df["next"] = df["sales"].shift(-1)
df["label"] = (df["next"] > df["sales"]).astype(int)
for n in (2, 3):
    df[f"ahead_{n}"] = df["sales"].shift(-n)
    df[f"lag_{n}"] = df["sales"].shift(n)
y = df["label"]
"""
SELECTIONS = {
    'df.drop(columns=["label", "ahead_2", "ahead_3"])': ["TUN110"],
    'df.drop(columns=["label", "next"])': ["TUN110"],
    'df[["sales", "ahead_2"]].values': ["TUN110"],
    'df[[c for c in df.columns if c not in ("label", "date")]]': ["TUN110"],
    'df[df.columns.drop("label")]': ["TUN110"],
    'df[["sales"] + [f"ahead_{n}" for n in (2, 3)]]': ["TUN110"],
    'df.drop(columns=["label", "next", "ahead_2", "ahead_3"])': [],
    'df.drop(columns=["label", "next"] + [f"ahead_{n}" for n in (2, 3)])': [],
    'df[[c for c in df.columns if c.startswith("lag")]]': [],
    'df[[c for c in df.columns if c not in ["label", "next"] and "ahead" not in c]]': [],
    'df[["sales"] + [f"lag_{n}" for n in (2, 3)]]': [],
    'df.filter(like="lag")': [],
    "df[chosen]": [],
    "df.iloc[:, :-4]": [],
    "df.values[:, :3]": [],
}


@sources
def test_only_a_column_that_is_certainly_a_feature_counts(codes, source):
    found = {X: codes(f"{HEAD}{source}{LEADS}X = {X}{BY_TIME}") for X in SELECTIONS}
    assert found == SELECTIONS


POLARS = {
    'pl.col("sales").shift(-1).over("store")': ["TUN110"],
    'pl.col("sales").rolling_mean(5, center=True)': ["TUN110"],
    'pl.col("sales").rolling_mean(window_size=5).over("store")': ["TUN110"],
    'pl.col("temp").fill_null(strategy="backward")': ["TUN110"],
    'pl.col("sales").diff() / 2': ["TUN110"],
    '(pl.col("sales") * 2)': ["TUN106"],
    'pl.col("sales").shift(1).rolling_mean(5).over("store")': [],
    'pl.col("temp").forward_fill()': [],
    'pl.col("date").dt.weekday()': [],
}


def test_column_expressions(codes):
    def of(expression):
        return codes(
            f'{HEAD}df = pl.read_csv("sales.csv").sort("date")\n'
            f'df = df.with_columns(({expression}).alias("feature"))\n'
            f'X, y = df.select("feature", "temp").to_numpy(), df["sales"].to_numpy(){BY_TIME}'
        )

    assert {expression: of(expression) for expression in POLARS} == POLARS


SCORED = "\nprint(Ridge().fit(train[F], train.sales).score(test[F], test.sales))"
SPLITS = {
    "train, test = train_test_split(df)": ["TUN107"],
    "df = df.sample(frac=1)\ntrain, test = df[:80], df[80:]": ["TUN107"],
    "df = shuffle(df)\ntrain, test = train_test_split(df, shuffle=False)": ["TUN107"],
    "train = df.sample(frac=0.8)\ntest = df.drop(train.index)": ["TUN107"],
    "m = np.random.rand(len(df)) < 0.8\ntrain, test = df[m], df[~m]": ["TUN107"],
    "m = rng.random(len(df)) < 0.8\ntrain, test = df[m], df[~m]": ["TUN107"],
    "i = rng.permutation(len(df))\ntrain, test = df.iloc[i[:80]], df.iloc[i[80:]]": ["TUN107"],
    "i = np.arange(len(df))\nrng.shuffle(i)\ntrain, test = df.iloc[i[:80]], df.iloc[i[80:]]": [
        "TUN107"
    ],
    "test, train = df[:20], df[20:]": ["TUN107"],
    'train, test = df[df.date >= "2021"], df[df.date < "2021"]': ["TUN107"],
    'df = df.sort_values(["store", "date"])\ntrain, test = df[:80], df[80:]': ["TUN107"],
    "train, test = df[:80], df[80:]": [],
    "train, test = df.iloc[:-20].sample(frac=1), df.iloc[-20:]": [],
    'df = df.sample(frac=1).sort_values("date")\ntrain, test = df[:80], df[80:]': [],
    'df = df.sort_values(["date", "store"])\ntrain, test = df[:80], df[80:]': [],
    'df = df.sort_values("date", ascending=False)\ntest, train = df[:20], df[20:]': [],
    'df = df.sort_values(["store", "date"])\n'
    'train, test = df[df.date < "2021"], df[df.date >= "2021"]': [],
    "a, b = train_test_split(df.store.unique())\n"
    "train, test = df[df.store.isin(a)], df[df.store.isin(b)]": [],
}


@sources
def test_lagged_rows_are_split_by_time(codes, source):
    lagged = f"{HEAD}{source}df['lag'] = df.sales.shift()\nF = ['lag']\n"
    assert {split: codes(lagged + split + SCORED) for split in SPLITS} == SPLITS


FOLDS = {"5": ["TUN107"], "KFold(shuffle=True)": ["TUN107"], "TimeSeriesSplit()": [], "mine": []}


def test_a_forecast_is_not_folded_across_time(codes):
    head = f"{HEAD}{LOADED}X, y = df[['temp']], df.sales.shift(-1)\n"
    assert {cv: codes(f"{head}cross_val_score(Ridge(), X, y, cv={cv})") for cv in FOLDS} == FOLDS


WINDOWS = {
    "[s[i : i + 9] for i in range(len(s) - 9)]": ["TUN107"],
    "[s[i - n : i] for i in range(n, len(s))]": ["TUN107"],
    "[s[i : i + n] for i in range(0, len(s), n // 2)]": ["TUN107"],
    "[s[4 * i : 4 * i + 9] for i in range(k)]": ["TUN107"],
    "np.lib.stride_tricks.sliding_window_view(s, 9)": ["TUN107"],
    "[r[i : i + 9] for r in s for i in range(0, 90, 9)]": ["TUN108"],
    "[r[:, i : i + 9].mean(axis=1) for r in s for i in range(0, 90, 3)]": ["TUN108"],
    "[s[i : i + n] for i in range(0, len(s), n)]": [],
    "[s[i * n : (i + 1) * n] for i in range(k)]": [],
    "[[r[i : i + 9].max() for i in range(81)] for r in s]": [],
}


def test_windows_are_not_split_at_random(codes):
    def of(windows):
        return codes(
            f"{HEAD}s, y = np.loadtxt('s'), np.loadtxt('y')\nn, k = int(input()), int(input())\n"
            f"X = np.array({windows}){BY_TIME.replace(', shuffle=False', '')}"
        )

    assert {windows: of(windows) for windows in WINDOWS} == WINDOWS


SCALINGS = {
    "w = (w - w.mean()) / w.std()": ["TUN110"],
    "w = scale(w)": ["TUN110"],
    "w = w / np.max(w)": ["TUN110"],
    "w = (w - w[:-1].mean()) / w[:-1].std()": [],
    "w = w / w[0]": [],
}


def test_a_window_is_scaled_by_its_history_alone(codes):
    def of(scaling):
        return codes(
            f"{HEAD}from sklearn.preprocessing import scale\ns, X, y = np.loadtxt('s'), [], []\n"
            f"for i in range(len(s) - 9):\n    w = s[i : i + 9]\n    {scaling}\n"
            f"    X.append(w[:-1])\n    y.append(w[-1])\nX = np.array(X){BY_TIME}"
        )

    assert {scaling: of(scaling) for scaling in SCALINGS} == SCALINGS


@pytest.mark.parametrize(("start", "expected"), [(386, []), (300, ["TUN104"])])
def test_the_first_test_window_may_start_among_the_training_rows(codes, start, expected):
    program = f"""
        import numpy as np
        from sklearn.linear_model import Ridge
        s = np.loadtxt("s")
        def windows(a):
            return np.array([a[i : i + 14] for i in range(len(a) - 14)]), a[14:]
        (X_train, y_train), (X_test, y_test) = windows(s[:400]), windows(s[{start}:])
        print(Ridge().fit(X_train, y_train).score(X_test, y_test))
    """
    assert codes(program) == expected
