"""IPython's syntax, and Python 2's `print`, rewritten as plain Python with every row in place."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from tuneaudit.libraries.frameworks import PYTHON_MAGICS
from tuneaudit.static.sources.lexing import line_end, logical_line_end

_AUTOMAGICS = (
    "autoreload|cat|cd|conda|config|cp|env|history|load|load_ext|ls|mamba|matplotlib|mkdir|more|mv"
    "|pip|pip3|pwd|pylab|reload_ext|reset|rm|rmdir|run|store|time|timeit|uv|who|whos"
)
_SPECIAL = re.compile(
    rf"""(?P<indent>[ \t]*+)(?:
        %%(?P<cell_magic>\w*)
      | (?P<target>[\w.,()\[\] ]++=[ \t]*)?(?:%(?P<magic>\w*)|!(?!=))
      | (?P<automagic>{_AUTOMAGICS})(?=[ \t]+(?!(?:if|in|is|and|or|not)\b)(?:[\w'"~$]|[-./][^ =]))
      | \?|(?:\w+[ ]*=[ ]*)?[\w.*]+\?+[ \t]*$
      | (?P<print>print)[ \t](?=[ \t]*[\w'"\[{{])
    )""",
    re.VERBOSE | re.MULTILINE,
)
_OPTIONS = re.compile(r"(?:[ \t]+(?:-[nrplsTD][ \t]*\S+|--?[a-z][\w-]*))*[ \t]*")


class PlainCode(NamedTuple):
    code: str
    shifts: Mapping[int, int]
    """For each row whose code moved, by how many columns to the left."""


def in_another_language(code: str) -> bool:
    """Databricks names a whole cell's language with what IPython takes for a line magic."""
    return bool(re.match(r"\s*%(?:sql|md|scala|r|sh|fs)\b", code))


def plain_python(code: str) -> PlainCode:
    code, shifts = _reindented(code)
    pieces: list[str] = []
    start, row = 0, 1
    while start < len(code):
        special = _SPECIAL.match(code, start)
        if special is None or special["print"]:
            close = logical_line_end(code, start)
            end = line_end(code, close)
            piece = code[start:end]
            if special:
                piece = f"{special['indent']}print({code[special.end() : close]})"
        elif special["cell_magic"] is not None and special["cell_magic"] not in PYTHON_MAGICS:
            break  # The rest of the cell is in another language, or is not run.
        else:
            piece, end, shift = _line_magic(code, special)
            shifts[row] = shifts.get(row, 0) + shift
        rows = code.count("\n", start, end)
        pieces.append(piece + "\n" * (rows - piece.count("\n")))
        start, row = end + 1, row + rows + 1
    return PlainCode("\n".join(pieces) + "\n", shifts)


def _line_magic(code: str, special: re.Match[str]) -> tuple[str, int, int]:
    """The Python that stands for a magic or shell line, where the line ends, and its shift."""
    name = special["magic"] or special["automagic"]
    lead = special["indent"] + (special["target"] or "")
    end = line_end(code, special.end())
    while code[end - 1] == "\\" and end < len(code):
        end = line_end(code, end + 1)
    options = _OPTIONS.match(code, special.end(), end)
    begin = options.end() if options else special.end()
    if name in PYTHON_MAGICS and begin < end and code[begin] not in "!%#":
        end = line_end(code, logical_line_end(code, begin))
        if special["target"]:
            return lead.ljust(begin - special.start()) + code[begin:end], end, 0
        return lead + code[begin:end], end, begin - special.start() - len(lead)
    if name == "run":
        argument = json.dumps(code[begin:end].strip(), ensure_ascii=False)
        return f'{lead}get_ipython().run_line_magic("run", {argument})', end, 0
    if special["target"]:
        return f"{lead}get_ipython().getoutput()", end, 0
    # At the top level nothing is needed, and a stray indent would be a syntax error.
    return (f"{lead}pass" if lead else ""), end, 0


def _reindented(code: str) -> tuple[str, dict[int, int]]:
    """IPython takes the first line's indent off every line. Python 2 mixed tabs with spaces."""
    first = re.match(r"(?:[ \t]*(?:#.*)?\n)*+([ \t]*)", code)
    margin = first[1] if first else ""
    lines, shifts = code.split("\n"), {}
    for row, line in enumerate(lines if margin or "\t" in code else (), 1):
        text = line.lstrip(" \t")
        indent = line[: len(line) - len(text)]
        lines[row - 1] = indent.removeprefix(margin).expandtabs() + text
        shifts[row] = len(line) - len(lines[row - 1])
    return "\n".join(lines), shifts
