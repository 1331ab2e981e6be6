"""Reads an optuna study into the layout of `cv_results_`."""

from collections import Counter
from collections.abc import Iterator
from math import isclose, nan
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np

from tuneaudit.search.aliases import Results

HOW_TO_RECORD = (
    "the study holds no fold scores. In the objective, call "
    'trial.set_user_attr("fold_scores", scores.tolist()) and return their mean'
)
_BLIND_SAMPLERS = {"RandomSampler", "GridSampler", "QMCSampler", "BruteForceSampler"}


def is_study(source: object) -> bool:
    return any(kind.__module__ == "optuna.study.study" for kind in type(source).__mro__)


def is_steered(study: Any) -> bool:
    """Whether the study's sampler reads the scores of earlier trials."""
    return type(study.sampler).__name__ not in _BLIND_SAMPLERS


def results_of(study: Any) -> tuple[Results, str]:
    """The completed trials, and why they have only one column of scores, if they do."""
    if len(study.directions) > 1:
        raise ValueError("The study has several objectives, so it has no single winner.")
    trials = [trial for trial in study.get_trials(deepcopy=False) if trial.state.name == "COMPLETE"]
    if not trials:
        raise ValueError("The study has no completed trial.")
    recorded = [next(_fold_scores(trial), []) for trial in trials]
    lengths = Counter(map(len, recorded))
    missing = ""
    if len(lengths) > 1:
        missing = (
            f"only {lengths.most_common(1)[0][1]:,} of the {len(trials):,} trials agree on their "
            "number of fold scores. Record them in every trial, on the same folds"
        )
    elif not recorded[0]:
        missing = HOW_TO_RECORD
    table = np.array([[trial.value] for trial in trials] if missing else recorded, dtype=float)
    seconds = np.array([t.duration.total_seconds() if t.duration else nan for t in trials])
    results = {
        "params": [trial.params for trial in trials],
        "mean_test_score": table.mean(axis=1),
        "mean_fit_time": seconds / table.shape[1],
        **{f"split{fold}_test_score": column for fold, column in enumerate(table.T)},
    }
    return results, missing


def _fold_scores(trial: Any) -> Iterator[list[float]]:
    """The recorded lists of numbers whose mean is the trial's value, as they are or as a loss."""
    attributes = trial.user_attrs
    splits: list[Any] = []
    while (name := f"split{len(splits)}_test_score") in attributes:
        splits.append(attributes[name])
    reported = [value for _, value in sorted(trial.intermediate_values.items())]
    for values in (*attributes.values(), splits, reported):
        listed = values.tolist() if isinstance(values, np.ndarray) else values
        if not isinstance(listed, list | tuple) or len(listed) < 2:
            continue
        if all(isinstance(value, Real) for value in listed):
            for offset, sign in ((0, 1), (0, -1), (1, -1)):
                scores = [offset + sign * float(value) for value in listed]
                if isclose(fmean(scores), trial.value, rel_tol=1e-6, abs_tol=1e-12):
                    yield scores
