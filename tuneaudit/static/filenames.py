"""Whether two paths, as programs spell them, name one file."""

import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tuneaudit.libraries.frameworks import DATASET
from tuneaudit.static.placeholders import wildcards


def likeness(a: str, b: str, homes: Iterable[str] = ()) -> int:
    """How many of their last parts are known to agree, or 0 if they are different files.

    The paths are normalised, with placeholders. A relative one may start at any of `homes`.
    """
    (start_a, parts_a), (start_b, parts_b) = _split(a), _split(b)
    if len(parts_a) < len(parts_b):
        start_a, parts_a, start_b, parts_b = start_b, parts_b, start_a, parts_a
    extra = parts_a[: len(parts_a) - len(parts_b)]
    pairs = list(zip(parts_a[len(extra) :], parts_b, strict=True))
    if not pairs or not all(_fits(x, y) or _fits(y, x) for x, y in pairs):
        return 0
    known = sum(_is_telling(x) and _is_telling(y) for x, y in pairs)
    if start_b == "?" or not extra:
        return known
    if start_b == "/":
        return 0
    # An absolute path into another machine's copy of the project is known by its end alone.
    at_home = start_a == "/" and "/" + "/".join(extra) in homes
    return known if at_home or (start_a != "." and known > 1) else 0


def _split(path: str) -> tuple[str, list[str]]:
    """Where a path starts (`/` at the top, `.` nearby, `?` unknown), and its parts from there."""
    parts = path.split("/")
    start = "/" if not parts[0] or parts[0][1:] == ":" else "."
    if parts[0].startswith("\0"):
        start = "?"
        rest = parts[0].split("\0", 2)[-1] if len(parts) == 1 else ""
        parts[0] = parts[0] if rest.startswith(("_", "-")) else rest  # a stem, or a folder
    return start, [part for part in parts if part not in ("", ".", "..")]


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or ("\0" in pattern and fnmatchcase(name, wildcards(pattern)))


def _is_telling(part: str) -> bool:
    """Whether more is known of a part than its suffix."""
    return any(map(str.isalnum, wildcards(posixpath.splitext(part)[0])))


def clue(path: str) -> str | None:
    """The piece of a path that the code of its writer is likeliest to spell."""
    folder, name = posixpath.split(path.removeprefix(DATASET))
    if path.startswith(DATASET):
        return name.rpartition(".")[2]
    if "\0" not in name:
        return name
    pieces = [*wildcards(name).split("*"), wildcards(posixpath.basename(folder))]
    return max(
        (p for p in pieces if "*" not in p and _is_telling(p) and p[0] != "."),
        key=len,
        default=None,
    )
