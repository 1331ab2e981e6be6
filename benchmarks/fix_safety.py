"""Writes random programs from common parts, fixes them, and runs each before and after.

    python benchmarks/fix_safety.py --programs 3000

A program that fails before the fix is left out. One is printed as broken if it fails afterwards,
or differs by more than the leak: in its comments, the number of lines that it prints, its test
rows (unless they held copies), or if `train_rows` are not the rows that it trains on.
"""

import argparse
import random
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from tuneaudit.lint.fixing import fix_file
from tuneaudit.lint.settings import settings_for
from tuneaudit.static.sources.project import Project

DATA = Path(__file__).resolve().parents[1] / "fixtures" / "fixes" / "patients.csv"
PRELUDE = f"""\
import pickle
from collections import Counter
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn import preprocessing
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import resample
df = pd.read_csv({str(DATA)!r})
"""
# @X and @y are the current tables, @Z and @z their successors, and @S a name for the step.
BEFORE = (
    "df['age'] = df['age'].fillna(df['age'].median())",
    "for c in ['age', 'bmi']:\n    df[c] = (df[c] - df[c].mean()) / df[c].std()",
    "df[['bmi']] = StandardScaler().fit_transform(df[['bmi']])",
    "top = df.pulse.quantile(0.9)\ndf['pulse'] = df['pulse'].clip(upper=top)",
    "df = df[df.age != 50]",
    "df.drop(df.index[:5], inplace=True)",
    "df.loc[999] = df.iloc[0]",
    "df['ill'] = 1 - df['ill']",
    "df.index = df.index * 2 + 7",
    "df = df.sort_values('bmi')",
    "df = df.dropna().reset_index(drop=True)",
    "df = pd.concat([df[:60], df[60:].reset_index(drop=True)])",
    "df.loc[df.pulse > 90, 'bmi'] = np.nan\ndf['bmi'] = df['bmi'].fillna(df['bmi'].mean())",
    "df = df.mask(df == 50)\ndf = df.fillna(df.mean())",
    "a = df[df.ill == 0]\nb = df[df.ill == 1]\nc = resample(b, n_samples=len(a), random_state=1)\n"
    "df = pd.concat([a, c])",
    "a, b = df[df['ill'] != 1], df[df['ill'] == 1]\nc = b.sample(80, replace=True)\n"
    "df = pd.concat([c, a], ignore_index=True)",
)
LOADS = (
    "X = df.drop(columns='ill')\ny = df['ill']",
    "X, y = df.drop('ill', axis=1).values, df.ill.values",
    "X = df.iloc[:, :-1]\ny = df['ill'].to_numpy()",
    "def load():\n    return df[['age', 'bmi', 'pulse']], df.ill\nX, y = load()",
)
STEPS = (
    "@S = StandardScaler()\n@Z = @S.fit_transform(@X)",
    "@S = MinMaxScaler().fit(@X)\n@Z = @S.transform(@X)",
    "@S = SimpleImputer()\n@S.fit(@X)\n@Z = pd.DataFrame(@S.transform(@X), columns=@X.columns)",
    "@S = PCA(2)\n@Z = pd.DataFrame(@S.fit_transform(@X))",
    "@S = StandardScaler()\n@Z = pd.DataFrame(@S.fit_transform(@X), index=@X.index)",
    "@S = SelectKBest(k=2)\n@Z = @S.fit_transform(@X, @y)",
    "@Z = VarianceThreshold().fit_transform(@X)",
    "@Z = preprocessing.scale(@X)",
    "# about it\n@Z = (\n    StandardScaler()  # a\n    .fit_transform(@X)  # b\n)  # c",
    "@S = StandardScaler().set_output(transform='pandas')\n@Z = @S.fit_transform(@X)",
    "@S = make_pipeline(SimpleImputer(), PCA(0.9))\n@Z = @S.fit_transform(@X)  # both",
    "@Z = (@X - @X.mean(axis=0)) / @X.std(axis=0)",
    "@S = np.mean(@X, axis=0)\n@Z = @X - @S",
    "@S = SMOTE(random_state=0)\n@Z, @z = @S.fit_resample(@X, @y)",
    "@Z, @z = RandomOverSampler().fit_resample(@X, @y)",
)
ASIDES = (
    "print(@X.shape, Counter(@y))",
    "@X[:3]",
    "@X.head()",
    "print(@X[0])",
    "width = @X.shape[1]",
    "print(@X[np.asarray(@y) == 1].shape)",
    "print(@X[@y == 1].shape)",
    "print(np.c_[@X, @y].shape)",
    "print(@X[:, 0].mean())",
    "print(@S.n_features_in_)",
    "def peek():\n    return @X[:, :1]",
    "peek()",
    "same = @X",
    "print(same[:, 0].size)",
    "@X = @X.copy()",
    "@y = np.asarray(@y)",
    "if len(@X) > 5:\n    @X = @X * 2",
    "print(list(@X.columns))",
    "assert np.allclose(np.mean(@X, axis=0), 0) or np.min(@X) >= 0",
    "print(np.sqrt(@X).astype(int).shape)",
    "@X[:2] = 0",
    "df.sort_values('age', inplace=True)",
    "np.random.seed(3)",
    "print(eval('@X').shape)",
)
SPLITS = (
    "X_train, X_test, y_train, y_test = train_test_split(@X, @y, random_state=0)",
    "X_train, X_test, y_train, y_test = train_test_split(@X, @y, stratify=@y, test_size=0.3)",
    "X_train, X_test, y_train, y_test = train_test_split(@X, @y, stratify=@y, random_state=1)",
    "s = 4\nX_train, X_test, y_train, y_test = train_test_split(\n    @X, @y, random_state=s)",
    "n = int(len(@X) * 0.7)\nX_train, X_test, y_train, y_test = @X[:n], @X[n:], @y[:n], @y[n:]",
)
AFTER = (
    "sc = StandardScaler()\nX_train = sc.fit_transform(X_train)\nX_test = sc.transform(X_test)",
    "sc = StandardScaler()\nX_train = sc.fit_transform(X_train)\nX_test = sc.fit_transform(X_test)",
    "X_train = PCA(2).fit_transform(X_train)\nX_test = PCA(2).fit_transform(X_test)",
    "sc = MinMaxScaler().fit(@X)\nX_train, X_test = sc.transform(X_train), sc.transform(X_test)",
    "X_train, y_train = SMOTE().fit_resample(X_train, y_train)",
    "print(X_train[y_train == 1].shape, X_test[y_test == 1].shape)",
    "print(X_test[:, 0].sum())",
    "print(X_test.iloc[:, 0].sum())",
)
SEARCH = (
    "grid = {'alpha': [1, 9]}\ngs = GridSearchCV(RidgeClassifier(), grid, cv=2)\ngs.fit(@X, @y)"
)
WINNER = (
    "print(gs.best_params_['alpha'], gs.best_score_)",
    "print(RidgeClassifier(**gs.best_params_).fit(@X, @y).coef_)",
    "best = gs.best_estimator_\nprint(best.coef_.shape, best.predict(@X).shape)",
    "best = gs.best_estimator_\nprint(best.alpha, best.score(@X, @y))",
    "print(pd.DataFrame(gs.cv_results_)['param_alpha'])",
    "print([p['alpha'] for p in gs.cv_results_['params']])",
    "for p in gs.cv_results_['params']:\n    RidgeClassifier(**p)",
    "print(pickle.loads(pickle.dumps(gs.best_estimator_)).predict(@X).shape)",
    "print(cross_val_score(gs.best_estimator_, @X, @y, cv=2))",
    "print(grid['alpha'], gs.score(@X, @y))",
    "gs.best_estimator_.fit(@X, @y)",
    "chosen = gs.best_params_\nprint(f'{chosen}', [chosen[k] for k in grid])",
)
FOLDS = (
    "print(cross_val_score(RidgeClassifier(), @X, @y, cv=2).mean())",
    "print([cross_val_score(RidgeClassifier(a), @X, @y, cv=2) for a in (1, 9)])",
    "def goal(a):\n    return cross_val_score(RidgeClassifier(a), @X, @y, cv=2).mean()\ngoal(1)",
    "for a, b in KFold(2, shuffle=True, random_state=0).split(@X):\n"
    "    print(RidgeClassifier().fit(@X[a], @y[a]).score(@X[b], @y[b]))",
)


