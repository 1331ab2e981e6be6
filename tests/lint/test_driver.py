"""Whole projects, the cache and the pool."""

import json
import os
import sys

import pytest

from tuneaudit.lint import pool
from tuneaudit.static import analysis

HELPER = """\
from sklearn.preprocessing import StandardScaler

def prepare(X):
    return StandardScaler().fit_transform(X)
"""
HARMLESS = "def prepare(X):\n    return X * 2\n"
IN_HELPER = ["lib/steps.py:4 TUN101"]


@pytest.fixture
def project(checkout):
    caller = checkout.leaky.replace("StandardScaler().fit_transform", "prepare")
    checkout.write("lib/steps.py", HELPER)
    checkout.write("lib/__init__.py", "from .steps import prepare\n")
    checkout.write("one.py", f"from lib import prepare\n{caller}")
    checkout.notebook("notebooks/two.ipynb", "from lib.steps import prepare", caller)
    return checkout


@pytest.fixture
def analysed(monkeypatch):
    names, analyse = [], analysis.analyse

    def spy(file, *rest):
        names.append(file.path.name)
        return analyse(file, *rest)

    monkeypatch.setattr(analysis, "analyse", spy)
    return names


@pytest.mark.parametrize("path", [".", "one.py", "notebooks", "lib", "lib/steps.py"])
def test_a_fault_in_a_helper_is_found_once_from_either_end(project, path):
    assert project.found(path) == IN_HELPER


def test_a_helper_brings_in_only_the_findings_it_has_a_part_in(project):
    project.write("three.py", f"import lib.steps\n{project.leaky}")
    assert project.found("lib/steps.py") == IN_HELPER


def test_excluded_programs_are_not_brought_in(project):
    assert project.found("lib/steps.py", "--exclude", "one.py,notebooks") == []


def test_a_comment_in_a_helper_is_used_by_its_callers(project):
    project.write("lib/steps.py", HELPER.rstrip() + "  # noqa: TUN101\n")
    assert project.found() == project.found("lib/steps.py") == []


def test_a_driver_that_only_calls_helpers_is_analysed(project, analysed):
    project.write(
        "lib/run.py",
        "from sklearn.model_selection import train_test_split\nfrom sklearn.svm import SVC\n"
        "def go(X, y):\n    a, b, c, d = train_test_split(X, y, random_state=0)\n"
        "    print(SVC().fit(a, c).score(b, d))\n",
    )
    project.write(
        "main.py",
        "import pandas as pd\nimport lib.run\nt = pd.read_csv('a.csv')\n"
        "lib.run.go(lib.prepare(t[['a']]), t['b'])\n",
    )
    project.write("plain.py", "import json\n")
    assert project.found("main.py", "plain.py") == IN_HELPER
    assert analysed == ["main.py"]


def test_the_cache_saves_the_analysis(project, analysed):
    first = project.check().stdout
    assert "one.py" in analysed
    analysed.clear()
    assert project.check().stdout == first
    assert project.found("--ignore", "TUN101") == []
    assert analysed == []
    project.check("--no-cache")
    assert "one.py" in analysed


def test_the_cache_follows_content_and_not_times(project):
    assert project.found("one.py") == IN_HELPER
    before = os.stat("lib/steps.py")
    project.write("lib/steps.py", HARMLESS.ljust(len(HELPER), "#"))
    os.utime("lib/steps.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.found("one.py") == []


def test_the_cache_notices_a_module_that_appears(project):
    os.unlink("lib/steps.py")
    assert project.found("one.py") == []
    project.write("lib/steps.py", HELPER)
    assert project.found("one.py") == IN_HELPER
    project.write("notebooks/lib/steps.py", HARMLESS)
    assert project.found("notebooks/two.ipynb") == []


def test_the_cache_notices_a_reader_that_becomes_the_writer(checkout):
    read = "import pandas as pd\nt = pd.read_csv('{}.csv')\nt.fillna(t.mean()).to_csv('{}.csv')\n"
    checkout.write("train.py", checkout.honest)
    checkout.write("stage.py", read.format("loans", "summary"))
    assert checkout.found("train.py") == []
    checkout.write("stage.py", read.format("raw", "loans"))
    assert checkout.found("train.py") == ["stage.py:3 TUN101"]


def test_the_cache_notices_settings(checkout):
    checkout.write(
        "a.py",
        "import team\n" + checkout.leaky.replace("StandardScaler().fit_transform", "team.tidy"),
    )
    assert checkout.found() == []
    checkout.write("tuneaudit.toml", "[functions]\n'team.tidy' = 'learn'")
    assert checkout.found() == ["a.py:9 TUN101"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[:-40],
        lambda b: b.replace(b"TUN101", b"TUN102"),
        lambda b: b"\xff",
    ],
)
def test_a_damaged_cache_changes_nothing(project, damage):
    project.check()
    shards = [
        path for path in (project.root / ".tuneaudit_cache").iterdir() if len(path.name) == 32
    ]
    assert shards
    for shard in shards:
        shard.write_bytes(damage(shard.read_bytes()))
    assert project.found() == IN_HELPER


