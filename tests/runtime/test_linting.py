"""`audit()` and `watch()` read the source too, and report only on the code that they traced."""

import runpy

import pytest

import tuneaudit

HEAD = """\
import tuneaudit
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import GaussianNB
X, y = load_wine(return_X_y=True)
def leaky():
    centred = X - X.mean(axis=0)
    X_train, X_test, y_train, y_test = train_test_split(centred, y, random_state=0)
    return GaussianNB().fit(X_train, y_train).score(X_test, y_test)
def honest():
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    return GaussianNB().fit(X_train, y_train).score(X_test, y_test)
"""


@pytest.fixture
def run(tmp_path):
    def start(body):
        (tmp_path / "train.py").write_text(HEAD + body)
        return runpy.run_path(str(tmp_path / "train.py"))

    return start


def outcome(report):
    return [(f.code, f.span.row) for f in report.findings if f.spoils_scores], report.scores[
        0
    ].trust


def test_each_audit_in_a_file_gets_its_own_findings(run):
    names = run(
        "with tuneaudit.audit(show=False) as first:\n    leaky()\n"
        "with tuneaudit.audit(show=False) as second:\n    honest()\n"
    )
    assert outcome(names["first"].report) == ([("TUN101", 7)], "doubtful")
    assert outcome(names["second"].report) == ([], "sound")


def test_an_edited_file_is_read_again(run):
    body = "with tuneaudit.audit(show=False) as run:\n    {}()\n"
    assert outcome(run(body.format("honest"))["run"].report)[1] == "sound"
    assert outcome(run(body.format("leaky"))["run"].report)[1] == "doubtful"


def test_a_strict_audit_raises_what_only_the_source_shows(run):
    with pytest.raises(tuneaudit.AuditError, match="TUN101"):
        run("with tuneaudit.audit(show=False, strict=True):\n    leaky()\n")


def test_a_watched_search_knows_what_was_done_before_it(run):
    names = run(
        "search = tuneaudit.watch(GridSearchCV(GaussianNB(), {'var_smoothing': [0.1, 1]}))\n"
        "search.fit(X - X.mean(axis=0), y)\n"
    )
    assert outcome(names["search"].report)[0] == [("TUN102", 14)]


def test_code_without_a_file_is_only_traced():
    names = {}
    exec(HEAD + "with tuneaudit.audit(show=False) as run:\n    leaky()\n", names)
    assert outcome(names["run"].report) == ([], "traced")
