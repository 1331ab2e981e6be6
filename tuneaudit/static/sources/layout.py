"""Which first-party file an import names."""

import os
import sys
from pathlib import Path

_ROOT_MARKS = frozenset((".git", "pyproject.toml", "setup.py", "setup.cfg", "tuneaudit.toml"))


class Layout:
    """Answers from folder listings, each of which is read once."""

    def __init__(self) -> None:
        self._listings: dict[Path, frozenset[str]] = {}
        self._roots: dict[Path, Path] = {}
        self._search_paths: dict[Path, list[Path]] = {}

    def root(self, folder: Path) -> Path:
        """The top of the project that holds a folder."""
        if folder not in self._roots:
            self._roots[folder] = self._find_root(folder)
        return self._roots[folder]

    def resolve(self, importer: Path, module: str, level: int) -> Path | None:
        parts = module.split(".") if module else []
        if level:
            if level > len(importer.parents):
                return None
            return self._descend(importer.parents[level - 1], parts)
        if not parts or parts[0] in sys.stdlib_module_names:
            return None
        namespace = None
        for folder in self._search_path(importer.parent):
            found = self._descend(folder, parts)
            if found is None or found == importer:  # xgboost.py does not mean itself by xgboost.
                continue
            if found.suffix == ".py":
                return found
            namespace = namespace or found
        return namespace

    def listing(self, folder: Path) -> list[Path]:
        names = sorted(self._names(folder))
        return [folder / name for name in names if name.endswith((".py", ".yaml", ".yml"))]

    def _find_root(self, folder: Path) -> Path:
        lineage = (folder, *folder.parents)
        for candidate in lineage:
            if self._names(candidate) & _ROOT_MARKS:
                return candidate
        # With nothing to mark the top, it is where the command was run, or above the package.
        here = Path.cwd()
        if here in lineage and here not in (Path.home(), lineage[-1]):
            lineage = lineage[lineage.index(here) :]
        return next((f for f in lineage if "__init__.py" not in self._names(f)), folder)

    def _search_path(self, folder: Path) -> list[Path]:
        if folder not in self._search_paths:
            lineage = [folder, *folder.parents]
            lineage = lineage[: lineage.index(self.root(folder)) + 1]
            if "__init__.py" in self._names(lineage[-1]):
                lineage.append(lineage[-1].parent)
            # Inside a package, an absolute import means a sibling only as a last resort.
            lineage.sort(key=lambda candidate: "__init__.py" in self._names(candidate))
            sources = [top / "src" for top in lineage if "src" in self._names(top)]
            self._search_paths[folder] = lineage + sources
        return self._search_paths[folder]

    def _descend(self, folder: Path, parts: list[str]) -> Path | None:
        for depth, part in enumerate(parts, 1):
            names = self._names(folder)
            is_package = part in names and "__init__.py" in self._names(folder / part)
            if depth == len(parts) and not is_package and f"{part}.py" in names:
                return folder / f"{part}.py"
            if part not in names:
                return None
            folder /= part
        names = self._names(folder)
        if "__init__.py" in names:
            return folder / "__init__.py"
        return folder if self._holds_code(folder) else None

    def _holds_code(self, folder: Path) -> bool:
        """A folder of data or saved models that shares a library's name is not a package."""
        names = self._names(folder)
        return any(name.endswith(".py") for name in names) or any(
            inner.endswith(".py")
            for name in names
            if name.isidentifier()
            for inner in self._names(folder / name)
        )

    def _names(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]


def absolute(path: Path | str) -> Path:
    """Without resolving links, so that a finding names the file as the user does."""
    name = os.path.abspath(path)
    return path if isinstance(path, Path) and str(path) == name else Path(name)
