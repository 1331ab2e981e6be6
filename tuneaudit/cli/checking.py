"""`tuneaudit check`, from its options to its exit status."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from tuneaudit.cli.errors import Failure
from tuneaudit.cli.terminal import show, wants_colour, with_progress
from tuneaudit.lint.cache import Cache
from tuneaudit.lint.driver import Outcome
from tuneaudit.lint.options import Options
from tuneaudit.lint.output import render
from tuneaudit.lint.pool import collect_rarely
from tuneaudit.lint.workspace import Workspace
from tuneaudit.report.excerpts import TextOf
from tuneaudit.report.text import counted, place, printable, shown_path
from tuneaudit.static.sources import lean
from tuneaudit.static.sources.project import Project, absolute
from tuneaudit.static.sources.reading import size_limit
from tuneaudit.workflow.findings import Finding

_FOR_PEOPLE = ("full", "concise")


class Request(NamedTuple):
    """The options that are not also settings."""

    paths: tuple[Path, ...]
    config: Path | None
    isolated: bool
    output_file: Path | None
    statistics: bool
    show_untraced: bool
    exit_zero: bool
    fix: bool
    diff: bool
    stdin_filename: Path | None
    write_baseline: bool
    no_cache: bool
    cache_dir: Path | None


def run_check(request: Request, overrides: Options) -> int:
    collect_rarely()
    workspace, here = (
        Workspace([overrides], request.config, request.isolated, lean.parse),
        Path.cwd(),
    )
    settings = workspace.settings(here)
    if request.statistics and settings.output_format not in (*_FOR_PEOPLE, "json"):
        raise click.UsageError(f"--statistics has no {settings.output_format} format.")
    paths, unsaved = _inputs(request)
    if unsaved:
        workspace.unsaved.update(unsaved)
        workspace.refresh()
    elif not request.no_cache:
        top = workspace.project.layout.root(here)
        workspace.cache = Cache(request.cache_dir or top / ".tuneaudit_cache")
    outcome = workspace.check(paths, with_progress)
    if request.write_baseline:
        _report_trouble(outcome)
        return _write_baseline(workspace.baseline(here), outcome, workspace)

    def asked_for(finding: Finding) -> bool:
        return workspace.shows(finding, here)

    def chosen(findings: Sequence[Finding], text_of: TextOf) -> list[Finding]:
        return list(filter(asked_for, workspace.new(findings, here, text_of)))

    project = workspace.project
    fixed = ""
    if request.fix or request.diff:
        from tuneaudit.cli import fixing

        offered = {
            Path(f.span.filename) for f in chosen(outcome.findings, project.text) if f.fixable
        }
        files = offered.intersection(outcome.files)
        changes = fixing.changes_to(files, workspace.settings, project, chosen)
        if request.diff:
            _report_trouble(outcome)
            fixing.show_diff(changes)
            show((fixing.tally("Would fix", changes) or "Nothing to fix.") + "\n", err=True)
            return 2 if outcome.crashes else int(bool(changes) and not request.exit_zero)
        if unsaved:
            workspace.unsaved |= {change.path: change.new for change in changes}
            click.echo(workspace.unsaved[paths[0]], nl=False)
        else:
            changes = fixing.save(changes)
        if fixed := fixing.tally("Fixed", changes):
            workspace.refresh()
            project, outcome = workspace.project, workspace.check(paths, with_progress)
    _report_trouble(outcome)

    findings = workspace.new(outcome.findings, here, project.text)
    shown = [f for f in findings if settings.output_format == "json" or asked_for(f)]
    taken = request.fix and bool(unsaved)  # Standard output holds the fixed code.
    _write(_rendered(request, settings.output_format, shown, project), request.output_file, taken)
    if request.show_untraced:
        show(_untraced(outcome), err=taken or settings.output_format not in _FOR_PEOPLE)
    if settings.output_format in _FOR_PEOPLE or request.output_file:
        offers = 0 if request.fix else sum(f.fixable and asked_for(f) for f in shown)
        hint = f"{offers} can be fixed with --fix (see --diff first)." if offers else fixed
        summary = _summary(outcome, findings, shown) + (hint and f"{hint}\n")
        show(summary, err=taken or settings.output_format not in _FOR_PEOPLE)
    fails = not request.exit_zero and any(map(workspace.fails, findings))
    return 2 if outcome.crashes else int(fails)


def _inputs(request: Request) -> tuple[list[Path], dict[Path, bytes]]:
    paths = [path for path in request.paths if str(path) != "-"]
    if request.stdin_filename or len(paths) < len(request.paths):
        path = absolute(request.stdin_filename or "-")
        if any(absolute(other) != path for other in paths):
            raise click.UsageError("Give either standard input or paths, not both.")
        return [path], {path: sys.stdin.buffer.read(size_limit(path) + 1)}
    for path in paths:
        if not os.path.lexists(path):
            raise Failure(f"There is no file or folder {path}")
    return [absolute(path) for path in paths or [Path()]], {}


def _report_trouble(outcome: Outcome) -> None:
    if not outcome.files:
        show("warning: no scripts or notebooks to check\n", err=True)
    for path in outcome.crashes:
        show(f"error: tuneaudit itself failed on {shown_path(str(path))}\n", err=True)
    for crash in dict.fromkeys(outcome.crashes.values()):
        show("\n" + "".join(f"  | {printable(line)}\n" for line in crash.splitlines()), err=True)


def _write_baseline(file: Path, outcome: Outcome, workspace: Workspace) -> int:
    from tuneaudit.lint import baseline

    checked = [path for path in outcome.files if path not in outcome.crashes]
    try:
        baseline.write(file, outcome.findings, checked, workspace.project.text, workspace.settings)
    except OSError as error:
        raise Failure(f"{file} cannot be written ({error.strerror})") from error
    show(f"Wrote {counted(len(outcome.findings), 'finding')} to {shown_path(str(file))}.\n")
    return 2 if outcome.crashes else 0


def _rendered(request: Request, name: str, findings: Sequence[Finding], project: Project) -> str:
    if request.statistics:
        from tuneaudit.report import concise, json

        return json.statistics(findings) if name == "json" else concise.statistics(findings)
    return render(name, findings, project, not request.output_file and wants_colour())


def _write(text: str, file: Path | None, err: bool) -> None:
    if file is None or str(file) == "-":
        show(text, err=err)
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    except OSError as error:
        raise Failure(f"{file} cannot be written ({error.strerror})") from error


def _untraced(outcome: Outcome) -> str:
    lines = (
        f"{place(span)}: not traced: {gap}" + (f"; the rows come from {place(at)}" if at else "")
        for span, gap, at in outcome.scores.untraced
    )
    return "".join(f"{printable(line)}\n" for line in lines)


def _summary(outcome: Outcome, new: Sequence[Finding], shown: Sequence[Finding]) -> str:
    levels = Counter(finding.severity for finding in shown)
    found = ", ".join(counted(levels[level], str(level)) for level in sorted(levels, reverse=True))
    hidden = [
        text.format(count, notes=counted(count, "note"))
        for count, text in (
            (len(new) - len(shown), "{notes} (see --notes)"),
            (outcome.silenced, "{} ignored by comment"),
            (len(outcome.findings) - len(new), "{} in the baseline"),
        )
        if count
    ]
    files = counted(len(set(outcome.files) - outcome.crashes.keys()), "file")
    sentences = [f"Checked {files}: {found or 'nothing to report'}."]
    traced, untraced = outcome.scores.traced, len(outcome.scores.untraced)
    if untraced:
        of_all = f"{traced} of {counted(traced + untraced, 'score')}"
        sentences.append(f"Traced {of_all} to a split (see --show-untraced).")
    else:
        sentences.append(
            f"Traced {counted(traced, 'score')} to a split." if traced else "No scores were seen."
        )
    if outcome.crashes:
        sentences.append(f"The check failed on {counted(len(outcome.crashes), 'file')}.")
    if hidden:
        sentences.append(f"Not shown: {', '.join(hidden)}.")
    return " ".join(sentences) + "\n"
