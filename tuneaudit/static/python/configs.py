"""Settings files and environment variables as values."""

import posixpath
import re
from pathlib import Path

from tuneaudit.static.constants import absent, default, string
from tuneaudit.static.placeholders import path_of, text_of, wildcards
from tuneaudit.static.python import containers, paths, strings
from tuneaudit.static.python.handlers import handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.state import Call
from tuneaudit.static.values import MAX_NESTING, NONE, Config, Const, Dict, Option, Seq, Value
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.secrets import is_secret_name

_SETTINGS_NAME = re.compile(r"conf|cfg|param|setting|option|schema|args", re.IGNORECASE)
_USUAL_FOLDERS = (".", "config", "configs", "conf")
_USUAL_NAMES = ("params", "config")
_REFERENCE = re.compile(r"\$\{([^${}]*)\}")
MAX_REFERENCES = 20
"""How many `${...}` references are followed for one value."""


def as_value(content: object, *, fixed: bool = True, key: object = None) -> Value:
    """Plain data as a value. Unless it is `fixed`, a run may override each part."""
    match content:
        case dict():
            return Config({k: as_value(item, fixed=fixed, key=k) for k, item in content.items()})
        case list():
            items = Seq([])
            shown = content[: containers.MAX_ITEMS + 1]
            containers.extend(
                items, [as_value(item, fixed=fixed, key=key) for item in shown], exact=True
            )
            return items
        case str() if isinstance(key, str) and is_secret_name(key):
            return secret(key, content)
        case str() | bool() | None:
            found = Const(content[: strings.MAX_TEXT] if isinstance(content, str) else content)
        case int() | float() if abs(content) < 1e100:
            found = Const(content)
        case _:
            return Option()
    return found if fixed else default(found, object())


def secret(name: str, text: str) -> Option:
    """A password or key, which no finding can quote. It is unknown, but equal to its copies."""
    hidden = Option(name)
    hidden.token = ("secret", hash(text))
    return hidden


def names_settings(path: str) -> bool:
    return _SETTINGS_NAME.search("/".join(wildcards(path).split("/")[-2:])) is not None


def content(machine: Machine, file: Path, site: Site | None) -> object:
    """The plain data in a file, or None. A refusal is reported at `site`."""
    try:
        found = machine.project.settings(file)
    except Unreadable as refusal:
        if site:
            machine.cut_short.setdefault(f"the settings file `{file.name}` {refusal.cause}", site)
        return None
    return found


def read(machine: Machine, where: Value | None, site: Site | None) -> Value | None:
    """The settings in the project's file at a path, if there is one."""
    path = path_of(where) or "\0"
    known = path.rpartition("\0")[2].lstrip("/") if "\0" in path else path
    for file in machine.places_of(known) if posixpath.splitext(known)[1] else ():
        if (found := content(machine, file, site)) is not None:
            machine.configured = True
            machine.settings_read += 1
            return as_value(found)
    return None


def read_or_guess(machine: Machine, where: Value | None, site: Site) -> Value:
    """Where the path is unknown, the project's only usual settings file gives the defaults."""
    if found := read(machine, where, site):
        return found
    if (path_of(where) or "\0").endswith("\0"):
        root = machine.project.layout.root(machine.path.parent)
        files = (file for name in _USUAL_FOLDERS for file in machine.project.listing(root / name))
        usual = [file for file in files if file.stem in _USUAL_NAMES and file.suffix != ".py"]
        if len(usual) == 1 and (plain := content(machine, usual[0], None)) is not None:
            machine.configured = True
            return as_value(plain, fixed=False)
    return Option()


def as_config(value: Value | None) -> Value:
    """A dictionary whose keys also read as attributes, at any depth."""
    return _boxed(value, MAX_NESTING) if isinstance(value, Dict) else value or Config()


def _boxed(table: Dict, depth: int) -> Config:
    box = Config()
    containers.merged(box, table)
    for key, item in table.entries.items():
        if type(item) is Dict and depth:
            box.entries[key] = _boxed(item, depth - 1)
    return box


def overlaid(base: Value, other: Value, depth: int = 12) -> Value:
    """`base` with the settings of `other`, group by group."""
    if not (isinstance(base, Dict) and isinstance(other, Dict) and depth):
        return base if isinstance(base, Dict) and isinstance(other, Option) else other
    result = Config(dict(base.entries))
    for key, item in other.entries.items():
        result.entries[key] = overlaid(result.entries.get(key, NONE), item, depth - 1)
    return result


def nested(dotted: str, value: Value) -> Value:
    """`value` under a key such as `model.params`."""
    for key in reversed(dotted.split(".") if dotted else []):
        value = Config({key: value})
    return value


def select(group: Value, dotted: str) -> Value | None:
    found: Value | None = group
    for key in dotted.split("."):
        found = found.entries.get(key) if isinstance(found, Dict) else None
    return found


def interpolate(root: Value) -> Value:
    """Resolve the `${a.b}` references of OmegaConf, Kedro and DVC, in place."""
    groups, seen = [root], {root}
    for group in groups:
        if isinstance(group, Dict):
            group.entries = {k: resolved(v, root, group) for k, v in group.entries.items()}
        elif isinstance(group, Seq):
            group.items = [resolved(item, root, group) for item in group.items]
        fresh = [item for item in group.members() if item not in seen]
        seen.update(fresh)
        groups += fresh
    return root


def resolved(value: Value, root: Value, group: Value) -> Value:
    """One value with its references resolved. A circular one is unknown."""
    text, sources = string(value), [value]
    if text is None or "${" not in text:
        return value
    for _ in range(MAX_REFERENCES):
        if not (reference := _REFERENCE.search(text)):
            return paths.like(text, *sources)
        sources.append(target := _referent(reference[1].strip(), root, group))
        if reference[0] == text and "${" not in (string(target) or ""):
            return target
        text = (text[: reference.start()] + text_of(target) + text[reference.end() :])[
            : strings.MAX_TEXT
        ]
    return Option()


def _referent(name: str, root: Value, group: Value) -> Value:
    resolver, colon, argument = name.partition(":")
    if not colon:
        return select(group if name.startswith(".") else root, name.lstrip(".")) or Option()
    if argument == "runtime.cwd":
        return Const(".")
    fallback = argument.partition(",")[2].strip(" '\"")
    return default(Const(fallback), name) if resolver.endswith("env") and fallback else Option()


def _variable(machine: Machine, name: str | None) -> Value:
    found = Option()
    found.variable = name or ""
    known = machine.shared.setdefault("os", Config()).entries
    return known.setdefault(name, found) if name else found


@handles("os", "getenv")
@handles("os.environ", "get setdefault")
def _environment(machine: Machine, name: str, call: Call) -> Value:
    variable, fallback = string(call.get(0, "key")), call.get(1, "default")
    if fallback is None or absent(fallback):
        return _variable(machine, variable)
    return default(fallback, ("environment", variable))
