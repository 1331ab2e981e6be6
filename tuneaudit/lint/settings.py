"""The settings in force for a path: the nearest file's, under those of the command line."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tuneaudit.lint.codes import chosen
from tuneaudit.lint.options import Options, SettingsError, read_options
from tuneaudit.static.sources.project import absolute
from tuneaudit.static.sources.tree import Patterns
from tuneaudit.workflow.catalogue import DEFAULT_MAX_FITS, RULES, Severity
from tuneaudit.workflow.declarations import Declarations

__all__ = ["SETTINGS_FILES", "Settings", "SettingsError", "SettingsFinder", "settings_for"]

SETTINGS_FILES = (".tuneaudit.toml", "tuneaudit.toml", "pyproject.toml")


class Settings:
    """With no layers, the defaults. A later layer overrides an earlier one."""

    def __init__(self, *layers: Options) -> None:
        self.folder = layers[0].folder if layers else Path.cwd()
        self.codes = frozenset(RULES)
        self.fail_on = Severity.WARNING
        self.force_exclude = False
        self.notes = False
        self.output_format = "full"
        self.baseline: Path | None = None
        self.max_fits = DEFAULT_MAX_FITS
        self.functions: dict[str, str] = {}
        self._excluded: list[Patterns] = []
        self._also_excluded: list[Patterns] = []
        self._per_file: list[tuple[Patterns, tuple[str, ...]]] = []
        self._facts: list[tuple[Patterns | None, Mapping[str, str]]] = []
        for layer in layers:
            self._apply(layer)

    def enabled(self, code: str, filename: str) -> bool:
        return code in self.codes and not any(
            code.startswith(prefixes) and patterns.verdict(Path(filename))
            for patterns, prefixes in self._per_file
        )

    def declared_for(self, program: Path | None) -> Declarations:
        """The facts in force for a program. Of the patterns that match it, a later one wins."""
        columns: dict[str, str] = {}
        for patterns, facts in self._facts:
            if patterns is None or (program and patterns.verdict(absolute(program))):
                columns.update(facts)
        return Declarations(**{fact: name or None for fact, name in columns.items()})

    def excludes(self, path: Path, is_folder: bool) -> bool:
        rules = self._excluded + self._also_excluded
        return any(patterns.verdict(path, is_folder=is_folder) for patterns in rules)

    def _apply(self, layer: Options) -> None:
        start = self.codes if layer.select is None else frozenset()
        self.codes = chosen(start, (layer.select or ()) + layer.extend_select, layer.ignore)
        if layer.exclude is not None:
            self._excluded = [_patterns(layer.folder, layer.exclude)]
        if layer.extend_exclude:
            self._also_excluded.append(_patterns(layer.folder, layer.extend_exclude))
        for pattern, prefixes in (layer.per_file_ignores or {}).items():
            self._per_file.append((_per_file_pattern(layer.folder, pattern), prefixes))
        given = {fact: getattr(layer, fact) for fact in Declarations._fields}
        self._facts.append((None, {fact: name for fact, name in given.items() if name is not None}))
        for pattern, facts in (layer.per_file_facts or {}).items():
            self._facts.append((_per_file_pattern(layer.folder, pattern), facts))
        if layer.baseline is not None:
            self.baseline = absolute(layer.folder / layer.baseline)
        for name in ("fail_on", "force_exclude", "notes", "output_format", "max_fits", "functions"):
            if (value := getattr(layer, name)) is not None:
                setattr(self, name, value)


def _per_file_pattern(folder: Path, pattern: str) -> Patterns:
    """One that starts with `!` matches every other file."""
    return _patterns(folder, ["*.*", pattern] if pattern.startswith("!") else [pattern])


def _patterns(folder: Path, lines: Iterable[str]) -> Patterns:
    """`./old` and the absolute path of `old` both mean that one folder, as `/old` does."""
    own = f"{folder.as_posix()}/"
    anchored = [
        next((f"/{line[len(p) :]}" for p in ("./", own) if line.startswith(p)), line)
        for line in lines
    ]
    return Patterns(folder, anchored)


class SettingsFinder:
    def __init__(
        self, overrides: Sequence[Options] = (), config: Path | None = None, isolated: bool = False
    ) -> None:
        self._overrides = overrides
        self._found: dict[Path, Settings] = {}
        self._search = config is None and not isolated
        layers = []
        if config is not None:
            if (options := read_options(absolute(config))) is None:
                raise SettingsError(f"{config} has no [tool.tuneaudit] table")
            layers.append(options._replace(folder=Path.cwd()))  # As ruff's --config does.
        self._fallback = Settings(*layers, *overrides)

    def __call__(self, folder: Path) -> Settings:
        if not self._search:
            return self._fallback
        if folder not in self._found:
            files = (folder / name for name in SETTINGS_FILES if os.path.isfile(folder / name))
            if options := next(filter(None, map(read_options, files)), None):
                self._found[folder] = Settings(options, *self._overrides)
            else:
                self._found[folder] = self(folder.parent) if folder.name else self._fallback
        return self._found[folder]


def settings_for(path: Path) -> Settings:
    """The settings of a file or folder. Raises `SettingsError`."""
    path = absolute(path)
    return SettingsFinder()(path if path.is_dir() else path.parent)
