"""The graph of first-party imports, read from the text of the files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tuneaudit.lint.settings import SettingsFinder
from tuneaudit.static.sources.outline import (
    INDIRECT,
    JUDGES,
    MATTERS,
    TRAINS,
    Outline,
    imported_files,
    outline,
    reachable,
)
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.project import Project

_FEW = 50


class ImportGraph:
    def __init__(
        self, project: Project, settings: SettingsFinder, known: Mapping[Path, Outline]
    ) -> None:
        self._project = project
        self._settings = settings
        self._known = known
        self._activities: dict[Path, int] = {}
        self._projects: dict[Path, bool] = {}
        self._importers: defaultdict[Path, set[Path]] = defaultdict(set)

    def mattering(self, files: Collection[Path]) -> list[Path]:
        """Those that, with all they import, both train and judge a model."""
        self._explore(files)
        trains, judges, indirect = (
            self._with_importers(
                path for path, activities in self._activities.items() if activities & activity
            )
            for activity in (TRAINS, JUDGES, INDIRECT)
        )
        return [
            path
            for path in files
            if (path in trains and path in judges) or (path in indirect and self._may_start(path))
        ]

    def _may_start(self, path: Path) -> bool:
        """Whether it could start models that it reaches by name. Helpers are read by callers."""
        root = self._project.layout.root(path.parent)
        return not self._importers[path] - {path} and self._has_models(root)

    def importers(self, files: Collection[Path]) -> list[Path]:
        """The other files of their projects that import any of them, directly or not."""
        given = set(files)
        names: defaultdict[Path, set[str]] = defaultdict(set)
        for path in files:
            name = path.parent.name if path.stem == "__init__" else path.stem
            names[self._project.layout.root(path.parent)].add(name)
        others: list[Path] = []
        for root in names:
            rest = [path for path in self._project.files(root) if path not in given]
            if len(names[root]) > _FEW or any(self._may_name(path, names[root]) for path in rest):
                others += rest
        self._explore(others)
        return sorted(self._with_importers(files).intersection(others))

    def _may_name(self, path: Path, names: set[str]) -> bool:
        with suppress(Unreadable):
            data = self._project.data(path)
            return any(not name.isascii() or name.encode() in data for name in names)
        return False

    def _with_importers(self, files: Iterable[Path]) -> set[Path]:
        return reachable(files, self._importers)

    def _has_models(self, root: Path) -> bool:
        if root not in self._projects:
            shapes = map(self._outline, self._project.files(root))
            self._projects[root] = any(shape.activities == MATTERS for shape in shapes)
        return self._projects[root]

    def _explore(self, files: Iterable[Path]) -> None:
        pending = list(files)
        while pending:
            path = pending.pop()
            if path not in self._activities:
                shape = self._outline(path)
                self._activities[path] = shape.activities
                for target in imported_files(self._project.layout, path, shape):
                    self._importers[target].add(path)
                    pending.append(target)

    def _outline(self, path: Path) -> Outline:
        try:
            return self._known.get(path) or outline(
                self._project.read(path), self._settings(path.parent).functions
            )
        except Unreadable:
            return Outline(0, (), ())
