"""The calls of a run, with the objects behind them. It exists only if measuring was asked for."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from tuneaudit.runtime.interpret.journal import KeptCall
from tuneaudit.runtime.records import Fitted, LiveObjects, Record, Searched, Transformed
from tuneaudit.workflow.events import Event, Learn


class CannotReplay(Exception):
    """Its text finishes the sentence "Not measured: ...", and quotes no data."""


class Tape:
    def __init__(self, kept: Sequence[KeptCall], originals: Mapping[Event, Event]) -> None:
        self.records = [call.record for call in kept]
        self.made_at = {event: at for at, call in enumerate(kept) for event in call.events}
        """The position of the record that each event came from."""
        self.made_at |= {
            new: self.made_at[old] for new, old in originals.items() if old in self.made_at
        }
        self.fitted_at = {
            record.token: at
            for at, record in enumerate(self.records)
            if isinstance(record, Fitted | Searched)
        }
        """The position of each fit, by its token."""

    def record_of(self, event: Event) -> Record | None:
        return self.records[self.made_at[event]] if event in self.made_at else None

    def tokens_of(self, learn: Learn) -> set[int]:
        """The fit that the event stands for. A column's copy of one is known only by its place."""
        events: Iterable[Event] = [learn]
        if learn not in self.made_at:
            events = (e for e in self.made_at if isinstance(e, Learn) and e.site == learn.site)
        records = list(map(self.record_of, events))
        return {r.token for r in records if isinstance(r, Fitted)} | {
            r.by.token for r in records if isinstance(r, Transformed) and r.by.token is not None
        }

    def before(self, position: int) -> Iterator[tuple[int, Record]]:
        """The latest first."""
        return ((at, self.records[at]) for at in reversed(range(position)))


def live(record: Record) -> LiveObjects:
    kept: LiveObjects | None = getattr(record, "live", None)
    assert kept is not None
    return kept


def afresh(call: LiveObjects) -> Any:
    """An unfitted copy of the call's estimator, with numpy's generator as the call found it."""
    from sklearn.base import clone

    rewind(call)
    return clone(call.estimator, safe=False)


def rewind(call: LiveObjects) -> None:
    np.random.set_state(call.random)


@contextmanager
def random_state_kept() -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
