"""Finds the source behind an audit of part of a program, for the linter to read."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tuneaudit.lint.settings import Settings
from tuneaudit.runtime import cells
from tuneaudit.runtime.interpret.journal import Journal
from tuneaudit.runtime.recent import Recent
from tuneaudit.static.sources.reading import Stamps, stamps
from tuneaudit.workflow.events import Fit

if TYPE_CHECKING:
    from tuneaudit.lint.api import LintedSource

_MOST_FILES = 4


class _Linted(NamedTuple):
    source: LintedSource
    settings: object
    stamps: Stamps
    """Of the code and the settings files that it rests on."""


_linted: Recent[Path, _Linted] = Recent(16)
"""A test suite audits one file again and again."""


def lint_traced_code(
    journal: Journal, start: Path | None, settings: Settings
) -> list[LintedSource]:
    """Lints the files that led to each fit, from `start` inwards, until the fit has been read.

    A notebook is read as the cells that have run. If any such code has no file, nothing is read.
    """
    fits = {e.site: e for e in journal.events if isinstance(e, Fit)}.values()
    homes = {fit.site.span().filename for fit in fits}
    if not all(Path(home).is_file() or cells.history(home) for home in homes):
        return []
    sources: list[LintedSource] = []
    tried: set[str] = set()
    for fit in fits:
        files = [site.span().filename for site in (*fit.context.calls, fit.site)]
        first = files.index(str(start)) if str(start) in files else 0
        for file in files[first:]:
            if file in tried or len(tried) >= _MOST_FILES or files[-1] in _files_of(sources):
                continue
            tried.add(file)
            sources += _lint(Path(file), settings)
    if not fits and start:
        sources += _lint(start, settings)
    return sources


def _files_of(sources: list[LintedSource]) -> set[str]:
    return {fit.site.span().filename for source in sources for fit in source.workflow.of(Fit)}


def _lint(path: Path, settings: Settings) -> Iterator[LintedSource]:
    from tuneaudit.lint.api import lint_source

    if ran := cells.history(str(path)):
        yield lint_source(path, ran, settings)
    elif path.is_file():
        known, key = _linted.get(path), _key(settings, path)
        stale = known and stamps(known.stamps) != known.stamps
        if known is None or stale or known.settings != key:
            source = lint_source(path, None, settings)
            known = _linted.put(path, _Linted(source, key, stamps({path, *source.files})))
        yield known.source


def _key(settings: Settings, path: Path) -> object:
    return settings.codes, settings.max_fits, settings.functions, settings.declared_for(path)
