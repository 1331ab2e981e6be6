"""Where the code of a project spells the name of a data file, and whether it writes there."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from tuneaudit.libraries.frameworks import SAVING_WORDS
from tuneaudit.static.sources.lexing import STRING

_INPUTS = r"""(?:read_|load)\w*\([^)\n]*|open\((?![^\n]*['"][wax]b?['"])[^\n]*|(?m:^[ \t]*#.*)"""
_WRITING = re.compile("|".join(map(re.escape, (*SAVING_WORDS, '"w', "'w"))))
_TEMPLATE = re.compile(r"""(?:\}|%[\d.]*[dfs]|\+ *['"])[\w-]*(\.\w+)(?=['"])""")
"""The end of a name that is filled in, as in `f"{part}.csv"` or `"run_%d.csv"`."""
_PART = re.compile(r"""['"/_]([^\W_]+)(?=['"]|_[%{]|(\.\w+))""")
"""A word that may be put into such a name, with the suffix that follows it, if any."""
_LETTERS_ONLY = bytes(c if bytes([c]).isalpha() else ord(" ") for c in range(256))


class Mentions:
    """An index by word, so that a question costs only as much as the files that answer it."""

    def __init__(self, code: Mapping[Path, str]) -> None:
        self._code = code
        self._script = cache(lambda path: _Script(code[path]))

    def of(self, name: str) -> dict[Path, bool]:
        """The files that spell a name other than to read it, and whether each may save to it."""
        found: dict[Path, bool] = {}
        stem, suffix = posixpath.splitext(name)
        for word in re.split(r"[_.-]", stem) if suffix else ():
            for path in self._templates.get((word, suffix), ()):
                if (saves := self._script(path).saves_filled_in(suffix)) is not None:
                    found[path] = saves
        # A name may be made from another, as by adding "_clean.csv".
        endings = [f"{quote}_{name.rpartition('_')[2]}" for quote in "'\"" if "_" in name]
        for piece in (*reversed(endings), name):
            for path in self._spelling(piece):
                found.pop(path, None)
                if (saves := self._script(path).saves_spelled(piece)) is not None:
                    found[path] = saves
        return found

    def _spelling(self, text: str) -> Iterator[Path]:
        having = (self._by_word.get(word, []) for word in _words(text))
        rarest = min(having, key=len, default=list(self._code))
        return (path for path in rarest if text in self._code[path])

    @cached_property
    def _by_word(self) -> dict[bytes, list[Path]]:
        index = defaultdict(list)
        for path, code in self._code.items():
            for word in _words(code):
                index[word].append(path)
        return index

    @cached_property
    def _templates(self) -> dict[tuple[str, str], list[Path]]:
        """By a word and a suffix, the files that spell the word and fill in such a name."""
        index = defaultdict(list)
        for path, code in self._code.items():
            suffixes = set(_TEMPLATE.findall(code))
            for word, following in set(_PART.findall(code)) if suffixes else ():
                for suffix in suffixes & {following} if following else suffixes:
                    index[word, suffix].append(path)
        return index


class _Script:
    """Each question is answered with None if no line mentions the name."""

    def __init__(self, code: str) -> None:
        self._lines = without_inputs(code).split("\n")
        self._filled_in: dict[str, bool | None] = {}

    def saves_spelled(self, text: str) -> bool | None:
        return self._saves([line for line in self._lines if text in line and _spells(line, text)])

    def saves_filled_in(self, suffix: str) -> bool | None:
        if suffix not in self._filled_in:
            lines = (line for line in self._lines if suffix in line)
            naming = [line for line in lines if suffix in _TEMPLATE.findall(line)]
            self._filled_in[suffix] = self._saves(naming)
        return self._filled_in[suffix]

    def _saves(self, naming: list[str]) -> bool | None:
        if not naming:
            return None
        return bool(self._writing) and any(_leads_to(line, self._writing) for line in naming)

    @cached_property
    def _writing(self) -> str:
        return "\n".join(filter(_WRITING.search, self._lines))


def without_inputs(code: str) -> str:
    """The code without its comments and the paths that it reads from."""
    return re.sub(_INPUTS, "", code)


def _words(text: str) -> set[bytes]:
    return set(text.encode(errors="replace").translate(_LETTERS_ONLY).split())


def _spells(line: str, text: str) -> bool:
    """Whether the line names data by the text. `X_train` and `"train loss"` name no `train`."""
    if not text.isidentifier() or text.strip("_") != text or f"{text}(" in line:
        return True
    return any(text in re.split(r"[^\w -]", literal) for literal in re.findall(STRING, line))


def _leads_to(line: str, writing: str) -> bool:
    """Whether the line is among those `writing`, or spells out a path for one of them."""
    variable, assigns, _ = line.partition("=")
    variable = variable.partition(":")[0].strip().rpartition(".")[2]
    if _WRITING.search(line):
        return True
    if assigns and variable.isidentifier():
        return variable in writing
    # An argument of a call that spans lines, or an item that a loop goes over.
    return "(" not in line or line.lstrip().startswith(("for ", "("))
