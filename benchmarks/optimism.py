"""How close `estimate_` comes to the winner's true score, and how well its interval covers it.

    python benchmarks/optimism.py [--repetitions 400] [--seed 0] [FAMILY ...]

The cells are in simulation.py. The estimates come from the code behind `estimate_`, and one real
search checks that at the start. Trees and nearest neighbours go through real searches.
"""

import argparse
import time
import warnings
from collections import defaultdict

import numpy as np
from simulation import CELLS, REGRESSION, Candidate, Cell, draw_candidates
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from tuneaudit.search import GridSearchCV, summarize
from tuneaudit.stats.budget import repeats_among
from tuneaudit.stats.estimates import estimate, from_fold_scores

LEARNERS = {
    "tree": (DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3, 6, None]}),
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [1, 5, 25]}),
}
REAL = [Cell(name, "accuracy", 300, 1.5, folds) for name in LEARNERS for folds in (2, 5)]
METHODS = ("best_score_", "estimate_", "fold scores", "nested_cv")
NONE = (np.nan,) * 3


def simulated(cell, random):
    """The truth, and each method's score and interval."""
    X, y, groups = cell.draw(random)
    candidates, splits = draw_candidates(random, cell.candidates), cell.splits(X, y, groups, random)
    table, responses = cell.cross_validate(X, y, splits, candidates)
    winner = int(table.mean(axis=1).argmax())
    weights, intercepts = cell.fit(X, y, candidates)
    by_folds = from_fold_scores(
        table,
        winner,
        metric=cell.metric,
        repeats=repeats_among(len(splits), sum(len(test) for _, test in splits) / len(y)),
        rows=len(y),
        class_counts=() if cell.metric in REGRESSION else np.bincount(y).tolist(),
    )
    evidence = cell.evidence(y, groups, splits, table, responses)
    found = {
        "truth": cell.truth(weights[winner], intercepts[winner]),
        "best_score_": (table[winner].mean(), np.nan, np.nan),
        "estimate_": estimate(evidence, winner, cell.metric)[:3],
        "fold scores": NONE if isinstance(by_folds, str) else by_folds[:3],
        "nested_cv": NONE,
    }
    # Nested cross-validation costs five times as much, so it runs on the smaller five-fold cells.
    if len(splits) == 5 and cell.rows <= 600 and cell.positives == 0 and cell.candidates == 12:
        winners = []
        for train, _ in splits:
            inner = cell.splits(
                X[train], y[train], None if groups is None else groups[train], random
            )
            winners.append(
                cell.cross_validate(X[train], y[train], inner, candidates)[0].mean(1).argmax()
            )
        outer = [fold[[at]] for fold, at in zip(responses, winners, strict=True)]
        evidence = cell.evidence(y, groups, splits, table[winners, range(5)][None], outer)
        found["nested_cv"] = estimate(evidence, 0, cell.metric)[:3]
    return found


def real(cell, random):
    X, y, _ = cell.draw(random)
    search = GridSearchCV(*LEARNERS[cell.family], cv=cell.folds).fit(X, y)
    theirs = summarize(search.cv_results_, y, metric="accuracy").estimate
    return {
        "truth": search.score(*Cell("", cell.metric, 8000, cell.signal).draw(random)[:2]),
        "best_score_": (search.best_score_, np.nan, np.nan),
        "estimate_": search.estimate_[:3],
        "fold scores": theirs[:3],
        "nested_cv": NONE,
    }


def check_against_a_real_search(random):
    for cell in (Cell("", "roc_auc", 500), Cell("", "accuracy", 500)):
        (X, y, _), candidates = cell.draw(random), draw_candidates(random, 10)
        grid = [{"mask": [m], "penalty": [p]} for m, p in zip(*candidates, strict=True)]
        search = GridSearchCV(Candidate(), grid, scoring=cell.metric).fit(X, y)
        splits = search.fold_indices_
        evidence = cell.evidence(y, None, splits, *cell.cross_validate(X, y, splits, candidates))
        found = estimate(evidence, search.best_index_, cell.metric)
        np.testing.assert_allclose(search.estimate_[:4], found[:4], atol=1e-6)


def figures(runs, method):
    """`width` is relative to the narrowest interval of fixed width that covers 95% of the time."""
    truth, (value, low, high) = runs["truth"], runs[method].T
    errors, optimism = value - truth, runs["best_score_"][:, 0] - truth
    return {
        "coverage": 100 * ((low <= truth) & (truth <= high)).mean(),
        "width": np.median(high - low) / (2 * np.quantile(abs(errors), 0.95)),
        "rmse/best": np.sqrt((errors**2).mean() / (optimism**2).mean()),
        "removed": 100 * (1 - errors.mean() / optimism.mean()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--repetitions", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    check_against_a_real_search(np.random.default_rng(args.seed))
    found = defaultdict(dict)
    print("coverage and width of", ", ".join(METHODS[1:]))
    for number, cell in enumerate([*CELLS, *REAL]):
        if args.families and cell.family not in args.families:
            continue
        random, run = (
            np.random.default_rng([args.seed, number]),
            real if cell in REAL else simulated,
        )
        runs = [run(cell, random) for _ in range(args.repetitions)]
        runs = {name: np.array([each[name] for each in runs]) for name in runs[0]}
        for method in METHODS:
            if not np.isnan(runs[method][:, 0]).any():
                found[method][cell] = figures(runs, method)
        shown = (found[method].get(cell) for method in METHODS[1:])
        texts = ["{coverage:5.1f} {width:4.2f}".format(**f) if f else " " * 10 for f in shown]
        print(*texts, f"{cell.family}: {cell}", sep="   ", flush=True)
    print(
        "\nmethod       cells  worst coverage  median coverage  width  RMSE/best  removed (coins)"
    )
    groups = {method: found[method] for method in METHODS[1:]}
    for family in dict.fromkeys(cell.family for cell in found["estimate_"]):
        groups[f"- {family}"] = {c: f for c, f in found["estimate_"].items() if c.family == family}
    for name, cells in groups.items():
        if cells:
            coverage, width, rmse, _ = np.array([list(f.values()) for f in cells.values()]).T
            coins = [f["removed"] for c, f in cells.items() if c.signal == 0 and c.candidates > 1]
            print(
                f"{name:13}{len(cells):5}{coverage.min():16.1f}{np.median(coverage):17.1f}"
                f"{np.median(width):7.2f}{rmse.mean():11.2f}{np.mean(coins or np.nan):17.0f}"
            )
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
