"""The parts of a report: plain data that keeps no event, and so no rows, alive."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from tuneaudit.report.audit.inputs import AuditFinding, Measured, SilencedFinding
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.searches import Candidate, Estimate, Setting


class Trust(StrEnum):
    """What a score is worth, from worst to best."""

    INVALID = "invalid"
    DOUBTFUL = "doubtful"
    UNVERIFIED = "unverified"
    SELECTION = "selection"
    TRAINING = "training"
    TRACED = "traced"
    SOUND = "sound"


class Ground(StrEnum):
    """The rows that a score was taken on, in the order that a report lists them."""

    TEST = "test"
    FOLDS = "folds"
    VALIDATION = "validation"
    OTHER = "other"
    SEARCH = "search"
    TRAINING = "training"


class Verdict(NamedTuple):
    """One metric of one model on one set of rows. The passes of a loop share a verdict."""

    model: str
    metric: str
    values: tuple[float, ...]
    """One for each time the line ran; a cross-validation counts as its mean."""
    baseline: float | None
    ground: Ground
    rows: int | None
    folds: int | None
    candidates: int
    looks: int | None
    trust: Trust
    reason: str
    span: Span
    codes: tuple[str, ...] = ()
    """Of the faults that spoil it, the worst first."""
    cause: Finding | None = None
    """The worst of those faults."""
    price: Measured | None = None
    evaluation: int = 0
    """Equal for the metrics of the same predictions, which share their trust and its reason."""

    caller: Span | None = None
    """If the score is taken in a helper that is called from several places, this call of it."""
    examined: bool = False
    """Whether the checks of the data looked at these rows."""

    @property
    def place(self) -> Span:
        return self.caller or self.span

    @property
    def leak_free(self) -> float | None:
        return self.price.leak_free if self.price else None


class Look(NamedTuple):
    model: str
    scores: Mapping[str, float]
    span: Span
    earlier: str


class LookHistory(NamedTuple):
    name: str
    role: Ground
    rows: int | None
    looks: tuple[Look, ...]


class SearchSummary(NamedTuple):
    kind: str
    name: str
    span: Span
    rows: int | None
    candidates: int | None
    candidates_on_rows: int
    """Distinct candidates that this and every other search tried on the same rows."""
    folds: int | None
    fits: int | None
    refits: int
    failed: int
    seconds: float | None
    metric: str
    maximise: bool
    best_score: float | None
    best_settings: Mapping[str, Setting] | None
    winner: int | None
    estimate: Estimate | None
    no_estimate: str
    results: tuple[Candidate, ...]


class FlowLane(NamedTuple):
    """A part of a table: one holdout, or the rows that are in none."""

    name: str
    rows: int | None
    held_out: bool


class Coverage(StrEnum):
    """How much of a lane a step touched."""

    ALL = "all"
    SOME = "some"
    NONE = "none"
    UNKNOWN = "unknown"


class FlowStep(NamedTuple):
    """A step in the picture of how rows flowed."""

    action: str
    subject: str
    span: Span
    rows: int | None
    coverage: tuple[Coverage, ...]
    """One for each lane."""
    folds: int
    """How many pieces the step took its rows in."""
    times: int
    codes: tuple[str, ...]
    """The errors and warnings that this step causes."""


class RowFlow(NamedTuple):
    lanes: tuple[FlowLane, ...]
    steps: tuple[FlowStep, ...]
    omitted: int


class DataDigest(NamedTuple):
    """A set of rows that was split, trained on or held out, by a digest of its values."""

    name: str
    use: str
    rows: int | None
    digest: str


class Environment(NamedTuple):
    """What the program ran in."""

    commit: str | None = None
    dirty: bool | None = None
    python: str = ""
    libraries: Mapping[str, str] = {}


@dataclass(frozen=True, repr=False)
class QuotedFindings:
    """Findings with the code that they point to."""

    findings: tuple[AuditFinding, ...]
    """The worst first."""
    code: Mapping[tuple[str, int | None], str | None]
    """The text of each file or cell that a finding points to, as it was then."""

    def text_of(self, filename: str, cell: int | None) -> str | None:
        return self.code.get((filename, cell))


@dataclass(frozen=True, repr=False)
class AuditResults(QuotedFindings):
    """Everything that the formats show."""

    title: str
    seconds: float | None
    ended: str
    fits: int
    scores: tuple[Verdict, ...]
    flows: tuple[RowFlow, ...]
    holdouts: tuple[LookHistory, ...]
    searches: tuple[SearchSummary, ...]
    unobserved: tuple[str, ...]
    silenced: tuple[SilencedFinding, ...]
    data: tuple[DataDigest, ...]
    environment: Environment

    @property
    def worst(self) -> Severity | None:
        return max((item.severity for item in self.findings), default=None)

    @property
    def evaluations(self) -> list[tuple[Verdict, ...]]:
        """The scores, with the metrics of one model on one set of rows together."""
        return [tuple(each) for _, each in groupby(self.scores, lambda score: score.evaluation)]

    @property
    def why_unverified(self) -> str:
        """Empty if a held-out score was seen, and every such score could be judged."""
        for score in self.scores:
            if score.trust in (Trust.UNVERIFIED, Trust.TRACED):
                return f"A score is not verified. {score.reason}"
        judged = (s.trust not in (Trust.TRAINING, Trust.SELECTION) for s in self.scores)
        return "" if any(judged) else "No score on held-out rows was seen."
