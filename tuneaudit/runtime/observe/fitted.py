"""Remembers which fit each live estimator came from, without touching the estimator."""

import os
import weakref
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from tuneaudit.runtime.observe.estimators import final_step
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


def signature(estimator: object) -> int:
    """A digest of the fitted state that survives `deepcopy` and pickling."""
    return xxh3_64_intdigest(repr(_state(estimator, 5)).encode())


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


class Registry:
    def __init__(self) -> None:
        # Addresses are reused, so each entry goes when its estimator does.
        self._tokens: dict[int, tuple[weakref.ref[Any], int]] = {}

    def put(self, estimator: object, token: int) -> None:
        address, tokens = id(estimator), self._tokens
        with suppress(TypeError):  # It has slots, and cannot be weakly referenced.
            tokens[address] = weakref.ref(estimator, lambda _: tokens.pop(address, None)), token

    def token(self, estimator: object) -> int | None:
        entry = self._tokens.get(id(estimator))
        return entry[1] if entry else None

    def known(self, estimator: object) -> FitReference:
        token = self.token(estimator)
        kind = type(final_step(estimator)).__name__
        return FitReference(kind, token, signature(estimator) if token is None else None)

    def sign(self, tokens: list[int] | None) -> list[FitSignature]:
        """Signatures of the live estimators with these tokens, or of all."""
        chosen = None if tokens is None else set(tokens)
        return [
            FitSignature(token, signature(estimator))
            for reference, token in list(self._tokens.values())
            if (chosen is None or token in chosen) and (estimator := reference()) is not None
        ]


FITTED = Registry()
