"""Holds a model's input from its fit to its score, without keeping large tables alive for long."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from tuneaudit.runtime.observe.values import family
from tuneaudit.runtime.recent import Recent
from tuneaudit.runtime.records import Fingerprint

SMALL = 250_000
"""A table of no more cells is simply kept."""
LARGE = 20_000_000
"""A table of more is never kept. One in between is, until the next is or it has been examined."""


class ModelInput(NamedTuple):
    rows: Fingerprint
    X: Any
    y: Any


class ModelInputs:
    def __init__(self) -> None:
        self._known: Recent[int, tuple[Fingerprint, Callable[[], Any], Callable[[], Any]]] = Recent(
            8
        )
        self._awaiting_score: ModelInput | None = None

    def put(self, given: ModelInput) -> None:
        rows, X, y = given
        cells = cells_in(given)
        self._known.put(rows.key, (rows._replace(hashes=None), held(X, cells), held(y, cells)))
        if SMALL < cells <= LARGE:
            self._awaiting_score = given

    def get(self, key: int | None) -> ModelInput | None:
        """None if it is unknown, or the program has let go of it."""
        if (known := self._known.get(key or 0)) is None or (X := known[1]()) is None:
            return None
        return ModelInput(known[0], X, known[2]())

    def examined(self) -> None:
        self._awaiting_score = None


def cells_in(given: ModelInput) -> int:
    return int(given.X.nnz) if family(given.X) == "sparse" else given.rows.size * given.rows.width


def held(value: Any, cells: int) -> Callable[[], Any]:
    """Gives the value back. A large one is given only while something else holds it."""
    if cells <= SMALL or family(value) in ("", "list"):  # A list can have no weak reference.
        return lambda: value
    return weakref.ref(value)
