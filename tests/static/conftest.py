import textwrap
from pathlib import Path

import pytest

from tuneaudit.checks.registry import find_faults
from tuneaudit.lint.cache import Cache
from tuneaudit.lint.driver import Checker
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.static.analysis import analyse
from tuneaudit.static.sources.project import Project
from tuneaudit.workflow.catalogue import Severity


def findings_of(path, taught=None):
    project = Project()
    file = project.load(path)
    analysis = analyse(file, project, taught or {})
    faults = find_faults(analysis.workflow)
    return [*file.problems, *analysis.problems, *(fault.finding() for fault in faults)]


@pytest.fixture
def lint():
    return findings_of


@pytest.fixture
def codes(tmp_path):
    """The codes of the errors and warnings in a snippet."""

    def check(source, taught=None, notes=False):
        path = tmp_path / "program.py"
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        found = findings_of(path, taught)
        return sorted({f.code for f in found if notes or f.severity > Severity.NOTE})

    return check


@pytest.fixture
def project(tmp_path):
    """Writes files, checks them or those named, and gives `file code` for each finding."""
    (tmp_path / ".git").mkdir()

    def check(files, *named, cache=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        paths = [tmp_path / name for name in named] or [tmp_path]
        outcome = Checker(SettingsFinder(), Project(), cache and Cache(cache)).check(paths)
        assert not outcome.crashes, "\n".join(outcome.crashes.values())
        check.findings = [f for f in outcome.findings if f.severity > Severity.NOTE]
        return sorted({f"{Path(f.span.filename).name} {f.code}" for f in check.findings})

    return check
