"""`%load_ext tuneaudit`: audits a kernel, and shows each finding under the cell that caused it."""

import ast
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from tuneaudit.lint.api import LintedSource, lint_source
from tuneaudit.lint.settings import settings_for
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.report.audit.report import AuditReport, FindingsView
from tuneaudit.runtime import cells
from tuneaudit.runtime.auditing import destination, save
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.reruns import Reruns
from tuneaudit.runtime.session import Session
from tuneaudit.workflow.catalogue import Severity

_GUARD = "_tuneaudit_guard"


class KernelGuard:
    def __init__(self, shell: Any) -> None:
        self.shell, self.path = shell, Path(cells.notebook_path(shell))
        self.session = self._new_session()
        self.ran: list[tuple[int | None, str]] = []
        """The cells that finished, in the order they ran."""
        self.shown: dict[Hashable, int] = {}
        """The execution under which each finding is on show."""

    def _new_session(self, *, measure: bool = False) -> Session:
        settings = settings_for(self.path)
        session = Session(
            self.path.parent, settings, program=self.path, title=self.path.name, measure=measure
        )
        self.inherited = {name for name, value in self.shell.user_ns.items() if _is_table(value)}
        """The tables that earlier cells made, which neither the tracer nor the linter saw."""
        session.reporter.reruns = Reruns(str(self.path))
        session.start()
        return session

    def before_cell(self, info: object) -> None:
        OBSERVER.recover()
        # A kernel names code by its text, so the same positions now stand for a new execution.
        self.session.sources.forget_contexts()

    def after_cell(self, result: Any) -> None:
        if result is None or result.execution_count is None:
            return
        if result.success:
            count, code = result.execution_count, result.info.raw_cell
            self.session.reporter.reruns.add(count, code, getattr(result.info, "cell_id", None))
            self.ran.append((count, code))
        self._note_inherited(self.shell.transform_cell(result.info.raw_cell))
        # Notes are advice about the whole experiment, which may not be over. `%tuneaudit` has them.
        report = self.session.report(lint=self._lint, interim=True)
        serious = {self._identity(f): f for f in report.findings if f.severity > Severity.NOTE}
        # Running a cell again wipes its output, and with it the findings that were shown there.
        replaced = self.session.reporter.reruns.replaced
        self.shown = {k: n for k, n in self.shown.items() if k in serious and n not in replaced}
        if new := {key: found for key, found in serious.items() if key not in self.shown}:
            self.shown |= dict.fromkeys(new, result.execution_count)
            view = FindingsView.of(list(new.values()), self.session.text_of)
            sys.modules["IPython.display"].display(view)

    def _note_inherited(self, code: str) -> None:
        """A table that is read before it is assigned brings in whatever was done to it earlier."""
        if not self.inherited:
            return
        try:
            names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
        except SyntaxError:
            return
        # On one line, the right side of an assignment runs first.
        for node in sorted(names, key=lambda n: (n.lineno, isinstance(n.ctx, ast.Store))):
            if node.id in self.inherited and isinstance(node.ctx, ast.Load):
                self.session.reporter.gaps[f"`{node.id}` was made before the audit began."] = None
            self.inherited.discard(node.id)

    def report(self) -> AuditReport:
        return self.session.report(lint=self._lint)

    def magic(self, line: str) -> AuditReport | None:
        """Show the audit of this kernel.

        `%tuneaudit FILE` writes it to a .html, .json or .md file. `%tuneaudit reset` starts anew.
        `%tuneaudit measure` starts anew too, and from then on puts a price on each leak.
        """
        if not (argument := line.strip().strip("'\"")):
            return self.report()
        if argument in ("reset", "measure"):
            self.session.stop()
            self.session = self._new_session(measure=argument == "measure")
            self.ran, self.shown = [], {}
            return None
        try:
            path = destination(argument)
        except ValueError as error:
            raise sys.modules["IPython.core.error"].UsageError(str(error)) from None
        if save(self.report(), path):
            print(f"Wrote {path}")
        return None

    def _lint(self) -> list[LintedSource]:
        source = lint_source(self.path, self.ran, self.session.settings)
        # A cell that ran is Python to the kernel, so no warning about its syntax is due.
        return [source._replace(findings=[f for f in source.findings if f.code != "TUN001"])]

    def _identity(self, found: AuditFinding) -> Hashable:
        """By its code's text, so that running a cell again does not repeat the finding."""
        span = found.span
        lines = (self.session.text_of(span.filename, span.cell) or "").split("\n")
        return found.code, "".join(lines[span.row - 1 : span.row]).strip() or span


def _is_table(value: object) -> bool:
    return hasattr(type(value), "shape") and hasattr(type(value), "__getitem__")


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    guard = KernelGuard(shell)
    setattr(shell, _GUARD, guard)
    shell.events.register("pre_run_cell", guard.before_cell)
    shell.events.register("post_run_cell", guard.after_cell)
    shell.register_magic_function(guard.magic, "line", "tuneaudit")


def unload_ipython_extension(shell: Any) -> None:
    if guard := vars(shell).pop(_GUARD, None):
        shell.events.unregister("pre_run_cell", guard.before_cell)
        shell.events.unregister("post_run_cell", guard.after_cell)
        shell.magics_manager.magics["line"].pop("tuneaudit", None)
        guard.session.stop()
