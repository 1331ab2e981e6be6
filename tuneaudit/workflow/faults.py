"""A fault: what a check returns, still tied to the events that prove it."""

from dataclasses import dataclass
from typing import NamedTuple

from tuneaudit.workflow.catalogue import RULES, Severity
from tuneaudit.workflow.events import Event
from tuneaudit.workflow.findings import Finding, Related
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.secrets import mask_text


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
    further_causes: tuple[Label, ...] = ()
    """Other places that make the same mistake, in a fault that stands for several."""

    @property
    def level(self) -> Severity:
        return RULES[self.code].severity if self.severity is None else self.severity

    def finding(self) -> Finding:
        further, story = (
            dict.fromkeys(Related(label.site.span(), mask_text(label.text)) for label in labels)
            for labels in (self.further_causes, self.story)
        )
        return Finding(
            self.code,
            self.level,
            mask_text(self.message),
            self.cause.site.span(),
            mask_text(self.cause.text),
            (*further, *story),
            mask_text(self.help),
            further_causes=len(further),
        )
