"""Findings as text, each with its code and its price. A note gets one line."""

import textwrap

from tuneaudit.report import concise, full
from tuneaudit.report.audit import wording
from tuneaudit.report.audit.model import QuotedFindings
from tuneaudit.report.text import printable
from tuneaudit.workflow.catalogue import Severity


def findings_in_full(view: QuotedFindings, *, colour: bool = False) -> str:
    notes = [item.finding for item in view.findings if item.severity is Severity.NOTE]
    told = []
    for items in wording.by_cause(view.findings):
        story = full.render([item.finding for item in items], view.text_of, colour=colour)
        prices = (
            printable(f"{item.code}: {wording.price(item.measured)}")
            for item in items
            if item.measured
        )
        lines = (
            textwrap.fill(p, 100, initial_indent="  = ", subsequent_indent=" " * 4) for p in prices
        )
        told.append("\n".join((story.rstrip("\n"), *lines)))
    if notes:
        told.append(concise.render(notes, colour=colour).rstrip("\n"))
    return "\n\n".join(told)