def program(rng: random.Random) -> str:
    lines = [*rng.sample(BEFORE, rng.choice((0, 1, 2, 3))), rng.choice(LOADS)]
    names = {"@X": "X", "@y": "y", "@S": "step"}

    def add(*parts: str) -> None:
        for part in parts:
            for mark, name in names.items():
                part = part.replace(mark, name)
            lines.append(part)

    def asides() -> None:
        add(*rng.sample(ASIDES, rng.choice((0, 0, 0, 1, 1, 2))))

    for number in range(rng.choice((0, 0, 1, 1, 1, 2, 3))):
        step, renames = rng.choice(STEPS), rng.random() < 0.5
        names["@S"] = rng.choice(("step", f"step{number}"))
        names["@Z"] = f"X{number}" if renames else names["@X"]
        names["@z"] = f"y{number}" if renames and "@z" in step else names["@y"]
        add(step)
        names["@X"], names["@y"] = names["@Z"], names["@z"]
        asides()
    if held := rng.random() < 0.7:
        add(rng.choice(SPLITS), *rng.sample(AFTER, rng.choice((0, 1, 1, 2))))
        asides()
        add("print(RidgeClassifier().fit(X_train, y_train).score(X_test, y_test))")
        names |= {"@X": "X_train", "@y": "y_train"}
    if rng.random() < 0.4:
        add(SEARCH, *rng.sample(WINNER, rng.choice((0, 1, 2))))
        add(*["print(gs.score(X_test, y_test))"][: held and rng.random() < 0.5])
    elif not held or rng.random() < 0.3:
        add(rng.choice(FOLDS))
    asides()
    return PRELUDE + "\n".join(lines) + "\n"


