"""Settings, discovery and the options of the command."""

import json
import subprocess
import sys

import pytest

from tuneaudit.workflow.catalogue import RULES

BOTH = ["broken.py:1 TUN001", "train.py:8 TUN101"]


@pytest.fixture
def faulty(checkout):
    checkout.write("broken.py", "a = (")
    checkout.write("train.py", checkout.leaky)
    return checkout


@pytest.mark.parametrize(
    ("settings", "arguments", "expected"),
    [
        ("", "", BOTH),
        ('select = ["TUN1"]', "", BOTH[1:]),
        ('select = ["TUN1"]', "--extend-select TUN001", BOTH),
        ('select = ["TUN101"]\nignore = ["TUN"]', "", BOTH[1:]),
        ('ignore = ["preprocess-before-split"]', "", BOTH[:1]),
        ('ignore = ["TUN101"]', "--select TUN101,TUN102", BOTH[1:]),
        ('ignore = ["TUN101"]', "--ignore TUN0", []),
        ('ignore = ["TUN101"]', "--isolated", BOTH),
        ('exclude = ["b*.py"]', "", BOTH[1:]),
        ('exclude = ["b*.py"]', "broken.py", BOTH[:1]),
        ('exclude = ["b*.py"]', "broken.py --force-exclude", []),
        ('exclude = ["b*.py"]', "--exclude ./train.py", BOTH[:1]),
        ('exclude = ["b*.py"]', "--extend-exclude train.py", []),
        ('per-file-ignores = {"train.py" = ["TUN1", "TUN001"]}', "", BOTH[:1]),
        ('per-file-ignores = {"!train.py" = ["ALL"]}', "", BOTH[1:]),
    ],
)
def test_settings_and_options_choose_findings(faulty, settings, arguments, expected):
    faulty.write("pyproject.toml", f"[tool.tuneaudit]\n{settings}")
    assert faulty.found(*arguments.split()) == expected


def test_the_nearest_file_wins(checkout):
    checkout.write("tuneaudit.toml", 'ignore = ["TUN101"]')
    checkout.write("own/pyproject.toml", "[tool.tuneaudit]")
    checkout.write("other/pyproject.toml", "[tool.ruff]")
    for name in ("a.py", "own/a.py", "other/a.py"):
        checkout.write(name, checkout.leaky)
    assert checkout.found() == ["own/a.py:8 TUN101"]
    assert checkout.found("--config", "tuneaudit.toml") == []


def test_a_folders_pattern_reaches_all_beneath_it(checkout):
    checkout.write("tuneaudit.toml", 'exclude = ["old"]\n[per-file-ignores]\n"nb/*" = ["TUN101"]')
    for name in ("nb/a.py", "nb/2024/a.py", "src/old/deep/a.py"):
        checkout.write(name, checkout.leaky)
    assert checkout.found() == []
    assert checkout.found("--force-exclude", "src/old/deep/a.py") == []


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ("selct = []", "did you mean `select`?"),
        ("fail_on = 'note'", "did you mean `fail-on`?"),
        ("fail-on = 'warn'", "did you mean `warning`?"),
        ("ignore = ['TUN1O1']", "did you mean `TUN101`?"),
        ("ignore = ['TNU204']", "did you mean `TUN204`?"),
        ("ignore = ['tuned-on-tests']", "did you mean `tuned-on-test`?"),
        ("ignore = 'TUN101'", 'as in ["TUN101"]'),
        ("max-fits = true", "a whole number"),
        ("[functions]\nteam.cut = 'splt'", "`team.cut`: `splt`"),
        ("select = [", "cannot be read"),
    ],
)
def test_a_mistake_is_an_error_that_names_the_file(faulty, settings, hint):
    faulty.write("tuneaudit.toml", settings)
    result = faulty.check()
    assert result.exit_code == 2
    assert hint in result.stderr
    assert "tuneaudit.toml" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("", 1),
        ("--exit-zero", 0),
        ("broken.py", 1),
        ("broken.py --fail-on error", 0),
        ("note.py", 0),
        ("note.py --fail-on note", 1),
        ("missing.py --exit-zero", 2),
        ("--select TUN999", 2),
        ("--statistics --output-format sarif", 2),
        ("-o train.py/out.txt", 2),
    ],
)
def test_exit_status(faulty, arguments, status):
    faulty.write("note.py", "a = 1  # noqa: TUN101\n")
    assert faulty.check(*arguments.split()).exit_code == status


