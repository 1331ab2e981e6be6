"""Reads `cv_results_`, ours or scikit-learn's."""

from collections.abc import Hashable
from numbers import Integral

import numpy as np

from tuneaudit.search.aliases import Array, Indices, Results
from tuneaudit.search.steps import identity


def metrics_in(results: Results) -> list[str]:
    return [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]


def fold_scores(results: Results, metric: str) -> Array:
    """A row for each candidate and a column for each fold."""
    columns: list[Array] = []
    while (name := f"split{len(columns)}_test_{metric}") in results:
        columns.append(results[name])
    return np.column_stack(columns)


def finalists(results: Results) -> Indices:
    """The candidates whose scores can be compared with the winner's: under halving, the last."""
    level = results.get("n_resources" if "bracket" in results else "iter")
    if level is None:
        return np.arange(len(results["params"]))
    return np.flatnonzero(level == level.max())


def resource_of(results: Results) -> str | None:
    """The parameter that halving raises from round to round, if it does not raise the rows."""
    if "n_resources" not in results:
        return None
    amounts = list(results["n_resources"])
    for name in results["params"][0]:
        values = [params.get(name) for params in results["params"]]
        if all(isinstance(value, Integral) for value in values) and values == amounts:
            return str(name)
    return None


def without_resource(results: Results) -> list[Hashable]:
    """For each row, a key that is the same for one candidate in all its rounds."""
    ignored = {resource_of(results) or "": None}
    return [identity({**params, **ignored}) for params in results["params"]]


def candidates_tried(results: Results) -> int:
    """A candidate that went through several rounds counts once."""
    return len(set(without_resource(results))) if "iter" in results else len(results["params"])
