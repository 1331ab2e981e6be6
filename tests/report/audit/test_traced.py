"""The report, the ledger and the rules on results, behind the real tracer."""

import re
import runpy
import subprocess
import sys

import pytest

from tuneaudit.report.pages import page
from tuneaudit.workflow.catalogue import Severity

SETUP = """
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
X, y = load_iris(return_X_y=True)
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"


def fit(k):
    return f"model{k} = KNeighborsClassifier({k}).fit(X_train, y_train)\n"


def score(k):
    return f"model{k}.score(X_test, y_test)\n"


@pytest.fixture
def audit(tmp_path):
    def audit(program, **options):
        path = tmp_path / f"program{len(list(tmp_path.iterdir()))}.py"
        path.write_text(
            f"import tuneaudit\nwith tuneaudit.audit(show=False, **{options}) as run:\n"
            + "".join(f"    {line}\n" for line in program.splitlines())
        )
        return runpy.run_path(str(path))["run"].report

    (tmp_path / "pyproject.toml").touch()
    return audit


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("code", ["TUN206", "TUN306", "TUN307", "TUN308"])
def test_the_examples_on_a_rules_page(audit, code):
    examples = re.findall(r"```python\n(.*?)```", page(code), re.DOTALL)
    bad, good = (audit(example).findings for example in examples)
    assert code in {item.code for item in bad}
    assert all(item.code != code and item.severity is Severity.NOTE for item in good)


def test_a_changed_model_tomorrow_is_a_second_look_and_the_same_one_is_not(audit):
    def codes(k, **options):
        report = audit(SETUP + SPLIT + fit(k) + score(k), **options)
        return [item.code for item in report.findings]

    assert codes(3, ledger=True) == codes(3, ledger=True) == []
    assert codes(5, ledger=False) == []
    assert codes(5, ledger=True) == ["TUN204"]


def test_no_format_holds_a_data_value(audit):
    labels = "y = [f'label{n * 7777}' for n in y]\nX = scale(X + 123456)\n"
    report = audit(SETUP + labels + SPLIT + fit(3) + score(3), measure=True)
    assert report.findings[0].measured
    for text in (str(report), report.to_json(), report.to_markdown(), report.to_html()):
        assert not re.search(r"label7777|12346\d", text)


def test_a_notebook_prices_a_leak_and_may_run_its_line_up_again(tmp_path):
    pytest.importorskip("IPython")
    line_up = [SETUP + SPLIT + fit(3) + fit(5), score(3), score(5)]
    cells = [
        "%load_ext tuneaudit",
        *line_up,
        "%tuneaudit reset",
        *line_up,
        "%tuneaudit measure",
        "X = scale(X)\n" + SPLIT + fit(3) + score(3),
    ]
    driver = (
        "from IPython.core.interactiveshell import InteractiveShell\n"
        "shell = InteractiveShell.instance()\n"
        f"for cell in {cells}: print('CELL'); shell.run_cell(cell, store_history=True)"
    )
    home = {"IPYTHONDIR": str(tmp_path)}  # Without pytest's variables, the ledger is on.
    shown = subprocess.check_output(
        [sys.executable, "-c", driver], cwd=tmp_path, env=home, text=True
    )
    before, _, last = shown.rpartition("CELL")
    assert (tmp_path / ".tuneaudit").is_dir()
    assert "TUN" not in before
    assert "TUN101: Reported accuracy" in last


@pytest.mark.parametrize(
    "broken", ["tuneaudit.report.audit.verdicts._ground", "tuneaudit.runtime.measure.pricing.Tape"]
)
def test_an_error_in_making_the_report_is_a_line_in_it(audit, monkeypatch, broken):
    monkeypatch.setattr(broken, None)
    report = audit(SETUP + "X = scale(X)\n" + SPLIT + fit(3) + score(3), measure=True)
    assert [item.code for item in report.findings] == ["TUN101"]
    assert "Internal error: TypeError" in report.unobserved[0]


def test_a_leak_that_leaves_no_mark_is_not_called_trustworthy(audit):
    hidden = "X[:, 0] = (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()\nX, y = X[20:], y[20:]\n"
    report = audit(SETUP + hidden + SPLIT + fit(5) + score(5))
    assert [verdict.trust for verdict in report.scores] == ["doubtful"]


def test_the_interval_of_a_traced_accuracy_stays_below_one(audit):
    search = (
        "from sklearn.model_selection import GridSearchCV\n"
        "GridSearchCV(KNeighborsClassifier(), {'n_neighbors': [1, 5, 9]}).fit(X, y)\n"
    )
    estimate = audit(SETUP + search).searches[0].estimate
    assert estimate.low < estimate.score < estimate.high <= 1


def test_a_block_that_is_audited_has_its_code_quoted(audit):
    assert "| X = scale(X)" in str(audit(SETUP + "X = scale(X)\n" + SPLIT + fit(3) + score(3)))
