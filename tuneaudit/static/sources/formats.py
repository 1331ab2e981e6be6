"""Notebooks that are stored as text: Quarto, marimo and Databricks."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from tuneaudit.static.sources.limits import check_depth
from tuneaudit.static.sources.problems import Unreadable

_FENCE = re.compile(
    r"^[ \t]*(`{3,})([^`\n]*)\n(.*?)(?:^[ \t]*\1`*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL
)
"""As in CommonMark, a fence that is not closed runs to the end."""
_NOT_RUN = re.compile(r"(?i)^[ \t]*#\|[ \t]*eval:[ \t]*false", re.MULTILINE)
_DATABRICKS_RUN = re.compile(r"^# MAGIC (%run)\b(?:[ \t]*\n# MAGIC)?(.*)", re.MULTILINE)
_DATABRICKS_CELL = re.compile(r"^(?=# COMMAND -{10})", re.MULTILINE)


class Chunk(NamedTuple):
    """Code that runs as one cell, with each row and column where the file has it."""

    code: str
    rows_before: int


def chunks_of(path: Path, text: str) -> list[Chunk] | None:
    """The file's cells in the order they run, or None if it is to be read as a plain script."""
    if path.suffix.lower() == ".qmd":
        return list(_quarto(text))
    if _DATABRICKS_RUN.search(text):
        return list(_databricks(text))
    if "marimo.App(" in text:
        with suppress(Unreadable, SyntaxError, ValueError, RecursionError, CycleError):
            return _marimo(text)
    return None


def _quarto(text: str) -> Iterator[Chunk]:
    rows = counted = 0
    for fence in _FENCE.finditer(text):
        if re.match(r"[ \t]*\{python\b", fence[2]) and not _NOT_RUN.search(fence[3]):
            rows, counted = rows + text.count("\n", counted, fence.start(3)), fence.start(3)
            yield Chunk(fence[3], rows)


def _databricks(text: str) -> Iterator[Chunk]:
    rows = 0
    for cell in _DATABRICKS_CELL.split(text):
        code = _DATABRICKS_RUN.sub(lambda run: run[1] + run[2] + "\n" * run[0].count("\n"), cell)
        yield Chunk(code, rows)
        rows += cell.count("\n")


def _marimo(text: str) -> list[Chunk]:
    """A cell is a function of the names it reads, and marimo runs it after those that give them."""
    check_depth(text)
    with warnings.catch_warnings(action="ignore"):
        statements = ast.parse(text).body
    lines = text.split("\n")
    setup: list[Chunk] = []
    cells: list[Chunk] = []
    reads: list[list[str]] = []
    givers: dict[str, int] = {}
    for statement in statements:
        match statement:
            case (
                ast.FunctionDef(decorator_list=[mark, *_])
                | ast.AsyncFunctionDef(decorator_list=[mark, *_])
            ) if re.match(r"\w+\.cell\b", ast.unparse(mark)):
                if "disabled=True" in ast.unparse(mark):
                    continue
                body = list(statement.body)
                if isinstance(body[-1], ast.Return):
                    names = (n.id for n in ast.walk(body.pop()) if isinstance(n, ast.Name))
                    givers |= dict.fromkeys(names, len(cells))
                reads.append([argument.arg for argument in statement.args.args])
                cells.append(_block(lines, body))
            case ast.With(body=body):  # The setup cell.
                setup.append(_block(lines, body))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                rows = lines[statement.lineno - 1 : statement.end_lineno]
                setup.append(Chunk("\n".join(rows), statement.lineno - 1))
    order = TopologicalSorter(
        {n: [givers[r] for r in rs if r in givers] for n, rs in enumerate(reads)}
    )
    order.prepare()
    ready: list[int] = []
    while order.is_active():  # Of the cells that can run, the first in the file does.
        ready = sorted([*ready, *order.get_ready()])
        setup.append(cells[ready[0]])
        order.done(ready.pop(0))
    return setup


def _block(lines: list[str], body: list[ast.stmt]) -> Chunk:
    """An indented block as code of the top level. Its header's last row makes room for an `if`."""
    if not body:
        return Chunk("", 0)
    first = min(node.lineno for node in (body[0], *getattr(body[0], "decorator_list", ())))
    return Chunk("\n".join(["if True:", *lines[first - 1 : body[-1].end_lineno]]), first - 2)
