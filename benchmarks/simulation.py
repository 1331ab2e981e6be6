"""Searches over linear models on Gaussian rows, where the winner's true score has a closed form.

A candidate is a ridge model with its own random features and penalty, so candidates are
correlated and all can be fitted at once. Rows may share a group's noise or follow one another in
time. That leaves the distribution of a single row, and so the truth, as it is.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr
from sklearn import model_selection as splitters
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from tuneaudit.search.contributions import FoldPredictions, ScoredRows, fold_part
from tuneaudit.search.evidence import gather
from tuneaudit.search.metrics import metric_of
from tuneaudit.search.units import runs_forward, units_of

FEATURES = 20
SIGNAL = np.r_[np.linspace(0.45, 0.1, 8), np.zeros(12)]
RMSE, MAE = "neg_root_mean_squared_error", "neg_mean_absolute_error"
REGRESSION = (RMSE, MAE, "r2")


@dataclass(frozen=True)
class Cell:
    family: str
    metric: str
    rows: int
    signal: float = 1
    folds: int = 5
    candidates: int = 12
    positives: int = 0
    """Or else each label is a coin flip."""
    groups: int = 0
    heavy_tails: bool = False
    splitter: str = ""

    def __str__(self):
        options = {name: getattr(self, name) for name in ("positives", "groups", "heavy_tails")}
        extra = [f"{name}={value}" for name, value in options.items() if value]
        shape = f"{self.rows} rows, {self.folds} folds, {self.candidates} candidates"
        return " ".join([f"{self.metric}, signal {self.signal}, {shape}", *extra, self.splitter])

    def draw(self, random):
        """Rows, labels and groups."""
        rows, groups = self.rows, None
        noise = random.normal(size=(rows, FEATURES + 2))
        if self.groups:
            sizes = random.uniform(1, 4, self.groups)
            groups = random.choice(self.groups, rows, p=sizes / sizes.sum())
            shared = random.normal(size=(self.groups, FEATURES + 2))[groups]
            noise = np.sqrt(0.3) * shared + np.sqrt(0.7) * noise
        if self.family == "time":
            noise[1:] *= 0.6
            noise = lfilter([1], [1, -0.8], noise, axis=0)
        X, error, coin = noise[:, :FEATURES], noise[:, -2], noise[:, -1]
        if self.metric in REGRESSION:
            error = random.standard_t(5, rows) * np.sqrt(0.6) if self.heavy_tails else error
            return X, X @ (2 * self.signal * SIGNAL) + error, groups
        y = 1 * (random.permutation(rows) < self.positives if self.positives else coin > 0)
        return X + np.outer(2 * y - 1, self.signal * SIGNAL), y, groups

    def splits(self, X, y, groups, random):
        seed = int(random.integers(2**31))
        if self.groups:
            cv = splitters.GroupKFold(self.folds)
        elif self.family == "time":
            cv = splitters.TimeSeriesSplit(self.folds)
        elif self.splitter == "shuffled":
            cv = splitters.ShuffleSplit(self.folds, test_size=0.25, random_state=seed)
        elif self.splitter == "repeated":
            cv = splitters.RepeatedKFold(n_splits=self.folds, n_repeats=3, random_state=seed)
        elif self.metric in REGRESSION or self.folds == self.rows:
            cv = splitters.KFold(self.folds)
        else:
            cv = splitters.StratifiedKFold(self.folds)
        return list(cv.split(X, y, groups))

    def fit(self, X, y, candidates):
        """Every candidate's weights, a row each, and its intercept."""
        if self.metric in REGRESSION:
            return ridge(X, y, *candidates), np.zeros(len(candidates[1]))
        if not self.positives:
            return ridge(X, 2 * y - 1, *candidates), np.zeros(len(candidates[1]))
        # The boundary lies halfway between the classes, however rare one is.
        middle = (X[y == 1].mean(axis=0) + X[y == 0].mean(axis=0)) / 2
        weights = ridge(X - X.mean(axis=0), y, *candidates)
        return weights, -weights @ middle

    def truth(self, weights, intercept):
        if self.metric in REGRESSION:
            slopes = 2 * self.signal * SIGNAL
            mse = 1 + ((weights - slopes) ** 2).sum()
            r2 = 1 - mse / (1 + slopes @ slopes)
            return {RMSE: -np.sqrt(mse), MAE: -np.sqrt(2 * mse / np.pi), "r2": r2}[self.metric]
        length = np.linalg.norm(weights)
        margin, share = weights @ SIGNAL * self.signal / length, self.positives / self.rows or 0.5
        ranked = self.metric == "average_precision"
        cut = np.linspace(margin + 6, margin - 6, 2000) if ranked else -intercept / length
        recall, alarms = ndtr(margin - cut), ndtr(-margin - cut)
        precision = share * recall / (share * recall + (1 - share) * alarms)
        if ranked:
            return np.trapezoid(precision, recall)
        return {
            "accuracy": share * recall + (1 - share) * (1 - alarms),
            "balanced_accuracy": (recall + 1 - alarms) / 2,
            "roc_auc": ndtr(margin * np.sqrt(2)),
            "recall": recall,
            "precision": precision,
            "f1": 2 / (1 / recall + 1 / precision),
        }[self.metric]

    def cross_validate(self, X, y, splits, candidates):
        """The table of fold scores, and for each fold every candidate's response."""
        metric, responses = metric_of(get_scorer(self.metric)), []
        for train, test in splits:
            weights, intercepts = self.fit(X[train], y[train], candidates)
            decisions = weights @ X[test].T + intercepts[:, None]
            as_is = self.metric in (*REGRESSION, "roc_auc", "average_precision")
            responses.append(decisions if as_is else 1 * (decisions > 0))
        columns = [
            [metric.score(y[test], response) for response in fold]
            for (_, test), fold in zip(splits, responses, strict=True)
        ]
        return np.transpose(columns), responses

    def evidence(self, y, groups, splits, table, responses):
        """What a search would gather from those."""
        metric = metric_of(get_scorer(self.metric))
        scored = ScoredRows(splits, y, units_of(len(y), groups, ordered=runs_forward(splits)))
        pooled = scored.are_small_for(metric.name)
        known = []
        for at, scores in enumerate(table):
            parts = [
                FoldPredictions(metric, fold[at], None)
                if pooled
                else fold_part(metric, y[test], fold[at], None, test, scored.units)
                for (_, test), fold in zip(splits, responses, strict=True)
            ]
            known.append(scored.contributions(scores, parts))
        return gather(table, known, scored, metric.name)


