import json
import os
import re
from urllib.parse import unquote

import pytest

from tuneaudit.lint.options import FORMATS
from tuneaudit.report import full, github, sarif
from tuneaudit.report.hosted import Tracked
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding, Related
from tuneaudit.workflow.places import Span


def test_full_labels_the_story_and_groups_a_shared_cause():
    code = {1: "import a\n\t模型 = scale(X)\n\nsplit(X,\n      y)\n", 3: "score()"}
    cause = Span("n.ipynb", 1, 2, 7, 2, 15)
    split = Related(Span("n.ipynb", 1, 4, 1, 5, 9), "split here")
    score = Related(Span("n.ipynb", 3, 1, 1, 1, 8), "scored here")
    findings = [
        Finding("TUN102", Severity.WARNING, "Folds", cause, "learned", (score,), "Use a pipeline."),
        Finding("TUN101", Severity.ERROR, "Holdout", cause, "learned", (split,), "Split first."),
    ]
    assert full.render(findings, lambda name, cell: code[cell]) == (
        "error[TUN101]: Holdout\n"
        "warning[TUN102]: Folds\n"
        " --> n.ipynb:cell 1:2:7\n"
        "  |\n"
        "2 |     模型 = scale(X)\n"
        "  |            ^^^^^^^^ learned\n"
        "...\n"
        "4 | split(X,\n"
        "  | --------\n"
        "5 |       y)\n"
        "  |       -- split here\n"
        "  |\n"
        " ==> n.ipynb:cell 3:1:1\n"
        "  |\n"
        "1 | score()\n"
        "  | ------- scored here\n"
        "  |\n"
        "  = help: Split first.\n"
        "  = help: Use a pipeline.\n\n"
    )


def test_full_shows_a_window_on_a_long_line():
    finding = Finding("TUN101", Severity.ERROR, "m", Span("a.py", None, 1, 5001, 1, 5005))
    shown = full.render([finding], lambda *_: "a" * 5000 + "HERE" + "b" * 5000).splitlines()
    assert shown[3].index("HERE") == shown[4].index("^^^^")
    assert max(map(len, shown)) < 200


def test_colour_adds_only_colour(checkout, monkeypatch):
    checkout.write("a.py", checkout.leaky)
    plain = checkout.check().stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = checkout.check().stdout
    assert coloured != plain == re.sub(r"\x1b\[[\d;]*m", "", coloured)


def test_json_has_the_documented_fields(checkout):
    checkout.write("a.py", checkout.leaky)
    [finding] = checkout.findings()
    assert finding["name"] == "preprocess-before-split"
    assert (finding["severity"], finding["cell"]) == ("warning", None)
    assert finding["location"] == {"row": 8, "column": 5}
    assert finding["end_location"] == {"row": 8, "column": 38}
    assert {9, 11} <= {place["location"]["row"] for place in finding["related"]}
    assert finding["help"] and isinstance(finding["fixable"], bool)


def output(checkout, name):
    return checkout.check("--output-format", name).stdout


