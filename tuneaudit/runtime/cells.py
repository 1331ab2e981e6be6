"""Ties code that IPython compiled to the cell that it came from."""

import linecache
import os
import re
import sys
from typing import Any, NamedTuple

_NAME, _NUMBERS = "_tuneaudit_notebook", "_tuneaudit_cell_numbers"


class Code(NamedTuple):
    filename: str
    cell: int | None
    text: str
    """As it was compiled."""
    skipped: int
    """How many lines of the cell come before that text."""


def shell() -> Any:
    """The running IPython shell, or None."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if hasattr(module, "get_ipython") and module else None


def name_cells(running: Any, path: str, numbers: list[int | None]) -> None:
    """Say that the shell runs these cells of a file. Otherwise a cell goes by its `In[n]`."""
    setattr(running, _NAME, path)
    setattr(running, _NUMBERS, [None, *numbers])


def notebook_path(running: Any) -> str:
    names = running.user_ns
    told = (
        getattr(running, _NAME, None) or names.get("__vsc_ipynb_file__") or names.get("__session__")
    )
    if not str(told).endswith(".ipynb"):
        told = "notebook.ipynb"
    setattr(running, _NAME, os.path.abspath(str(told)))  # The program may change directory.
    return str(getattr(running, _NAME))


def cell_text(filename: str, cell: int | None) -> str | None:
    running = shell()
    if running is None or cell is None or filename != notebook_path(running):
        return None
    history = running.history_manager.input_hist_raw
    numbers = getattr(running, _NUMBERS, range(len(history)))
    count = numbers.index(cell) if cell in numbers else len(history)
    return str(history[count]) if count < len(history) else ""


def history(filename: str) -> list[tuple[int | None, str]]:
    """The number and text of each cell that has run, if the file is the running notebook."""
    running = shell()
    if running is None or filename != notebook_path(running):
        return []
    texts = running.history_manager.input_hist_raw
    return list(zip(getattr(running, _NUMBERS, range(len(texts))), texts, strict=False))[1:]


def later_cells(code: Code) -> list[Code]:
    """The cells that have run since this one."""
    ran = history(code.filename) if code.cell is not None else []
    numbers = [number for number, _ in ran]
    later = ran[numbers.index(code.cell) + 1 :] if code.cell in numbers else []
    return [
        Code(code.filename, n, shell().transform_cell(text), _blank_lines(text))
        for n, text in later
    ]


def _blank_lines(cell: str) -> int:
    return next((n for n, line in enumerate(cell.split("\n")) if line.strip()), 0)


def cell_code(filename: str) -> Code | None:
    if (running := shell()) is None:
        return None
    history = running.history_manager.input_hist_raw
    count = len(history) - 1
    if filename.startswith("<timed"):
        magic, _, body = history[count].lstrip().partition("\n")
        if not magic.startswith("%%time"):
            return None
        text = running.transform_cell(body)
    elif label := running.compile.format_code_name(filename):
        count = min(count, int(re.sub(r"\D", "", label[1]) or count))
        text = "".join(linecache.getlines(filename))
    else:
        return None
    # IPython drops leading blank lines, and a cell magic drops its own line.
    lines = history[count].split("\n")
    blank = _blank_lines(history[count])
    opening = text.partition("\n")[0]
    skipped = lines.index(opening) if lines[blank].startswith("%%") and opening in lines else blank
    numbers = getattr(running, _NUMBERS, range(len(history)))
    return Code(notebook_path(running), numbers[count], text, skipped)
