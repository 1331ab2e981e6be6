"""Checks a set of paths: which files to analyse, and which of their findings to report."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tuneaudit.lint.cache import Cache
from tuneaudit.lint.comments import story, unused
from tuneaudit.lint.discovery import discover, is_excluded
from tuneaudit.lint.imports import ImportGraph
from tuneaudit.lint.pool import Pool, Work
from tuneaudit.lint.program import Result, Task
from tuneaudit.lint.scores import ScoreCount, total
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.static.sources.outline import MATTERS, Outline
from tuneaudit.static.sources.project import Project
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

Watcher = Callable[[Work, int], Work]
"""Is given the analyses to come and their number. It may show progress, or raise to cancel."""


def unwatched(work: Work, count: int) -> Work:
    return work


class Outcome(NamedTuple):
    files: list[Path]
    findings: list[Finding]
    """In a fixed order, notes included."""
    silenced: int
    crashes: dict[Path, str]
    scores: ScoreCount


class Checker:
    """One run. Files are read once, so checking again after an edit takes a new `Project`."""

    def __init__(
        self,
        settings: SettingsFinder,
        project: Project,
        cache: Cache | None = None,
        watch: Watcher = unwatched,
    ) -> None:
        self._settings = settings
        self._project = project
        self._cache = cache
        self._watch = watch
        self._pool = Pool(project)
        self._results: dict[Path, Result] = {}
        self._outlines: dict[Path, Outline] = {}

    def check(self, paths: Sequence[Path]) -> Outcome:
        """`paths` are absolute."""
        files, findings = discover(paths, self._settings)
        with closing(self._pool):
            self._run(files)
            graph = ImportGraph(self._project, self._settings, self._outlines)
            quiet = [path for path, shape in self._outlines.items() if shape.activities != MATTERS]
            dependents = self._dependents(graph, files, set(paths))
            self._run(graph.mattering(quiet + dependents), insist=True)
        if self._cache:
            self._cache.save()
        return Outcome(
            files,
            self._chosen(findings + self._gathered(set(files))),
            sum(self._results[path].silenced for path in files),
            {path: result.crash for path, result in sorted(self._results.items()) if result.crash},
            total({path: result.scores for path, result in self._results.items()}, set(files)),
        )

    def _dependents(self, graph: ImportGraph, files: list[Path], named: set[Path]) -> list[Path]:
        """A fault may show only in the callers of a helper, or the readers of a stage's files."""
        roots = {path: self._project.layout.root(path.parent) for path in files}
        whole = {root for root in set(roots.values()) if named & {root, *root.parents}}
        partial = [path for path in files if roots[path] not in whole]
        readers = (reader for path in partial for reader in self._project.possible_readers(path))
        return [
            path
            for path in sorted({*graph.importers(partial), *readers})
            if path not in self._results and not is_excluded(path, self._settings)
        ]

    def _run(self, files: Iterable[Path], insist: bool = False) -> None:
        pending = []
        for path in files:
            task = Task.under(self._settings(path.parent), path, insist=insist)
            if self._cache and (result := self._cache.get(task, self._project)):
                self._keep(task, result)
            else:
                pending.append(task)
        for task, result in self._watch(self._pool.run(pending), len(pending)):
            self._keep(task, result)
            if self._cache:
                self._cache.put(task, result)

    def _keep(self, task: Task, result: Result) -> None:
        self._results[task.path] = result._replace(asked=())
        if result.outline:
            self._outlines[task.path] = result.outline

    def _gathered(self, files: Collection[Path]) -> list[Finding]:
        used = {ignore for result in self._results.values() for ignore in result.used}
        findings = []
        for path, result in sorted(self._results.items()):
            for finding in result.findings:
                places = {Path(span.filename) for span in story(finding)}
                if not places.isdisjoint(files) or (
                    path in files and not all(is_excluded(p, self._settings) for p in places)
                ):
                    findings.append(finding)
            if path in files:
                findings += unused(result.ignores, used)
        return findings

    def _chosen(self, findings: list[Finding]) -> list[Finding]:
        """One for each code and cause, however many programs reach it: the most severe."""
        kept: dict[tuple[Span, str], Finding] = {}
        for finding in sorted(
            findings, key=lambda finding: (-finding.severity, not finding.fixable)
        ):
            filename = finding.span.filename
            if self._settings(Path(filename).parent).enabled(finding.code, filename):
                kept.setdefault((finding.span, finding.code), finding)
        return sorted(
            kept.values(), key=lambda f: (f.span[0], f.span.cell or 0, f.span[2:], f.code)
        )
