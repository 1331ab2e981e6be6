"""A unified diff of a fix. A script's is exact, for `patch`; a notebook's shows each cell."""

import difflib
import os
from collections.abc import Iterator
from pathlib import Path

from tuneaudit.static.sources.reading import decode


def unified(path: Path, name: str, old: bytes, new: bytes) -> bytes:
    if path.suffix != ".ipynb":
        # `patch` ends a name at the first space, unless a tab marks its end.
        return b"".join(_hunks(name + "\t" * (" " in name), old, new))
    after = dict(decode(path, new).cells)
    return b"".join(
        line
        for number, code in decode(path, old).cells
        for line in _hunks(f"{name}:cell {number}", _cell(code), _cell(after.get(number, "")))
    )


def _cell(code: str) -> bytes:
    return (code and code.removesuffix("\n") + "\n").encode(errors="backslashreplace")


def _hunks(name: str, old: bytes, new: bytes) -> Iterator[bytes]:
    label = os.fsencode(name)
    sides = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for line in difflib.diff_bytes(difflib.unified_diff, *sides, label, label):
        yield line if line.endswith((b"\n", b"\r")) else line + b"\n\\ No newline at end of file\n"
