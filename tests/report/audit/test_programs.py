"""Verdicts, the first screen and sign-off, on programs that are both traced and linted."""

import json
import shutil
import subprocess
import sys

import pytest

import tuneaudit

DATA = """
import numpy as np, pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, classification_report, f1_score, recall_score
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
rng = np.random.default_rng(0)
df = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc"))
df["y"] = (df.a + rng.normal(size=200) > 0.5).astype(int)
X, y = df[["a", "b"]], df.y
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
SCALE = "X = StandardScaler().fit_transform(X)\n"
SCORE = "LogisticRegression().fit(X_train, y_train).score(X_test, y_test)\n"


def verdicts(report):
    return [(each[0].trust, *each[0].codes, len(each)) for each in report.evaluations]


def test_a_leak_spoils_every_metric_of_the_same_predictions(audit_program):
    report = audit_program(f"""{DATA}
X = X.assign(b=df.groupby(df.c > 0)["b"].transform("mean"))
{SPLIT}pred = LogisticRegression().fit(X_train, y_train).predict(X_test)
accuracy_score(y_test, pred)
f1_score(y_test, pred)
recall_score(y_test, pred)
""")
    assert verdicts(report) == [("doubtful", "TUN101", 3)]


def test_a_finding_on_a_line_without_a_number_spoils_the_number_after_it(audit_program):
    report = audit_program(f"""{DATA}{SPLIT}{SCORE}
pred = LogisticRegression(C=5).fit(X_train, y_train).predict(X_test)
classification_report(y_test, pred)
accuracy_score(y_test, pred)
""")
    assert verdicts(report) == [("doubtful", "TUN204", 1)] * 2


def test_a_stack_does_not_spoil_the_search_that_it_is_built_on(audit_program):
    report = audit_program(f"""{DATA}
base = GridSearchCV(LogisticRegression(), {{"C": [0.1, 1]}})
base.fit(X, y)
X = pd.DataFrame({{"p": base.predict(X)}})
{SPLIT}{SCORE}""")
    assert verdicts(report) == [("invalid", "TUN101", 1), ("selection", 1)]


def test_a_helper_is_spoiled_only_in_the_call_that_leaks(audit_program):
    report = audit_program(f"""{DATA}
def evaluate(X):
    return cross_val_score(LogisticRegression(), X, y).mean()
evaluate(X)
evaluate(X.assign(b=df.groupby(df.c > 0)["b"].transform("mean")))
""")
    assert verdicts(report) == [("sound", 1), ("doubtful", "TUN102", 1)]
    assert [score.place.row - score.span.row for score in report.scores] == [1, 2]


def test_a_leak_behind_a_switch_spoils_only_the_runs_that_turn_it_on(audit_program):
    program = f"{DATA}import sys\nif 'scale' in sys.argv:\n    {SCALE}{SPLIT}{SCORE}"
    assert verdicts(audit_program(program, "scale")) == [("doubtful", "TUN101", 1)]
    report = audit_program(program)
    assert verdicts(report) == [("sound", 1)]
    assert "did not run" in report.findings[0].message


def test_a_statistic_that_both_sides_find_is_one_finding(audit_program):
    gaps = 'df.loc[::7, "b"] = np.nan\nX = df[["a", "b"]].fillna(df["b"].mean())\n'
    report = audit_program(
        DATA + gaps + SPLIT + "cross_val_score(LogisticRegression(), X_train, y_train)"
    )
    assert [item.code for item in report.findings] == ["TUN102"]


def test_the_ledger_knows_a_test_set_whose_features_have_changed(audit_program):
    def codes(features):
        program = f"{DATA}X = {features}\n{SPLIT}{SCORE}"
        return [item.code for item in audit_program(program, ledger=True).findings]

    assert codes("df[['a']]") == codes("df[['a']]") == []
    assert codes("np.exp(df[['b', 'c']])") == ["TUN204"]
    reseeded = audit_program(DATA + SPLIT.replace("=0", "=1") + SCORE, ledger=True)
    assert reseeded.findings == ()


def test_copies_that_the_code_makes_are_not_told_again_from_the_data(audit_program):
    report = audit_program(f"""{DATA}
