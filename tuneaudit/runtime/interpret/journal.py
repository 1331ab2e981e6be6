"""The log that an audit fills, with the facts that the end of the audit will need."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tuneaudit.runtime.interpret.source import CallContext
from tuneaudit.runtime.records import EstimatorSpec, LiveObjects, Positions, Record, Tried
from tuneaudit.workflow.declarations import Header
from tuneaudit.workflow.events import Apply, Event, Fit, Score
from tuneaudit.workflow.places import Site, Span
from tuneaudit.workflow.rows import Rows

E = TypeVar("E", bound=Event)


class FitFacts(NamedTuple):
    spec: EstimatorSpec
    trial: tuple[str, int] | None
    features: Hashable = None
    """Differs between fits on the same rows if the values differ."""
    labels: int | None = None
    epoch: int = 0
    fits: int = 1
    known_by_labels: bool = False
    """Whether its features were changed out of sight after they were split."""


class ScoreFacts(NamedTuple):
    labels: int | None = None
    threshold: int | None = None
    """Differs between scores of one model that differ in a threshold or a blend's weights."""
    row_keys: frozenset[int] = frozenset()
    """Hashes that identify held-out rows in any process, whichever columns are used."""


class ByHand(NamedTuple):
    """A score that the source works out itself. Its value is not known."""

    score: Score
    facts: ScoreFacts
    later: bool
    """Whether other models may be fitted between the prediction and the score."""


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
    unscored: dict[Apply, Callable[[], ByHand | None]] = field(default_factory=dict)
    """Predictions that no metric has been given, each with the way to its score by hand."""
    unseen_steps: dict[Site, str] = field(default_factory=dict)
    """Where steps that were fitted out of sight are used, with the sentence that says so."""
    headers: list[Header] = field(default_factory=list)

    def add(self, event: E) -> E:
        self.events.append(event)
        return event

    def scores_by_hand(self) -> dict[Apply, ByHand]:
        scored = {(s.model, s.rows.extent) for s in self.score_facts} if self.unscored else set()
        open_ = (a for a in self.unscored if (a.model, a.rows.extent) not in scored)
        by_hand = {apply: found for apply in open_ if (found := self.unscored[apply]())}
        metrics = {score.site for score in self.score_facts} if by_hand else set()
        return {apply: found for apply, found in by_hand.items() if found.score.site not in metrics}

    def blind_spots_of(self, *rows: Rows) -> tuple[str, ...]:
        steps = (step for each in rows if self.unseen_steps for step in each.learned)
        return tuple(
            sorted({self.unseen_steps.get(s.site, "") for s in steps if not s.kind} - {""})
        )

    def note(self, site: Span | None, text: str) -> None:
        self.notes[text.replace("{at}", describe_site(site)) if site else text] = None


def describe_site(site: Span) -> str:
    if site.cell is not None:
        return f"cell {site.cell}, line {site.row}"
    return f"{os.path.basename(site.filename)}:{site.row}"
