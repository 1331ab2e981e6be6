"""Grows a seeded ensemble once. Its first n members are the ensemble of size n."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from numbers import Integral
from time import perf_counter

from sklearn import ensemble
from sklearn.ensemble._forest import BaseForest

from tuneaudit.search.aliases import Data, Model
from tuneaudit.search.shortcuts import forests
from tuneaudit.search.steps import CandidateStep

# Exact classes only, since a subclass may do anything: the size parameter, then the attributes
# that hold one entry for each member.
_GROWN: dict[type, tuple[str, ...]] = {
    getattr(ensemble, family + task): layout
    for family, layout in {
        "RandomForest": ("n_estimators", "estimators_"),
        "ExtraTrees": ("n_estimators", "estimators_"),
        "GradientBoosting": ("n_estimators", "estimators_"),
        "AdaBoost": ("n_estimators", "estimators_", "estimator_weights_", "estimator_errors_"),
        "HistGradientBoosting": ("max_iter", "_predictors"),
    }.items()
    for task in ("Classifier", "Regressor")
}
_MOST_UNSTOPPED, _MOST_BINNED = 10_000, 200_000


def varied(step: CandidateStep, rows: float) -> str | None:
    """The size parameter, if its values can share one fit on at most that many rows."""
    if (layout := _GROWN.get(type(step.source))) is None:
        return None
    size, seed = step.setting(layout[0]), step.setting("random_state")
    # Unless it samples features, this one draws only rows, to bin or to validate on, in large data.
    draws_nothing = (
        layout[0] == "max_iter"
        and step.setting("max_features") == 1
        and step.setting("early_stopping") in (False, "auto")
        and rows <= (_MOST_BINNED if step.setting("early_stopping") is False else _MOST_UNSTOPPED)
    )
    repeatable = isinstance(seed, Integral) or (seed is None and draws_nothing)
    sound = isinstance(size, Integral) and int(size) > 0 and repeatable
    return layout[0] if sound else None


def fit_all(
    steps: Sequence[CandidateStep],
    fit: Callable[[Model], Model],
    training: Callable[[], tuple[Data, Data]],
) -> Iterator[tuple[Model, float]]:
    """Each step fitted, with the seconds it would have taken alone. The largest comes first."""
    largest = steps[0]
    parameter, *members = _GROWN[type(largest.source)]
    sizes = [step.setting(parameter) for step in steps]
    started = perf_counter()
    grown = largest.build()
    if is_forest := isinstance(grown, BaseForest):
        forests.copy_first_tree(grown)
    fit(grown)
    seconds = perf_counter() - started
    means = forests.RunningMeans(grown, sizes)
    for size in sizes:
        model = copy(grown)
        setattr(model, parameter, size)
        for name in members:
            setattr(model, name, getattr(grown, name)[:size])
        if is_forest:
            means.serve(model)
        yield model, seconds * size / sizes[0]
