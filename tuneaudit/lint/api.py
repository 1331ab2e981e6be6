"""The linter's services to code that observes a running program."""

from collections.abc import Iterable
from pathlib import Path

from tuneaudit.lint.comments import Silencer
from tuneaudit.lint.faults import remaining_faults
from tuneaudit.lint.program import Task, cells_on_disk, check_program
from tuneaudit.lint.settings import Settings
from tuneaudit.report.excerpts import TextOf
from tuneaudit.static.sources.project import Project, absolute
from tuneaudit.static.sources.reading import Cell, Source
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow


def apply_settings(
    findings: Iterable[Finding], settings: Settings, text_of: TextOf | None = None
) -> list[Finding]:
    """Without those that the settings or an ignore comment turn off."""
    silencer = _silencer(text_of)
    return [
        finding
        for finding in findings
        if settings.enabled(finding.code, finding.span.filename)
        and not silencer.silences_finding(finding)
    ]


def unsilenced_faults(
    workflow: Workflow, settings: Settings, text_of: TextOf | None = None
) -> list[Fault]:
    """Runs the checks, under the settings and the ignore comments."""
    faults, _ = remaining_faults(workflow, settings.max_fits, _silencer(text_of))
    return [f for f in faults if settings.enabled(f.code, f.cause.site.span().filename)]


def lint_cells(
    path: Path, cells: Iterable[tuple[int | None, str]], settings: Settings
) -> list[Finding]:
    """Findings in (number, text) cells, read in the order given, as if saved at `path`."""
    path = absolute(path)
    source = Source(path, tuple(Cell(n, text.replace("\r\n", "\n")) for n, text in cells))
    return _lint(path, settings, Project({path: source}))


def lint_file(path: Path, settings: Settings) -> list[Finding]:
    return _lint(absolute(path), settings, Project())


def _lint(path: Path, settings: Settings, project: Project) -> list[Finding]:
    result = check_program(Task.under(settings, path, insist=True), project)
    if result.crash:
        raise RuntimeError(f"The analysis of {path} failed:\n{result.crash}")
    return [f for f in result.findings if settings.enabled(f.code, f.span.filename)]


def _silencer(text_of: TextOf | None) -> Silencer:
    project = Project()

    def cells_of(filename: str, cell: int | None) -> Iterable[Cell]:
        if text_of is None or (text := text_of(filename, cell)) is None:
            return cells_on_disk(project, filename)
        # An `ignore-file` comment may be in any earlier cell.
        earlier = (Cell(n, text_of(filename, n) or "") for n in range(1, cell or 0))
        return [*earlier, Cell(cell, text)]

    return Silencer(cells_of)
