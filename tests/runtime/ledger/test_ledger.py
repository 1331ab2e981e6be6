import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tuneaudit.cli import main
from tuneaudit.runtime.ledger import Ledger, ledger_wanted, memory
from tuneaudit.runtime.ledger.store import LedgerFile
from tuneaudit.workflow.rows import Role

WRITER = """
import sys
from pathlib import Path
from tuneaudit.runtime.ledger.store import NewScore, StoredLook, LedgerFile

store, name = LedgerFile.for_project(Path()), sys.argv[1]
for n in range(int(sys.argv[2])):
    look = StoredLook("t", 5, f"{name}{n}", "SVC", "", name, "2026-01-01T00:00:00", "")
    store.add([NewScore(look, "f1", 0.5)])
    print(n, flush=True)
"""
KILLED = """
import os, tuneaudit
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

with tuneaudit.audit(ledger=True):
    X_train, X_test, y_train, y_test = train_test_split(*load_iris(return_X_y=True))
    for k in range(1, 31):
        KNeighborsClassifier(k).fit(X_train, y_train).score(X_test, y_test)
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    monkeypatch.chdir(tmp_path)
    return LedgerFile.for_project(tmp_path)


@pytest.fixture
def run(store, new_experiment):
    """Fits a line-up of models and scores each, as one run of a program."""

    def run(*variants, cut=75, role=Role.TEST, train_on=None, finished=True):
        experiment, ledger = new_experiment(), Ledger(store)
        experiment.workflow.finished = finished
        experiment.split(cut, role)
        rows = experiment.train
        if train_on:
            rows = replace(rows, extent=type(rows.extent)(train_on))
        for model in [experiment.fit(variant, rows) for variant in variants]:
            ledger.record(experiment.score(model))
        return experiment.report(ledger=ledger, gaps=ledger.problems)

    return run


def outcome(report):
    return [item.code for item in report.findings], len(report.holdouts[0].looks)


def command(*args):
    return CliRunner().invoke(main, ["ledger", *args])


def test_the_same_models_again_are_no_new_looks(run):
    assert outcome(run("a", "b")) == outcome(run("a", "b")) == ([], 2)


def test_a_changed_model_in_a_later_run_is_a_second_look(run):
    run("a")
    report = run("b")
    assert outcome(report) == outcome(run("b")) == (["TUN204"], 2)
    assert "in an earlier run" in report.findings[0].finding.related[0].label
    assert [bool(look.earlier) for look in report.holdouts[0].looks] == [True, False]
    assert len(report.scores) == report.fits == 1


def test_other_training_rows_make_another_model(run):
    run("a")
    assert outcome(run("a", train_on=range(50))) == (["TUN204"], 2)


def test_a_line_up_that_grows_after_its_scores_were_seen_is_reuse(run):
    run("a")
    assert outcome(run("a", "b")) == (["TUN204"], 2)


def test_keeping_only_the_winner_of_a_line_up_is_reuse_once_the_run_is_over(run):
    run("a", "b")
    assert outcome(run("a", finished=False)) == ([], 1)
    assert outcome(run("a")) == (["TUN204"], 2)


def test_other_test_rows_have_their_own_count(run):
    run("a")
    assert outcome(run("b", cut=60)) == ([], 1)


def test_each_look_of_a_burst_is_on_disk_at_once(store, experiment):
    ledger = Ledger(store)
    experiment.split()
    for variant in range(50):
        ledger.record(experiment.score(experiment.fit(variant)))
    assert len(store.entries()) == 50
    assert sorted(path.name for path in store.path.parent.iterdir()) == [
        ".gitignore",
        store.path.name,
    ]


def test_a_kill_in_a_loop_of_looks_loses_none(store, tmp_path):
    (tmp_path / "killed.py").write_text(KILLED)
    assert subprocess.run([sys.executable, "killed.py"], check=False).returncode == -9
    assert len(store.entries()) == 30


def test_test_sets_that_share_a_key_are_one(store, new_experiment):
    def look(cut, *keys):
        experiment, ledger = new_experiment(), Ledger(store)
        experiment.split()
        rows = replace(experiment.test, extent=type(experiment.test.extent)(range(cut, cut + 9)))
        ledger.record(experiment.score(experiment.fit(cut), rows=rows), keys)
        return len({entry.look.test_set for entry in store.entries()})

    assert [look(100, 1), look(200, 2), look(300, 2, 3), look(400, 3, 1)] == [1, 2, 2, 1]
    assert len(store.entries()) == 4


def test_validation_rows_are_not_recorded(run, store):
    run("a", role=Role.VALIDATION)
    assert not store.path.parent.exists()


def test_the_file_is_ignored_by_git_and_holds_no_settings(run, store):
    run("vocabulary=['secret']")
    assert (store.path.parent / ".gitignore").read_text() == "*\n"
    assert b"secret" not in store.path.read_bytes()


def test_a_folder_of_the_project_uses_the_same_ledger(store, tmp_path):
    assert LedgerFile.for_project(tmp_path / "notebooks") == store


def test_it_is_off_under_pytest_and_in_ci(monkeypatch):
    assert not ledger_wanted()
    for name in memory._AUTOMATION:
        monkeypatch.delenv(name, raising=False)
    assert ledger_wanted()
    monkeypatch.setenv("CI", "true")
    assert not ledger_wanted()


@pytest.mark.parametrize("damage", ["not a database", "has format 99"])
def test_a_ledger_that_cannot_be_used_is_reported_and_left_alone(run, store, damage):
    run("a")
    if damage == "not a database":
        store.path.write_text("notes " * 100)
    else:
        with closing(sqlite3.connect(store.path)) as db:
            db.execute("PRAGMA user_version = 99")
    before = store.path.read_bytes()
    (line,) = run("b").unobserved
    result = command()
    assert damage in line
    assert (result.exit_code, damage in result.output) == (2, True)
    assert store.path.read_bytes() == before


def test_writers_at_once_and_a_killed_one_lose_nothing(store):
    def start(name, looks):
        program = [sys.executable, "-c", WRITER, name, str(looks)]
        return subprocess.Popen(program, stdout=subprocess.PIPE, text=True)

    with start("a", 20) as first, start("b", 20) as second, start("c", 10**6) as endless:
        for _ in range(10):
            endless.stdout.readline()
        endless.kill()
        first.communicate()
        second.communicate()
    assert first.returncode == second.returncode == 0
    runs = [entry.look.run for entry in store.entries()]
    assert runs.count("a") == runs.count("b") == 20
    assert runs.count("c") >= 10


def test_the_command_lists_looks_and_forgets_one(run):
    assert "No looks are recorded" in command().output
    run("a")
    run("b")
    assert "25 rows, 2 looks" in command().output
    assert command("forget", "1").output == "Forgot 1 look.\n"
    (look,) = json.loads(command("--output-format", "json").output)["looks"]
    assert (look["id"], look["scores"]) == (2, {"accuracy": 0.9})
    assert outcome(run("b")) == ([], 1)


def test_the_command_forgets_a_test_set_or_everything(run, store):
    run("a", "b")
    run("a", cut=60)
    digest = store.entries()[0].look.test_set[:8]
    assert command("forget", "--test-set", digest).output == "Forgot 2 looks.\n"
    assert command("forget", "--all").output == "Forgot 1 look.\n"


@pytest.mark.parametrize("args", [(), ("1", "7"), ("--test-set", "zz"), ("1", "--all")])
def test_a_request_that_is_unclear_forgets_nothing(run, store, args):
    run("a")
    assert command("forget", *args).exit_code == 2
    assert len(store.entries()) == 1