def draw_candidates(random, count):
    masks = random.random((count, FEATURES)) < random.uniform(0.2, 0.9, (count, 1))
    masks[np.arange(count), random.integers(FEATURES, size=count)] = True
    return masks, 10 ** random.uniform(-1, 2, count)


def ridge(X, targets, masks, penalties):
    grams = X.T @ X * masks[:, :, None] * masks[:, None, :]
    grams += penalties[:, None, None] * np.eye(FEATURES)
    return np.linalg.solve(grams, (masks * (targets @ X))[..., None])[..., 0]


class Candidate(ClassifierMixin, BaseEstimator):
    """One of the classifiers for coin-flip labels, as an ordinary estimator."""

    def __init__(self, mask=None, penalty=1.0):
        self.mask, self.penalty = mask, penalty

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.weights_ = ridge(X, 2 * y - 1, np.array([self.mask]), np.array([self.penalty]))[0]
        return self

    def decision_function(self, X):
        return X @ self.weights_

    def predict(self, X):
        return (X @ self.weights_ > 0).astype(int)


CELLS = [
    *(
        Cell("balanced", metric, rows, signal, folds)
        for metric, rows in [("accuracy", 100), ("accuracy", 500), ("roc_auc", 200)]
        for signal, folds in product((0, 1), (2, 5, 10))
    ),
    *(Cell("balanced", "accuracy", 300, signal, candidates=100) for signal in (0, 1)),
    *(Cell("balanced", "accuracy", 300, signal, candidates=1) for signal in (0, 1, 3)),
    *(Cell("balanced", "roc_auc", 2000, 1, folds) for folds in (2, 5)),
    Cell("balanced", "accuracy", 300, folds=1, splitter="shuffled"),
    Cell("balanced", "accuracy", 300, splitter="shuffled"),
    Cell("balanced", "accuracy", 300, splitter="repeated"),
    *(
        Cell("rare class", metric, 1000, signal, candidates=8, positives=positives)
        for metric in ("recall", "f1", "roc_auc")
        for signal, positives in [(1, 20), (2.5, 20), (1.5, 60)]
    ),
    Cell("rare class", "recall", 500, 2, candidates=4, positives=6),
    *(
        Cell("rare class", metric, 600, 2, candidates=4, positives=20)
        for metric in ("precision", "average_precision", "balanced_accuracy")
    ),
    *(Cell("regression", m, rows) for m in (RMSE, "r2") for rows in (100, 1000)),
    Cell("regression", MAE, 300),
    Cell("regression", RMSE, 300, folds=2),
    Cell("regression", RMSE, 300, heavy_tails=True),
    Cell("tiny folds", "accuracy", 60, folds=60, candidates=4),
    Cell("tiny folds", RMSE, 80, folds=40, candidates=4),
    Cell("tiny folds", "r2", 100, folds=20, candidates=4),
    *(
        Cell("groups", metric, 600, groups=groups)
        for metric in ("accuracy", "roc_auc", RMSE)
        for groups in (10, 50)
    ),
    *(Cell("time", m, rows) for m in ("accuracy", "roc_auc", RMSE) for rows in (600, 2000)),
]
