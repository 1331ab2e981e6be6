"""One layer of settings, from a file or the command line, checked key by key."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tuneaudit.lint.codes import did_you_mean, prefix_of
from tuneaudit.static.sources.tree import is_pattern
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.declarations import Declarations

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")
LEVELS = {str(severity): severity for severity in reversed(Severity)}


class SettingsError(Exception):
    """Something the user has to correct. The message names the file and the key."""


class Options(NamedTuple):
    """None stands for a key that was not given. Rule selectors are held as prefixes."""

    folder: Path
    """Paths and patterns are relative to this."""
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    force_exclude: bool | None = None
    per_file_ignores: Mapping[str, tuple[str, ...]] | None = None
    fail_on: Severity | None = None
    output_format: str | None = None
    notes: bool | None = None
    baseline: str | None = None
    max_fits: int | None = None
    functions: Mapping[str, str] | None = None
    target: str | None = None
    group: str | None = None
    time: str | None = None
    per_file_facts: Mapping[str, Mapping[str, str]] | None = None


def checked(table: object, folder: Path, where: str) -> Options:
    """Options from a table of keys. `where` shows a key in a message, in place of its `{}`."""
    if not isinstance(table, dict):
        raise SettingsError(f"{where.replace('{}', 'tuneaudit')} must be a table")
    values = {}
    for key, value in table.items():
        try:
            if key not in _READERS:
                hint = did_you_mean(key, _READERS) or f"the settings are {', '.join(_READERS)}"
                raise ValueError(f"not a setting; {hint}")
            values[key.replace("-", "_")] = _READERS[key](value)
        except ValueError as error:
            raise SettingsError(f"{where.replace('{}', key)}: {error}") from error
    return Options(folder, **values)


def read_options(file: Path) -> Options | None:
    """None for a pyproject.toml that has no table of ours."""
    try:
        text = file.read_text("utf-8-sig")
        if file.name == "pyproject.toml" and "tuneaudit" not in text:
            return None
        import tomllib

        document = tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise SettingsError(f"{file} cannot be read: {error}") from error
    where = f"{file}: `{{}}`"
    match document:
        case {"tool": {"tuneaudit": table}}:
            return checked(table, file.parent, where)
    return None if file.name == "pyproject.toml" else checked(document, file.parent, where)


def _strings(value: object) -> tuple[str, ...]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(value)
    example = f', as in ["{value}"]' if isinstance(value, str) else ""
    raise ValueError(f"expected a list of strings{example}")


def _selectors(value: object) -> tuple[str, ...]:
    return tuple(map(prefix_of, _strings(value)))


def _pattern(text: str) -> str:
    text = text.replace(os.sep, "/")
    if not is_pattern(text):
        raise ValueError(f"`{text}` is not a valid pattern")
    return text


def _patterns(value: object) -> tuple[str, ...]:
    return tuple(map(_pattern, _strings(value)))


def _of_type(kind: type, described: str) -> Callable[[object], Any]:
    def read(value: object) -> object:
        if type(value) is not kind:
            raise ValueError(f"expected {described}, not {value!r}")
        return value

    return read


def _one_of(choices: Mapping[str, object]) -> Callable[[object], object]:
    def read(value: object) -> object:
        if not isinstance(value, str) or value not in choices:
            hint = did_you_mean(str(value), choices) or f"choose from {', '.join(choices)}"
            raise ValueError(f"`{value}` is not a choice; {hint}")
        return choices[value]

    return read


def _count(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError(f"expected a whole number above 0, not {value!r}")
    return value


def _per_file(value: object) -> dict[str, tuple[str, ...]]:
    return {_pattern(pattern): _selectors(codes) for pattern, codes in _table(value).items()}


def _per_file_facts(value: object) -> dict[str, dict[str, str]]:
    return {_pattern(pattern): _facts(pattern, facts) for pattern, facts in _table(value).items()}


def _facts(pattern: str, table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise ValueError(f'`{pattern}` needs a table, as in {{ time = "date" }}')
    for fact in table:
        if fact not in Declarations._fields:
            known = Declarations._fields
            hint = did_you_mean(fact, known) or f"the facts are {', '.join(known)}"
            raise ValueError(f"`{fact}` cannot be declared; {hint}")
    return {fact: _column(name) for fact, name in table.items()}


def _functions(value: object, prefix: str = "") -> dict[str, str]:
    from tuneaudit.libraries.table import parse_entry

    lines: dict[str, str] = {}
    for key, line in _table(value).items():
        if isinstance(line, dict):  # TOML reads a dotted name without quotes as nested tables.
            lines |= _functions(line, f"{prefix}{key}.")
            continue
        try:
            parse_entry(_string(line))
        except ValueError as error:
            raise ValueError(f"`{prefix}{key}`: {error}") from error
        lines[prefix + key] = line
    return lines


_table = _of_type(dict, "a table")
_string = _of_type(str, "a string")
_column = _of_type(str, "the name of one column")
_boolean = _of_type(bool, "true or false")

_READERS: dict[str, Callable[[object], Any]] = {
    "select": _selectors,
    "extend-select": _selectors,
    "ignore": _selectors,
    "exclude": _patterns,
    "extend-exclude": _patterns,
    "force-exclude": _boolean,
    "per-file-ignores": _per_file,
    "fail-on": _one_of(LEVELS),
    "output-format": _one_of({name: name for name in FORMATS}),
    "notes": _boolean,
    "baseline": _string,
    "max-fits": _count,
    "functions": _functions,
    **dict.fromkeys(Declarations._fields, _column),
    "per-file-facts": _per_file_facts,
}