def test_a_cache_that_cannot_be_written_changes_nothing(project):
    project.write(".tuneaudit_cache", "a file in the way")
    assert project.found() == IN_HELPER


@pytest.fixture
def pooled(monkeypatch):
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    monkeypatch.setattr(pool, "_WORKER_SHARE", 1)
    monkeypatch.setattr(pool, "_BATCH", 1)


def test_the_pool_gives_the_same_output(project, request):
    for n in range(6):
        project.write(f"copy{n}.py", project.leaky + "\n" * n * 50)
    alone = project.check("--no-cache").stdout
    request.getfixturevalue("pooled")
    assert project.check("--no-cache").stdout == alone


@pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches only forked workers")
def test_workers_take_over_from_a_slow_start_and_serve_both_passes(project, monkeypatch, tmp_path):
    project.write("trains.py", project.leaky)
    for n in range(4):  # These matter only for what they import, so they wait for the second pass.
        project.write(f"starts{n}.py", "import trains\n")
    alone = project.check("--no-cache").stdout
    log, check_program = tmp_path / "pids", pool.check_program

    def logged(*arguments):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return check_program(*arguments)

    monkeypatch.setattr(pool, "check_program", logged)
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    monkeypatch.setattr(pool, "_SECONDS_ALONE", -1)
    assert project.check("--no-cache").stdout == alone
    first, *others = log.read_text().split()
    assert first == str(os.getpid())
    assert first not in others
    assert len(others) > 8  # There are nine files, so some came twice.
    assert len(set(others)) <= 2


def failing(checkout, monkeypatch, fail, *arguments):
    analyse = analysis.analyse
    for name in "abcde":
        checkout.write(f"{name}.py", checkout.leaky)
    monkeypatch.setattr(
        analysis,
        "analyse",
        lambda file, *rest: fail() if file.path.stem == "c" else analyse(file, *rest),
    )
    for _ in range(2):  # A failure is not cached as a clean result.
        result = checkout.check("--output-format", "json", "--exit-zero", *arguments)
        assert result.exit_code == 2
        assert "failed on c.py" in result.stderr
        assert [finding["filename"][-4] for finding in json.loads(result.stdout)] == list("abde")
    return result.stderr


def test_an_internal_error_costs_one_file(checkout, monkeypatch):
    assert "ZeroDivisionError" in failing(checkout, monkeypatch, lambda: 1 / 0)


@pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches only forked workers")
def test_a_dead_worker_costs_one_file(checkout, monkeypatch, pooled):
    assert "died" in failing(checkout, monkeypatch, lambda: os._exit(9), "--no-cache")


def test_code_that_imports_by_name_is_analysed_only_in_a_project_with_models(checkout, monkeypatch):
    from tuneaudit.static import analysis

    analysed, analyse = [], analysis.analyse
    monkeypatch.setattr(
        analysis, "analyse", lambda f, *a: analysed.append(f.path) or analyse(f, *a)
    )
    plugins = checkout.write("plugins.py", "import importlib\nimportlib.import_module('jobs')\n")
    checkout.write("jobs.py", "print('backup')")
    checkout.check("--no-cache")
    assert analysed == []
    checkout.write("jobs.py", checkout.leaky)
    checkout.check("--no-cache")
    assert plugins in analysed
