"""Makes a report of a journal: checks it, and joins in the linter, the ledger and the prices."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.settings import Settings
from tuneaudit.report.audit.build import build_report
from tuneaudit.report.audit.descent import Descendants
from tuneaudit.report.audit.inputs import AuditFinding, Origin, SilencedFinding
from tuneaudit.report.audit.report import AuditReport
from tuneaudit.report.excerpts import TextOf
from tuneaudit.runtime import environment
from tuneaudit.runtime.interpret.journal import Journal
from tuneaudit.runtime.ledger import Ledger
from tuneaudit.runtime.merging import Counterparts, merge
from tuneaudit.runtime.records import internal_error
from tuneaudit.runtime.reruns import Reruns
from tuneaudit.runtime.untaken import unless_untaken
from tuneaudit.workflow.events import Apply, Event, Score
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.log import Workflow

if TYPE_CHECKING:
    from tuneaudit.lint.api import LintedSource
    from tuneaudit.runtime.measure.pricing import Replays

Linter = Callable[[], Iterable["LintedSource"]]
_REUSE = "TUN204"


class Reporter:
    def __init__(
        self,
        journal: Journal,
        settings: Settings,
        ledger: Ledger | None,
        text_of: TextOf,
        home: Path,
        title: str,
    ) -> None:
        self._journal, self._settings, self._ledger = journal, settings, ledger
        self._text_of, self._title = text_of, title
        self.gaps: dict[str, None] = {}
        """Sentences about what went unchecked, and so leaves every score unverified."""
        self.declared = settings.declared_for(None)
        """What the settings say about the program's data."""
        self.traced_only = False
        """Whether to leave out what the linter finds in code that was not seen to run."""
        self.reruns = Reruns()
        self._checkout = environment.checkout(home)  # Now, before the program writes its files.
        self._originals: Mapping[Event, Event] = {}
        self._replays: Replays = {}

    def report(
        self, seconds: float | None, *, ended: str, lint: Linter | None, interim: bool
    ) -> AuditReport:
        """Never raises: an error of its own becomes a line of the report."""
        notes, gaps = list(self._journal.notes), list(self.gaps)
        sources: list[LintedSource] = []
        try:
            sources = list(lint()) if lint else []
        except Exception as error:
            gaps.append(f"The source was not linted. {internal_error(None, error).text}")
        workflow, findings, silenced = Workflow(), list[AuditFinding](), list[SilencedFinding]()
        try:
            workflow = self._workflow(notes, finished=not ended)
            workflow, findings, silenced = self._checked(workflow, sources, interim=interim)
        except Exception as error:
            gaps.append(internal_error(None, error).text)
            findings = [AuditFinding(f, Origin.STATIC) for each in sources for f in each.findings]
        gaps += self._ledger.problems if self._ledger else ()
        build = partial(
            build_report,
            findings=self._priced(workflow, findings, notes),
            unobserved=notes,
            title=self._title,
            seconds=seconds,
            ended=ended,
            fits=self._journal.fits,
            linted=bool(sources) and all(item.code != "TUN001" for item in findings),
            silenced=silenced,
            environment=environment.with_versions(self._checkout),
            text_of=self._text_of,
        )
        try:
            return build(workflow, gaps=gaps, hidden=self.reruns.old(workflow))
        except Exception as error:
            return build(Workflow(), gaps=[*gaps, internal_error(None, error).text])

    def so_far(self) -> Workflow:
        workflow = self._workflow([], finished=False)
        if self._ledger is None:
            return workflow
        traced, _ = self._findings(workflow, [])
        return self._ledger.recall(workflow, _leaks(workflow, traced))

    def faults(self, workflow: Workflow) -> tuple[list[Fault], list[SilencedFinding]]:
        loaded = "tuneaudit.lint.api" in sys.modules
        if not loaded and not find_faults(workflow, self._settings.max_fits):
            return [], []  # Reading ignore comments takes the linter, which is slow to import.
        from tuneaudit.lint.api import audit_faults

        return audit_faults(workflow, self._settings, self._text_of)

    def _workflow(self, notes: list[str], *, finished: bool) -> Workflow:
        if not self._journal.events and not self._journal.studies:
            return Workflow(finished=finished)
        from tuneaudit.runtime.interpret.conclusion import conclude

        conclusion = conclude(self._journal, self.declared, finished=finished)
        notes += conclusion.notes
        self._originals = conclusion.originals
        return conclusion.workflow

    def _checked(
        self, workflow: Workflow, sources: Sequence[LintedSource], *, interim: bool
    ) -> tuple[Workflow, list[AuditFinding], list[SilencedFinding]]:
        """Checks again if earlier looks join the workflow, or repaired ones leave it."""
        findings, silenced = self._findings(workflow, sources)
        if self._ledger is None and not self.reruns.replaced:
            return workflow, findings, silenced
        leaks = _leaks(workflow, findings)
        repaired = self.reruns.repaired(workflow, leaks)
        current = workflow.without(repaired) if repaired else workflow
        if self._ledger:
            withdrawn = {self._originals.get(event, event) for event in repaired}
            current = self._ledger.recall(current, leaks, withdrawn, interim=interim)
        if current is workflow and not self.reruns.replaced:
            return workflow, findings, silenced
        half_repaired = _still_leaking(findings, repaired)
        sources = [
            s._replace(workflow=s.workflow.without(self.reruns.old(s.workflow))) for s in sources
        ]
        findings, silenced = self._findings(current, sources)
        old = self.reruns.old(current)
        return current, [f for f in findings if _is_current(f, old, half_repaired)], silenced

    def _findings(
        self, workflow: Workflow, sources: Sequence[LintedSource]
    ) -> tuple[list[AuditFinding], list[SilencedFinding]]:
        faults, silenced = self.faults(workflow)
        traced = [AuditFinding(f.finding(), Origin.RUNTIME, f.evidence) for f in faults]
        counterparts = Counterparts(workflow, [source.workflow for source in sources])
        read: dict[object, AuditFinding] = {}
        for source in sources:
            # The linter's own findings say what can be fixed, and what it could not read.
            linted = {(finding.code, finding.span): finding for finding in source.findings}
            faults, more = self.faults(source.workflow)
            silenced += more
            for fault in faults:
                finding = fault.finding()
                key = finding.code, finding.span
                item = AuditFinding(linted.get(key, finding), Origin.STATIC, fault.evidence)
                if not self.traced_only or counterparts.ran(item):
                    read.setdefault(key, counterparts.tied(unless_untaken(item, workflow)))
            unread = {key: f for key, f in linted.items() if f.code == "TUN001"}
            read |= {key: AuditFinding(finding, Origin.STATIC) for key, finding in unread.items()}
        once = {(s.finding.code, s.finding.span[:3]): s for s in reversed(silenced)}
        return merge(traced, read.values()), list(reversed(once.values()))

    def _priced(
        self, workflow: Workflow, findings: list[AuditFinding], notes: list[str]
    ) -> list[AuditFinding]:
        if not (findings and self._journal.kept):
            return findings
        try:
            from tuneaudit.runtime.measure.pricing import priced

            return priced(workflow, findings, self._journal.kept, self._originals, self._replays)
        except ModuleNotFoundError:
            notes.append("Measuring needs scikit-learn. Install `tuneaudit[sklearn]`.")
        except Exception as error:
            notes.append(f"Nothing was measured. {internal_error(None, error).text}")
        return findings


def _leaks(workflow: Workflow, findings: Iterable[AuditFinding]) -> dict[Score, list[str]]:
    """The codes of the faults that spoil each score, reuse aside."""
    leaks: dict[Score, list[str]] = {}
    for item in findings:
        if item.spoils_scores and item.code != _REUSE:
            spoiled = Descendants(item)
            for score in filter(spoiled.__contains__, workflow.of(Score)):
                leaks.setdefault(score, []).append(item.code)
    return leaks


def _still_leaking(findings: Iterable[AuditFinding], repaired: set[Event]) -> set[Event]:
    """What a leak spoiled in cells that have yet to run again, when others have shown it gone."""
    mended = (f for f in findings if f.code != _REUSE and not repaired.isdisjoint(f.evidence))
    return {event for item in mended if item.spoils_scores for event in item.evidence}


def _is_current(item: AuditFinding, old: set[Event], half_repaired: set[Event]) -> bool:
    """Whether the finding is about anything that the notebook still shows."""
    if item.code == _REUSE and not half_repaired.isdisjoint(item.evidence):
        return False
    uses = [event for event in item.evidence if isinstance(event, Score | Apply)]
    return not item.evidence or not old.issuperset(uses or item.evidence)
