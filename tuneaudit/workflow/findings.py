"""A finding: plain data that can be printed, cached and sent between processes."""

from typing import NamedTuple

from tuneaudit.workflow.catalogue import RULES, Severity
from tuneaudit.workflow.places import Span


class Related(NamedTuple):
    span: Span
    label: str


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    span: Span
    """The cause: the code that has to change."""
    label: str = ""
    related: tuple[Related, ...] = ()
    """The rest of the story, in the order it happens."""
    help: str = ""
    fixable: bool = False
    further_causes: int = 0
    """How many of the first `related` places repeat the mistake of `span`."""

    @property
    def name(self) -> str:
        return RULES[self.code].name

    def by_cause(self) -> "list[Finding]":
        """One finding for each place that has to change, all with the same story."""
        if not self.further_causes:
            return [self]
        further, story = self.related[: self.further_causes], self.related[self.further_causes :]
        first = self._replace(related=story, further_causes=0)
        return [first, *(first._replace(span=span, label=label) for span, label in further)]