def run(code: str) -> dict:
    """The program's variables, with what it `printed` and any `error`."""
    names, printed = {}, []
    names["print"] = lambda *_: printed.append(1)

    def recording_split(*arrays, **options):
        if isinstance(arrays[0], range):
            return train_test_split(*arrays, **options)
        *sides, names["trained on"], _ = train_test_split(
            *arrays, range(len(arrays[-1])), **options
        )
        return sides

    np.random.seed(0)
    recording = mock.patch("sklearn.model_selection.train_test_split", recording_split)
    with recording, warnings.catch_warnings(action="ignore"):
        try:
            exec(code, names)
        except Exception as error:
            names["error"] = error
    return names | {"printed": len(printed)}


def difference(before: str, after: str, old: dict, new: dict, resampled: bool) -> object:
    if "error" in new or old["printed"] != new["printed"]:
        return new.get("error", "it prints something else")
    if lost := Counter(re.findall("#.*", before)) - Counter(re.findall("#.*", after)):
        return f"it lost {list(lost)}"
    if "y_test" in old and not resampled:
        tests = (pd.DataFrame(names["y_test"]) for names in (old, new))
        if not next(tests).equals(next(tests)):
            return "it has other test rows"
    for name in (name for name in new if name.startswith("train_rows")):
        if list(new[name]) != list(new["trained on"]):
            return f"`{name}` are not the rows that it trains on"
    return None


def without_notes(findings, _):
    """A new seed would give other test rows, on purpose."""
    return [finding for finding in findings if finding.code != "TUN303"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    run(PRELUDE)
    counts = Counter[str](broken=0, withdrawn=0, unsettled=0)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        path = Path(folder, "train.py")
        settings = settings_for(path)

        def fix(code: str):
            return fix_file(path, code.encode(), settings, Project(), without_notes)

        for seed in range(options.first_seed, options.first_seed + options.programs):
            fixed = fix(before := program(random.Random(seed)))
            after = fixed.data.decode()
            if (after == before and not fixed.withdrawn) or "error" in (old := run(before)):
                continue
            counts["run before and after"] += 1
            problems = {
                "broken": difference(before, after, old, run(after), "resample(" in before),
                "withdrawn": [(finding.code, reason) for finding, reason in fixed.withdrawn],
                "unsettled": fix(after).data != fixed.data,
            }
            for name, problem in problems.items():
                if problem:
                    counts[name] += 1
                    print(f"--- seed {seed}, {name}: {problem!r:.200}")
                    print(before.removeprefix(PRELUDE), after.partition("read_csv")[2], sep=">>>")
    print(dict(counts))
    return int(bool(counts["broken"] or counts["unsettled"]))


if __name__ == "__main__":
    raise SystemExit(main())
