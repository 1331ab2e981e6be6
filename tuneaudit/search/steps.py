"""A candidate as a chain of steps, so that what two candidates have in common can be seen."""

from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from tuneaudit.search.aliases import Model, Params

_IMMUTABLE = (type(None), str, int, float, np.number)


@dataclass(frozen=True, eq=False)
class CandidateStep:
    name: str
    """Empty if the step is the whole estimator."""
    source: Model
    settings: Params
    key: frozenset[tuple[str, Hashable]]
    """Equal for the steps of one search that are the same."""

    def build(self) -> Model:
        return self._cloned() if self._template is None else copy(self._template)

    @cached_property
    def _template(self) -> Model | None:
        """A model made only of immutable values is as fresh when copied, at a tenth of the cost."""
        model = self._cloned()
        values = vars(model).values() if isinstance(model, BaseEstimator) else [model]
        return model if all(isinstance(value, _IMMUTABLE) for value in values) else None

    def _cloned(self) -> Model:
        model = clone(self.source)
        return model.set_params(**clone(self.settings, safe=False)) if self.settings else model

    def key_without(self, *names: str) -> Hashable:
        return frozenset(item for item in self.key if item[0] not in names)

    def setting(self, name: str) -> Any:
        return self.settings.get(name, getattr(self.source, name, None))


def identity(params: Params) -> frozenset[tuple[str, Hashable]]:
    """Equal for settings that are the same, for as long as their values are alive."""
    return frozenset((name, _token(value)) for name, value in params.items())


def _token(value: object) -> Hashable:
    if isinstance(value, _IMMUTABLE):
        # 1 and 1.0 are equal, but mean different things as `max_features`.
        return type(value).__name__, value
    return tuple(map(_token, value)) if isinstance(value, tuple) else id(value)


def can_be_unpacked(estimator: Model, fit_params: Iterable[str]) -> bool:
    """Whether fitting the steps one by one is all that the estimator's own `fit` would do."""
    if not is_plain_pipeline(estimator):
        return False
    names = [name for name, _ in estimator.steps]
    addressed = {name.partition("__")[0] if "__" in name else None for name in fit_params}
    return len(set(names)) == len(names) > 0 and addressed <= set(names)


def is_plain_pipeline(model: Model) -> bool:
    """Whether it is scikit-learn's or imbalanced-learn's pipeline. A subclass may do anything."""
    kind = type(model)
    return kind is Pipeline or (kind.__module__, kind.__name__) == ("imblearn.pipeline", "Pipeline")


def steps_of(estimator: Model, params: Params, *, unpack: bool) -> tuple[CandidateStep, ...]:
    whole = (CandidateStep("", estimator, dict(params), identity(params)),)
    if not unpack:
        return whole
    settings: dict[str, dict[str, Any]] = {name: {} for name, _ in estimator.steps}
    for path, value in params.items():
        name, _, inner = path.partition("__")
        if name not in settings:
            return whole
        settings[name][inner] = value
    steps = []
    for name, default in estimator.steps:
        own = settings[name]
        key = identity(own) | {("__", name)}
        source = own.pop("", default)
        if source is None or (isinstance(source, str) and source == "passthrough"):
            if own or name == estimator.steps[-1][0]:
                return whole
        else:
            steps.append(CandidateStep(name, source, own, key))
    resamples = type(estimator) is not Pipeline
    # Anything irregular goes to the pipeline itself, which knows how to refuse it.
    regular = all(
        hasattr(step.source, "transform") or (resamples and hasattr(step.source, "fit_resample"))
        for step in steps[:-1]
    )
    return tuple(steps) if regular else whole


def check_names(estimator: Model, params: Params) -> None:
    """Raises if the estimator lacks one of the parameters, and suggests what was meant."""
    replaced = {name: value for name, value in params.items() if hasattr(value, "get_params")}
    try:
        clone(estimator).set_params(**clone(dict(params), safe=False))
    except ValueError as error:
        known = list(estimator.get_params())
        known += [f"{name}__{key}" for name, step in replaced.items() for key in step.get_params()]
        for name in sorted(params.keys() - set(known)):
            meant = [key for key in known if key.endswith(f"__{name.rpartition('__')[2]}")]
            if meant := meant or get_close_matches(name, known, n=1):
                error.add_note(f"The search sets {name!r}. Did you mean {meant[0]!r}?")
        raise
