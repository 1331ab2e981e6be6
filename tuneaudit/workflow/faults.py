"""A fault: what a check returns, still tied to the events that prove it."""

from dataclasses import dataclass
from typing import NamedTuple

from tuneaudit.workflow.catalogue import RULES, Severity
from tuneaudit.workflow.events import Event
from tuneaudit.workflow.findings import Finding, Related
from tuneaudit.workflow.places import Site


class Label(NamedTuple):
    """A place in the code, with the words that a finding prints under it."""

    site: Site
    text: str


@dataclass(frozen=True, eq=False)
class Fault:
    code: str
    message: str
    cause: Label
    story: tuple[Label, ...]
    """The other places that explain the fault, in the order they run."""
    help: str
    evidence: tuple[Event, ...]
    """The cause first, then each score or prediction it spoils. Fixes and replays start here."""
    severity: Severity | None = None
    """Set only where it differs from the rule's usual level."""

    def finding(self) -> Finding:
        span = self.cause.site.span()
        related = dict.fromkeys(Related(label.site.span(), label.text) for label in self.story)
        severity = RULES[self.code].severity if self.severity is None else self.severity
        return Finding(
            self.code, severity, self.message, span, self.cause.text, tuple(related), self.help
        )
