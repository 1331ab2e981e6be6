import json

import pytest

FILE = "tuneaudit-baseline.json"


@pytest.fixture
def accepted(checkout):
    checkout.leaky = checkout.leaky.replace("Scaler()", "Scaler(a='b',c=.5)")
    checkout.write("a.py", checkout.leaky)
    checkout.notebook("n.ipynb", checkout.leaky, "broken (")
    assert checkout.check("--write-baseline").exit_code == 0
    return checkout


def test_only_new_findings_fail(accepted):
    result = accepted.check()
    assert result.exit_code == 0
    assert "3 in the baseline" in result.stdout
    assert len(accepted.found("--isolated")) == 3
    accepted.write("b.py", accepted.leaky)
    assert accepted.found() == ["b.py:8 TUN101"]


def test_it_survives_moved_lines_inserted_cells_and_reformatting(accepted):
    formatted = accepted.leaky.replace(
        "StandardScaler(a='b',c=.5).fit_transform(X)",
        '(\n  StandardScaler(\n    a="b",  # why\n    c=0.5,\n  )\n  .fit_transform(X)\n)',
    )
    accepted.write("a.py", "import os\n\n\n" + formatted.replace("\n", "\r\n"))
    accepted.notebook("n.ipynb", "import os", "a = 1", formatted, "\nbroken (")
    assert accepted.found() == []


def test_a_second_copy_of_a_known_fault_is_new(accepted):
    accepted.write("a.py", accepted.leaky.replace("state=0", "state=1") + accepted.leaky)
    assert accepted.found("--select", "TUN101") == ["a.py:8 TUN101"]


def test_it_holds_from_another_folder(accepted, monkeypatch):
    (accepted.root / "sub").mkdir()
    monkeypatch.chdir("sub")
    assert accepted.found("..") == accepted.found("..", "--baseline", f"../{FILE}") == []


def test_writing_for_some_files_keeps_the_others(accepted):
    accepted.write("a.py", accepted.honest)
    accepted.check("--write-baseline", "a.py")
    document = json.loads((accepted.root / FILE).read_text())
    assert document["format"] == 1
    assert [entry["file"] for entry in document["findings"]] == ["n.ipynb", "n.ipynb"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 2}', "Upgrade tuneaudit"),
        ('{"format": 1, "findings": [1]}', "not a tuneaudit baseline"),
        ("<<<<<<< HEAD", "cannot be read"),
    ],
)
@pytest.mark.parametrize("arguments", [[], ["--write-baseline"]])
def test_a_bad_baseline_is_an_error_and_is_left_alone(checkout, content, cause, arguments):
    file = checkout.write("known.json", content)
    result = checkout.check("--baseline", "known.json", *arguments)
    assert (result.exit_code, file.read_text()) == (2, content)
    assert cause in result.stderr


def test_a_missing_baseline_is_an_error(checkout):
    checkout.write("tuneaudit.toml", "baseline = 'known.json'")
    assert "--write-baseline" in checkout.check().stderr


def test_writing_it_for_one_rule_keeps_the_entries_of_the_others(accepted):
    accepted.write("a.py", accepted.honest)
    accepted.check("--write-baseline", "--select", "TUN101")
    entries = json.loads((accepted.root / FILE).read_text())["findings"]
    assert [(e["file"], e["code"]) for e in entries] == [
        ("n.ipynb", "TUN001"),
        ("n.ipynb", "TUN101"),
    ]
