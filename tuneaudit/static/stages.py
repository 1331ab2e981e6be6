"""Programs that talk through files: what one reads is looked for in what the others write."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tuneaudit.libraries.frameworks import DATASET, SAVED_BY, SAVING_WORDS
from tuneaudit.static.filenames import clue, likeness
from tuneaudit.static.python import commands
from tuneaudit.static.sources.writers import ANY_NAME
from tuneaudit.static.values import Value

if TYPE_CHECKING:
    from tuneaudit.static.analysis import ProgramReader

MAX_CANDIDATES = 24
"""How many programs, the nearest first, are read to learn which of them writes a file."""
MAX_EFFORT = 2_000
"""No further program is read for one file once these have made so many calls."""
MAX_STAGES = 12
"""How long a chain of stages is followed."""
_BUCKET = re.compile(r"(s3a?|gcs|gs|az|dbfs|hdfs):/[^?@]*")
"""An address that a stage may write to, and that holds no credentials."""


class Stage(NamedTuple):
    path: Path
    entry: str = ""
    """A function or class that nothing calls, or empty for the file as a script."""


class Outputs(NamedTuple):
    """What a program does with files when it is read by itself."""

    written: dict[str, str]
    """For each path, the entry that writes it."""
    read_first: frozenset[tuple[str, str]]
    modules: frozenset[Path]
    effort: int = 0
    """How many calls were read."""


class _Writer(NamedTuple):
    stage: Stage
    path: str
    rank: tuple[int, ...]
    outputs: Outputs


class Pipeline:
    """The earlier stages of one analysis. Each is read once, so that its files fit together."""

    def __init__(self) -> None:
        self._read: dict[Stage, ProgramReader] = {}
        self._waiting: list[Stage] = []

    def written(self, reader: ProgramReader, path: str) -> Value | None:
        """What another stage puts at `path`, if it is clear which stage that is."""
        is_remote = ":/" in path[2:] and not _BUCKET.fullmatch(path)
        if is_remote or len(self._waiting) >= MAX_STAGES:
            return None
        self._waiting.append(Stage(reader.path, reader.entry))
        try:
            writer = self._writer(reader, path)
            if writer and writer.stage not in self._read:
                if stage := reader.other(writer.stage.path, self):
                    self._read[writer.stage] = stage
                    stage.read(only=writer.stage.entry)
        finally:
            self._waiting.pop()
        if not writer or writer.stage not in self._read:
            return None
        reader.workflow.follow(self._read[writer.stage].workflow)
        files = self._read[writer.stage].files
        spelled = max(files, key=lambda other: likeness(writer.path, other), default="")
        return files.get(writer.path) or (
            files[spelled] if likeness(writer.path, spelled) else None
        )

    def _writer(self, reader: ProgramReader, path: str) -> _Writer | None:
        found = sorted(self._writers(reader, path), key=lambda writer: writer.rank, reverse=True)
        if not found:
            return None
        rivals = (writer for writer in found[1:] if writer.rank[:-1] == found[0].rank[:-1])
        return found[0] if all(_share_saving_code(reader, found[0], r) for r in rivals) else None

    def _writers(self, reader: ProgramReader, path: str) -> Iterator[_Writer]:
        effort = 0
        for candidate in _candidates(reader, path):
            if effort > MAX_EFFORT:
                break
            outputs = _outputs(reader, candidate)
            effort += outputs.effort
            homes = {
                folder.as_posix() for file in (reader.path, candidate) for folder in file.parents
            }
            for written, entry in outputs.written.items():
                stage, agreed = Stage(candidate, entry), likeness(path, written, homes)
                rewrites = (entry, written) in outputs.read_first
                if not agreed or stage in self._waiting or stage == Stage(reader.path):
                    continue
                if rewrites and (reader.path in outputs.modules or candidate in reader.modules):
                    continue  # the reader's own code, which leaves this for its next run
                rank = (
                    agreed,
                    candidate.suffix == reader.path.suffix,
                    commands.arguments(reader, candidate) is not None,
                    not entry,
                    rewrites,
                    _nearness(reader.path, candidate),
                    -len(outputs.written),
                )
                yield _Writer(stage, written, rank, outputs)


def _candidates(reader: ProgramReader, path: str) -> list[Path]:
    if not (name := clue(path)):
        return []
    project, suffix = reader.project, posixpath.splitext(path)[1]
    any_name = ANY_NAME + (suffix if suffix in SAVED_BY else "")
    sought = DATASET + name if path.startswith(DATASET) else name
    # A name that settings gave is spelled in no code, and must not reach the cache.
    if reader.configured and not any(name in code for code in _code_of(reader, reader.modules)):
        # JSON is mostly raw data. Among its writers we look only at a pipeline's own stages.
        is_raw = suffix == ".json" and not commands.recorded(reader, reader.path)
        found = () if is_raw else project.possible_writers(reader.path, any_name)
    elif not (found := project.possible_writers(reader.path, sought)) and commands.recorded(
        reader, reader.path
    ):
        saving = project.possible_writers(reader.path, any_name)
        found = [other for other in saving if commands.arguments(reader, other) is not None]
    others = [other for other in found if other != reader.path or _has_other_entries(reader)]
    return sorted(others, key=lambda other: -_nearness(reader.path, other))[:MAX_CANDIDATES]


def _code_of(reader: ProgramReader, modules: Iterable[Path]) -> Iterator[str]:
    files = (reader.project.load(path) for path in modules if path.suffix)
    return (unit.code for file in files if file for unit in file.units)


def _has_other_entries(reader: ProgramReader) -> bool:
    return any(_uncalled(unit.code) - {reader.entry} for unit in reader.file.units)


@lru_cache(maxsize=64)
def _uncalled(code: str) -> frozenset[str]:
    """The functions and classes that the code defines, and that it never calls by name."""
    calls = re.findall(r"\b(?<!def )(?<!class )(\w++)\(", code)
    return frozenset(re.findall(r"(?m)^(?:def|class) (\w+)", code)).difference(calls)


def _nearness(a: Path, b: Path) -> int:
    return len(set(a.parents) & set(b.parents))


def _outputs(reader: ProgramReader, path: Path) -> Outputs:
    def find() -> Outputs:
        if (program := reader.other(path, None)) is None:
            return Outputs({}, frozenset(), frozenset())
        program.read()
        return Outputs(
            program.written,
            frozenset(program.read_first),
            frozenset(program.modules),
            program.effort,
        )

    return reader.project.remembered((path, *reader.taught.items()), find)


def _share_saving_code(reader: ProgramReader, a: _Writer, b: _Writer) -> bool:
    """Whether two writers may be two ways to start the same code."""
    codes = _code_of(reader, a.outputs.modules & b.outputs.modules)
    return any(word in code for code in codes for word in SAVING_WORDS)
