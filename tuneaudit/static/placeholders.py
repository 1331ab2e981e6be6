"""Text that is only partly known. Each unknown part is a number or a `$VARIABLE` between NULs."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable
from typing import TYPE_CHECKING

from tuneaudit.static.constants import string
from tuneaudit.static.values import Const, Formula, Option, Scalar, Value, subject

if TYPE_CHECKING:
    pass


def path_of(value: Value | None) -> str | None:
    """The normalised text of a path, with placeholders for its unknown parts."""
    known = isinstance(value, Scalar) and (value.text is not None or isinstance(value, Option))
    text = text_of(value) if value and known else string(value)
    return posixpath.normpath(text.replace("\\", "/")) if text else None


_SERIALS: dict[Hashable, int] = {}


def forget_computations() -> None:
    """End an analysis. No later value equals one of its formulas or placeholders."""
    Formula.made.clear()
    _SERIALS.clear()


def text_of(value: Value) -> str:
    """What `str` gives, with a placeholder between NULs for each unknown part."""
    if isinstance(value, Const):
        return str(value.value)
    if isinstance(value, Scalar) and value.text is not None:
        return value.text
    if isinstance(value, Option) and value.variable.isidentifier():
        return f"\0${value.variable}\0"
    return f"\0{_SERIALS.setdefault(subject(value), len(_SERIALS))}\0"


def variable_of(text: str) -> str | None:
    """The environment variable that gives the whole of the text."""
    name = text.removeprefix("\0$").removesuffix("\0")
    return name if text.startswith("\0$") and name.isidentifier() else None


def wildcards(text: str) -> str:
    """A pattern for `fnmatch` in which each placeholder is a star."""
    return "*".join(piece.replace("[", "[[]") for piece in text.split("\0")[::2])