def test_notes_are_counted_until_asked_for(checkout):
    checkout.write("note.py", "a = 1  # noqa: TUN101\n")
    summary = "Checked 1 file: nothing to report. No scores were seen. "
    summary += "Not shown: 1 note (see --notes).\n"
    assert checkout.check().stdout == summary
    assert "TUN002" in checkout.check("--notes").stdout


def test_what_is_not_the_projects_own_is_passed_over(checkout):
    checkout.write(".gitignore", "/build\nscratch*.py\n!\n")
    checkout.write("src/.gitignore", "!scratch_kept.py\n")
    checkout.write("py311/pyvenv.cfg", "")
    skipped = ["build/a.py", "src/scratch.py", "py311/a.py", "src/.ipynb_checkpoints/a.py"]
    for name in (*skipped, "src/build/a.py", "src/scratch_kept.py"):
        checkout.write(name, "a = (")
    expected = ["src/build/a.py:1 TUN001", "src/scratch_kept.py:1 TUN001"]
    assert checkout.found() == checkout.found("src") == expected
    assert checkout.found("build") == ["build/a.py:1 TUN001"]


def test_standard_input_stands_in_for_the_file(checkout):
    checkout.write("train.py", checkout.honest)
    assert checkout.found("--stdin-filename", "train.py", stdin=checkout.leaky) == [
        "train.py:8 TUN101"
    ]
    assert "fit_transform(X)" in checkout.check("-", stdin=checkout.leaky).stdout
    notebook = checkout.notebook("n.ipynb", checkout.leaky).read_bytes()
    assert checkout.found("--stdin-filename", "m.ipynb", stdin=notebook) == ["m.ipynb:1:8 TUN101"]
    assert checkout.found("train.py") == []


def test_statistics_and_output_file(faulty):
    faulty.write("again.py", faulty.leaky)
    assert faulty.check("--statistics").stdout.splitlines()[:2] == [
        "2\tTUN101\tpreprocess-before-split",
        "1\tTUN001\tunreadable-source",
    ]
    assert faulty.check("--output-format", "json", "-o", "out/all.json").stdout == ""
    assert len(json.loads((faulty.root / "out/all.json").read_text())) == 3


@pytest.mark.parametrize("code", RULES)
def test_every_rule_has_its_page(checkout, code):
    assert checkout.run("rule", code.lower()).stdout.startswith(f"# {RULES[code].name} ({code})")


def test_rule_lists_and_suggests(checkout):
    assert len(checkout.run("rule").stdout.splitlines()) == len(RULES)
    assert "did you mean `TUN101`?" in checkout.run("rule", "101").stderr


def test_the_shell_completes_codes(checkout):
    words = {"COMP_WORDS": "tuneaudit check --select TUN101,TUN00", "COMP_CWORD": "3"}
    result = checkout.run(
        prog_name="tuneaudit", env={"_TUNEAUDIT_COMPLETE": "bash_complete", **words}
    )
    assert result.stdout.split() == [
        "plain,TUN101,TUN001",
        "plain,TUN101,TUN002",
        "plain,TUN101,TUN003",
    ]


def imported_by_check():
    command = [sys.executable, "-X", "importtime", "-m", "tuneaudit", "check"]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}


def test_check_imports_only_what_it_needs(checkout):
    checkout.write("plain.py", "import json\n")
    assert not imported_by_check() & {"libcst", "rich"}
    checkout.write("train.py", checkout.leaky)
    assert imported_by_check() & {"libcst", "rich", "numpy", "pandas", "sklearn"} == {"libcst"}
    assert "libcst" not in imported_by_check()  # Now it is cached.
