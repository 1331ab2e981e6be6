"""The `full` format: each finding with the source lines of its story, labelled."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from tuneaudit.report.excerpts import Excerpt, Line, TextOf, Underline, excerpts
from tuneaudit.report.text import place, printable
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding, Related
from tuneaudit.workflow.places import Span

Piece = tuple[str, str]
"""Text and its rich style. Pieces are never parsed, so markup in the user's code stays text."""

STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_FRAME = "bold blue"
WIDTH = 100
_MAX_LINE = 160


def render(findings: Sequence[Finding], text_of: TextOf, *, colour: bool = False) -> str:
    return painted(_pieces(findings, text_of), colour=colour)


def painted(pieces: Iterable[Piece], *, colour: bool) -> str:
    if not colour:  # rich takes longer to import than a small file takes to check.
        return "".join(text for text, _ in pieces)
    from rich.style import Style

    return "".join(Style.parse(style).render(text) for text, style in pieces)


def _pieces(findings: Sequence[Finding], text_of: TextOf) -> Iterator[Piece]:
    by_cause: dict[Span, list[Finding]] = {}
    for finding in findings:
        by_cause.setdefault(finding.span, []).append(finding)
    for group in by_cause.values():
        yield from _group(sorted(group, key=lambda finding: -finding.severity), text_of)


def _group(group: list[Finding], text_of: TextOf) -> Iterator[Piece]:
    worst = group[0]
    for finding in group:
        heading = f"{finding.severity}[{finding.code}]"
        yield heading, STYLES[finding.severity]
        yield _wrapped(f": {finding.message}", len(heading), 2), "bold"
        yield "\n", ""
    story = [annotation for finding in group for annotation in finding.related]
    shown = excerpts(story, Related(worst.span, worst.label), text_of)
    margin = max((len(str(line.row)) for part in shown for line in part.lines), default=1)
    for part in shown:
        has_cause = any(annotation.span == worst.span for annotation in part.annotations)
        yield " " * margin + ("--> " if has_cause else "==> "), _FRAME
        yield place(worst.span if has_cause else part.annotations[0].span) + "\n", ""
        yield from _excerpt(part, margin, STYLES[worst.severity])
    for advice in dict.fromkeys(finding.help for finding in group if finding.help):
        yield " " * margin + " = ", _FRAME
        yield "help", "bold"
        yield _wrapped(f": {advice}", margin + 7, margin + 9) + "\n", ""
    yield "\n", ""


def _wrapped(text: str, start: int, indent: int) -> str:
    text = printable(text)
    if start + len(text) <= WIDTH:
        return text
    lines = textwrap.wrap(
        text.replace(" ::", "\0::"),  # A line that starts with `::` is a command to a CI runner.
        WIDTH,
        initial_indent=" " * start,
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines)[start:].replace("\0", " ")


def _excerpt(part: Excerpt, margin: int, style: str) -> Iterator[Piece]:
    gutter = " " * margin + " |"
    if not part.lines:
        for annotation in part.annotations:
            if annotation.label:
                yield gutter, _FRAME
                yield f" line {annotation.span.row}: {printable(annotation.label)}\n", ""
        return
    yield gutter + "\n", _FRAME
    previous = part.lines[0].row
    for line in map(_shortened, part.lines):
        if line.row > previous + 1:
            yield "...\n", _FRAME
        previous = line.row
        yield f"{line.row:>{margin}} |", _FRAME
        yield f" {_displayed(line.text)}".rstrip() + "\n", ""
        for start, end, label, primary in line.underlines:
            left = _columns(line.text[:start])
            rule = ("^" if primary else "-") * max(1, _columns(line.text[:end]) - left)
            yield gutter, _FRAME
            yield f" {' ' * left}{rule} {printable(label)}".rstrip(), style if primary else "blue"
            yield "\n", ""
    yield gutter + "\n", _FRAME


def _shortened(line: Line) -> Line:
    """A window on a very long line, around its first underline."""
    if len(line.text) <= _MAX_LINE:
        return line
    cut = max(0, line.underlines[0].start - _MAX_LINE // 4)
    lead = "..." if cut else ""
    rest = line.text[cut:]
    text = lead + rest[:_MAX_LINE] + ("..." if len(rest) > _MAX_LINE else "")
    shift = cut - len(lead)
    moved = [
        Underline(max(start - shift, 0), max(end - shift, 0), label, primary)
        for start, end, label, primary in line.underlines
    ]
    return Line(line.row, text, moved)


def _displayed(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _columns(code: str) -> int:
    text = _displayed(code)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
