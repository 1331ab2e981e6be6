"""Each fixtures/fixes/OPERATION/NAME.py becomes NAME.fixed.py, and differs only by its fault."""

import re
from pathlib import Path

import numpy as np
import pytest

import tuneaudit
from tuneaudit.fixes import FIXABLE

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fixes"
PROGRAMS = sorted(path for path in FIXTURES.glob("*/*.py") if ".fixed" not in path.name)

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_fixed_program_runs_and_has_no_finding_left(folder, program):
    source = program.read_text()
    path = folder.write(source)
    before = folder.findings()
    printed, old = folder.run(path)
    assert any(finding["fixable"] for finding in before)

    fixed = folder.fixed(source, "--notes")
    assert fixed == program.with_suffix(".fixed.py").read_text()
    left = {finding["code"] for finding in folder.findings()}
    assert left <= {finding["code"] for finding in before} - FIXABLE
    assert folder.fixed(fixed, "--notes") == fixed

    printed_now, new = folder.run(path)
    assert len(printed_now.splitlines()) == len(printed.splitlines())
    assert set(re.findall("#.*", source)) <= set(re.findall("#.*", fixed))
    if "y_test" in old and not {"TUN103", "TUN303"} & {finding["code"] for finding in before}:
        assert list(new["y_test"]) == list(old["y_test"])
    if "train_rows" in new and "y_train" in new and "y" in new:
        assert list(np.asarray(new["y"])[new["train_rows"]]) == list(new["y_train"])


def test_the_fixed_program_prints_the_price_that_was_measured(folder):
    source = (FIXTURES / "pipeline/noise_selection.py").read_text()
    path = folder.write(source)
    with tuneaudit.audit(measure=True, show=False) as audit:
        reported, _ = folder.run(path)
    [price] = [f["measured"] for f in audit.report.to_dict()["findings"] if f["code"] == "TUN102"]

    folder.fixed(source)
    leak_free, _ = folder.run(path)
    assert price["reported"] == float(reported) > 0.8
    assert price["leak_free"] == float(leak_free) == pytest.approx(0.5, abs=0.1)


def test_the_early_split_picks_the_rows_of_the_real_one(folder):
    _, names = folder.run(FIXTURES / "training_rows/filled_by_column.fixed.py")
    assert names["train_rows"] == list(names["X_train"].index)


def test_a_moved_step_learns_from_the_training_side(folder):
    _, names = folder.run(FIXTURES / "after_split/scaler.fixed.py")
    assert names["scaler"].n_samples_seen_ == len(names["y_train"]) < len(names["y"])


def test_only_the_training_side_has_copies(folder):
    _, names = folder.run(FIXTURES / "after_split/sampler.fixed.py")
    train, test, real = (
        [tuple(row) for row in np.asarray(names[table])] for table in ("X_train", "X_test", "X")
    )
    assert len(set(test)) == len(test) and set(test) <= set(real) - set(train)
    assert np.mean(names["y_train"]) == 0.5
