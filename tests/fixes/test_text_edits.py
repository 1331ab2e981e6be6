"""The edits for one finding of code in memory, as an editor asks for them."""

from pathlib import Path

import pytest

from tuneaudit.fixes import Refusal
from tuneaudit.lint.api import lint_source
from tuneaudit.lint.fixing import edits_for
from tuneaudit.lint.settings import Settings
from tuneaudit.static.sources.reading import Cell, Source

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fixes"
LEAKY, FIXED = ((FIXTURES / f"after_split/scaler{end}.py").read_text() for end in ("", ".fixed"))


def fixed(path, cells, which=0):
    findings = lint_source(path, cells.items(), Settings()).findings
    finding = [finding for finding in findings if finding.fixable][which]
    source = Source(path, tuple(Cell(*cell) for cell in cells.items()))
    cells = dict(cells)
    for span, text in reversed(edits_for(source, finding, Settings())):
        lines = cells[span.cell].split("\n")
        start, end = (
            sum(len(line) + 1 for line in lines[: row - 1]) + column - 1
            for row, column in (span[2:4], span[4:6])
        )
        assert span.filename == str(path) and span.end_row <= len(lines)
        cells[span.cell] = cells[span.cell][:start] + text + cells[span.cell][end:]
    return cells


def test_the_edits_are_those_of_the_command_and_nothing_is_written(folder):
    path = folder.write("# as it was last saved\n")
    assert fixed(path, {None: LEAKY}) == {None: FIXED}
    assert path.read_text() == "# as it was last saved\n"


def test_edits_span_cells_that_have_no_last_line_end(folder):
    head, rest = LEAKY.split("\nX_train, X_test")
    split, tail = f"X_train, X_test{rest}".split("\n", 1)
    cells = fixed(Path("new.ipynb").absolute(), {1: head.rstrip(), 3: split, 4: tail})
    assert "fit_transform" not in cells[1] and cells[4] == tail
    assert cells[3] in FIXED and cells[3].endswith("X_test = scaler.transform(X_test)")


def test_only_the_finding_that_is_asked_for_is_fixed(folder):
    assert fixed(folder.write(""), {None: LEAKY * 2}, which=1) == {None: LEAKY + FIXED}


def test_a_finding_of_older_text_is_refused(folder):
    path = folder.write("")
    finding = lint_source(path, [(None, LEAKY)], Settings()).findings[0]
    with pytest.raises(Refusal, match="no longer has this finding"):
        edits_for(Source(path, (Cell(None, "\n" + LEAKY),)), finding, Settings())
