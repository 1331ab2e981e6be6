"""The linter's services to code that observes a running program."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.comments import Silencer, story
from tuneaudit.lint.faults import remaining_faults
from tuneaudit.lint.program import Task, cells_on_disk, check_program
from tuneaudit.lint.settings import Settings
from tuneaudit.report.audit.inputs import SilencedFinding
from tuneaudit.report.excerpts import TextOf
from tuneaudit.static.sources.project import Project, absolute
from tuneaudit.static.sources.reading import Cell, Source
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.secrets import mask_text


class LintedSource(NamedTuple):
    findings: list[Finding]
    workflow: Workflow
    """What the findings were drawn from."""
    files: Collection[Path] = ()
    """Those whose content, or absence, the findings rest on."""


def audit_faults(
    workflow: Workflow, settings: Settings, text_of: TextOf | None = None
) -> tuple[list[Fault], list[SilencedFinding]]:
    """Runs the checks. Gives the faults that count, and those that are turned off."""
    silencer = _silencer(text_of)
    faults, ignored = remaining_faults(workflow, settings.max_fits, silencer)
    kept, silenced = [], []
    for fault in faults:
        if settings.enabled(fault.code, fault.cause.site.span().filename):
            kept.append(fault)
        else:
            silenced.append(SilencedFinding(fault.finding(), "settings", ""))
    for fault in find_faults(workflow, settings.max_fits) if ignored or silencer.used else ():
        finding, silencer.used = fault.finding(), set()
        looks = (e.site.span() for e in fault.evidence if fault.code == "TUN204")
        if silencer.silences(fault.code, (*story(finding), *looks)):
            comment = min(ignore.span for ignore in silencer.used)
            silenced.append(SilencedFinding(finding, "comment", _reason(comment, text_of)))
    return kept, silenced


def _reason(comment: Span, text_of: TextOf | None) -> str:
    """The words that follow an ignore comment on its line."""
    cells = _cells_of(text_of)(comment.filename, comment.cell)
    code = next(code for number, code in cells if number == comment.cell)
    rest = code.split("\n")[comment.row - 1][comment.end_column - 1 :]
    return mask_text(rest.strip(" \t\r#:-"))


def lint_source(
    path: Path, cells: Iterable[tuple[int | None, str]] | None, settings: Settings
) -> LintedSource:
    """Lints (number, text) cells in the order given, as if saved at `path`, or else that file."""
    path, given = absolute(path), {}
    if cells is not None:
        given[path] = Source(path, tuple(Cell(n, text.replace("\r\n", "\n")) for n, text in cells))
    workflows: list[Workflow] = []
    project = Project(given)
    result = check_program(Task.under(settings, path, insist=True), project, workflows)
    if result.crash:
        raise RuntimeError(f"The analysis of {path} failed:\n{result.crash}")
    findings = [f for f in result.findings if settings.enabled(f.code, f.span.filename)]
    return LintedSource(findings, workflows[0] if workflows else Workflow(), project.files_read())


def _silencer(text_of: TextOf | None) -> Silencer:
    return Silencer(_cells_of(text_of))


def _cells_of(text_of: TextOf | None) -> Callable[[str, int | None], Iterable[Cell]]:
    project = Project()

    def cells_of(filename: str, cell: int | None) -> Iterable[Cell]:
        if text_of is None or (text := text_of(filename, cell)) is None:
            return cells_on_disk(project, filename)
        # An `ignore-file` comment may be in any earlier cell.
        earlier = (Cell(n, text_of(filename, n) or "") for n in range(1, cell or 0))
        return [*earlier, Cell(cell, text)]

    return cells_of
