"""Where an edit could break the program or only hide the leak, none is offered."""

import textwrap

import pytest

PRELUDE = """\
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
df = pd.read_csv("patients.csv")
scaler = StandardScaler()
"""
XY = 'X, y = df.drop(columns="ill"), df["ill"]\n'
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
SCORE = "print(SVC().fit(X_train, y_train).score(X_test, y_test))\n"
FILL = 'df["age"] = df["age"].fillna(df["age"].mean())\n'
SCALE = "X = scaler.fit_transform(X)\n"
SEARCH = 'search = GridSearchCV(SVC(), {"C": [1, 2]})\nsearch.fit(X, y)\n'
SMOTE = "X, y = SMOTE().fit_resample(X, y)\n"
UPSAMPLE = """\
rare, common = df[df.ill == 1], df[df.ill == 0]
more = rare.sample(88, replace=True)
df = pd.concat([common, more])
"""

UNSAFE = {
    "no transform": ("TUN101", XY + "X = TSNE().fit_transform(X)\n" + SPLIT + SCORE),
    "unseen category": (
        "TUN101",
        XY
        + "encode = make_column_transformer((OneHotEncoder(), ['age']), (scaler, ['bmi']))\n"
        + "X = encode.fit_transform(X)\n"
        + SPLIT
        + SCORE,
    ),
    "width written down": (
        "TUN101",
        XY
        + "X = CountVectorizer().fit_transform(df.text)\nDense(8, input_dim=412)\n"
        + SPLIT
        + SCORE,
    ),
    "chosen columns named": (
        "TUN101",
        XY
        + "X = pd.DataFrame(SelectKBest(k=2).fit_transform(X, y), columns=['a', 'b'])\n"
        + SPLIT
        + SCORE,
    ),
    "range relied on": (
        "TUN101",
        XY + "X = MinMaxScaler().fit_transform(X)\nprint(chi2(X, y))\n" + SPLIT + SCORE,
    ),
    **{
        f"rows and index change: {change}": ("TUN101", FILL + change + "\n" + XY + SPLIT + SCORE)
        for change in (
            "df = df.dropna().reset_index(drop=True)",
            "df.dropna(inplace=True, ignore_index=True)",
            "df = df.sample(frac=1)\ndf.index = range(len(df))",
            "df = df.sort_values('bmi').set_index('pulse')",
            "df = df[df.age > 18].merge(towns, on='town')",
            "other = df\nother.dropna(inplace=True)\nother.reset_index(inplace=True)",
            "if QUICK:\n    df = df.dropna().reset_index()",
            "def tidy(table):\n    table.dropna(inplace=True)\ntidy(df)",
            "def tidy(table):\n    return table.dropna().reset_index()\ndf = tidy(df)",
            "def tidy():\n    df.dropna(inplace=True, ignore_index=True)\ntidy()",
        )
    },
    **{
        f"rows change before a split with {option}": (
            "TUN101",
            FILL + "df = df.dropna()\n" + XY + SPLIT.replace("=0", f"=0, {option}") + SCORE,
        )
        for option in ("stratify=y", "test_size=30")
    },
    "seed is a generator": (
        "TUN101",
        FILL + XY + "rng = np.random.RandomState(0)\n" + SPLIT.replace("=0", "=rng") + SCORE,
    ),
    "strata made later": (
        "TUN101",
        FILL
        + "df['ill'] = df['ill'].map(CODES)\n"
        + XY
        + SPLIT.replace("=0", "=0, stratify=y")
        + SCORE,
    ),
    "maximum sizes a table": (
        "TUN101",
        "size = df.age.max()\ndf['code'] = np.eye(size + 1)[df.age].argmax(1) + size\n"
        + XY
        + SPLIT
        + SCORE,
    ),
    "one range for all": (
        "TUN301",
        XY
        + "import optuna\ndef goal(trial):\n"
        + "    ranges = {'C': (0.001, 10), 'coef0': (0, 1)}\n    chosen = {}\n"
        + "    for name, (low, high) in ranges.items():\n"
        + "        chosen[name] = trial.suggest_float(name, low, high)\n"
        + "    return cross_val_score(SVC(**chosen), X, y).mean()\n"
        + "optuna.create_study().optimize(goal, n_trials=5)\n",
    ),
    "group may be missing": (
        "TUN101",
        "df['mean'] = df.town.map(df.groupby('town')['ill'].mean())\n" + XY + SPLIT + SCORE,
    ),
    **{
        f"resampled rows: {use}": ("TUN103", XY + SMOTE + use + "\n" + SPLIT + SCORE)
        for use in (
            "X.to_csv('balanced.csv')",
            "plot(X.iloc[150])",
            "table = pd.concat([pd.DataFrame(np.asarray(X)), y], axis=1)",
            "X = pd.DataFrame(np.asarray(X))\nplot(X[y == 1])",
            "final = SVC().fit(X, y)",
        )
    },
    "resampled rows reshaped": (
        "TUN103",
        XY + SMOTE + SPLIT + SCORE + "cube = X_train.values.reshape(132, 4, 1)\n",
    ),
    "upsampled rows cut by position": (
        "TUN103",
        UPSAMPLE + XY + SPLIT.replace("random_state=0", "shuffle=False") + SCORE,
    ),
    "upsampled rows sliced": (
        "TUN103",
        UPSAMPLE
        + XY
        + "X_train, X_test, y_train, y_test = X[:99], X[99:], y[:99], y[99:]\n"
        + SCORE,
    ),
    "upsampled by another column": (
        "TUN103",
        UPSAMPLE.replace("df.ill", "df.sex") + XY + SPLIT + SCORE,
    ),
    "upsampled rows have another use": (
        "TUN103",
        UPSAMPLE + "save(more)\n" + XY + SPLIT + SCORE,
    ),
    **{
        f"gaps reach {use}": ("TUN102", FILL + XY + use + "\n" + SEARCH)
        for use in ("SVC().fit(X, y)", "X = X.dropna()", "X['age'] = X['age'].astype(int)")
    },
    "gaps in the labels": ("TUN102", "df = df.fillna(df.mean())\n" + XY + SEARCH),
    "the caller needs the fill": (
        "TUN102",
        "def score(df):\n"
        + textwrap.indent(FILL + XY + "print(cross_val_score(SVC(), X, y))\n", "    ")
        + "score(df)\nplot(df.age.astype(int))\n",
    ),
    "mean and median": (
        "TUN102",
        FILL + FILL.replace("age", "bmi").replace("mean", "median") + XY + SEARCH,
    ),
    "resampled rows in a function": (
        "TUN103",
        XY + SMOTE + "def save():\n    X.to_csv('x.csv')\n" + SPLIT + SCORE,
    ),
    "resampled rows in a magic": (
        "TUN103",
        XY
        + "Xr, y = SMOTE().fit_resample(X, y)\n%store Xr\n"
        + SPLIT.replace("(X,", "(Xr,")
        + SCORE,
    ),
    "size counts copies": ("TUN103", XY + SMOTE + SPLIT.replace("=0", "=0, test_size=150") + SCORE),
    "folds count copies": (
        "TUN103",
        XY + SMOTE + "print(cross_val_score(SVC(), X, y, cv=list(KFold().split(X))))\n",
    ),
    "search is saved": ("TUN102", XY + SCALE + SEARCH + "dump(search, 'model.joblib')\n"),
    "search predicts other rows": ("TUN102", XY + SCALE + SEARCH + "search.predict(load())\n"),
    "result named at run time": (
        "TUN102",
        XY + SCALE + SEARCH + "table = pd.DataFrame(search.cv_results_)\nprint(table.param_C)\n",
    ),
    "edited after the step": ("TUN102", XY + SCALE + "X[X > 3] = 3\n" + SEARCH),
    "scorer reads the model": (
        "TUN102",
        XY + SCALE + "cross_val_score(SVC(), X, y, scoring=lambda m, X, y: m.n_support_[0])\n",
    ),
    "step is refitted in between": (
        "TUN105",
        XY
        + SPLIT
        + "X_train = scaler.fit_transform(X_train)\nscaler.fit(df[['bmi']].head())\n"
        + "X_test = scaler.fit_transform(X_test)\n"
        + SCORE,
    ),
    "columns may differ": (
        "TUN105",
        XY
        + SPLIT
        + "X_train = PCA(2).fit_transform(X_train)\n"
        + "X_test = PCA(2).fit_transform(X_test.drop(columns='age'))\n"
        + SCORE,
    ),
    "winner has other settings": (
        "TUN202",
        XY + SEARCH + "cross_val_score(SVC(kernel='poly', **search.best_params_), X, y)\n",
    ),
    "one seed for every call": (
        "TUN303",
        XY
        + "def trial():\n    "
        + SPLIT.replace(", random_state=0", "")
        + "    "
        + SCORE
        + "trial()\ntrial()\n",
    ),
}


@pytest.mark.parametrize("code, program", UNSAFE.values(), ids=UNSAFE)
def test_no_fix(folder, code, program):
    folder.write(PRELUDE + program)
    findings = [finding for finding in folder.findings() if finding["code"] == code]
    assert findings and not any(finding["fixable"] for finding in findings)
    assert folder.fixed(PRELUDE + program, "--select", code) == PRELUDE + program


@pytest.mark.parametrize(
    "case, shape",
    [
        ("rows change before a split with stratify=y", '`X_train["age"].mean()`'),
        ("range relied on", "`X_test = step.transform(X_test)`"),
        ("resampled rows in a function", "`SMOTE(...).fit_resample(X_train, ...)`"),
        ("search is saved", "`make_pipeline(scaler, "),
        ("step is refitted in between", "`scaler.transform(X_test)`"),
        ("winner has other settings", "`cross_val_score(search, X, ...)`"),
    ],
)
def test_the_help_shows_the_corrected_shape(folder, case, shape):
    code, program = UNSAFE[case]
    folder.write(PRELUDE + program)
    assert shape in next(f["help"] for f in folder.findings() if f["code"] == code)
