"""The source lines that tell a finding's story."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tuneaudit.workflow.findings import Related
from tuneaudit.workflow.secrets import mask_text

TextOf = Callable[[str, int | None], str | None]
"""The code of a file, or of one of its cells."""

MAX_ROWS_OF_A_SPAN = 4


class Underline(NamedTuple):
    start: int
    end: int
    """A slice of the line."""
    label: str
    primary: bool


class Line(NamedTuple):
    row: int
    text: str
    underlines: list[Underline]


class Excerpt(NamedTuple):
    """Lines of one script or cell. There are none if its code is not to be had."""

    annotations: list[Related]
    lines: list[Line]


def excerpts(annotations: Iterable[Related], cause: Related, text_of: TextOf) -> list[Excerpt]:
    """One excerpt for each script or cell: the cause's file first, and cells in their order."""
    ordered = sorted(
        dict.fromkeys((cause, *annotations)),
        key=lambda m: (
            m.span.filename != cause.span.filename,
            m.span[0],
            m.span.cell or 0,
            m.span[2:],
        ),
    )
    found = []
    for (filename, cell), group in groupby(ordered, key=lambda m: (m.span.filename, m.span.cell)):
        here = list(group)
        found.append(Excerpt(here, _lines(here, cause, split_lines(text_of(filename, cell)))))
    return found


@lru_cache(maxsize=16)
def split_lines(text: str | None) -> Sequence[str]:
    """Remembered, since a long file may have many findings."""
    return text.split("\n") if text else ()


def _lines(annotations: list[Related], cause: Related, source: Sequence[str]) -> list[Line]:
    lines: dict[int, Line] = {}
    for annotation in annotations:
        span = annotation.span
        last = min(span.end_row, span.row + MAX_ROWS_OF_A_SPAN - 1, len(source))
        for row in range(max(span.row, 1), last + 1):
            text = source[row - 1]
            start = span.column - 1 if row == span.row else len(text) - len(text.lstrip())
            end = span.end_column - 1 if row == span.end_row else len(text.rstrip())
            underline = Underline(start, end, annotation.label * (row == last), span == cause.span)
            lines.setdefault(row, Line(row, text, [])).underlines.append(underline)
    return [_masked(_without_repeats(lines[row])) for row in sorted(lines)]


def _without_repeats(line: Line) -> Line:
    """Code that several labels point to is underlined again only to carry another label."""
    labelled = {underline[:2] for underline in line.underlines if underline.label}
    kept = (u for u in line.underlines if u.label or u[:2] not in labelled)
    return line._replace(underlines=list(dict.fromkeys(kept)))


def _masked(line: Line) -> Line:
    """The line without its credentials, and its underlines moved to fit."""
    text = mask_text(line.text)
    if text == line.text:
        return line

    def moved(column: int) -> int:
        return min(len(mask_text(line.text[:column])), len(text))

    underlines = [u._replace(start=moved(u.start), end=moved(u.end)) for u in line.underlines]
    return Line(line.row, text, underlines)
