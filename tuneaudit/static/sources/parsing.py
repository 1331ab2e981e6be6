"""From code to libcst trees. A cell that does not parse costs only that cell."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import libcst as cst

from tuneaudit.static.sources.formats import chunks_of
from tuneaudit.static.sources.limits import check_depth
from tuneaudit.static.sources.magics import in_another_language, plain_python
from tuneaudit.static.sources.positions import Locator
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.reading import Cell, Source, merge_conflict
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

_CELL_MARKER = re.compile(r"^# ?(?:%%(?: |$)|In ?\[[ \d]*\]:)", re.MULTILINE)
_PYTHON_2 = re.compile(
    r"""\b(?:print|exec) +['"\w]|\b(?:except|raise) +[\w.]+ *,|`|<>|\dL\b|\bur['"]"""
)


@dataclass(eq=False)
class Unit:
    """One parsed cell or script."""

    filename: str
    cell: int | None
    module: cst.Module
    code: str
    """What was parsed. If `rewritten`, magics were taken out, so it is not the user's text."""
    rewritten: bool = False
    shifts: Mapping[int, int] = field(default_factory=dict)
    rows_before: int = 0
    """Above 0 only in a text file that is parsed one cell at a time."""
    editable: bool = True
    """False for a cell of a format that wraps its code, which a fix could break."""

    @property
    def body(self) -> Sequence[cst.BaseStatement]:
        return self.module.body

    def site(self, node: cst.CSTNode, statement: cst.CSTNode) -> NodeSite:
        """The place of `node`, which is within `statement`, an element of `body`."""
        return NodeSite(self, node, statement)

    def span(self, node: cst.CSTNode, statement: cst.CSTNode) -> Span:
        if node not in self._spans:
            row, column, end_row, end_column = self._locator.locate(node, statement)
            self._spans[node] = Span(
                self.filename,
                self.cell,
                self.rows_before + row,
                column + self.shifts.get(row, 0),
                self.rows_before + end_row,
                end_column + self.shifts.get(end_row, 0),
            )
        return self._spans[node]

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.module, self.code)

    @cached_property
    def _spans(self) -> dict[cst.CSTNode, Span]:
        return {}


class NodeSite:
    __slots__ = ("node", "statement", "unit")

    def __init__(self, unit: Unit, node: cst.CSTNode, statement: cst.CSTNode) -> None:
        self.unit = unit
        self.node = node
        self.statement = statement

    def span(self) -> Span:
        return self.unit.span(self.node, self.statement)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeSite) and other.node is self.node

    def __hash__(self) -> int:
        return id(self.node) >> 4

    def __repr__(self) -> str:
        return f"NodeSite{tuple(self.span())}"


@dataclass(frozen=True, eq=False)
class ParsedFile:
    path: Path
    units: Sequence[Unit]
    problems: Sequence[Finding]


def parse(source: Source) -> ParsedFile:
    filename = str(source.path)
    parsed = [part for cell in source.cells for part in _parse_cell(filename, cell)]
    return ParsedFile(
        source.path,
        [part for part in parsed if isinstance(part, Unit)],
        [part for part in parsed if isinstance(part, Finding)],
    )


def parse_snippet(code: str) -> Sequence[cst.BaseStatement] | None:
    """The statements of code held in a string, or None if it does not parse."""
    try:
        return _unit("", Cell(None, code)).body
    except Unreadable:
        return None


def _parse_cell(filename: str, cell: Cell) -> list[Unit | Finding]:
    if not cell.number and (chunks := chunks_of(Path(filename), cell.code)) is not None:
        parsed = (_part(filename, Cell(None, code), rows_before) for code, rows_before in chunks)
        return [
            replace(p, rewritten=True, editable=False) if isinstance(p, Unit) else p for p in parsed
        ]
    starts = [] if cell.number else [marker.start() for marker in _CELL_MARKER.finditer(cell.code)]
    if starts:
        try:
            return [Unit(filename, None, _module(cell.code), cell.code)]
        except Unreadable:
            pass  # A script exported from a notebook, so its cells stand or fall separately.
    parts: list[Unit | Finding] = []
    rows_before = 0
    for start, end in pairwise([0, *starts, len(cell.code)]):
        code = cell.code[start:end]
        parts.append(_part(filename, Cell(cell.number, code), rows_before))
        rows_before += code.count("\n")
    return parts


def _part(filename: str, cell: Cell, rows_before: int) -> Unit | Finding:
    try:
        return _unit(filename, cell, rows_before)
    except Unreadable as problem:
        if in_another_language(cell.code):
            return Unit(filename, cell.number, _module(""), "", True, rows_before=rows_before)
        return problem.finding(filename, cell.number, rows_before)


def _unit(filename: str, cell: Cell, rows_before: int = 0) -> Unit:
    try:
        return Unit(filename, cell.number, _module(cell.code), cell.code, rows_before=rows_before)
    except Unreadable:
        code, shifts = plain_python(cell.code)
    try:
        return Unit(filename, cell.number, _module(code), code, True, shifts, rows_before)
    except _Rejected as rejected:
        raise merge_conflict(cell.code) or _explained(code, rejected) from None


class _Rejected(Unreadable):
    """libcst's own account of a syntax error."""


def _module(code: str) -> cst.Module:
    check_depth(code)
    try:
        return cst.parse_module(code)
    except cst.ParserSyntaxError as error:
        raise _Rejected("invalid syntax", "", error.raw_line) from error
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in the native parser is not an Exception.
        raise _Rejected(str(error), "") from error


def _explained(code: str, rejected: _Rejected) -> Unreadable:
    """CPython words and places a syntax error better than libcst does."""
    cause, row, column = rejected.cause, rejected.row, 1
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as error:
        cause, row, column = error.msg, error.lineno or row, max(error.offset or 1, 1)
        if _PYTHON_2.search(error.text or ""):
            return Unreadable("it looks like Python 2", "Port it to Python 3.", row, column)
    except (ValueError, RecursionError, MemoryError):
        pass
    row = max(1, min(row, code.rstrip().count("\n") + 1))
    return Unreadable(f"it does not parse ({cause})", "Correct the syntax.", row, column)
