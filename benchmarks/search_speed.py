"""CPU time, peak memory and scores of tuneaudit's searches against scikit-learn's.

    python benchmarks/search_speed.py [--n-jobs 2] [--repeats 3] [WORKLOAD ...]

`typical` (the default), `boosters` and `random` each name a set of workloads.
Each fit runs in a fresh process with one BLAS thread, after a small search has started any
workers. CPU time and peak resident memory are summed over the process and its workers. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from scipy.stats import loguniform, randint
from sklearn import datasets, model_selection
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def text():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2000)
    words = random.zipf(1.3, size=(2000, 80)) % 5000
    words += (words > 20) * (random.random(words.shape) < 0.2) * y[:, None] * 5000
    X = [" ".join(f"w{word}" for word in row) for row in words]
    model = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression())
    grid = {
        "tfidfvectorizer__ngram_range": [(1, 1), (1, 2)],
        "logisticregression__C": [0.01, 0.1, 1, 10, 100],
    }
    return model, grid, None, X, y


def pca():
    X, y = datasets.make_classification(5000, 200, n_informative=30, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    steps = SimpleImputer(strategy="median"), StandardScaler(), PCA(random_state=0)
    grid = {"pca__n_components": [10, 30, 60], "logisticregression__C": [0.01, 0.1, 1, 10]}
    return make_pipeline(*steps, LogisticRegression()), grid, None, X, y


def svc():
    grid = {"svc__C": [0.01, 0.1, 1, 10, 100, 1000], "svc__gamma": [0.001, 0.01, 0.1]}
    return (
        make_pipeline(StandardScaler(), SVC()),
        grid,
        None,
        *datasets.load_digits(return_X_y=True),
    )


def forest():
    grid = {"n_estimators": [25, 50, 100, 150, 200], "max_depth": [4, None]}
    X, y = datasets.load_breast_cancer(return_X_y=True)
    return RandomForestClassifier(random_state=0), grid, "roc_auc", X, y


def logistic():
    grid = {
        "logisticregression__C": np.logspace(-3, 2, 20),
        "logisticregression__class_weight": [None, "balanced"],
    }
    X, y = datasets.load_breast_cancer(return_X_y=True)
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)), grid, "roc_auc", X, y


def tree():
    grid = {"max_depth": [2, 4, 6, 8, 12, None], "min_samples_leaf": [1, 5, 20]}
    X, y = datasets.make_classification(2000, 20, n_informative=8, random_state=0)
    return DecisionTreeClassifier(random_state=0), grid, None, X, y


def large():
    """Data to keep after every step, and too much to keep for all the folds."""
    X = np.random.default_rng(0).normal(size=(150_000, 100))
    steps = SimpleImputer(), StandardScaler(), PCA(random_state=0), RidgeClassifier()
    grid = {
        "standardscaler__with_std": [True, False],
        "pca__n_components": [50, 100],
        "ridgeclassifier__alpha": [1, 1000],
    }
    return make_pipeline(*steps), grid, None, X, X[:, 0] > X[:, 1]


def separable():
    """Few support vectors, so that a whole kernel would be wasted."""
    X, y = datasets.make_blobs(3000, 20, centers=2, random_state=0)
    return SVC(), {"C": [1, 10, 100], "gamma": [0.001, 0.01]}, None, X, y


def unshared():
    """Nothing that two candidates have in common."""
    X, y = datasets.make_classification(3000, 20, random_state=0)
    return KNeighborsClassifier(), {"n_neighbors": range(1, 30, 3)}, "f1", X, y


def mixed_table():
    """Numbers with gaps and categories in a frame, and the step that prepares them."""
    X, y = datasets.make_classification(4000, 16, n_informative=8, flip_y=0.1, random_state=0)
    X[:, :12][np.random.default_rng(0).random((4000, 12)) < 0.05] = np.nan
    frame = pd.DataFrame(X).add_prefix("x")
    numbers, categories = list(frame.columns[:12]), list(frame.columns[12:])
    for name in categories:
        frame[name] = pd.qcut(frame[name], 6, labels=list("abcdef")).astype(str)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
    )
    return prepare, frame, y


def boosted(model, space):
    prepare, X, y = mixed_table()
    pipeline = Pipeline([("prepare", prepare), ("model", model)])
    return pipeline, {f"model__{name}": values for name, values in space.items()}, "roc_auc", X, y


ROUNDS, RATES = [50, 100, 200], [0.03, 0.1]


def lightgbm():
    from lightgbm import LGBMClassifier

    grid = {"n_estimators": ROUNDS, "learning_rate": RATES, "num_leaves": [15, 31]}
    return boosted(LGBMClassifier(n_jobs=1, verbose=-1), grid)


def xgboost():
    from xgboost import XGBClassifier

    grid = {"n_estimators": ROUNDS, "learning_rate": RATES, "max_depth": [3, 6]}
    return boosted(XGBClassifier(n_jobs=1), grid)


def hist():
    grid = {"max_iter": ROUNDS, "learning_rate": RATES, "max_leaf_nodes": [15, 31]}
    return boosted(HistGradientBoostingClassifier(random_state=0), grid)


def drawn(make):
    """The same model in a random search, where no two candidates differ only in their rounds."""

    def workload():
        model, grid, *rest = make()
        rounds, rate, size = grid
        space = {rounds: randint(50, 201), rate: loguniform(0.01, 0.3), size: grid[size]}
        return model, space, *rest

    workload.__name__ = f"{make.__name__}_random"
    return workload


BOOSTERS = (lightgbm, xgboost, hist)
RANDOM = tuple(map(drawn, BOOSTERS))
TYPICAL = (text, pca, svc, forest, logistic, tree)
SETS = {"typical": TYPICAL, "boosters": BOOSTERS, "random": RANDOM}
WORKLOADS = {
    make.__name__: make for make in (*TYPICAL, *BOOSTERS, *RANDOM, large, separable, unshared)
}


def usage():
    """CPU seconds and peak resident megabytes of this process and its children."""
    seconds, megabytes = time.process_time(), 0.0
    threads = Path("/proc/self/task").glob("*/children")
    children = [pid for path in threads for pid in path.read_text().split()]
    for pid in ["self", *children]:
        status = Path(f"/proc/{pid}/status").read_text()
        megabytes += int(status.partition("VmHWM:")[2].split()[0]) / 1024
    for pid in children:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        seconds += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return seconds, megabytes


def measure(library, workload, n_jobs):
    module = import_module("tuneaudit.search") if library == "tuneaudit" else model_selection
    model, grid, scoring, X, y = WORKLOADS[workload]()
    module.GridSearchCV(model, {}, cv=4, n_jobs=n_jobs, refit=False).fit(X[:200], y[:200])
    before, started = usage()[0], time.perf_counter()
    kind = module.GridSearchCV
    if workload.endswith("_random"):
        kind = partial(module.RandomizedSearchCV, n_iter=8, random_state=0)
    search = kind(model, grid, scoring=scoring, n_jobs=n_jobs).fit(X, y)
    wall, (after, megabytes) = time.perf_counter() - started, usage()
    scores = [search.cv_results_[f"split{fold}_test_score"].tolist() for fold in range(5)]
    best = repr(search.best_params_)
    print(
        json.dumps(
            {"cpu": after - before, "wall": wall, "mb": megabytes, "scores": scores, "best": best}
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["typical"])
    parser.add_argument("--n-jobs", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--one", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        return measure(args.one, args.workloads[0], args.n_jobs)

    def run(library, workload):
        command = [
            sys.executable,
            __file__,
            workload,
            f"--one={library}",
            f"--n-jobs={args.n_jobs}",
        ]
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=os.environ | threads))

    print(
        f"{'workload':15} sklearn s  tuneaudit s  CPU ratio  wall ratio  memory ratio",
        " score gap  winner",
    )
    ratios = []
    for name in [m.__name__ for w in args.workloads for m in SETS.get(w) or [WORKLOADS[w]]]:
        pairs = [(run("sklearn", name), run("tuneaudit", name)) for _ in range(args.repeats)]
        cpu, wall, mb = (median(a[key] / b[key] for a, b in pairs) for key in ("cpu", "wall", "mb"))
        theirs, ours = (median(pair[side]["cpu"] for pair in pairs) for side in (0, 1))
        gap = max(abs(np.subtract(a["scores"], b["scores"])).max() for a, b in pairs)
        winner = "same" if all(a["best"] == b["best"] for a, b in pairs) else "DIFFERENT"
        ratios.append(cpu)
        row = f"{name:15}{theirs:10.2f}{ours:13.2f}{cpu:11.2f}{wall:12.2f}{1 / mb:14.2f}{gap:11.0e}"
        print(f"{row}  {winner}", flush=True)
    return print(f"geometric mean of the CPU ratios: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
