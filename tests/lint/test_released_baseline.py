"""`released/` has a baseline that tuneaudit 0.1.0 (commit 4e0c279) wrote with --write-baseline."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "released"
FILE = "tuneaudit-baseline.json"


@pytest.fixture
def released(checkout):
    shutil.copytree(RELEASED, checkout.root, dirs_exist_ok=True)
    return checkout


def test_it_accepts_every_finding_that_it_did(released):
    assert len(released.found("--isolated")) >= 4
    assert released.found() == []


def test_every_entry_is_read_and_needed(released):
    baseline = json.loads((RELEASED / FILE).read_text())
    for entry in baseline["findings"]:
        others = [other for other in baseline["findings"] if other is not entry]
        released.write(FILE, json.dumps(baseline | {"findings": others}))
        assert [finding["code"] for finding in released.findings()] == [entry["code"]]


def test_writing_it_for_another_file_keeps_every_entry(released):
    released.write("other.py", released.honest)
    assert released.check("--write-baseline", "other.py").exit_code == 0
    assert (released.root / FILE).read_text() == (RELEASED / FILE).read_text()
