"""Each fixtures/fixes/NAME.py becomes NAME.fixed.py, and both run."""

from pathlib import Path

import pytest

from tuneaudit.fixes import FIXABLE

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fixes"
PROGRAMS = [
    FIXTURES / f"{name}.py"
    for name in ("split_scaler", "split_selector", "refit_same_step", "nested_winner")
]

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_fixed_program_runs_and_has_no_finding_left(folder, program):
    path = folder.write(program.read_bytes())
    before = folder.findings()
    printed, _ = folder.run(path)
    assert any(finding["fixable"] for finding in before)

    fixed = folder.fixed(program.read_text(), "--notes")
    assert fixed == program.with_suffix(".fixed.py").read_text()
    left = {finding["code"] for finding in folder.findings()}
    assert left <= {finding["code"] for finding in before} - FIXABLE
    assert folder.fixed(fixed, "--notes") == fixed
    assert len(folder.run(path)[0].splitlines()) == len(printed.splitlines())


def test_moving_a_step_keeps_the_test_rows(folder):
    before, after = (folder.run(FIXTURES / f"split_scaler{s}.py")[1] for s in ("", ".fixed"))
    assert list(before["y_test"]) == list(after["y_test"])
    assert after["scaler"].n_samples_seen_ == len(after["y_train"]) < len(after["y"])
