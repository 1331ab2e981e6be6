"""The files in `released/` were written by tuneaudit 0.1.0 (commit 4e0c279), with these commands.

    tuneaudit run train.py 1
    tuneaudit run train.py 0.001
    tuneaudit run --measure --report report.json train.py 1 leak search

Only the folder in the report's file names has been changed.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tuneaudit.runtime.ledger.store import FORMAT, LedgerFile

RELEASED = Path(__file__).parent / "released"
PROGRAM = (RELEASED / "train.py").read_text()


@pytest.fixture
def ledger(tmp_path):
    (tmp_path / ".tuneaudit").mkdir()
    return LedgerFile(Path(shutil.copy(RELEASED / "ledger.sqlite3", tmp_path / ".tuneaudit")))


def test_a_ledger_of_format_1_keeps_every_look(ledger):
    with closing(sqlite3.connect(ledger.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        looks = db.execute("SELECT * FROM looks").fetchall()
        scores = db.execute("SELECT * FROM scores").fetchall()
    entries = ledger.entries()
    assert (len(looks), len(scores)) == (3, 6)
    assert [(entry.id, *entry.look) for entry in entries] == looks
    assert [(entry.id, *score) for entry in entries for score in entry.scores.items()] == scores
    with closing(sqlite3.connect(ledger.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)


def test_its_models_are_known_again_and_its_looks_still_count(ledger, audit_program):
    report = audit_program(PROGRAM, "0.001", ledger=True)
    assert len(ledger.entries()) == 3
    assert "TUN204" in report.scores[0].codes


def shape(value, path=""):
    """Each path of keys, with the type of what it leads to."""
    if isinstance(value, dict):
        return {pair for key, item in value.items() for pair in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {pair for item in value for pair in shape(item, f"{path}[]")}
    return {(path, type(value))}


def test_a_reader_of_format_1_finds_all_its_keys_with_the_same_meaning(audit_program):
    old = json.loads((RELEASED / "report.json").read_text())
    new = audit_program(PROGRAM, "1", "leak", "search", measure=True).to_dict()
    assert shape(old) - shape(new) == set()
    assert (new["format"], new["fits"]) == (old["format"], old["fits"])
    for before, after in zip(old["scores"], new["scores"], strict=True):
        for key in ("metric", "value", "ground", "rows", "codes", "leak_free", "location"):
            assert after[key] == pytest.approx(before[key])
