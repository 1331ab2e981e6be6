"""One audit: it takes the observer's records, and makes a report of them on request."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from tuneaudit.lint.settings import Settings
from tuneaudit.report.audit.report import AuditReport
from tuneaudit.runtime.cells import cell_text
from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.interpret.journal import Journal, ScoreFacts, describe_site
from tuneaudit.runtime.interpret.source import Sources
from tuneaudit.runtime.ledger import Ledger, ledger_wanted
from tuneaudit.runtime.linting import lint_traced_code
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.records import BlindSpot, CodePosition, Record, internal_error
from tuneaudit.runtime.reporting import Linter, Reporter
from tuneaudit.runtime.shadowing import own_imports
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.declarations import UNDECLARED, Declarations
from tuneaudit.workflow.events import Apply, Event, Score, Select
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow

if TYPE_CHECKING:
    from tuneaudit.runtime.interpret.recorder import Recorder

_NO_NUMPY = "Nothing was traced: the tracer needs numpy. Install `tuneaudit[sklearn]`."
_PATIENCE = 0.05
"""Seconds after which the next record ends a batch."""


class Session:
    def __init__(
        self,
        home: Path,
        settings: Settings,
        *,
        program: Path | None = None,
        title: str = "",
        strict: bool = False,
        ledger: bool | None = None,
        measure: bool = False,
        declared: Declarations = UNDECLARED,
    ) -> None:
        self.settings, self.strict, self.measuring = settings, strict, measure
        self.journal, self.sources = Journal(), Sources()
        wanted = ledger_wanted() if ledger is None else ledger
        self.ledger = Ledger.for_project(home) if wanted else None
        self.reporter = Reporter(self.journal, settings, self.ledger, self.text_of, home, title)
        facts = zip(declared, settings.declared_for(program), strict=True)
        self.declared = self.reporter.declared = Declarations(
            *(own or other for own, other in facts)
        )
        self._program = program
        self.texts: dict[tuple[str, int | None], str] = {}
        """Code as it was when it ran, by file and cell."""
        self._recorder: Recorder | None = None
        self._began: float | None = None
        self._seconds: float | None = None
        self._waiting: deque[Record] = deque()
        self._familiar: set[tuple[CodePosition, ...]] = set()
        self._looking: set[tuple[CodePosition, ...]] = set()
        """Code that scores test rows. Its records cannot wait, or a kill would lose a look."""
        self._due = 0.0
        self._visits: Counter[object] = Counter()
        self._raised: set[tuple[str, object]] = set()

    def start(self) -> None:
        self._began = perf_counter()
        OBSERVER.subscribe(self, self.settings.functions)
        if "numpy" not in sys.modules and find_spec("numpy") is None:
            self.journal.note(None, _NO_NUMPY)

    def stop(self) -> None:
        OBSERVER.unsubscribe(self)
        self.catch_up()
        self._seconds = self.seconds()
        if self.ledger:
            for found in self.journal.scores_by_hand().values():
                self.ledger.record(found.score, found.facts.row_keys)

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
        urgent = not familiar or (where is not None and where.places in self._looking)
        if urgent or self.strict or self.measuring or perf_counter() > self._due:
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
                    self._record_look(self.ledger, event, record)
            certain = self._newly_certain(added) if self.strict else None
        except Exception as error:
            self._take(internal_error(getattr(record, "where", None), error))
            return
        if certain:
            raise AuditError(certain)

    def _record_look(self, ledger: Ledger, score: Score, record: Record) -> None:
        facts = self.journal.score_facts.get(score, ScoreFacts())
        if ledger.record(score, facts.row_keys) and (where := getattr(record, "where", None)):
            self._looking.add(where.places)

    def report(
        self, *, ended: str = "", lint: Linter | None = None, interim: bool = False
    ) -> AuditReport:
        """Of the run so far. If the run was cut short, checks that wait for its end stay silent."""
        with OBSERVER.paused(), OBSERVER.lock, own_imports():
            self.catch_up()
            return self.reporter.report(self.seconds(), ended=ended, lint=lint, interim=interim)

    def report_on_part(self, *, ended: str = "") -> AuditReport:
        """For an audit of a block or a call. Of what the linter finds, only that part's counts."""
        self.reporter.traced_only = True
        lint = partial(lint_traced_code, self.journal, self._program, self.settings)
        return self.report(ended=ended, lint=lint)

    def unraised(self, report: AuditReport) -> list[Finding]:
        """The findings that strict mode has yet to raise."""
        return self._first_time(found.finding for found in report.findings)

    def text_of(self, filename: str, cell: int | None) -> str | None:
        return self.texts.get((filename, cell)) or cell_text(filename, cell)

    def _take(self, record: Record) -> None:
        if isinstance(record, BlindSpot):
            site = self.sources.context_of(record.where).site if record.where else None
            if record.everywhere:
                self.reporter.gaps[
                    record.text.replace("{at}", describe_site(site) if site else "")
                ] = None
            else:
                self.journal.note(site, record.text)
            return
        if self._recorder is None:  # Not sooner, as it imports numpy.
            with own_imports():
                from tuneaudit.runtime.interpret.recorder import Recorder

            self._recorder = Recorder(self.journal, self.sources, measuring=self.measuring)
        self._recorder.take(record)

    def _newly_certain(self, added: list[Event]) -> list[Finding]:
        """Checks the new events, and the whole log each time a line's visits have doubled."""
        last = next((e for e in reversed(added) if isinstance(e, Score | Apply | Select)), None)
        if last is None:
            return []
        self._visits[place := (last.site, last.context.calls)] += 1
        whole = self._visits[place].bit_count() == 1
        workflow = self.reporter.so_far() if whole else Workflow(added)
        return self._first_time(fault.finding() for fault in self.reporter.faults(workflow)[0])

    def _first_time(self, findings: Iterable[Finding]) -> list[Finding]:
        serious = (
            f for f in findings if f.severity >= max(self.settings.fail_on, Severity.WARNING)
        )
        new = [finding for finding in serious if (finding.code, finding.span) not in self._raised]
        self._raised.update((finding.code, finding.span) for finding in new)
        return new
