"""Ignore comments and TUN002."""

import pytest

from tuneaudit.lint import api
from tuneaudit.lint.settings import Settings, settings_for


def commented(code, row, comment):
    lines = code.split("\n")
    lines[row - 1] += f"  {comment}"
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("row", "comment", "expected"),
    [
        (8, "# tuneaudit: ignore[TUN101] transductive", []),
        (9, "# tuneaudit: ignore[TUN101]", []),
        (11, "#tuneaudit:ignore[preprocess-before-split]", []),
        (8, "# type: ignore  # noqa: E501, TUN101", []),
        (8, "# tuneaudit: ignore", []),
        (1, "# tuneaudit: ignore-file[TUN101]", []),
        (8, "# tuneaudit: ignore[TUN101, TUN306]", []),
        (8, "# tuneaudit: ignore[TUN101, TUN104, TUN002]", []),
        (8, "# tuneaudit: ignore[TUN101, TUN104]", ["a.py:8 TUN002"]),
        (8, "# noqa", ["a.py:8 TUN101"]),
        (8, "; s = '# noqa: TUN101'", ["a.py:8 TUN101"]),
        (1, "# noqa: TUN101", ["a.py:1 TUN002", "a.py:8 TUN101"]),
        (8, "# tuneaudit: ignore TUN104", ["a.py:8 TUN101", "a.py:8 TUN002"]),
        (8, "# tuneaudit: ignore[TUN1O1]", ["a.py:8 TUN101", "a.py:8 TUN002"]),
    ],
)
def test_a_comment_silences_its_own_code_on_its_own_line(checkout, row, comment, expected):
    checkout.write("a.py", commented(checkout.leaky, row, comment))
    assert checkout.found() == expected


def test_a_misspelt_code_gets_a_suggestion(checkout):
    checkout.write("a.py", "a = 1  # tuneaudit: ignore[TUN1O1]\n")
    assert "did you mean `TUN101`?" in checkout.findings()[0]["message"]


def test_a_comment_belongs_to_its_cell_unless_it_is_for_the_file(checkout):
    checkout.notebook("a.ipynb", "\n" * 7 + "# noqa: TUN101", checkout.leaky)
    checkout.notebook("b.ipynb", checkout.leaky, "# tuneaudit: ignore-file[TUN101]")
    assert checkout.found() == ["a.ipynb:1:8 TUN002", "a.ipynb:2:8 TUN101"]


def looks(checkout, *ignored):
    code = checkout.honest.rpartition("model =")[0]
    for n in (1, 2, 3):
        comment = "  # noqa: TUN204" * (n in ignored)
        code += f"m{n} = LogisticRegression(C={n}).fit(X_train, y_train)\n"
        code += f"print(m{n}.score(X_test, y_test)){comment}\n"
        code += f"print(f1_score(y_test, m{n}.predict(X_test)))\n"
    checkout.write("a.py", f"from sklearn.metrics import f1_score\n{code}")
    return [
        sorted({place["location"]["row"] for place in (finding, *finding["related"])})
        for finding in checkout.findings("--select", "TUN204,TUN002")
    ]


def test_an_ignored_look_leaves_the_others(checkout):
    assert looks(checkout) == [[12, 15, 18]]
    assert looks(checkout, 2) == [[12, 18]]
    assert looks(checkout, 1) == [[15, 18]]
    assert looks(checkout, 1, 3) == []


def test_cells_are_linted_in_the_order_given(checkout):
    head, scale, tail = checkout.leaky.partition("X = StandardScaler().fit_transform(X)\n")
    path = checkout.root / "live.ipynb"
    [finding], workflow, _ = api.lint_source(path, [(1, head), (9, scale), (2, tail)], Settings())
    assert (finding.code, finding.span.cell) == ("TUN101", 9)
    assert api.lint_source(path, [(1, head), (2, tail), (9, scale)], Settings()).findings == []

    def silenced(settings, cells):
        faults, listed = api.audit_faults(workflow, settings, lambda name, cell: cells.get(cell))
        return len(faults), [(item.finding.code, item.by, item.reason) for item in listed]

    assert silenced(Settings(), {}) == (1, [])
    cells = {1: "# tuneaudit: ignore-file[TUN101] fixed units", 9: scale}
    assert silenced(Settings(), cells) == (0, [("TUN101", "comment", "fixed units")])
    checkout.write("tuneaudit.toml", "ignore = ['TUN101']")
    assert silenced(settings_for(path), {}) == (0, [("TUN101", "settings", "")])
