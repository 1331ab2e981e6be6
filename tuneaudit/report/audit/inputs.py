"""The findings of an audit, with their evidence and their measured cost."""

from enum import StrEnum
from typing import NamedTuple

from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Event
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

# Among findings of one severity, the rules that tend to move a score furthest come first.
_BY_HARM = (
    *("TUN106", "TUN110", "TUN112", "TUN103", "TUN104", "TUN111", "TUN108", "TUN107"),
    *("TUN203", "TUN202", "TUN201", "TUN208", "TUN109", "TUN105", "TUN204", "TUN101", "TUN102"),
)
MEASURABLE = frozenset(
    {"TUN101", "TUN102", "TUN103", "TUN105", "TUN108", "TUN111", "TUN202", "TUN203"}
)
"""The rules whose findings a replay can put a price on."""


class Origin(StrEnum):
    STATIC = "static"
    RUNTIME = "runtime"
    BOTH = "both"


class Measured(NamedTuple):
    """A score as the program got it, and as it comes out with its leaks taken out."""

    metric: str
    reported: float
    corrected: float
    standard_error: float | None
    """Of the difference; None if it cannot be estimated."""
    stands_out: bool | None
    method: str
    """What the replay did differently."""
    remaining: tuple[str, ...] = ()
    """The codes of the score's faults that `corrected` still has."""
    leaks: int = 1
    """How many findings were taken out."""
    share: float | None = None
    """Of several, the part of `reported - corrected` that is due to this one, if that is known."""
    share_stands_out: bool | None = None

    @property
    def leak_free(self) -> float | None:
        return None if self.remaining else self.corrected

    @property
    def cost(self) -> float:
        return self.reported - self.corrected if self.share is None else self.share

    @property
    def matters(self) -> bool | None:
        """Whether this one leak's cost stands out from noise."""
        if self.leaks == 1 or (self.share is None and not self.stands_out):
            return self.stands_out
        return self.share_stands_out


class Unmeasured(NamedTuple):
    reason: str


class AuditFinding(NamedTuple):
    finding: Finding
    origin: Origin = Origin.RUNTIME
    evidence: tuple[Event, ...] = ()
    """The traced events that the fault touches. A built report keeps none."""
    suspects: tuple[Event, ...] = ()
    """Traced scores that it may touch, as far as can be told. A built report keeps none."""
    measured: Measured | Unmeasured | None = None
    prices: tuple[tuple[Event, Measured], ...] = ()
    """Each score that was replayed; `measured` is the clearest. A built report keeps none."""

    @property
    def code(self) -> str:
        return self.finding.code

    @property
    def name(self) -> str:
        return self.finding.name

    @property
    def severity(self) -> Severity:
        return self.finding.severity

    @property
    def message(self) -> str:
        return self.finding.message

    @property
    def span(self) -> Span:
        return self.finding.span

    @property
    def spoils_scores(self) -> bool:
        """Whether this is about leakage or selection, rather than advice or a poor search space."""
        return self.severity > Severity.NOTE and self.code.startswith(("TUN1", "TUN2"))


def worst_first(item: AuditFinding) -> tuple[float, ...]:
    """A sort key: a cost that stands out from noise, then severity, then the likely harm."""
    price = item.measured if isinstance(item.measured, Measured) else None
    matters = price.matters if price else None
    size = abs(price.cost) / (price.standard_error or 1) if price and matters else 0
    return (
        -size,
        -item.severity,
        not item.spoils_scores,
        matters is False,
        _BY_HARM.index(item.code) if item.code in _BY_HARM else len(_BY_HARM),
    )


class SilencedFinding(NamedTuple):
    finding: Finding
    by: str
    """`comment` or `settings`."""
    reason: str
    """The words after an ignore comment, if there are any."""
