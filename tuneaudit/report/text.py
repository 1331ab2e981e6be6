"""The user's text and places, made safe to show."""

import os
import re

from tuneaudit.workflow.places import Span

_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spells out what a terminal or a log would act on: control and direction characters."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], text)


def relative(filename: str, base: str = "") -> str:
    """The path from `base` (by default the current folder), if the file is under it."""
    return filename.removeprefix(os.path.join(base or os.getcwd(), ""))


def shown_path(filename: str) -> str:
    path = printable(relative(filename))
    # CI runners take a line that starts with `::` for a command.
    return os.path.join(".", path) if path.lstrip().startswith("::") else path


def place(span: Span) -> str:
    cell = f"cell {span.cell}:" if span.cell else ""
    return f"{shown_path(span.filename)}:{cell}{span.row}:{span.column}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
