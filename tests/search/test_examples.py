"""The programs in examples/ and in the manual run, and the linter judges them rightly."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from tuneaudit.cli import main

ROOT = Path(__file__).parents[2]
PROGRAMS = sorted((ROOT / "examples").glob("*/*.py"))
each_program = pytest.mark.parametrize("path", PROGRAMS, ids=lambda p: f"{p.parent.name}-{p.stem}")


@pytest.mark.matrix
@pytest.mark.filterwarnings("error::FutureWarning")
@each_program
def test_an_example_runs(path, capsys):
    if "xgboost" in path.read_text():
        pytest.importorskip("xgboost")
    runpy.run_path(str(path), run_name="__main__")
    expected = "95% interval" if path.stem == "corrected" else r"(accuracy:?|AUC) [01]\.\d{3}"
    assert re.search(expected, capsys.readouterr().out, re.IGNORECASE)


@each_program
def test_the_linter_finds_the_marked_flaws(path):
    options = ["--isolated", "--no-cache", "--output-format", "json"]
    result = CliRunner().invoke(main, ["check", *options, str(path)])
    found = {finding["code"] for finding in json.loads(result.stdout)}
    if path.stem == "corrected":
        assert (result.exit_code, found) == (0, set())
    else:
        assert result.exit_code == 1
        assert found >= set(re.findall(r"TUN\d+", path.read_text())) > set()


def blocks(language):
    page = (ROOT / "docs" / "searches.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def test_the_manuals_code_prints_what_the_manual_shows(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    exec("\n".join(blocks("python")), {})

    def timeless(text):
        return " ".join(re.sub(r"[\d.]+ m?s\b", "", text).split())

    printed = timeless(capsys.readouterr().out)
    assert blocks("text")
    for shown in blocks("text"):
        assert timeless(shown) in printed


def test_the_manuals_commands_print_what_the_manual_shows():
    (session,) = blocks("console")
    for turn in session.split("$ tuneaudit ")[1:]:
        command, _, shown = turn.partition("\n")
        assert CliRunner().invoke(main, shlex.split(command)).output.strip() == shown.strip()
