"""Runs the linter's fixtures under the tracer, so that the two sides cannot drift apart.

A fixture is run if it makes its own data. The tracer alone may find less than is marked, since
some faults show only in the source, but never more. `fixtures_both_sides_find.txt` lists those
in which it must find everything.
"""

import ast
import re
import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest

from tuneaudit.lint.settings import settings_for
from tuneaudit.runtime.session import Session
from tuneaudit.workflow.catalogue import Severity

FIXTURES = Path(__file__).parents[2] / "fixtures"
BOTH_SIDES = set(Path(__file__).with_name("fixtures_both_sides_find.txt").read_text().split())
LIBRARIES = {"numpy", "pandas", "polars", "scipy", "sklearn", "imblearn", "statsmodels", "torch"}
LIBRARIES |= {"lightgbm", "xgboost", "catboost", "optuna", "joblib", "matplotlib", "tuneaudit"}
LIBRARIES |= {"collections", "copy", "dataclasses", "functools", "itertools", "json", "math"}
LIBRARIES |= {"operator", "pickle", "random", "statistics", "time", "typing", "warnings"}
READS_DATA = re.compile(r"read_|scan_|fetch_|\bload(mat|txt)?\(|genfromtxt|open\(|://|get_rdataset")
TAKE_SECONDS = {
    "TUN201/f_string_of_a_rounded_copy",
    "TUN201/honest_optuna",
    "TUN201/optuna_best_value",
    "TUN202/again_after_optuna",
    "TUN202/again_best_estimator",
    "TUN202/again_rebuilt_from_best_params",
    "TUN203/catboost_best_model",
    "TUN203/optuna_objective",
}
FROM_RESULTS = ("TUN111", "TUN112", "TUN206", "TUN3")
"""These rest on the data or on the scores, of which a fixture's marks say nothing."""


def imports(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def runnable():
    for path in sorted(FIXTURES.glob("TUN*/*.py")):
        name, text = f"{path.parent.name}/{path.stem}", path.read_text()
        if name not in TAKE_SECONDS and not READS_DATA.search(text):
            if LIBRARIES.issuperset(imports(text)):
                yield name


RUNNABLE = list(runnable())


def faults(report, marked):
    codes = {f.code for f in report.findings if f.severity > Severity.NOTE or f.code in marked}
    return {code for code in codes if code in marked or not code.startswith(FROM_RESULTS)}


def test_every_listed_fixture_is_run():
    assert set(RUNNABLE) >= BOTH_SIDES


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", RUNNABLE)
def test_the_tracer_agrees_with_the_marks(name, tmp_path, monkeypatch):
    path = FIXTURES / f"{name}.py"
    text = path.read_text()
    if missing := [module for module in imports(text) if not find_spec(module)]:
        pytest.skip(f"needs {missing[0]}")
    marked = {c for mark in re.findall("# expect:(.*)", text) for c in re.findall(r"TUN\d+", mark)}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    session = Session(tmp_path, settings_for(tmp_path), program=path, ledger=False)
    session.start()
    try:
        runpy.run_path(str(path), run_name="__main__")
    finally:
        session.stop()
    report = session.report()

    assert not [line for line in report.unobserved if "Internal error" in line]
    assert faults(report, marked) <= marked
    if name in BOTH_SIDES:
        assert faults(report, marked) == marked