from sklearn.utils import resample
np.random.seed(0)
df = pd.concat([resample(df[df.y == 0], n_samples=400), resample(df[df.y > 0], n_samples=400)])
df["a"], df["b"] = np.exp(df.a), np.exp(df.b)
df = df[df.a < 5]
X, y = df[["a", "b"]], df.y
{SPLIT}DecisionTreeClassifier().fit(X_train, y_train).score(X_test, y_test)
""")
    assert {item.code for item in report.findings} == {"TUN103"}


def test_labels_may_be_a_column_on_one_side_and_flat_on_the_other(audit_program):
    program = f"{DATA}y = df[['y']]\n{SPLIT}{SCORE.replace('y_train', 'np.ravel(y_train)')}"
    assert verdicts(audit_program(program)) == [("sound", 1)]


def test_defaults_that_a_search_confirmed_are_not_independent_of_its_rows(audit_program):
    again = "cross_val_score(LogisticRegression(), X, y)\n"
    search = "GridSearchCV(LogisticRegression(), {'C': [1e-9, 1.0]}).fit(X, y)\n"
    assert verdicts(audit_program(DATA + search + again))[0] == ("selection", 1)
    assert verdicts(audit_program(DATA + again + search))[0] == ("sound", 1)


def test_the_first_screen_has_a_line_for_each_model_and_starts_with_the_worst(audit_program):
    models = "".join(
        f"m = DecisionTreeClassifier(max_depth={depth}).fit(X_train, y_train)\n"
        "m.score(X_train, y_train), m.score(X_test, y_test), f1_score(y_test, m.predict(X_test))\n"
        for depth in (1, 2, 3)
    )
    copies = "from sklearn.utils import resample\nX, y = resample(X, y, n_samples=400)\n"
    report = audit_program(DATA + SCALE + copies + SPLIT + models)
    lines = str(report).strip().splitlines()
    assert [item.code for item in report.findings] == ["TUN103", "TUN204", "TUN101"]
    assert lines[1].startswith("None of the 3 scores can be trusted")
    assert "TUN103" in lines[2]
    assert lines[3].startswith("Do first, at line 13: Split first")
    assert [("f1" in line) for line in lines if line.startswith("Do not trust")] == [True] * 3
    assert "3 training scores" in lines[-1]
    assert len(lines) <= 25


def test_no_leak_found_says_what_was_checked_and_what_cannot_be(audit_program):
    report = audit_program(DATA + SPLIT + SCORE)
    for shown in (str(report), report.to_html(), report.to_markdown()):
        assert shown.index("No leak found") < shown.index("Checked:") < shown.index("Cannot be")
    assert report.to_dict()["scores"][0]["trust"] == "sound"


def test_a_statistic_written_by_hand_stays_in_and_no_figure_is_called_leak_free(audit_program):
    report = audit_program(f"{DATA}X = X - X.median()\n{SCALE}{SPLIT}{SCORE}", measure=True)
    (score,) = report.scores
    assert (score.price.remaining, score.leak_free) == (("TUN101",), None)
    assert "leak-free" not in str(report)


def test_a_leak_that_costs_nothing_says_so_in_its_verdict(audit_program):
    report = audit_program(DATA + SCALE + SPLIT + SCORE, measure=True)
    assert "within noise" in report.scores[0].reason
    assert "TUN101, within noise" in str(report)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_json_records_the_commit_the_libraries_the_data_and_what_was_silenced(
    audit_program, tmp_path
):
    def git(*args):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *args]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    silenced = SCALE.replace("\n", "  # tuneaudit: ignore[TUN101] the units are fixed\n")
    program = DATA + silenced + SPLIT + SCORE
    first = audit_program(program).to_dict()
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start", "--no-gpg-sign"]):
        git(*command)
    clean, dirty = (audit_program(p).to_dict() for p in (program, program.replace("200", "201")))
    assert [clean["environment"][key] for key in ("commit", "dirty")] == [
        git("rev-parse", "HEAD"),
        False,
    ]
    assert dirty["environment"]["dirty"] is True
    assert clean["environment"]["libraries"]["sklearn"] == sys.modules["sklearn"].__version__
    assert [(rows["use"], rows["rows"]) for rows in clean["data"]] == [
        ("split", 200),
        ("training", 150),
        ("test", 50),
    ]
    assert first["data"] == clean["data"]
    assert not {rows["digest"] for rows in clean["data"]} & {r["digest"] for r in dirty["data"]}
    assert [(s["code"], s["by"], s["reason"]) for s in clean["silenced"]] == [
        ("TUN101", "comment", "the units are fixed")
    ]


def test_requiring_verified_scores_fails_a_run_that_has_none(audit_program, tmp_path):
    assert audit_program(DATA + SPLIT + SCORE).why_unverified == ""
    training = audit_program(DATA + "LogisticRegression().fit(X, y).score(X, y)")
    assert training.why_unverified == "No score on held-out rows was seen."
    with (
        pytest.raises(tuneaudit.AuditError, match="No score on held-out rows"),
        tuneaudit.audit(require_verified=True, show=False),
    ):
        pass
    (tmp_path / "empty.py").touch()
    command = [sys.executable, "-m", "tuneaudit", "run", "--require-verified", "empty.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "No score on held-out rows" in done.stderr) == (1, True)


def test_the_verdict_and_the_report_reach_the_programs_mlflow_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store := (tmp_path / "mlruns").as_uri())
    mlflow = pytest.importorskip("mlflow")
    program = f"{DATA}{SCALE}{SPLIT}import mlflow\nwith mlflow.start_run():\n    {SCORE}"
    (tmp_path / "train.py").write_text(program)
    command = [sys.executable, "-m", "tuneaudit", "run", "--mlflow", "--measure", "train.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    client = mlflow.MlflowClient(store)
    (run,) = client.search_runs(["0"])
    assert run.info.status == "FINISHED"
    assert [run.data.tags[f"tuneaudit.{tag}"] for tag in ("trust", "findings")] == [
        "doubtful",
        "TUN101",
    ]
    logged = client.download_artifacts(run.info.run_id, "tuneaudit/audit.json", str(tmp_path))
    with open(logged) as file:
        (score,) = json.load(file)["scores"]
    assert run.data.metrics["tuneaudit.leak_free.accuracy"] == score["leak_free"]


def test_a_missing_mlflow_run_is_said_and_costs_the_experiment_nothing(capsys, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    pytest.importorskip("mlflow")
    with tuneaudit.audit(mlflow=True, show=False):
        pass
    assert "cannot log to MLflow: The program started no MLflow run" in capsys.readouterr().err


def test_repairing_a_leak_is_no_reuse_but_tuning_afterwards_is(audit_program):
    def codes(program):
        return [item.code for item in audit_program(DATA + program, ledger=True).findings]

    pipeline = "from sklearn.pipeline import make_pipeline\n" + SCORE.replace(
        "LogisticRegression()", "make_pipeline(StandardScaler(), LogisticRegression())"
    )
    assert codes(SCALE + SPLIT + SCORE) == ["TUN101"]
    assert codes(SPLIT + pipeline) == codes(SPLIT + pipeline) == []
    assert codes(SPLIT + SCORE) == ["TUN204"]


WATCHED_SEARCH = """
import lightgbm
booster = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
search = GridSearchCV(booster, {"num_leaves": [2, 3]}, cv=2)
search.fit(X_train, y_train, eval_set=[(X_test, y_test)], callbacks=[lightgbm.early_stopping(2)])
accuracy_score(y_test, search.predict(X_test))
"""


def test_a_search_that_stops_on_the_test_rows_spoils_the_test_score(audit_program):
    test = audit_program(DATA + SPLIT + WATCHED_SEARCH).scores[0]
    assert (test.ground, test.trust, test.codes) == ("test", "invalid", ("TUN203",))


def test_two_mistakes_at_one_call_are_both_told_on_the_first_screen(audit_program):
    report = audit_program(f"{DATA}X = X.assign(fee=y * (2 + df.c.abs()))\n{SPLIT}{WATCHED_SEARCH}")
    assert len({item.span for item in report.findings if item.spoils_scores}) == 1
    assert "error[TUN203]: the best epoch" in str(report)
    assert "is given away by" in str(report)
