"""Where the code of a project spells the name of a data file, and whether it writes there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from tuneaudit.libraries.frameworks import DATASET, SAVING_WORDS
from tuneaudit.static.sources.lexing import STRING

_INPUTS = (
    r"(?:read_|load(?<!upload))\w*\([^)\n]*"
    r"""|open\((?![^\n]*['"][wax]b?['"])[^\n]*|(?m:^[ \t]*#.*)"""
)
_WRITING = re.compile("|".join(map(re.escape, (*SAVING_WORDS, '"w', "'w"))))
_TEMPLATE = re.compile(r"""(?:\}|%[\d.]*[dfs]|\+ *['"])[\w-]*(\.\w+)(?=['"])""")
"""The end of a name that is filled in, as in `f"{part}.csv"` or `"run_%d.csv"`."""
_PART = re.compile(r"""['"/_]([^\W_]+)(?=['"]|_[%{]|(\.\w+))""")
"""A word that may be put into such a name, with the suffix that follows it, if any."""
_KEY_OR_TEST = r"""[\w\])](?<!environ)\[['"]\w+['"]\]|[=!]= *['"]\w+['"]"""
_SQL_TABLE = r"(?i)\b(?:table|into|exists) (?:\w+\.)?(\w+)"
_LETTERS_ONLY = bytes(c if bytes([c]).isalpha() else ord(" ") for c in range(256))


class Mentions:
    """An index by word, so that a question costs only as much as the files that answer it."""

    def __init__(self, code: Mapping[Path, str]) -> None:
        self._code = code
        self._quoted = {path: _lines_with_strings(text) for path, text in code.items()}
        self._strings = _Lines(self._quoted)
        self._writing = cache(self._find_writing)
        self._filling_in = cache(self._find_filling_in)

    def of(self, name: str) -> dict[Path, bool]:
        """The files that spell a name other than to read it, and whether each may save to it."""
        if name.startswith(DATASET):  # A function may be named for what it makes.
            return self._saving(self._everywhere.having(name.removeprefix(DATASET)))
        found: dict[Path, bool] = {}
        stem, suffix = posixpath.splitext(name)
        for word in re.split(r"[_.-]", stem) if suffix else ():
            filling_in = self._filling_in(suffix).get(word, {}).items()
            found |= {path: saves for path, saves in filling_in if name not in self._quoted[path]}
        # A name may be made from another, as by adding "_clean.csv".
        endings = [f"{quote}_{name.rpartition('_')[2]}" for quote in "'\"" if "_" in name]
        for piece in (*endings, name):
            found |= self._saving(self._strings.having(piece))
        return found

    def _find_filling_in(self, suffix: str) -> dict[str, dict[Path, bool]]:
        """By each word that they spell, the files that fill in a name with this suffix."""
        lines = self._strings.having(suffix)
        templates = ((path, line) for path, line in lines if suffix in _TEMPLATE.findall(line))
        by_word: defaultdict[str, dict[Path, bool]] = defaultdict(dict)
        for path, saves in self._saving(templates).items():
            for word, following in _PART.findall(self._quoted[path]):
                if following in ("", suffix):
                    by_word[word][path] = saves
        return by_word

    def _saving(self, lines: Iterable[tuple[Path, str]]) -> dict[Path, bool]:
        found: dict[Path, bool] = {}
        for path, line in lines:
            found[path] = found.get(path) or _leads_to(line, self._writing(path))
        return found

    def _find_writing(self, path: Path) -> str:
        return "\n".join(filter(_WRITING.search, without_inputs(self._code[path]).split("\n")))

    @cached_property
    def _everywhere(self) -> "_Lines":
        return _Lines(self._code)


class _Lines:
    """Lines of code, less their inputs."""

    def __init__(self, code: Mapping[Path, str]) -> None:
        self._code = {path: without_inputs(text) for path, text in code.items()}
        self._by_word: defaultdict[bytes, list[Path]] = defaultdict(list)
        for path, text in self._code.items():
            for word in _words(text):
                self._by_word[word].append(path)

    def having(self, text: str) -> Iterator[tuple[Path, str]]:
        files = (self._by_word.get(word, []) for word in _words(text))
        for path in min(files, key=len, default=self._code):
            for line in self._code[path].split("\n") if text in self._code[path] else ():
                if text in line and _spells(line, text):
                    yield path, line


def _lines_with_strings(code: str) -> str:
    return "\n".join([line for line in code.split("\n") if '"' in line or "'" in line])


def without_inputs(code: str) -> str:
    """The code without its comments and the paths that it reads from."""
    return re.sub(_INPUTS, "", code)


def _words(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_LETTERS_ONLY).split())


def _spells(line: str, text: str) -> bool:
    """Whether the line names data by the text. `X_train` and `"train loss"` name no `train`."""
    if not text.isidentifier() or text.strip("_") != text or f"{text}(" in line:
        return True
    if text in re.findall(_SQL_TABLE, line):
        return True
    literals = re.findall(STRING, re.sub(_KEY_OR_TEST, "", line))
    return any(text in re.split(r"[^\w -]", literal) for literal in literals)


def _leads_to(line: str, writing: str) -> bool:
    """Whether the line is among those `writing`, or spells out a path for one of them."""
    variable, assigns, _ = line.partition("=")
    variable = variable.partition(":")[0].strip().rpartition(".")[2]
    if not writing or _WRITING.search(line):
        return bool(writing)
    if assigns and variable.isidentifier():
        return variable in writing
    # An argument of a call that spans lines, or an item that a loop goes over.
    return "(" not in line or line.lstrip().startswith(("for ", "("))
