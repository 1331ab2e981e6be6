"""Editing cells and running them again, in an IPython shell."""

import json
import subprocess
import sys

import pytest

DRIVER = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
shell, results = InteractiveShell.instance(), {}
shell.run_cell("%load_ext tuneaudit", store_history=True)
for name, (cells, with_ids) in json.load(sys.stdin).items():
    shell.run_cell("%reset -f", store_history=True)
    shell.run_cell("%tuneaudit reset", store_history=True)
    shell.run_cell(f"seed = {len(results)}", store_history=True)
    shown = []
    for cell_id, code in cells:
        with capture_output() as output:
            cell_id = cell_id if with_ids else None
            shell.run_cell(code, store_history=True, cell_id=cell_id).raise_error()
        shown.append("".join(each.data["text/plain"] for each in output.outputs))
    report = shell.run_line_magic("tuneaudit", "")
    codes = sorted(item.code for item in report.findings)
    results[name] = codes, [score.trust for score in report.scores], shown
print(json.dumps(results))
"""
LOAD = """
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
X, y = load_wine(return_X_y=True)
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)\n"
SCALED = "X = StandardScaler().fit_transform(X)\n" + SPLIT
BY_HAND = "X = X - X.mean(axis=0)\n" + SPLIT


def scoring(model):
    return f"model = {model}\nmodel.fit(X_train, y_train)\nprint(model.score(X_test, y_test))"


PLAIN = scoring("KNeighborsClassifier()")
TUNED = scoring("KNeighborsClassifier(9)")
PIPED = scoring("make_pipeline(StandardScaler(), KNeighborsClassifier())")


def runs(*pairs):
    """Each pair is a run from the top, with that text in the second and third cells."""
    return [cell for pair in pairs for cell in zip("abc", (LOAD, *pair), strict=True)]


SESSIONS = {
    "fixed": (runs((SCALED, PLAIN), (SPLIT, PIPED)), True),
    "fixed, without ids": (runs((SCALED, PLAIN), (SPLIT, PIPED)), False),
    "fixed after a repeat": (runs((SCALED, PLAIN), (SCALED, PLAIN), (SPLIT, PIPED)), True),
    "statistic fixed": (runs((BY_HAND, PLAIN), (SPLIT, PIPED)), True),
    "not loaded again": ([*runs((SCALED, PLAIN)), ("b", SPLIT), ("c", PIPED)], True),
    "not scored again": ([*runs((SCALED, PLAIN)), ("a", LOAD), ("b", SPLIT)], True),
    "tuned": ([*runs((SPLIT, PLAIN)), ("c", TUNED)], True),
    "tuned, then fixed": (runs((SCALED, PLAIN), (SCALED, TUNED), (SPLIT, PIPED)), True),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    pytest.importorskip("IPython")
    home = tmp_path_factory.mktemp("notebook")
    (home / "pyproject.toml").touch()
    output = subprocess.check_output(
        [sys.executable, "-c", DRIVER],
        input=json.dumps(SESSIONS),
        cwd=home,
        env={"IPYTHONDIR": str(home)},  # Without pytest's variables, the ledger is on.
        text=True,
    )
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("name", list(SESSIONS)[:4])
def test_fixing_a_leak_and_running_again_clears_it_and_is_no_reuse(results, name):
    codes, trusts, shown = results[name]
    assert "TUN101" in shown[2]
    assert (codes, trusts, shown[-3:]) == ([], ["sound"], ["", "", ""])


@pytest.mark.parametrize("name", ["not loaded again", "not scored again"])
def test_a_leak_that_is_still_in_the_score_on_show_stays(results, name):
    codes, trusts, _ = results[name]
    assert ("TUN101" in codes, trusts) == (True, ["doubtful"])


@pytest.mark.parametrize("name", ["tuned", "tuned, then fixed"])
def test_changing_the_model_after_seeing_its_score_is_still_reuse(results, name):
    assert results[name][:2] == [["TUN204"], ["doubtful"]]
