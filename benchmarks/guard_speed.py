"""CPU time of a workload under the guard, as a ratio to the same workload alone.

    python benchmarks/guard_speed.py [--repeats 7] [--peers] [--cold] [WORKLOAD ...]

Each tool gets its own process, with one BLAS thread, in which plain and guarded runs alternate.
The figure is the fastest guarded run over the fastest plain one. A guarded run includes
the checks and the report as JSON. Imports are paid in a first run that is not counted; `--cold`
counts them, by timing whole processes of `python` and `tuneaudit run`.
`--peers` needs `pip install splitguard ml-leakproof==0.2.0rc2`.
"""

import argparse
import contextlib
import gc
import inspect
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import compose, datasets, linear_model, metrics, model_selection, pipeline, tree
from sklearn import preprocessing as prep


def tiny_search():
    """601 fits on iris, in a grid search."""
    X, y = datasets.load_iris(return_X_y=True)
    grid = {"max_depth": range(1, 13), "min_samples_leaf": range(1, 11)}
    model = tree.DecisionTreeClassifier(random_state=0)
    return lambda: model_selection.GridSearchCV(model, grid).fit(X, y)


def tiny_loop():
    """300 fits on iris, in loops written by hand."""
    X, y = datasets.load_iris(return_X_y=True)

    def work():
        for depth in range(1, 61):
            for a, b in model_selection.StratifiedKFold(5).split(X, y):
                model = tree.DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X[a], y[a])
                metrics.accuracy_score(y[b], model.predict(X[b]))

    return work


def _large():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000_000, 50))
    return X, (X @ rng.normal(size=50) + rng.normal(size=len(X)) > 0).astype(int)


def large_fit():
    """One logistic regression on 1M x 50."""
    X, y = _large()
    return lambda: linear_model.LogisticRegression().fit(X, y)


def large_holdout():
    """The same, with a split, a scaler and a score."""
    X, y = _large()

    def work():
        X_train, X_test, y_train, y_test = model_selection.train_test_split(X, y, random_state=0)
        scaler = prep.StandardScaler()
        model = linear_model.LogisticRegression().fit(scaler.fit_transform(X_train), y_train)
        model.score(scaler.transform(X_test), y_test)

    return work


def mixed_frame():
    """A pipeline on 200,000 rows of numbers, text, categories and flags, split and scored."""
    rng, rows = np.random.default_rng(0), 200_000
    frame = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    frame["count"], frame["flag"] = rng.integers(100, size=rows), rng.random(rows) > 0.5
    words = ["town", "shop", "plan"]
    for name, kinds in zip(words, (200, 20, 5), strict=True):
        frame[name] = rng.choice([f"{name}{n}" for n in range(kinds)], rows)
    frame["plan"] = frame["plan"].astype("category")
    y = (frame["x0"] + rng.normal(size=rows) > 0).astype(int)

    def work():
        train, test, y_train, y_test = model_selection.train_test_split(frame, y, random_state=0)
        columns = compose.make_column_transformer(
            (prep.OneHotEncoder(), words), remainder=prep.StandardScaler()
        )
        model = pipeline.make_pipeline(columns, linear_model.LogisticRegression())
        metrics.accuracy_score(y_test, model.fit(train, y_train).predict(test))

    return work


def torch_loop():
    """1,250 steps of a small network from a data loader, with a validation pass each epoch."""
    import torch

    torch.set_num_threads(1)
    X, y = torch.randn(5000, 20), torch.randint(2, (5000,))
    rows = torch.utils.data.TensorDataset(X, y)

    def work():
        train, valid = torch.utils.data.random_split(rows, [4000, 1000])
        layers = torch.nn.Linear(20, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2)
        network = torch.nn.Sequential(*layers)
        optimizer = torch.optim.SGD(network.parameters(), 0.1)
        for _ in range(10):
            for batch, labels in torch.utils.data.DataLoader(train, 32, shuffle=True):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(network(batch), labels).backward()
                optimizer.step()
            with torch.no_grad():
                batches = torch.utils.data.DataLoader(valid, 100)
                sum((network(batch).argmax(1) == labels).sum() for batch, labels in batches)

    return work


def plain_python():
    """Calls, generators, strings and dictionaries, with no learning."""

    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def work():
        counts = {}
        for word in (str(n % 977) for n in range(1_500_000)):
            counts[word] = counts.get(word, 0) + 1
        return fibonacci(31), counts

    return work


WORKLOADS = {
    make.__name__: make
    for make in (
        tiny_search,
        tiny_loop,
        large_fit,
        large_holdout,
        mixed_frame,
        torch_loop,
        plain_python,
    )
}


@contextlib.contextmanager
def guarded(tool):
    if tool == "tuneaudit":
        import tuneaudit

        with tuneaudit.audit(ledger=False, show=False) as run:
            yield
        assert "Internal error" not in run.report.to_json()
    elif tool == "splitguard":
        import splitguard

        with splitguard.guard(policy="log"):
            yield
    else:
        import ml_leakproof

        with ml_leakproof.watch():
            yield


def seconds(work, context):
    gc.collect()
    start = time.process_time()
    with context, contextlib.redirect_stdout(io.StringIO()):
        work()
    return time.process_time() - start


def fastest(pairs):
    plain, guarded = map(min, zip(*pairs, strict=True))
    return plain, guarded / plain


def measure(workload, tool, repeats):
    work = WORKLOADS[workload]()
    seconds(work, guarded(tool))
    pairs = [
        (seconds(work, contextlib.nullcontext()), seconds(work, guarded(tool)))
        for _ in range(repeats)
    ]
    return fastest(pairs)


def process_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *command], capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cold(workload, repeats):
    header = Path(__file__).read_text().partition("import numpy")[2].partition("\n\n\ndef")[0]
    parts = [inspect.getsource(function) for function in (_large, WORKLOADS[workload])]
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "workload.py")
        script.write_text("\n".join([f"import numpy{header}", *parts, f"{workload}()()\n"]))
        guard = ("-c", "from tuneaudit.cli import main; main()", "run", "--no-ledger")
        pairs = [(process_seconds(script), process_seconds(*guard, script)) for _ in range(repeats)]
    return fastest(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), metavar="WORKLOAD")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure(options.workloads[0], options.child, options.repeats)))
        return
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for workload in options.workloads:
        if options.cold:
            plain, ratio = cold(workload, options.repeats)
            print(f"{workload:14} tuneaudit run {ratio:6.2f}x of {plain:.2f} s", flush=True)
            continue
        for tool in ["tuneaudit", *(["splitguard", "ml-leakproof"] if options.peers else [])]:
            repeats = options.repeats if tool == "tuneaudit" else min(options.repeats, 2)
            command = [sys.executable, __file__, workload, "--child", tool, f"--repeats={repeats}"]
            child = subprocess.run(command, capture_output=True, text=True, check=False)
            if child.returncode:
                print(f"{workload:14} {tool:13} failed: {child.stderr.strip().splitlines()[-1:]}")
                continue
            plain, ratio = json.loads(child.stdout.splitlines()[-1])
            print(f"{workload:14} {tool:13} {ratio:6.2f}x of {plain:.2f} s", flush=True)


if __name__ == "__main__":
    main()
