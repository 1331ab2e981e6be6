"""The log that an audit fills, with the facts that the end of the audit will need."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.records import EstimatorSpec, LiveObjects, Positions, Record, Tried
from tuneaudit.workflow.events import Event, Fit, Score
from tuneaudit.workflow.places import Site, Span

E = TypeVar("E", bound=Event)


class FitFacts(NamedTuple):
    spec: EstimatorSpec
    trial: tuple[str, int] | None
    features: Hashable = None
    """Differs between fits on the same rows if the values differ."""
    labels: int | None = None
    epoch: int = 0
    fits: int = 1


class ScoreFacts(NamedTuple):
    labels: int | None = None
    threshold: int | None = None


class Study(NamedTuple):
    call: CallContext
    trials: list[Tried]
    end: int
    """How many events there were when its last trial ended."""


class KeptCall(NamedTuple):
    """One observed call, for replays. Nothing is kept unless measuring was asked for."""

    record: Record
    live: LiveObjects
    events: tuple[Event, ...]
    """Those that the call added."""
    ids: Positions | None
    """The number of each row of `live.X`, in order. `RowSet.ids()` gives an event's."""


@dataclass
class Journal:
    events: list[Event] = field(default_factory=list)
    fits: int = 0
    """Of models. Those that an estimator makes inside itself are not counted."""
    fit_facts: dict[Fit, FitFacts] = field(default_factory=dict)
    score_facts: dict[Score, ScoreFacts] = field(default_factory=dict)
    curves: set[Site] = field(default_factory=set)
    """Calls such as `learning_curve`, whose scores are left out on purpose."""
    studies: dict[str, Study] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    kept: list[KeptCall] = field(default_factory=list)

    def add(self, event: E) -> E:
        self.events.append(event)
        return event

    def note(self, site: Span | None, text: str) -> None:
        self.notes[text.replace("{at}", describe_site(site)) if site else text] = None


def describe_site(site: Span) -> str:
    if site.cell is not None:
        return f"cell {site.cell}, line {site.row}"
    return f"{os.path.basename(site.filename)}:{site.row}"
