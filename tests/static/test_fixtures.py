"""Each program in fixtures/ gives exactly the findings that its `# expect:` comments mark.

A program is a file or a folder in fixtures/CODE/. It is checked alone, as `tuneaudit check` does.
"""

import re
import shutil
from pathlib import Path

import pytest

from tuneaudit.lint.driver import Checker
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.static.sources.project import Project
from tuneaudit.workflow.catalogue import Severity

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROGRAMS = [FIXTURES / "demo", *sorted(FIXTURES.glob("TUN*/[!_.]*"))]


def expectations(path):
    for cell in Project().read(path).cells:
        for row, line in enumerate(cell.code.splitlines(), 1):
            for code in re.findall(r"TUN\d+", line.partition("# expect:")[2]):
                yield path.name, cell.number, row, code


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda p: f"{p.parent.name}/{p.name}")
def test_findings_are_as_marked(program, tmp_path):
    if program.is_dir():
        shutil.copytree(program, tmp_path, dirs_exist_ok=True)
    else:
        shutil.copy(program, tmp_path)
    (tmp_path / ".git").mkdir()

    outcome = Checker(SettingsFinder(), Project()).check([tmp_path])

    assert not outcome.crashes, "\n".join(outcome.crashes.values())
    expected = {mark for file in outcome.files for mark in expectations(file)}
    expected_codes = {mark[-1] for mark in expected}
    found = {
        (Path(f.span.filename).name, f.span.cell, f.span.row, f.code)
        for finding in outcome.findings
        for f in finding.by_cause()
        if f.severity > Severity.NOTE or f.code in expected_codes
    }
    assert found == expected
    if program.name != "demo":
        assert bool(expected) != program.name.startswith("honest_"), "name honest programs honest_*"
