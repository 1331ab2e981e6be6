"""One audit: it hears the observer's records, and makes a report of them on request."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.settings import Settings
from tuneaudit.report.audit.build import build_report
from tuneaudit.report.audit.inputs import AuditFinding, Measured, Origin, Unmeasured
from tuneaudit.report.audit.report import AuditReport
from tuneaudit.runtime.cells import cell_text
from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.interpret.journal import Journal
from tuneaudit.runtime.interpret.source import Sources
from tuneaudit.runtime.ledger import Ledger, ledger_wanted
from tuneaudit.runtime.merging import merge
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.records import BlindSpot, CodePosition, Record, internal_error
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Apply, Event, Score, Select
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow

if TYPE_CHECKING:
    from tuneaudit.runtime.interpret.recorder import Recorder

Linter = Callable[[], Iterable[Finding]]
_PATIENCE = 0.05
"""Seconds after which the next record ends a batch."""


class Session:
    def __init__(
        self,
        home: Path,
        settings: Settings,
        *,
        title: str = "",
        strict: bool = False,
        ledger: bool | None = None,
        measure: bool = False,
    ) -> None:
        self.settings, self.title, self.strict, self.measuring = settings, title, strict, measure
        self.journal, self.sources = Journal(), Sources()
        wanted = ledger_wanted() if ledger is None else ledger
        self.ledger = Ledger.for_project(home) if wanted else None
        self.texts: dict[tuple[str, int | None], str] = {}
        """Code as it was when it ran, by file and cell."""
        self._recorder: Recorder | None = None
        self._began: float | None = None
        self._seconds: float | None = None
        self._waiting: deque[Record] = deque()
        self._familiar: set[tuple[CodePosition, ...]] = set()
        self._due = 0.0
        self._visits: Counter[object] = Counter()
        self._originals: Mapping[Event, Event] = {}
        self._prices: dict[object, Measured | Unmeasured] = {}
        self._raised: set[tuple[str, object]] = set()

    def start(self) -> None:
        self._began = perf_counter()
        OBSERVER.subscribe(self)
        self.check_hooks()

    def stop(self, *, cut_short: bool = False) -> None:
        if not cut_short:  # The exception that ends a run may itself remove the hook.
            self.check_hooks()
        OBSERVER.unsubscribe(self)
        self.catch_up()
        self._seconds, self._recorder = self.seconds(), None

    def check_hooks(self) -> None:
        if obstacle := OBSERVER.hooks.obstacle():
            self.journal.note(None, f"Some or all of the run was not traced: {obstacle}.")

    def seconds(self) -> float | None:
        if self._seconds is None and self._began is not None:
            return perf_counter() - self._began
        return self._seconds

    def add_record(self, record: Record) -> None:
        """In a loop of tiny fits, records wait to be read in a batch, which halves their cost."""
        self._waiting.append(record)
        where = getattr(record, "where", None)
        familiar = where is None or where.places in self._familiar
        if not familiar and where:
            self._familiar.add(where.places)
        if not familiar or self.strict or self.measuring or perf_counter() > self._due:
            self.catch_up()

    def catch_up(self) -> None:
        while self._waiting:
            self._interpret(self._waiting.popleft())
        self._due = perf_counter() + _PATIENCE

    def _interpret(self, record: Record) -> None:
        before = len(self.journal.events)
        try:
            self._take(record)
            added = self.journal.events[before:]
            for event in added if self.ledger else ():
                if self.ledger and isinstance(event, Score):
                    self.ledger.record(event)
            certain = self._newly_certain(added) if self.strict else None
        except Exception as error:
            self._take(internal_error(getattr(record, "where", None), error))
            return
        if certain:
            raise AuditError(certain)

    def report(
        self, *, ended: str = "", lint: Linter | None = None, interim: bool = False
    ) -> AuditReport:
        """Of the run so far. If the run was cut short, checks that wait for its end stay silent."""
        with OBSERVER.lock, OBSERVER.paused():
            self.catch_up()
            notes = list(self.journal.notes)
            workflow, traced, read = Workflow(), [], []
            try:
                workflow = self._workflow(notes, finished=not ended, interim=interim)
                traced = [
                    AuditFinding(f.finding(), Origin.RUNTIME, f.evidence)
                    for f in self._faults(workflow)
                ]
            except Exception as error:
                notes.append(internal_error(None, error).text)
            try:
                read = list(lint()) if lint else []
            except Exception as error:
                notes.append(f"The source was not linted. {internal_error(None, error).text}")
            notes += self.ledger.problems if self.ledger else ()
            findings = self._priced(merge(traced, read), notes)
            build = partial(
                build_report,
                title=self.title,
                seconds=self.seconds(),
                ended=ended,
                fits=self.journal.fits,
                linted=lint is not None,
                text_of=self.text_of,
            )
            try:
                return build(workflow, findings, notes)
            except Exception as error:
                return build(Workflow(), findings, [*notes, internal_error(None, error).text])

    def unraised(self, report: AuditReport) -> list[Finding]:
        """The findings that strict mode has yet to raise."""
        return self._first_time(found.finding for found in report.findings)

    def text_of(self, filename: str, cell: int | None) -> str | None:
        return self.texts.get((filename, cell)) or cell_text(filename, cell)

    def _take(self, record: Record) -> None:
        if isinstance(record, BlindSpot):
            site = self.sources.context_of(record.where).site if record.where else None
            self.journal.note(site, record.text)
            return
        if self._recorder is None:  # Not sooner, as it imports numpy.
            from tuneaudit.runtime.interpret.recorder import Recorder

            self._recorder = Recorder(self.journal, self.sources, measuring=self.measuring)
        self._recorder.take(record)

    def _workflow(self, notes: list[str], *, finished: bool, interim: bool = False) -> Workflow:
        if not self.journal.events and not self.journal.studies:
            return Workflow(finished=finished)
        from tuneaudit.runtime.interpret.conclusion import conclude

        conclusion = conclude(self.journal, finished=finished)
        notes += conclusion.notes
        self._originals = conclusion.originals
        workflow = conclusion.workflow
        return self.ledger.recall(workflow, interim=interim) if self.ledger else workflow

    def _priced(self, findings: list[AuditFinding], notes: list[str]) -> list[AuditFinding]:
        if not (self.measuring and findings and self.journal.kept):
            return findings
        try:
            from tuneaudit.runtime.measure.pricing import priced

            return priced(findings, self.journal.kept, self._originals, self._prices)
        except ModuleNotFoundError:
            notes.append("Measuring needs scikit-learn. Install `tuneaudit[sklearn]`.")
        except Exception as error:
            notes.append(f"Nothing was measured. {internal_error(None, error).text}")
        return findings

    def _faults(self, workflow: Workflow) -> list[Fault]:
        loaded = "tuneaudit.lint.api" in sys.modules
        if not loaded and not find_faults(workflow, self.settings.max_fits):
            return []  # Reading ignore comments takes the linter, which is slow to import.
        from tuneaudit.lint.api import unsilenced_faults

        return unsilenced_faults(workflow, self.settings, self.text_of)

    def _newly_certain(self, added: list[Event]) -> list[Finding]:
        """Checks the new events, and the whole log each time a line's visits have doubled."""
        last = next((e for e in reversed(added) if isinstance(e, Score | Apply | Select)), None)
        if last is None:
            return []
        self._visits[place := (last.site, last.context.calls)] += 1
        whole = self._visits[place].bit_count() == 1
        workflow = self._workflow([], finished=False) if whole else Workflow(added)
        return self._first_time(fault.finding() for fault in self._faults(workflow))

    def _first_time(self, findings: Iterable[Finding]) -> list[Finding]:
        serious = (
            f for f in findings if f.severity >= max(self.settings.fail_on, Severity.WARNING)
        )
        new = [finding for finding in serious if (finding.code, finding.span) not in self._raised]
        self._raised.update((finding.code, finding.span) for finding in new)
        return new
