"""The files around a program, as the analysis sees them, with a record of what it looked at."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from xxhash import xxh3_128_hexdigest

from tuneaudit.static.sources.layout import Layout
from tuneaudit.static.sources.layout import absolute as absolute
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.reading import Source, decode, read_bytes
from tuneaudit.static.sources.tree import project_files

if TYPE_CHECKING:
    from tuneaudit.static.sources.parsing import ParsedFile
    from tuneaudit.static.sources.writers import Writers

T = TypeVar("T")
Question = tuple[str, ...]
"""A method's name and its arguments."""
Parser = Callable[[Source, bool], "ParsedFile"]
"""Is given a source, and whether it is the program that an analysis starts from."""

MAX_HEADER = 1_000_000
"""How many characters of a CSV file's first line are read."""
MAX_KEPT_TEXT = 4_000_000
MAX_KEPT_CODE = 2_000_000
"""Characters of shared code whose trees outlive an analysis. A tree is 50 times its text."""


class Project:
    def __init__(
        self, unsaved: Mapping[Path, Source | bytes] | None = None, *, parser: Parser | None = None
    ) -> None:
        """`unsaved` files stand in for those on disk."""
        self.parser = parser
        self.layout = Layout()
        self.unsaved = unsaved or {}
        self.asked: dict[Question, str] = {}
        """What was asked since `begin`, with the answers. A result holds while they do."""
        self.files = cache(project_files)
        """The scripts and notebooks under a project's root."""
        self._writers_under = cache(self._find_writers)
        self._imports_under = cache(self._find_imports)
        self._sources: dict[Path, Source] = {}
        self._sources_size = 0
        self._digests: dict[Path, str] = {}
        self._parsed: dict[Path, ParsedFile] = {}
        self._settings: dict[Path, object] = {}
        self._remembered: dict[Hashable, tuple[object, dict[Question, str]]] = {}
        self._kept: dict[Path, int] = {}
        self._kept_size = 0
        self._entry: Path | None = None

    def with_file(self, path: Path, data: Source | bytes) -> Project:
        """The project with other bytes for one file. What is known of the rest is shared."""
        edited = Project({**self.unsaved, path: data})
        edited.layout, edited.files = self.layout, self.files
        edited._writers_under, edited._imports_under = self._writers_under, self._imports_under
        return edited

    def begin(self, entry: Path) -> None:
        """Starts on another program. Trees are dropped only here, so sites keep their identity."""
        if self._entry is not None and self._entry not in self._kept:
            self._parsed.pop(self._entry, None)
        while self._kept_size > MAX_KEPT_CODE:
            oldest = next(iter(self._kept))
            self._kept_size -= self._kept.pop(oldest)
            del self._parsed[oldest]
        self._entry = entry
        self.asked = {}

    def load(self, path: Path) -> ParsedFile | None:
        """The parsed file, or None if there is no such file or it cannot be read."""
        path = absolute(path)
        try:
            if path not in self._parsed:
                self._parsed[path] = self._parse(self.read(path))
        except Unreadable:
            return None
        finally:
            self.asked["load", str(path)] = self.digest(path)
        file = self._parsed[path]
        if path != self._entry:
            size = sum(len(unit.code) for unit in file.units)
            self._kept_size += size - self._kept.pop(path, 0)
            self._kept[path] = size
        return file

    def resolve(self, importer: Path, module: str, level: int) -> Path | None:
        """The first-party file of a module. A package without `__init__.py` gives its folder."""
        found = self.layout.resolve(absolute(importer), module, level)
        self.asked["resolve", str(importer), module, str(level)] = str(found)
        return found

    def listing(self, folder: Path) -> list[Path]:
        """The files in a folder that could hold code or settings."""
        found = self.layout.listing(folder)
        self.asked["listing", str(folder)] = _digest_of(found)
        return found

    def possible_writers(self, near: Path, name: str) -> Sequence[Path]:
        """The project's programs that may write a file of this name, going by their text."""
        found = self._writers_under(self.layout.root(near.parent)).naming(name)
        self.asked["possible_writers", str(near), name] = _digest_of(found)
        return found

    def possible_readers(self, path: Path) -> Sequence[Path]:
        """The project's programs that may read what a file saves. It leaves no record."""
        return self._writers_under(self.layout.root(path.parent)).readers_after(path)

    def settings(self, path: Path) -> object:
        """The content of a settings file as plain data, or None if there is no such file.

        Raises `Unreadable` if it is malformed or past a limit.
        """
        self.asked["load", str(path)] = self.digest(path)
        if path not in self._settings:
            from tuneaudit.static.sources.settings_files import parse_settings

            exists = path in self.unsaved or os.path.isfile(path)
            self._settings[path] = parse_settings(path, self.data(path)) if exists else None
        return self._settings[path]

    def header(self, path: Path, separator: str) -> list[str]:
        """The names in the first line of a CSV file; none if it cannot be read."""
        import csv

        names: list[str] = []
        if os.path.isfile(path):
            with suppress(OSError, ValueError, csv.Error), open(path, encoding="utf-8-sig") as file:
                names = next(csv.reader([file.readline(MAX_HEADER)], delimiter=separator), [])
        self.asked["header", str(path), separator] = xxh3_128_hexdigest("\0".join(names).encode())
        return names

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A result that several programs need, computed once. Each depends on what it asked."""
        if key not in self._remembered:
            outer, self.asked = self.asked, {}
            try:
                self._remembered[key] = compute(), self.asked
            finally:
                self.asked = outer
        result, asked = self._remembered[key]
        self.asked.update(asked)
        return cast(T, result)

    def possible_importers(self, path: Path) -> Sequence[Path]:
        """The project's other files that name this one in an import or a `%run`."""
        stem = path.parent.name if path.stem == "__init__" else path.stem
        lines = self._imports_under(self.layout.root(path.parent))
        found = [other for other, text in lines if stem in text and other != path]
        digests = (f"{other}\0{self.digest(other)}" for other in found)
        self.asked["possible_importers", str(path)] = xxh3_128_hexdigest(
            os.fsencode("".join(digests))
        )
        return found

    def answer(self, question: Question) -> str | None:
        """What a recorded question would be answered now."""
        match question:
            case ("load", path):
                return self.digest(Path(path))
            case ("resolve", importer, module, level):
                self.resolve(Path(importer), module, int(level))
            case ("header", path, separator):
                self.header(Path(path), separator)
            case ("listing", folder):
                self.listing(Path(folder))
            case ("possible_writers", near, name):
                self.possible_writers(Path(near), name)
            case ("possible_importers", path):
                self.possible_importers(Path(path))
        return self.asked.get(question)

    def read(self, path: Path) -> Source:
        """The code in a file. Raises `Unreadable`. Unlike `load`, it leaves no record."""
        if path not in self._sources:
            while self._sources_size > MAX_KEPT_TEXT:
                self._sources_size -= self._sources.pop(next(iter(self._sources))).size
            self._sources[path] = self._read(path)
            self._sources_size += self._sources[path].size
        return self._sources[path]

    def text(self, filename: str, cell: int | None) -> str | None:
        """The code of a script or of one cell."""
        with suppress(Unreadable):
            return next((c.code for c in self.read(Path(filename)).cells if c.number == cell), None)
        return None

    def data(self, path: Path) -> bytes:
        """The file as it is stored, or of an unsaved source, its cells. Raises `Unreadable`."""
        unsaved = self.unsaved.get(path)
        if isinstance(unsaved, Source):
            text = "".join(f"\0{number}\0{code}" for number, code in unsaved.cells)
            return text.encode(errors="surrogatepass")
        return read_bytes(path) if unsaved is None else unsaved

    def files_read(self) -> set[Path]:
        """Those whose content, or absence, some result rests on."""
        return set(self._digests)

    def digest(self, path: Path) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = xxh3_128_hexdigest(self.data(path))
            except Unreadable as problem:
                self._digests[path] = problem.cause
        return self._digests[path]

    def _parse(self, source: Source) -> ParsedFile:
        if self.parser:
            return self.parser(source, source.path == self._entry)
        from tuneaudit.static.sources.parsing import parse

        return parse(source)

    def _read(self, path: Path) -> Source:
        if isinstance(source := self.unsaved.get(path), Source):
            return source
        data = self.data(path)
        digest = xxh3_128_hexdigest(data)
        if self._digests.setdefault(path, digest) != digest:
            self._digests[path] = "changed while it was checked"
        return decode(path, data)

    def _find_writers(self, root: Path) -> Writers:
        from tuneaudit.static.sources.writers import Writers

        return Writers(self._readable(self.files(root)), self.layout)

    def _find_imports(self, root: Path) -> list[tuple[Path, str]]:
        patterns = (r"import .*", r"from \S+", r"run\b.*")
        return [
            (source.path, " ".join(line for p in patterns for line in re.findall(p, source.code)))
            for source in self._readable(self.files(root))
        ]

    def _readable(self, paths: Sequence[Path]) -> Iterator[Source]:
        for path in paths:
            with suppress(Unreadable):
                yield self.read(path)


def _digest_of(paths: Iterable[Path]) -> str:
    return xxh3_128_hexdigest(os.fsencode("\0".join(map(str, paths))))
