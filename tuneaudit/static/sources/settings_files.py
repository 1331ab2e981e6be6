"""Settings files as plain data. Nothing in them is run, and no tag makes an object."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tuneaudit.static.sources.limits import (
    MAX_SETTINGS_BYTES,
    MAX_SETTINGS_DEPTH,
    MAX_SETTINGS_VALUES,
)
from tuneaudit.static.sources.problems import Unreadable

UNKNOWN = ...
"""Stands for a value that only running code could make."""


def parse_settings(path: Path, data: bytes) -> object:
    """Raises `Unreadable`, whose cause never quotes the file: it may hold secrets."""
    if len(data) > MAX_SETTINGS_BYTES:
        raise _refusal(f"is larger than the limit of {MAX_SETTINGS_BYTES // 1000} kB")
    parse = _PARSERS.get(path.suffix.lower(), _lines if path.name == "Makefile" else _yaml)
    try:
        content = parse(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _refusal(
            f"is malformed{_where(error)}", "Correct its syntax, and save it as UTF-8."
        ) from error
    _check_extent(content)
    return {} if content is None else content


def _where(error: BaseException) -> str:
    """The line at which a parser stopped, if it says."""
    cause = error.__cause__ or error
    mark = getattr(cause, "problem_mark", None)
    line = mark.line + 1 if mark else getattr(cause, "lineno", None)
    return f" at line {line}" if line else ""


def _refusal(cause: str, remedy: str = "Move the data out of it.") -> Unreadable:
    return Unreadable(cause, remedy)


def _too_many() -> Unreadable:
    return _refusal(f"holds more than the limit of {MAX_SETTINGS_VALUES:,} values")


def _too_deep() -> Unreadable:
    return _refusal(f"nests deeper than the limit of {MAX_SETTINGS_DEPTH}")


def _check_extent(content: object) -> None:
    level, count = [content], 0
    for _ in range(MAX_SETTINGS_DEPTH):
        inner = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [member for members in inner for member in members]
        if (count := count + len(level)) > MAX_SETTINGS_VALUES:
            raise _too_many()
        if not level:
            return
    raise _too_deep()


def _yaml(text: str) -> object:
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_multi_constructor("", lambda loader, tag, node: UNKNOWN)
    try:
        _check_events(yaml.parse(text, Loader))
        content = next(yaml.load_all(text, Loader), None)
    except (yaml.YAMLError, TypeError, KeyError, AttributeError) as error:  # as for `!!bool maybe`
        raise ValueError from error
    if isinstance(content, dict) and (package := re.match(r"\s*#\s*@package\s+(\S+)", text)):
        content["@package"] = package[1]
    return content


def _check_events(events: Iterable[Any]) -> None:
    """Bound depth and size before anything is built, as aliases can multiply or recur."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    count = 0
    for event in events:
        kind = type(event).__name__
        if kind == "AliasEvent" and any(event.anchor == anchor for anchor, _ in opened):
            raise _refusal("refers to itself", "Remove the recursive alias.")
        if kind in ("MappingEndEvent", "SequenceEndEvent"):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            opened.append((event.anchor, count))
        count += sizes.get(event.anchor, 1) if kind == "AliasEvent" else 1
        if count > 2 * MAX_SETTINGS_VALUES:  # keys are events too
            raise _too_many()
        if len(opened) > MAX_SETTINGS_DEPTH:
            raise _too_deep()


def _toml(text: str) -> object:
    import tomllib

    return tomllib.loads(text)


def _ini(text: str) -> object:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError from error
    return {name: dict(section) for name, section in parser.items()}


def _lines(text: str) -> object:
    return text.replace("\\\n", " ").splitlines()


_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": _toml,
    **dict.fromkeys((".ini", ".cfg", ".conf"), _ini),
}
