"""From bytes on disk to the code of a script, or of each cell of a notebook."""

import json
import re
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from tuneaudit.static.sources.limits import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, check_size
from tuneaudit.static.sources.problems import Unreadable

SUFFIXES = (".py", ".ipynb", ".qmd")
MERGE_MARKER = re.compile(r"^<{7} ", re.MULTILINE)
_RESAVE = "Restore the file, or save it again from Jupyter."

Stamps = dict[Path, tuple[int, int] | None]


class Cell(NamedTuple):
    number: int | None
    """From 1, counting Markdown cells. None for a script."""
    code: str
    """With every line ending as a line feed."""


class Source(NamedTuple):
    path: Path
    cells: tuple[Cell, ...]

    @property
    def code(self) -> str:
        return "\n".join(cell.code for cell in self.cells)

    @property
    def size(self) -> int:
        return sum(len(cell.code) for cell in self.cells)


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_CODE_BYTES


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not S_ISREG(status.st_mode):  # Reading a pipe or a device might never end.
            raise Unreadable("it is not a regular file", "Exclude it.")
        check_size(status.st_size, size_limit(path), "it")
        return path.read_bytes()
    except OSError as error:
        raise cannot_open(error) from error


def stamps(paths: Iterable[Path]) -> Stamps:
    """Equal for as long as none of these files or folders is changed, made or removed."""
    found: Stamps = {}
    for path in paths:
        try:
            status = path.stat()
            found[path] = status.st_mtime_ns, status.st_size
        except OSError:
            found[path] = None
    return found


def cannot_open(error: OSError) -> Unreadable:
    return Unreadable(f"it cannot be read ({error.strerror})", "Make it readable, or exclude it.")


def decode(path: Path, data: bytes) -> Source:
    """The code in a file's bytes. A notebook for another language has none."""
    check_size(len(data), size_limit(path), "it")
    if data.startswith(b"version https://git-lfs"):
        raise Unreadable("it is a Git LFS pointer", "Run `git lfs pull` to fetch the file itself.")
    if is_notebook(path):
        return Source(path, _notebook_cells(data))
    if data.startswith(b"{") and b'"nbformat"' in data:  # As Python, it would be a harmless dict.
        raise Unreadable(
            "it is a notebook, but its name does not end in .ipynb",
            "Rename it, or name standard input with --stdin-filename.",
        )
    if b"\0" in data:
        raise Unreadable("it holds binary data or UTF-16 text", "Save it as UTF-8, or exclude it.")
    try:
        return Source(path, (Cell(None, decode_source(data)),))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(
            f"it is not text in UTF-8 or in the encoding it declares ({error})",
            "Save it as UTF-8, or declare its encoding as in `# coding: latin-1`.",
        ) from error


def merge_conflict(text: str) -> Unreadable | None:
    if marker := MERGE_MARKER.search(text):
        row = text.count("\n", 0, marker.start()) + 1
        return Unreadable("it has merge conflict markers", "Resolve the conflict.", row)
    return None


def _notebook_cells(data: bytes) -> tuple[Cell, ...]:
    if not data or data.isspace():  # What an editor leaves for a new notebook.
        return ()
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise merge_conflict(data.decode(errors="replace")) or Unreadable(
            f"the notebook is truncated or is not valid JSON ({error})", _RESAVE
        ) from error
    match notebook:
        case {"cells": list(cells)}:
            pass
        case {"worksheets": [{"cells": list(cells)}, *_]}:  # nbformat 3
            pass
        case _:
            raise Unreadable("it is JSON with no list of cells, so not a notebook", _RESAVE)
    if not _is_python(notebook.get("metadata")):
        return ()
    found = tuple(
        Cell(number, code) for number, cell in enumerate(cells, 1) if (code := _code(cell, number))
    )
    check_size(sum(len(cell.code) for cell in found), MAX_CODE_BYTES, "the notebook's code")
    return found


def _is_python(metadata: object) -> bool:
    match metadata:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
            return not name or "python" in name.lower()
        case {"kernelspec": {"name": str(name)}}:
            return not name.startswith(("ir", "julia")) or "python" in name
    return True


def _code(cell: object, number: int) -> str:
    match cell:
        case {"metadata": {"vscode": {"languageId": language}}} if language != "python":
            return ""
        case {"cell_type": "code", "source": text} | {"cell_type": "code", "input": text}:
            if isinstance(text, list) and all(isinstance(line, str) for line in text):
                text = "".join(text)
            if isinstance(text, str):
                return text.replace("\r\n", "\n").replace("\r", "\n")
        case {"cell_type": _}:
            return ""
    raise Unreadable(f"cell {number} is not in the notebook format", _RESAVE)
