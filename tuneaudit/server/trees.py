"""Syntax trees kept between edits, so that only the script or cell that changed is parsed."""

from pathlib import Path

from tuneaudit.static.sources.parsing import ParsedFile, parse
from tuneaudit.static.sources.reading import Cell, Source

_MAX_CODE = 3_000_000
"""Characters of code whose trees are kept. A tree is 50 times its text."""


class Trees:
    def __init__(self) -> None:
        self._files: dict[Path, dict[Cell, ParsedFile]] = {}

    def parse(self, source: Source, is_program: bool = False) -> ParsedFile:
        known = self._files.pop(source.path, {})
        cells = {
            cell: known.get(cell) or parse(Source(source.path, (cell,))) for cell in source.cells
        }
        self._files[source.path] = cells
        if cells.keys() - known.keys():
            self._trim()
        return ParsedFile(
            source.path,
            [unit for parsed in cells.values() for unit in parsed.units],
            [problem for parsed in cells.values() for problem in parsed.problems],
        )

    def _trim(self) -> None:
        sizes = [sum(len(cell.code) for cell in cells) for cells in self._files.values()]
        excess = sum(sizes) - _MAX_CODE
        for path, size in zip(list(self._files)[:-1], sizes, strict=False):
            if excess <= 0:
                break
            del self._files[path]
            excess -= size
