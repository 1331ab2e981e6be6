"""Results kept between runs, in one JSON file for each checked folder.

An entry holds everything its analysis asked about the project, and counts only while each answer is
still the same. A file that fails its checksum, or that another build wrote, counts as empty.
"""

import json
import os
import sys
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xxhash import xxh3_128, xxh3_128_hexdigest

from tuneaudit.lint.comments import Ignore
from tuneaudit.lint.program import Result, Task
from tuneaudit.lint.scores import ScoreCount, Untraced
from tuneaudit.report.files import write_atomically
from tuneaudit.static.sources.outline import Outline
from tuneaudit.static.sources.project import Project
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding, Related
from tuneaudit.workflow.places import Span

_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"  # Tells backup tools that this is a cache.


class Cache:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, results are kept in memory alone."""
        self._folder = folder
        self._shards: dict[Path, dict[str, Any]] = {}
        self._changed: set[Path] = set()

    def get(self, task: Task, project: Project) -> Result | None:
        match self._shard(task.path.parent).get(task.path.name, {}).get(str(task.insist)):
            case [settings, fields] if settings == _settings(task):
                result = _result(*fields)
                if all(project.answer(asked) == answer for asked, answer in result.asked):
                    return result
        return None

    def put(self, task: Task, result: Result) -> None:
        if not result.crash:
            entry = self._shard(task.path.parent).setdefault(task.path.name, {})
            entry[str(task.insist)] = [_settings(task), result[:-1]]
            self._changed.add(task.path.parent)

    def save(self) -> None:
        if self._folder is None:
            return
        with suppress(OSError):  # A read-only checkout is only slower.
            if self._changed and not self._folder.exists():
                self._folder.mkdir(parents=True)
                (self._folder / ".gitignore").write_text("*\n")
                (self._folder / "CACHEDIR.TAG").write_text(_TAG)
            for folder in self._changed:
                present = set(os.listdir(folder))
                body = json.dumps({k: v for k, v in self._shards[folder].items() if k in present})
                write_atomically(
                    _file(self._folder, folder), f"{self._seal(body.encode())}\n{body}"
                )

    def _shard(self, folder: Path) -> dict[str, Any]:
        if folder not in self._shards:
            self._shards[folder] = {}
            if self._folder is not None:
                with suppress(OSError):
                    seal, _, body = _file(self._folder, folder).read_bytes().partition(b"\n")
                    if seal.strip() == self._seal(body).encode():
                        self._shards[folder] = json.loads(body)
        return self._shards[folder]

    def _seal(self, body: bytes) -> str:
        return xxh3_128_hexdigest(self._build + body)

    @cached_property
    def _build(self) -> bytes:
        """Our own code and the parsers' versions. Installs from git share a version number."""
        files = sorted(Path(__file__).parent.parent.rglob("*.py"))
        if (libcst := find_spec("libcst")) and libcst.origin:
            files += Path(libcst.origin).parent.glob("_version.py")
        digest = xxh3_128(sys.version.encode())
        for file in files:
            digest.update(file.read_bytes())
        return digest.digest()


def _file(cache: Path, folder: Path) -> Path:
    return cache / xxh3_128_hexdigest(os.fsencode(folder))


def _settings(task: Task) -> list[object]:
    return [task.max_fits, task.functions, *task.declared]


def _result(
    findings: Any, silenced: int, ignores: Any, used: Any, shape: Any, scores: Any, asked: Any
) -> Result:
    return Result(
        tuple(_finding(*fields) for fields in findings),
        silenced,
        tuple(Ignore(Span(*span), *rest) for span, *rest in ignores),
        tuple(Ignore(Span(*span), *rest) for span, *rest in used),
        shape and Outline(shape[0], tuple(map(tuple, shape[1])), tuple(shape[2])),
        _scores(*scores),
        tuple((tuple(question), answer) for question, answer in asked),
    )


def _scores(traced: int, shared: Any, untraced: Any) -> ScoreCount:
    lost = (Untraced(Span(*span), gap, at and Span(*at)) for span, gap, at in untraced)
    return ScoreCount(traced, tuple(Span(*span) for span in shared), tuple(lost))


def _finding(
    code: str, severity: int, message: str, span: Any, label: str, related: Any, *rest: Any
) -> Finding:
    story = tuple(Related(Span(*place), text) for place, text in related)
    return Finding(code, Severity(severity), message, Span(*span), label, story, *rest)
