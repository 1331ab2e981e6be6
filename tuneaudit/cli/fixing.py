"""`--fix` and `--diff`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

from tuneaudit.cli.terminal import show, wants_colour, with_progress
from tuneaudit.fixes import Refusal
from tuneaudit.fixes.editing.diffs import unified
from tuneaudit.fixes.editing.saving import replace_file
from tuneaudit.lint.fixing import MAX_FIXES, Chooser, fix_file
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.report.full import painted
from tuneaudit.report.text import counted, printable, shown_path
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.project import Project

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Change(NamedTuple):
    path: Path
    old: bytes
    new: bytes
    findings: int


def changes_to(
    paths: Iterable[Path], finder: SettingsFinder, project: Project, choose: Chooser
) -> list[Change]:
    changes, paths = [], sorted(paths)
    for path in with_progress(paths, len(paths)):
        try:
            old = project.data(path)
            fixed = fix_file(path, old, finder(path.parent), project, choose)
        except (Refusal, Unreadable) as problem:
            _left_alone(path, problem.cause if isinstance(problem, Unreadable) else str(problem))
            continue
        for finding, reason in fixed.withdrawn:
            _warn(f"a fix for {finding.code} in {shown_path(str(path))} was not made: {reason}")
        if not fixed.finished:
            _warn(f"{shown_path(str(path))} got {MAX_FIXES} fixes, the most for one run; run again")
        if fixed.data != old:
            changes.append(Change(path, old, fixed.data, fixed.removed.total()))
    return changes


def save(changes: Iterable[Change]) -> list[Change]:
    """Gives those that were written."""
    saved = []
    for change in changes:
        try:
            replace_file(change.path, change.old, change.new)
        except Refusal as refusal:
            _left_alone(change.path, str(refusal))
        else:
            saved.append(change)
    return saved


def show_diff(changes: Iterable[Change]) -> None:
    for path, old, new, _ in changes:
        diff = unified(path, shown_path(str(path)), old, new)
        if sys.stdout.isatty() or wants_colour():
            lines = diff.decode(errors="replace").replace("\t", "    ").splitlines()
            pieces = ((printable(line) + "\n", _STYLES.get(line[:1], "")) for line in lines)
            show(painted(pieces, colour=wants_colour()))
        else:
            click.echo(diff, nl=False)


def tally(verb: str, changes: list[Change]) -> str:
    if not changes:
        return ""
    findings = counted(sum(change.findings for change in changes), "finding")
    return f"{verb} {findings} in {counted(len(changes), 'file')}."


def _left_alone(path: Path, reason: str) -> None:
    _warn(f"{shown_path(str(path))} was left alone: {reason}")


def _warn(text: str) -> None:
    show(f"warning: {printable(text)}\n", err=True)
