"""What a search will cost, before anything is fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.validation import _num_samples

from tuneaudit.search.aliases import Data, Model, Params
from tuneaudit.search.display import Displayable, SummaryTable
from tuneaudit.search.steps import identity
from tuneaudit.stats import budget
from tuneaudit.stats.budget import Rung


@dataclass(frozen=True, repr=False)
class Plan(Displayable):
    candidates: int
    folds: int
    fits: int
    """With refits, outer folds, and the fits of any search inside the estimator."""
    space: int | None
    """None if some parameter is drawn from a distribution."""
    rounds: tuple[Rung, ...]
    outer_folds: int | None
    exact: bool
    """If not, `fits` is an upper bound, because the number of rows may cut the last rounds."""

    def time(self, seconds_per_fit: float, workers: int = 1) -> str:
        return budget.duration(self.fits * seconds_per_fit / workers)

    def layout(self) -> SummaryTable:
        outer = f", in each of {self.outer_folds} outer folds" if self.outer_folds else ""
        fits = f"{self.fits:,} fits" if self.exact else f"at most {self.fits:,} fits"
        title = f"{tried(self.candidates, self.space)} on {self.folds} folds{outer}: {fits}"
        if len(self.rounds) == 1 or not self.exact:
            return SummaryTable(title)
        rows = [(f"{rung.candidates:,}", f"{rung.resources:,}") for rung in self.rounds]
        return SummaryTable(title, columns=("candidates", "resources"), rows=rows)


def tried(candidates: int, space: int | None) -> str:
    if space is None:
        return f"{candidates:,} candidates drawn from distributions"
    return f"{candidates:,} of {space:,} candidates"


def plan(
    search: Model, X: Data = None, y: Data = None, *, groups: Data = None, outer_cv: Any = None
) -> Plan:
    """Count the candidates and fits of an unfitted search, ours or scikit-learn's.

    The data is needed only where the count depends on it: halving over rows, or a splitter such
    as `LeaveOneOut`. With `outer_cv`, the count is that of `nested_cv(search, cv=outer_cv)`.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.svm import SVC
    >>> plan(GridSearchCV(SVC(), {"C": [0.1, 1, 10], "gamma": [0.01, 0.1]}))
    6 of 6 candidates on 5 folds: 31 fits
    """
    if not isinstance(search, BaseSearchCV):
        raise TypeError(f"plan takes a search such as GridSearchCV, not {type(search).__name__}.")
    search._validate_params()
    outer = None if outer_cv is None else _splitter(outer_cv, search, y)
    outer_folds = outer and _count(outer, X, y, groups)
    # Each outer fold's search sees only that fold's training rows, which can change its rounds.
    parts = [(X, y, groups)]
    if outer and X is not None:
        parts = [
            tuple(None if data is None else np.asarray(data)[train] for data in (rows, y, groups))
            for rows in [np.arange(_num_samples(X))]
            for train, _ in outer.split(X, y, groups)
        ]
    fits, exact = 0, True
    for part in parts:
        folds = _count(_splitter(search.cv, search, part[1]), *part)
        rounds, known = rounds_of(search, folds, *part[:2])
        inner = [
            plan(inside, *part[:2], groups=part[2]) for inside in _searches_in(search.estimator)
        ]
        own = budget.fit_count(budget.evaluations(rounds), folds, refit=bool(search.refit or outer))
        fits += own * (sum(each.fits for each in inner) or 1)
        # An inner search is planned on more rows than it will get.
        exact = exact and known and all(len(each.rounds) == 1 and each.exact for each in inner)
    if outer_folds and X is None:
        fits *= outer_folds
    entrants = sum(
        rung.candidates
        for at, rung in enumerate(rounds)
        if at == 0 or (_is_hyperband(search) and rounds[at - 1].resources == rounds[-1].resources)
    )
    space = space_size(search)
    return Plan(
        budget.random_candidates(entrants, space), folds, fits, space, rounds, outer_folds, exact
    )


def _splitter(cv: Any, search: Model, y: Data) -> Any:
    if isinstance(cv, Iterator):
        raise TypeError("Counting the folds of a generator would use it up. Pass a list of splits.")
    return check_cv(cv, y, classifier=is_classifier(search))


def _count(cv: Any, X: Data, y: Data, groups: Data) -> int:
    try:
        return int(cv.get_n_splits(X, y, groups))
    except ValueError as error:
        raise ValueError(f"The folds of {cv} depend on the data: pass X, y or groups.") from error


def _searches_in(model: Model) -> Iterator[Model]:
    if isinstance(model, BaseSearchCV):
        yield model
    else:
        for _, step in getattr(model, "steps", ()):
            yield from _searches_in(step)


def grids_of(search: Model) -> list[Params]:
    space = getattr(search, "param_grid", getattr(search, "param_distributions", None))
    if space is None:
        raise TypeError(f"{type(search).__name__} has no param_grid or param_distributions.")
    return [space] if isinstance(space, Mapping) else list(space)


def space_size(search: Model) -> int | None:
    """None if there is no end to the draws from some distribution. Raises if it is empty."""
    grids = grids_of(search)
    # To scikit-learn's own searches, `{}` is one candidate: the estimator as given.
    if not grids or (not any(grids) and (_is_hyperband(search) or _is_bayesian(search))):
        raise ValueError("The search space is empty, so there are no candidates to try.")
    if hasattr(search, "param_grid"):
        ParameterGrid(grids)
    for grid in grids:
        if not isinstance(grid, Mapping):
            raise TypeError(f"A search space maps parameters to values, but got {grid!r}.")
        for name, values in grid.items():
            drawn = hasattr(values, "rvs") or type(values).__module__ == "optuna.distributions"
            if not drawn and (isinstance(values, str) or not hasattr(values, "__len__")):
                raise TypeError(f"{name!r} needs a list or a distribution, but got {values!r}.")
            if not drawn and len(values) == 0:
                raise ValueError(f"{name!r} has no values to try: give it a non-empty sequence.")
    # Other searches draw from a distribution with replacement, so they never use it up.
    size = _distinct_values if _is_bayesian(search) else _listed_values
    sizes = [[size(values) for values in grid.values()] for grid in grids]
    return budget.grid_candidates(sizes) if all(map(all, sizes)) else None


def _listed_values(values: Any) -> int:
    """0 for a distribution."""
    return len(values) if hasattr(values, "__len__") else 0


def _distinct_values(values: Any) -> int:
    """Of a list, or of a scipy or optuna distribution. 0 if there is no end to them."""
    if hasattr(values, "pmf"):
        low, high = values.support()
        return int(high - low) + 1 if np.isfinite(high - low) else 0
    if getattr(values, "step", None) and hasattr(values, "high"):
        return int((values.high - values.low) / values.step + 0.5) + 1
    choices = getattr(values, "choices", values)
    listed = list(choices) if _listed_values(choices) else []
    return len({identity({"": value}) for value in listed})


def _is_bayesian(search: Model) -> bool:
    return hasattr(search, "sampler")


def _is_hyperband(search: Model) -> bool:
    return hasattr(search, "factor") and not hasattr(search, "aggressive_elimination")


def resource_range(search: Model, folds: int, X: Data, y: Data) -> tuple[int, int]:
    """The least and the most resources of a halving or Hyperband search."""
    least, most = search.min_resources, search.max_resources
    if search.resource != "n_samples":
        if search.resource not in search.estimator.get_params():
            raise ValueError(f"resource={search.resource!r} is not a parameter of the estimator.")
        if any(search.resource in grid for grid in grids_of(search)):
            raise ValueError(f"{search.resource!r} is the resource, so it cannot be searched too.")
        if most == "auto":
            raise ValueError(f"Give max_resources, the most {search.resource} to try.")
        least = 1 if isinstance(least, str) else least
    elif _lacks_data(search, X, y):
        raise ValueError("The rounds of this search depend on the data: use plan(search, X, y).")
    else:
        most = _num_samples(X) if most == "auto" else most
        if isinstance(least, str):
            least = 2 * folds * (len(np.unique(y)) if is_classifier(search) else 1)
        if X is not None and most > _num_samples(X):
            raise ValueError(f"max_resources={most} is more than the {_num_samples(X)} rows.")
    if least > most:
        raise ValueError(f"min_resources_={least} is greater than max_resources_={most}.")
    return least, most


def _lacks_data(search: Model, X: Data, y: Data) -> bool:
    needs_classes = isinstance(search.min_resources, str) and is_classifier(search)
    return search.resource == "n_samples" and (
        (search.max_resources == "auto" and X is None) or (needs_classes and y is None)
    )


def brackets_of(search: Model, least: int, most: int) -> tuple[tuple[Rung, ...], ...]:
    """Hyperband's rounds, none with more candidates than the space holds."""
    space = space_size(search)
    return tuple(
        tuple(Rung(budget.random_candidates(count, space), size) for count, size in bracket)
        for bracket in budget.hyperband_brackets(least, most, search.factor)
    )


def rounds_of(search: Model, folds: int, X: Data, y: Data) -> tuple[tuple[Rung, ...], bool]:
    """Every round of the search, and whether they are certain."""
    space = space_size(search)
    draws: Any = getattr(search, "n_iter", getattr(search, "n_candidates", space))
    if not hasattr(search, "factor"):
        return (Rung(budget.random_candidates(draws, space), 0),), True
    if _is_hyperband(search):
        return sum(brackets_of(search, *resource_range(search, folds, X, y)), ()), True
    blind = draws != "exhaust" and _lacks_data(search, X, y)
    resources = None if blind else resource_range(search, folds, X, y)
    if resources and draws == "exhaust":
        draws = resources[1] // resources[0]
    rungs = budget.halving_rungs(
        budget.random_candidates(draws, space),
        search.factor,
        resources,
        exhaust=search.min_resources == "exhaust",
        aggressive=search.aggressive_elimination,
    )
    return rungs, not blind
