"""The calls of a run, with the objects behind them. It exists only if measuring was asked for."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from tuneaudit.runtime.interpret.journal import KeptCall
from tuneaudit.runtime.measure.adapters import sklearn
from tuneaudit.runtime.records import Fitted, LiveObjects, Record, Searched, Transformed
from tuneaudit.workflow.events import Event, Learn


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
        self.refitted = {r.previous for r in self.records if isinstance(r, Fitted)}
        """The tokens of fits whose estimator was later fitted again."""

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

    def position_of(self, event: Event) -> int:
        """Of the call that fitted the step, or made the event; -1 if it was not kept."""
        tokens = self.tokens_of(event) if isinstance(event, Learn) else set()
        fits = (self.fitted_at[token] for token in tokens if token in self.fitted_at)
        return min(fits, default=self.made_at.get(event, -1))

    def before(self, position: int) -> Iterator[tuple[int, Record]]:
        """The latest first."""
        return ((at, self.records[at]) for at in reversed(range(position)))


def live(record: Record) -> LiveObjects:
    kept: LiveObjects | None = getattr(record, "live", None)
    assert kept is not None
    return kept


def unfitted_copy(call: LiveObjects) -> Any:
    """An unfitted copy of the call's estimator, with numpy's generator as the call found it."""
    restore_random_state(call)
    return sklearn.unfitted(call.estimator)


def restore_random_state(call: LiveObjects) -> None:
    np.random.set_state(call.random)


@contextmanager
def random_state_kept() -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
