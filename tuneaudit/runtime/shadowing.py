"""Keeps a program's own modules apart from those of the same name that tuneaudit imports.

Under `python`, a `statistics.py` beside the script hides the standard one. The program must get
its own, and tuneaudit the standard one, though they share `sys.modules`.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import BuiltinImporter, FrozenImporter, PathFinder
from types import ModuleType

_folders: list[str] = []
_shadowed: set[str] = set()
_set_aside: dict[str, ModuleType] = {}


def put_first_on_path(folder: str) -> None:
    """Makes `folder` the first place that the program's imports look, as Python does."""
    sys.path[:1] = []
    names = {entry.removesuffix(".py") for entry in os.listdir(folder) if "." not in entry[:-3]}
    for name in names - {"__main__", "tuneaudit"}:
        if BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name):
            continue
        own, other = PathFinder.find_spec(name, [folder]), PathFinder.find_spec(name)
        if own and own.origin and other and other.origin not in (None, own.origin):
            _shadowed.add(name)
    sys.path.insert(0, folder)
    _folders.append(folder)
    _exchange()


@contextmanager
def own_imports() -> Iterator[None]:
    """Imports in this block do not see the program's modules that hide others."""
    if not (_shadowed and _folders and _folders[-1] in sys.path):
        yield
        return
    folder = _folders.pop()
    position = sys.path.index(folder)
    del sys.path[position]
    _exchange()
    try:
        yield
    finally:
        _exchange()
        sys.path.insert(position, folder)
        _folders.append(folder)


def _exchange() -> None:
    loaded = [name for name in sys.modules if name.partition(".")[0] in _shadowed]
    taken = {name: sys.modules.pop(name) for name in loaded}
    sys.modules.update(_set_aside)
    _set_aside.clear()
    _set_aside.update(taken)
