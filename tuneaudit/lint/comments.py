"""Ignore comments, and TUN002 for those that silence nothing."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tuneaudit.lint.codes import prefix_of
from tuneaudit.static.sources.lexing import comments
from tuneaudit.static.sources.reading import Cell
from tuneaudit.workflow.catalogue import RULES
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

_DIRECTIVE = (
    r"(?i)#\s*(?:tuneaudit\s*:\s*ignore(?P<file>-file)?(?:\s*\[(?P<codes>[^\]]*)\]|\s*(?=#|$))"
    r"|noqa\s*:\s*(?P<noqa>[a-z]+\d+(?:[\s,]+[a-z]+\d+)*)"
    r"|(?P<malformed>tuneaudit\s*:[^#]*))"
)
# Only a run can show these, so `check` cannot tell that a comment is unused.
_SEEN_ONLY_AT_RUN_TIME = ("TUN111", "TUN112", "TUN206", "TUN306", "TUN307", "TUN308")


class Ignore(NamedTuple):
    """One code of one comment."""

    span: Span
    selector: str | None
    """As written; `ALL` if the comment lists none, and None if it is malformed."""
    whole_file: bool

    def names(self, code: str) -> bool:
        try:
            return code.startswith(prefix_of(self.selector or ""))
        except ValueError:
            return False


def find_ignores(filename: str, cells: Iterable[Cell]) -> Iterator[Ignore]:
    for number, code in cells:
        if "tuneaudit" not in code and "TUN" not in code:
            continue
        row, counted = 1, 0
        for comment in comments(code):
            for match in re.finditer(_DIRECTIVE, comment[0]):
                start = comment.start() + match.start()
                row, counted = row + code.count("\n", counted, start), start
                column = start - code.rfind("\n", 0, start)
                span = Span(filename, number, row, column, row, column + len(match[0].rstrip()))
                yield from (Ignore(span, s, bool(match["file"])) for s in _selectors(match))


def _selectors(match: re.Match[str]) -> list[str | None]:
    if match["malformed"]:
        return [None] if re.search(r"(?i)TUN\d|ignore|disable|noqa", match["malformed"]) else []
    if match["noqa"]:
        return re.findall(r"\bTUN\d+", match["noqa"])
    return re.findall(r"[^\s,]+", match["codes"] or "") or ["ALL"]


class Silencer:
    """Answers whether a comment silences a place, and remembers which comments did."""

    def __init__(self, cells_of: Callable[[str, int | None], Iterable[Cell]]) -> None:
        """`cells_of` gives the cells of a file. It must include the numbered one."""
        self.used: set[Ignore] = set()
        self._ignores = cache(lambda name, cell: list(find_ignores(name, cells_of(name, cell))))

    def silences(self, code: str, spans: Iterable[Span]) -> bool:
        found = {
            ignore
            for span in spans
            for ignore in self._ignores(span.filename, span.cell)
            if ignore.names(code) and (ignore.whole_file or _on_lines_of(ignore.span, span))
        }
        self.used |= found
        return bool(found)

    def silences_finding(self, finding: Finding) -> bool:
        return self.silences(finding.code, story(finding))


def story(finding: Finding) -> list[Span]:
    return [finding.span, *(mark.span for mark in finding.related)]


def _on_lines_of(comment: Span, span: Span) -> bool:
    return comment.cell == span.cell and span.row <= comment.row <= span.end_row


def unused(ignores: Iterable[Ignore], used: set[Ignore]) -> list[Finding]:
    """TUN002, once for each comment of one file."""
    by_comment: dict[Span, list[Ignore]] = {}
    for ignore in ignores:
        by_comment.setdefault(ignore.span, []).append(ignore)
    if any(i.whole_file and i.names("TUN002") for group in by_comment.values() for i in group):
        return []
    return [
        Finding("TUN002", RULES["TUN002"].severity, "; ".join(reasons), span, help=_HELP)
        for span, group in by_comment.items()
        if all(ignore.selector != "TUN002" for ignore in group)
        and (reasons := [why for i in group if i not in used and (why := _why_unused(i))])
    ]


_HELP = "Remove it, or put `# tuneaudit: ignore[CODE] reason` on a line that the finding shows."


def _why_unused(ignore: Ignore) -> str | None:
    if ignore.selector is None:
        return "This comment is not in a form that silences anything"
    try:
        prefix = prefix_of(ignore.selector)
    except ValueError as error:
        return str(error)
    if prefix in _SEEN_ONLY_AT_RUN_TIME:
        return None
    where = "in this file" if ignore.whole_file else "on this line"
    return f"There is no {prefix or 'finding'} to ignore {where}"
