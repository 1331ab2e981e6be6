"""How much optimism `estimate_` removes after each kind of search.

    python benchmarks/optimism_adaptive.py [--repetitions 200] [--seed 0] [SEARCH ...]

The searches choose among 20 features of 500 rows, whose labels are coin flips or hold a signal.
"plain" is the bootstrap alone, without the allowance for steering. "folds" is the estimate from
the fold scores of the last round, as for an optuna study.
"""

import argparse
import time

import numpy as np
from simulation import FEATURES, Candidate, Cell
from threadpoolctl import threadpool_limits

from tuneaudit import search
from tuneaudit.stats.estimates import estimate, from_fold_scores


class Switched(Candidate):
    """Takes each feature as a parameter of its own, so that a search can learn which help."""

    def set_params(self, **switches):
        self.mask = [switches[f"f{at}"] for at in range(FEATURES)] if switches else self.mask
        return self


SPACE = {f"f{at}": [False, True] for at in range(FEATURES)}
SEARCHES = {
    "random": (search.RandomizedSearchCV, {"n_iter": 45}),
    "halving": (search.HalvingRandomSearchCV, {"n_candidates": 45, "min_resources": "exhaust"}),
    "hyperband": (search.HyperbandSearchCV, {"min_resources": 18}),
    "bayes": (search.BayesSearchCV, {"n_iter": 45}),
}


def errors(name, cell, seed):
    """Of `best_score_`, "plain", "folds", and `estimate_` with the ends of its interval."""
    kind, options = SEARCHES[name]
    X, y, _ = cell.draw(np.random.default_rng(seed))
    fitted = kind(Switched(), SPACE, random_state=seed, return_train_score=False, **options)
    fitted.fit(X, y)
    evidence = fitted._evidence
    plain = estimate(evidence, evidence.scores.argmax(), "accuracy").score
    steered = name == "bayes"
    by_folds = from_fold_scores(evidence.table, evidence.scores.argmax(), adaptive=steered).score
    truth = cell.truth(fitted.best_estimator_.weights_, 0)
    return np.array([fitted.best_score_, plain, by_folds, *fitted.estimate_[:3]]) - truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("searches", nargs="*", default=list(SEARCHES))
    parser.add_argument("--repetitions", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(
        "search    signal  bias and RMSE of best_score_, plain, folds, estimate_; removed  coverage"
    )
    for name in args.searches:
        for signal in (0, 0.4, 1):
            cell, seeds = Cell("", "accuracy", 500, signal), range(args.repetitions)
            *scores, low, high = np.transpose([errors(name, cell, args.seed + n) for n in seeds])
            pairs = (f"{each.mean():+.4f} {np.sqrt((each**2).mean()):.4f}" for each in scores)
            removed, covered = 1 - scores[3].mean() / scores[0].mean(), (low <= 0) & (high >= 0)
            row = f"{name:10}{signal:6}  {'   '.join(pairs)}{removed:10.0%}{covered.mean():10.1%}"
            print(row, flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
