"""The ordered log of one program's events."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar, cast

from tuneaudit.workflow.declarations import UNDECLARED, Declarations, Header
from tuneaudit.workflow.events import Event

E = TypeVar("E", bound=Event)


class Workflow:
    def __init__(
        self,
        events: Iterable[Event] = (),
        *,
        finished: bool = False,
        declared: Declarations = UNDECLARED,
    ) -> None:
        self.declared = declared
        self.headers: list[Header] = []
        self.headers_complete = False
        """Whether every table of the program has its header there."""
        self.finished = finished
        """Checks that depend on what comes later wait for this."""
        self._order: dict[Event, int] = {}
        self._earlier: dict[Event, int] = {}
        self._by_type: defaultdict[type[Event], list[Event]] = defaultdict(list)
        for event in events:
            self.add(event)

    def add(self, event: E) -> E:
        self._order[event] = len(self._order)
        self._by_type[type(event)].append(event)
        return event

    @property
    def events(self) -> Collection[Event]:
        return self._order.keys()

    def of(self, kind: type[E]) -> Sequence[E]:
        return cast(Sequence[E], self._by_type[kind])

    def follow(self, stage: Workflow) -> None:
        """Take note of the order of an earlier stage's events, which may reach this program."""
        for event in (*stage._earlier, *stage._order):
            self._earlier.setdefault(event, len(self._earlier) - sys.maxsize)

    def order(self, event: Event) -> int:
        """The event's position in the log. It is negative for one that was never added."""
        position = self._order.get(event)
        return self._earlier.get(event, -1) if position is None else position

    def without(self, events: Collection[Event]) -> Workflow:
        kept = (event for event in self._order if event not in events)
        rest = Workflow(kept, finished=self.finished, declared=self.declared)
        rest._earlier = self._earlier
        return rest
