"""The look-up of a dotted name in the tables."""

import sys
from collections.abc import Mapping
from functools import cache

from tuneaudit.libraries import arrays, boosting, deep_learning, modelling, time_series, tuning
from tuneaudit.libraries.entry import Entry, parse_entry
from tuneaudit.libraries.verbs import Does

__all__ = [
    "Does",
    "Entry",
    "entries",
    "is_family",
    "is_library",
    "look_up",
    "method_entries",
    "names_of",
    "parse_entry",
]


@cache
def _lines() -> Mapping[str, str]:
    """A run needs few of the lines, so each is parsed only when it is looked up."""
    return {
        f"{module}.{name}": line
        for table in (arrays, deep_learning, tuning, modelling, boosting, time_series)
        for module, lines in table.CALLS.items()
        for line, names in lines.items()
        for name in names.split()
    }


@cache
def entries() -> Mapping[str, Entry]:
    """Every built-in entry, by public dotted name."""
    return {dotted: parse_entry(line) for dotted, line in _lines().items()}


def method_entries() -> Mapping[str, Entry]:
    """The entries of the methods of frames and data sets, which take the rows first."""
    lines = arrays.METHODS.items()
    return {name: parse_entry(line) for line, names in lines for name in names.split()}


def names_of(*verbs: Does) -> list[str]:
    """The public dotted names of the built-in entries with these verbs."""
    return [
        dotted for dotted, line in _lines().items() if line.split(" ", 1)[0].rstrip(";") in verbs
    ]


@cache
def _index() -> Mapping[tuple[str, str], str]:
    """Libraries export one thing from several modules, so only package and name must match."""
    index = {}
    for dotted, line in _lines().items():
        package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        index[package, name] = index["", name] = line
    return index


@cache
def is_library(dotted: str) -> bool:
    package = dotted.partition(".")[0]
    return package in _packages() or package in sys.stdlib_module_names


@cache
def _packages() -> frozenset[str]:
    listed = {package for package, _ in _index()} - {"datasets"}  # a common name of users' own
    return arrays.DISPLAYS.union(listed, arrays.LOOKALIKES)


def is_family(module: str) -> bool:
    """Whether all the classes of a module do the same."""
    return f"{module}." in modelling.FAMILIES


@cache
def look_up(dotted: str) -> Entry | None:
    """What the call does. A bare name is one whose import is out of sight."""
    if line := _lines().get(dotted):
        return parse_entry(line)
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    package = arrays.LOOKALIKES.get(package, package)
    if line := _index().get((package, name)):
        return parse_entry(line)
    if package in arrays.DISPLAYS:
        return Entry(Does.REPORT)
    if deep_learning.is_pretrained_network(dotted):
        return parse_entry("model network")
    is_class = name[:1].isupper()
    distinctive = (
        is_class
        or ("_" in name and not name.startswith(("load", "read")))
        or dotted in arrays.BARE_NAMES
    )
    if distinctive and (line := _index().get(("", name))):
        return parse_entry(line)
    module = dotted.removeprefix("tensorflow.")
    for prefix, (of_class, of_function) in modelling.FAMILIES.items():
        if module.startswith(prefix) and (line := of_class if is_class else of_function):
            return parse_entry(line)
    if is_class and package not in arrays.FRAME_LIBRARIES:
        lines = (line for ending, line in modelling.ENDINGS.items() if name.endswith(ending))
        return parse_entry(next(lines, "object"))
    return None
