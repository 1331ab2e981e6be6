"""`whiten` is named in one table line and nowhere else, and every part knows it."""

import json
import subprocess
import sys
from pathlib import Path

import tuneaudit

PROGRAM = """
from scipy.cluster.vq import whiten as rescale
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

X, y = load_wine(return_X_y=True)
X = {}(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print("Test accuracy", KNeighborsClassifier().fit(X_train, y_train).score(X_test, y_test))
"""


def command(folder, *arguments):
    line = [sys.executable, "-m", "tuneaudit", *arguments]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)


def test_one_file_names_it():
    sources = Path(tuneaudit.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "whiten" in path.read_text("utf-8")] == ["arrays.py"]


def test_the_linter_finds_it(tmp_path):
    (tmp_path / "wine.py").write_text(PROGRAM.format("rescale"))
    found = json.loads(command(tmp_path, "check", "--output-format", "json", "wine.py").stdout)
    assert [finding["code"] for finding in found] == ["TUN101"]


def test_the_tracer_sees_it_and_a_replay_prices_it(tmp_path):
    # The linter, which `run` also asks, cannot tell what this calls.
    (tmp_path / "wine.py").write_text(PROGRAM.format("eval('elacser'[::-1])"))
    shown = command(tmp_path, "run", "--no-ledger", "--measure", "wine.py").stderr
    assert "TUN101" in shown
    assert "leak-free" in shown
