"""From edits to the new bytes of a script or a notebook."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from tokenize import detect_encoding

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import NodeEdit
from tuneaudit.fixes.editing.splice import LINE, spliced
from tuneaudit.static.sources.reading import Cell, Source, is_notebook
from tuneaudit.static.sources.stored import stored_lines

_ESCAPED_LINE = re.compile(r"(?:[^\\]|\\[^n])*+\\n|.+")


def _by_cell(edits: Iterable[NodeEdit]) -> Mapping[int | None, list[NodeEdit]]:
    by_cell: defaultdict[int | None, list[NodeEdit]] = defaultdict(list)
    for edit in edits:
        by_cell[edit.statement.unit.cell].append(edit)
    return by_cell


def edited_source(source: Source, edits: Iterable[NodeEdit]) -> Source:
    by_cell = _by_cell(edits)
    cells = (Cell(n, spliced(old, by_cell[n]) if n in by_cell else old) for n, old in source.cells)
    return source._replace(cells=tuple(cells))


def edited_file(path: Path, data: bytes, edits: Iterable[NodeEdit]) -> bytes:
    """Every byte outside an edit is kept."""
    by_cell, notebook = _by_cell(edits), is_notebook(path)
    codec = json.detect_encoding(data) if notebook else detect_encoding(BytesIO(data).readline)[0]
    try:
        text = data.decode(codec)
        require(text.encode(codec) == data, "the file's encoding does not give its bytes back")
        new = _notebook(text, by_cell) if notebook else spliced(text, by_cell[None])
        return new.encode(codec)
    except UnicodeError as error:
        raise Refusal("the file's encoding cannot hold the edit") from error


def _notebook(text: str, by_cell: Mapping[int | None, list[NodeEdit]]) -> str:
    rows = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    cells = stored_lines(text)
    # From the end, so that the offsets of earlier cells stay good.
    for number in sorted(filter(None, by_cell), reverse=True):
        places = [
            (rows[row - 1] + column - 1, rows[row - 1] + end - 1)
            for row, column, end in dict.fromkeys(cells[number])
        ]
        text = _cell(text, places, by_cell[number])
    return text


def _cell(text: str, places: list[tuple[int, int]], edits: list[NodeEdit]) -> str:
    """A cell's source is one JSON string or a list of them. Unchanged lines keep their escapes."""
    start, end = places[0][0], places[-1][1]
    pieces = [piece for a, b in places for piece in _ESCAPED_LINE.findall(text[a + 1 : b - 1])]
    old = [json.loads(f'"{piece}"') for piece in pieces]
    escaped = dict(zip(old, pieces, strict=True))
    ascii_only = text.isascii()
    new = [
        escaped.get(line) or json.dumps(line, ensure_ascii=ascii_only)[1:-1]
        for line in LINE.findall(spliced("".join(old), edits))
    ]
    before = text[:start].rstrip()
    if before.endswith(":"):
        return f'{text[:start]}"{"".join(new)}"{text[end:]}'
    if not new:
        return before + text[end:].lstrip()
    separator = (
        text[places[0][1] : places[1][0]] if len(places) > 1 else "," + text[len(before) : start]
    )
    return text[:start] + separator.join(f'"{line}"' for line in new) + text[end:]
