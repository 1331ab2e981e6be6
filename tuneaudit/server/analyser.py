"""Checks the open documents. One thread uses it, and it knows nothing of the protocol."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tuneaudit.lint.cache import Cache
from tuneaudit.lint.discovery import is_excluded
from tuneaudit.lint.pool import Work
from tuneaudit.lint.settings import SETTINGS_FILES, SettingsError
from tuneaudit.lint.workspace import Workspace
from tuneaudit.report.excerpts import TextOf
from tuneaudit.server.documents import Document
from tuneaudit.server.trees import Trees
from tuneaudit.static.sources.limits import MAX_CODE_BYTES
from tuneaudit.static.sources.reading import Cell, Source, Stamps, stamps
from tuneaudit.workflow.findings import Finding


class Superseded(Exception):
    """The text changed while it was checked."""


class Diagnosis(NamedTuple):
    documents: Mapping[Path, Document]
    findings: list[Finding]
    unparsed: set[str]
    """The URIs of texts that do not parse. What the editor shows for them should stay."""
    text_of: TextOf
    failures: list[str]


class Analyser:
    def __init__(self) -> None:
        self._trees = Trees()
        self.workspace = Workspace(parser=self._trees.parse)
        self.workspace.cache = Cache(None)
        self._parsed: dict[str, str] = {}
        """By URI, the last code that parsed."""
        self._stamps: Stamps = {}

    def diagnose(self, documents: Mapping[Path, Document], stale: Callable[[], bool]) -> Diagnosis:
        """Raises `Superseded` as soon as `stale` says so."""

        def watch(work: Work, total: int) -> Work:
            for done, result in enumerate(work, 1):
                yield result
                if done < total and stale():
                    raise Superseded

        if stale():
            raise Superseded
        workspace, unparsed = self.workspace, self._update(documents)
        findings: list[Finding] = []
        watched = {folder / name for folder in _folders(documents) for name in SETTINGS_FILES}
        self._stamps = stamps(watched)
        try:
            paths = [path for path in documents if not is_excluded(path, workspace.settings)]
            outcome = workspace.check(paths, watch)
            failures = [f"tuneaudit failed on {p}:\n{text}" for p, text in outcome.crashes.items()]
            for top, found in self._by_project(outcome.findings).items():
                self._stamps |= stamps([workspace.baseline(top)])
                new = workspace.new(found, top, workspace.project.text)
                findings += (f for f in new if workspace.shows(f, top) and not _is_syntax(f))
        except SettingsError as error:
            failures = [f"tuneaudit: {error}"]
        read = workspace.project.files_read() - documents.keys()
        self._stamps |= stamps({*read, *(path.parent for path in (*read, *documents))})
        return Diagnosis(documents, findings, unparsed, workspace.project.text, failures)

    def files_changed(self) -> bool:
        """Whether a file or folder that the last diagnosis rests on has changed on disk."""
        return stamps(self._stamps) != self._stamps

    def _update(self, documents: Mapping[Path, Document]) -> set[str]:
        """A text that does not parse is read as it last did. Gives the URIs of those."""
        earlier, self._parsed, unparsed = self._parsed, {}, set()
        self.workspace.unsaved.clear()
        for path, document in documents.items():
            codes = {n: text.code for n, text in document.items()}
            if sum(map(len, codes.values())) > MAX_CODE_BYTES:
                continue  # The file on disk is refused, with the reason.
            problems = self._trees.parse(_source(path, codes)).problems
            broken = {problem.span.cell for problem in problems}
            for number, text in document.items():
                if number in broken and text.uri in earlier:
                    codes[number] = earlier[text.uri]
                    unparsed.add(text.uri)
                elif number in broken:
                    continue
                self._parsed[text.uri] = codes[number]
            self.workspace.unsaved[path] = _source(path, codes)
        self.workspace.refresh()
        return unparsed

    def _by_project(self, findings: Iterable[Finding]) -> dict[Path, list[Finding]]:
        """Each is judged as `check` would from the top of its project."""
        groups: dict[Path, list[Finding]] = {}
        for finding in findings:
            top = self.workspace.project.layout.root(Path(finding.span.filename).parent)
            groups.setdefault(top, []).append(finding)
        return groups


def _source(path: Path, codes: Mapping[int | None, str]) -> Source:
    return Source(path, tuple(Cell(number, code) for number, code in codes.items() if code))


def _is_syntax(finding: Finding) -> bool:
    """The editor's own Python support reports these."""
    return finding.code == "TUN001" and "does not parse" in finding.message


def _folders(paths: Iterable[Path]) -> set[Path]:
    return {folder for path in paths for folder in path.parents}
