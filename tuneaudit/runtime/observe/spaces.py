"""Reads a search space as axes: scikit-learn's, scikit-optimize's or optuna's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tuneaudit.runtime.observe.estimators import setting_of
from tuneaudit.workflow.searches import Axis

_MOST_LISTED = 1000


def grids_of(search: Any) -> tuple[tuple[Axis, ...], ...]:
    for attribute in ("param_grid", "param_distributions", "search_spaces"):
        if (space := getattr(search, attribute, None)) is not None:
            grids = [space] if isinstance(space, Mapping) else space
            bounds = attribute == "search_spaces"
            return tuple(
                tuple(axis_of(name, values, bounds=bounds) for name, values in grid.items())
                # scikit-optimize pairs a space with its number of iterations.
                for grid in (g[0] if isinstance(g, tuple) else g for g in grids)
            )
    return ()


def axis_of(name: str, space: Any, *, bounds: bool = False) -> Axis:
    """With `bounds`, a tuple of numbers is a range, as in scikit-optimize."""
    match space:
        case (int() | float() as low, int() | float() as high, *prior) if (
            bounds and isinstance(space, tuple) and all(isinstance(word, str) for word in prior)
        ):
            return Axis(name, uniform=None if "log-uniform" in prior else (low, high))
        case list() | tuple() | range() | np.ndarray():
            listed = (
                tuple(setting_of(v, name) for v in space) if len(space) <= _MOST_LISTED else None
            )
            return Axis(name, listed, len(space))
    if (choices := getattr(space, "choices", getattr(space, "categories", None))) is not None:
        return axis_of(name, list(choices))
    if getattr(getattr(space, "dist", None), "name", "") == "uniform":
        least, most = space.support()
        return Axis(name, uniform=(float(least), float(most)))
    linear = not getattr(space, "log", False) and getattr(space, "prior", "uniform") == "uniform"
    if linear and isinstance(getattr(space, "low", None), float):
        return Axis(name, uniform=(space.low, space.high))
    return Axis(name)