def test_sarif_has_what_github_requires(checkout):
    checkout.write("my dir/a.py", checkout.leaky)
    log = json.loads(output(checkout, "sarif"))
    [run] = log["runs"]
    [result] = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert (log["version"], rule["id"], result["level"]) == ("2.1.0", result["ruleId"], "warning")
    for part in ("shortDescription", "fullDescription"):
        assert 0 < len(rule[part]["text"]) <= 1024
    assert rule["help"]["text"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20dir/a.py"},
        "region": {"startLine": 8, "startColumn": 5, "endLine": 8, "endColumn": 38},
    }
    steps = [step["location"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [step["physicalLocation"]["region"]["startLine"] for step in steps] == [8, 9, 11]
    assert all(step["message"]["text"] for step in steps)


def test_fingerprints_are_distinct_and_outlast_a_move(checkout):
    def fingerprints():
        return [entry["fingerprint"] for entry in json.loads(output(checkout, "gitlab"))]

    checkout.write("a.py", checkout.leaky * 2)
    before = fingerprints()
    checkout.write("a.py", "\n\n" + checkout.leaky * 2)
    assert fingerprints() == before
    assert len(set(before)) == len(before) >= 2


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize("pieces", [lambda code: code.splitlines(True), str, list])
def test_hosts_get_the_line_of_the_raw_notebook(checkout, indent, pieces):
    decoy = {"data": {"source": [checkout.leaky], "cells": [{}]}, "text": ['"source": [']}
    cells = [
        {"cell_type": "markdown", "source": []},
        {"cell_type": "code", "outputs": [decoy], "source": pieces(checkout.leaky)},
    ]
    raw = json.dumps({"metadata": {"cells": [{}]}, "cells": cells}, indent=indent)
    checkout.write("n.ipynb", raw)
    [result] = json.loads(output(checkout, "sarif"))["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    row = region["startLine"]
    text = json.loads(raw.split("\n")[row - 1][region["startColumn"] - 1 : region["endColumn"] - 1])
    assert text in ("X = StandardScaler().fit_transform(X)\n", checkout.leaky, "X")
    assert json.loads(output(checkout, "gitlab"))[0]["location"]["lines"]["begin"] == row
    assert f"file=n.ipynb,line={row}," in output(checkout, "github")


HOSTILE = "::error::[red]a,b%0A{0}[x](y)\x1b[2J\n\u202e"


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
@pytest.mark.parametrize("name", FORMATS)
def test_the_users_text_stays_text(checkout, name):
    comment = HOSTILE.replace("\n", "")
    checkout.write(
        f"{HOSTILE}.py", checkout.leaky.replace("transform(X)", f"transform(X) # {comment}")
    )
    printed = output(checkout, name)
    assert printed.replace("\n", "").isprintable()
    commands = [line for line in printed.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == (name == "github")
    match name:
        case "full" | "concise":
            assert "[red]a,b%0A{0}[x](y)\\x1b[2J\\n\\u202e.py:8:5" in printed
        case "json":
            assert json.loads(printed)[0]["filename"].endswith(f"{HOSTILE}.py")
        case "gitlab":
            assert json.loads(printed)[0]["location"]["path"] == f"{HOSTILE}.py"
        case "sarif":
            assert unquote(re.search(r'"uri": "([\w%.]+)"', printed)[1]) == f"{HOSTILE}.py"
        case "github":
            assert ",file=%3A%3Aerror%3A%3A[red]a%2Cb%250A{0}[x](y)\\x1b[2J%0A" in printed


def test_messages_are_escaped_as_each_format_says():
    finding = Finding("TUN201", Severity.NOTE, "[a](b) {0} 5%\r\n", Span("a.py", None, 1, 1, 2, 1))
    assert github.render([finding], lambda span: span) == (
        "::notice title=tuneaudit (TUN201 selection-score-as-test),file=a.py,line=1,endLine=2"
        "::a.py:1:1: TUN201 [a](b) {0} 5%25\\r\\n\n"
    )
    log = json.loads(sarif.render([Tracked(finding, "f")], lambda span: span))
    assert log["runs"][0]["results"][0]["message"]["text"].startswith(r"\[a\](b) {{0}} 5%")


def test_full_underlines_a_long_call_once_however_many_labels_it_has():
    call = Span("a.py", None, 1, 1, 2, 7)
    story = (Related(call, "folded"), Related(call, "scored"))
    finding = Finding("TUN102", Severity.WARNING, "m", call._replace(row=3, end_row=3), "", story)
    shown = full.render([finding], lambda *_: "fit(X,\n    y)\nscale(X)").splitlines()
    assert shown[3:8] == [
        "1 | fit(X,",
        "  | ------",
        "2 |     y)",
        "  |     -- folded",
        "  |     -- scored",
    ]
