"""Finds state that fitting or transforming changes, which makes the order of the work matter."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

_GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)
_LIBRARIES = {"builtins", "sklearn", "imblearn", "lightgbm", "xgboost", "catboost"}
"""Their code draws from `random_state` or from numpy's global generator, and from nothing else."""
_MOST_ITEMS = 100
"""A longer container is taken to hold data, not steps."""


def state_of(models: Iterable[object]) -> list[object]:
    """The counters and the generators' positions, in the models and in those inside them."""
    state: list[object] = []
    for part in _parts(models):
        if isinstance(part, _GENERATORS):
            state.append(position(part))
        elif isinstance(part, int):
            state.append(part)
    return state


def outside_generators(values: Iterable[object]) -> list[Any]:
    """The generators that cloning these models does not reset, and that may have been seeded."""
    found: list[Any] = []
    # `np.random.seed` discards the entropy with which the global generator began.
    if np.random.get_bit_generator().seed_seq is None:  # type: ignore[attr-defined]
        found.append(np.random)
    for function in _functions(values):
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                named.append(cell.cell_contents)
        for value in (*named, *(function.__defaults__ or ())):
            owner = getattr(value, "__self__", None) if type(value) is MethodType else value
            drawn = owner is random or isinstance(owner, _GENERATORS)
            if drawn and not isinstance(owner, random.SystemRandom):
                found.append(owner)
    return found


def save(generator: Any) -> Any:
    """The state of a generator, or of the module `random` or `numpy.random`."""
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if hasattr(generator, "get_state"):
        return generator.get_state(legacy=False)
    return None if isinstance(generator, random.SystemRandom) else generator.getstate()


def restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif hasattr(generator, "set_state"):
        generator.set_state(state)
    else:
        generator.setstate(state)


def position(generator: Any) -> object:
    """Equal before and after some work if it drew nothing."""

    def plain(state: object) -> object:
        if isinstance(state, dict):
            return [plain(item) for item in state.values()]
        return state.tobytes() if isinstance(state, np.ndarray) else state

    return plain(save(generator))


def _functions(values: Iterable[object]) -> Iterator[FunctionType]:
    """The user's functions among the parameters, and the methods of the user's estimators."""
    for part in _parts(values):
        if isinstance(part, FunctionType):
            yield part
        elif hasattr(part, "get_params"):
            for kind in type(part).__mro__:
                if kind.__module__.partition(".")[0] not in _LIBRARIES:
                    yield from (m for m in vars(kind).values() if isinstance(m, FunctionType))


def _parts(values: Iterable[object]) -> Iterator[object]:
    """The values, and all that they hold through estimators and short containers."""
    waiting, seen = list(values), set()
    while waiting:
        yield (value := waiting.pop())
        if value is None or isinstance(value, str | int | float | type) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, list | tuple | dict):
            if len(value) <= _MOST_ITEMS:
                waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, partial):
            waiting += (value.func, *value.args, *value.keywords.values())
        elif hasattr(type(value), "fit"):
            waiting += getattr(value, "__dict__", {}).values()
