"""A project as it stands in an editor or on disk. `check` and the language server both use it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tuneaudit.lint.cache import Cache
from tuneaudit.lint.driver import Checker, Outcome, Watcher, unwatched
from tuneaudit.lint.options import Options
from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.report.excerpts import TextOf
from tuneaudit.static.sources.project import Parser, Project
from tuneaudit.static.sources.reading import Source
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding

if TYPE_CHECKING:
    from tuneaudit.lint.fixing import TextEdit

DEFAULT_BASELINE = "tuneaudit-baseline.json"


class Workspace:
    """Results are kept between checks, and reused while nothing that they rest on has changed."""

    def __init__(
        self,
        overrides: Sequence[Options] = (),
        config: Path | None = None,
        isolated: bool = False,
        parser: Parser | None = None,
    ) -> None:
        """Raises `SettingsError`, as does any method that reads a settings file or a baseline."""
        self._overrides, self._config, self._isolated = overrides, config, isolated
        self._parser = parser
        self.cache: Cache | None = None
        self.unsaved: dict[Path, Source | bytes] = {}
        """What stands in for the files on disk. A change takes effect at the next `refresh`."""
        self.refresh()

    def refresh(self) -> None:
        """Forget what was read, so that the next check sees the files as they are then."""
        self.settings = SettingsFinder(self._overrides, self._config, self._isolated)
        self.project = Project(dict(self.unsaved), parser=self._parser)

    def check(self, paths: Sequence[Path], watch: Watcher = unwatched) -> Outcome:
        """`paths` are absolute. The findings include notes, and those in the baseline."""
        return Checker(self.settings, self.project, self.cache, watch).check(paths)

    def baseline(self, folder: Path) -> Path:
        """The baseline for a check that is run from this folder. It need not exist."""
        return self.settings(folder).baseline or self.project.layout.root(folder) / DEFAULT_BASELINE

    def new(self, findings: Sequence[Finding], folder: Path, text_of: TextOf) -> Sequence[Finding]:
        """Those that the baseline does not excuse."""
        file = self.baseline(folder)
        if not self.settings(folder).baseline and (self._isolated or not file.exists()):
            return findings
        from tuneaudit.lint.baseline import new_findings

        return new_findings(file, findings, text_of)

    def fails(self, finding: Finding) -> bool:
        return finding.severity >= self.settings(Path(finding.span.filename).parent).fail_on

    def shows(self, finding: Finding, folder: Path) -> bool:
        """Notes are shown only if they are asked for."""
        named = (code for o in self._overrides for code in (*(o.select or ()), *o.extend_select))
        wanted = self.settings(folder).notes or finding.code in named or self.fails(finding)
        return wanted or finding.severity > Severity.NOTE

    def edits(self, finding: Finding) -> list[TextEdit]:
        """The safe fix for a finding. Raises `Refusal` if there is none."""
        from tuneaudit.lint.fixing import edits_for

        path = Path(finding.span.filename)
        return edits_for(self.project.read(path), finding, self.settings(path.parent), self.project)
