"""Remembers which fit each live estimator came from, without touching the estimator."""

import os
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.runtime.observe.estimators import final_step
from tuneaudit.runtime.recent import ByIdentity, Memo
from tuneaudit.runtime.records import FitReference, FitSignature


def _start_tokens() -> None:
    """From a point that no other process will draw, and without touching any random state."""
    global _tokens
    _tokens = count(int.from_bytes(os.urandom(8)) + 1)


def new_token() -> int:
    return next(_tokens)


_tokens: Iterator[int]
_start_tokens()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_tokens)


def _state(value: Any, depth: int) -> object:
    if isinstance(value, np.ndarray):
        return (
            value.shape if value.dtype.hasobject else xxh3_64_intdigest(value.flat[:256].tobytes())
        )
    if isinstance(value, str | int | float | np.number):
        return str(value)
    if depth and isinstance(value, list | tuple):
        return [_state(item, depth - 1) for item in (*value[:2], *value[-1:])]
    if depth and hasattr(type(value), "fit") and not isinstance(value, type):
        fields = islice(sorted(getattr(value, "__dict__", {}).items()), 64)
        return [(name, _state(field, depth - 1)) for name, field in fields if name[0] != "_"]
    if type(value).__name__ == "Tree":
        return _state(value.threshold, 0), _state(value.value, 0)
    return None


class StateReader(NamedTuple):
    """How to read the models of a library that does not keep its state in attributes."""

    state: Callable[[Any], object]
    """Gives something whose `repr` is equal for a model and its copies; None if it cannot."""
    inner: Callable[[Any], object] = lambda model: None
    """Gives the object inside a model that users can also predict with, or None."""


class Registry:
    def __init__(self) -> None:
        self._tokens: ByIdentity[int] = ByIdentity()
        self.token = self._tokens.get
        self.readers: dict[str, StateReader] = {}
        """By package. Each adapter adds its own."""

    def _reader(self, estimator: object) -> StateReader | None:
        packages = _packages[type(estimator)] if self.readers else ()
        return next(filter(None, map(self.readers.get, packages)), None)

    def put(self, estimator: object, token: int) -> None:
        self._tokens.put(estimator, token)
        if (
            self.readers
            and (reader := self._reader(estimator))
            and (inner := reader.inner(estimator)) is not None
        ):
            self._tokens.put(inner, token)

    def signature(self, estimator: object) -> int:
        """A digest of the fitted state that survives `deepcopy`, pickling and saving."""
        reader = self._reader(estimator)
        state = reader.state(estimator) if reader else None
        return xxh3_64_intdigest(repr(_state(estimator, 5) if state is None else state).encode())

    def known(self, estimator: object) -> FitReference:
        token = self.token(estimator)
        kind = type(final_step(estimator)).__name__
        return FitReference(kind, token, self.signature(estimator) if token is None else None)

    def sign(self, tokens: list[int] | None) -> list[FitSignature]:
        """Signatures of the live estimators with these tokens, or of all."""
        chosen = None if tokens is None else set(tokens)
        return [
            FitSignature(token, self.signature(estimator))
            for estimator, token in self._tokens.items()
            if chosen is None or token in chosen
        ]


@Memo
def _packages(kind: type) -> tuple[str, ...]:
    return tuple({base.__module__.partition(".")[0]: None for base in kind.__mro__})


FITTED = Registry()
