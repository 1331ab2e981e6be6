"""Which programs of a project might write or read a data file, judged from their text alone."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from tuneaudit.libraries.frameworks import (
    PROGRAM_WORDS,
    READING_WORDS,
    SAVED_BY,
    SAVING_WORDS,
    SETTINGS_WORDS,
)
from tuneaudit.static.sources.layout import Layout
from tuneaudit.static.sources.mentions import Mentions, without_inputs
from tuneaudit.static.sources.outline import imported_files, imports_only, reachable
from tuneaudit.static.sources.reading import Source

ANY_NAME = "*"
"""With a suffix, stands for the name of a file whose path comes from settings."""
MAX_CALLERS = 12
_FILE_NAME = (
    r"""([\w-]+\.(?!py\b|ipynb|ya?ml|toml|png|jpe?g|svg|pdf|log|md|html)[a-z]\w{0,7})['"]"""
)


class Writers:
    def __init__(self, sources: Iterable[Source], layout: Layout) -> None:
        self._code = {source.path: source.code for source in sources}
        self._layout = layout
        self._mentions = Mentions(self._code)
        self.naming = cache(self._naming)
        self._using = cache(self._find_using)

    def _naming(self, name: str) -> list[Path]:
        """The programs that may write a file of this name."""
        stem, suffix = posixpath.splitext(name)
        words = SAVED_BY.get(suffix, SAVING_WORDS)
        if stem == ANY_NAME:
            return sorted(filter(self._is_program, self._using(words)))
        mentions = self._mentions.of(name)
        direct = {path for path, saves in mentions.items() if saves}
        indirect = {path for path in mentions if self._importers[path] or self._imports[path]}
        if not indirect:
            return sorted(direct)
        callers = [*filter(self._is_program, self._with_importers(indirect) & self._using(words))]
        # Where many programs import the name, it tells us nothing about which of them writes.
        return sorted(direct.union(callers) if len(callers) <= MAX_CALLERS else direct)

    def readers_after(self, path: Path) -> list[Path]:
        """The programs that may read, directly or through further stages, what a file saves."""
        found, waiting = {path}, {path}
        while waiting := self._with_importers(waiting) & self._using(SAVING_WORDS):
            if waiting & self._using(SETTINGS_WORDS) or any(self._imports[p] for p in waiting):
                return sorted(self._using(READING_WORDS) - {path})
            written = "\n".join(without_inputs(self._code[p]) for p in waiting)
            names = {*re.findall(_FILE_NAME, written), *re.findall(r"\}(\.\w+)['\"]", written)}
            waiting = {p for p, code in self._code.items() if any(n in code for n in names)} - found
            found |= self._with_importers(waiting)
        return sorted((found & self._using(READING_WORDS)) - {path})

    @cached_property
    def _imports(self) -> dict[Path, set[Path]]:
        return {
            path: imported_files(self._layout, path, imports_only(code)) & self._code.keys()
            for path, code in self._code.items()
        }

    @cached_property
    def _importers(self) -> defaultdict[Path, set[Path]]:
        importers = defaultdict(set)
        for path, targets in self._imports.items():
            for target in targets:
                importers[target].add(path)
        return importers

    def _with_importers(self, paths: Iterable[Path]) -> set[Path]:
        return reachable(paths, self._importers)

    def _find_using(self, words: tuple[str, ...]) -> set[Path]:
        """The files that have one of the words, or that import one which does."""
        having = (path for path, code in self._code.items() if any(word in code for word in words))
        return self._with_importers(having)

    def _is_program(self, path: Path) -> bool:
        if _is_unit_test(path) and "pytest" in self._code[path]:
            return False
        code, callers = self._code[path], self._importers[path]
        return any(word in code for word in PROGRAM_WORDS) or all(map(_is_unit_test, callers))


def _is_unit_test(path: Path) -> bool:
    return path.parent.name in ("test", "tests") or path.name.startswith("test_")
