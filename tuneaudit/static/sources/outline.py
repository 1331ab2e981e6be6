"""What can be told about a file without parsing it: its imports, and whether it could matter."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tuneaudit.libraries import prefilter
from tuneaudit.libraries.frameworks import INDIRECT_WORDS
from tuneaudit.static.sources.layout import Layout, absolute
from tuneaudit.static.sources.lexing import STRING_OR_COMMENT
from tuneaudit.static.sources.limits import check_depth
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.reading import SUFFIXES, Source

# A program can have a fault only if it, with what it imports, both trains and judges a model.
TRAINS, JUDGES = 1, 2
MATTERS = TRAINS | JUDGES
INDIRECT = 4
"""It may reach code that its imports do not show, so it matters if any file of its project does."""

# Each starts with a literal, which is what makes a regular expression quick.
_FROM = r"from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+import[ \t]*(\([^()]*\)|(?:\\\n|[^\n#;])*)"
_IMPORT = r"import[ \t]+([\w., \t]+)"
_RUN = r"""run(?:_line_magic\(['"]run['"], *['"]|[ \t]+)(?:-\w+[ \t]+)*['"]?([\w./-]+)"""


class Outline(NamedTuple):
    activities: int
    """`TRAINS` and `JUDGES`, as far as its words show them."""
    imports: tuple[tuple[str, int], ...]
    """Each module that may be imported, with its number of leading dots."""
    runs: tuple[str, ...]
    """The targets of `%run`."""


def outline(source: Source, taught: Collection[str]) -> Outline:
    code = source.code
    activities = _activities(code, taught)
    if activities and "run_cell_magic" not in code:  # A word in prose is no sign.
        activities = _activities(
            STRING_OR_COMMENT.sub(lambda m: m[0] * ("{" in m[0]), code), taught
        )
    return Outline(activities, *_references(code))


def imported_files(layout: Layout, path: Path, shape: Outline) -> set[Path]:
    """The first-party files that a file imports or runs."""
    # `import a.b` also gives access to everything in `a`.
    tops = [(module.partition(".")[0], 0) for module, level in shape.imports if not level]
    modules = (layout.resolve(path, *module) for module in {*shape.imports, *tops})
    runs = (absolute(path.parent / f"{run}{s}") for run in shape.runs for s in ("", *SUFFIXES))
    return {target for target in (*modules, *runs) if target and target.suffix in SUFFIXES}


def imports_only(code: str) -> Outline:
    return Outline(0, *_references(code))


def _references(code: str) -> tuple[tuple[tuple[str, int], ...], tuple[str, ...]]:
    imports = []
    for dots, module, names in re.findall(_FROM, code):
        imports.append((module, len(dots)))
        prefix = f"{module}." if module else ""
        imports += [(prefix + name, len(dots)) for name in _listed(names)]
    for match in re.finditer(_IMPORT, code):
        if "from" not in code[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]:
            imports += [(name, 0) for name in _listed(match[1])]
    runs = re.findall(_RUN, code) if "%run" in code or "run_line_magic" in code else ()
    return tuple(dict.fromkeys(imports)), tuple(runs)


def _activities(code: str, taught: Collection[str]) -> int:
    activities = MATTERS if any(name.rpartition(".")[2] in code for name in taught) else 0
    for activity, words in (
        (MATTERS, prefilter.decisive_words()),
        (TRAINS, prefilter.TRAINING_WORDS),
        (JUDGES, prefilter.JUDGING_WORDS),
    ):
        if activities != MATTERS and any(word in code for word in words):
            activities |= activity
    if activities != MATTERS and any(word in code for word in INDIRECT_WORDS):
        activities |= INDIRECT
    return activities


def _listed(names: str) -> list[str]:
    return re.findall(r"(?:^|[(,])(?:[\s\\]|#.*)*+([\w.]+)", names)


def is_plain_python(source: Source) -> bool:
    """Whether CPython accepts every cell, which it decides far sooner than libcst would."""
    try:
        with warnings.catch_warnings(action="ignore"):
            for cell in source.cells:
                check_depth(cell.code)
                ast.parse(cell.code)
    except (Unreadable, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def reachable(start: Iterable[Path], edges: Mapping[Path, set[Path]]) -> set[Path]:
    """The files of `start`, and all that the edges of an import graph lead to from them."""
    pending = list(start)
    found = set(pending)
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
