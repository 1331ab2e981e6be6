"""Applies edits to a cell's text. What lies between them, line ends included, is copied."""

import re
from collections.abc import Iterable
from itertools import accumulate

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.editing.patch import NodeEdit, Placement, comments_above

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def spliced(original: str, edits: Iterable[NodeEdit]) -> str:
    ending = re.search(r"\r\n?|\n", original)
    newline = ending[0] if ending else "\n"
    open_ended = not original.endswith(("\n", "\r"))
    whole = original + newline if open_ended else original
    lines = LINE.findall(whole)
    starts = list(accumulate(map(len, lines), initial=0))
    places = sorted((_place(edit, lines, starts) for edit in edits), key=lambda place: place[:2])
    result, done = "", 0
    for start, _, end, new in places:
        require(start >= done, "two edits overlap")
        result += whole[done:start] + new.replace("\n", newline)
        done = end
        if not new and (not result or not LINE.findall(result[-200:])[-1].strip()):
            # A paragraph is gone, and one blank line with it.
            blank = re.compile(r"[ \t]*(?:\r\n?|\n)").match(whole, end)
            done = blank.end() if blank and all(place[0] != end for place in places) else end
    result += whole[done:]
    return re.sub(r"(?:\r\n?|\n)\Z", "", result) if open_ended else result


def _place(edit: NodeEdit, lines: list[str], starts: list[int]) -> tuple[int, int, int, str]:
    """The start, the order among edits that start there, the end, and the new text."""
    placement, statement = edit.placement, edit.statement
    span = statement.unit.span(edit.node, statement.top)
    first, last = span.row - 1, span.end_row - 1
    start, end = starts[first] + span.column - 1, starts[last] + span.end_column - 1
    if isinstance(edit.node, cst.FunctionDef | cst.ClassDef) and edit.node.decorators:
        first = statement.unit.span(edit.node.decorators[0].decorator, statement.top).row - 1
    if placement in (Placement.ABOVE, Placement.TAKE):
        first -= len(comments_above(statement))
    new = edit.text
    match placement:
        case Placement.APPEND:
            start = end
        case Placement.PREPEND:
            end = start
        case Placement.ABOVE | Placement.BEFORE:
            start = end = starts[first]
        case Placement.AFTER | Placement.IMPORT_AFTER:
            start = end = starts[last + 1]
        case Placement.TAKE | Placement.DELETE:
            remark = lines[last][span.end_column - 1 :].strip().lstrip("; \t")
            stays = remark and placement is Placement.DELETE
            new = f"{statement.indent}{remark}\n" if stays else ""
            start, end = starts[first], starts[last + 1]
    return start, placement.value, end, new
