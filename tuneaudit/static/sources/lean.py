"""Cheaper parsing, by means that are safe only in a process that runs no one else's code.

libcst's nodes are frozen dataclasses that validate themselves. Generating their methods is 40% of
its import, and freezing and validating are 40% of parsing. Neither helps with a tree that the
parser built and that nothing changes. If libcst defines its nodes another way, this has no effect.
"""

from __future__ import annotations

import dataclasses
import gc
import sys
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tuneaudit.static.sources.parsing import ParsedFile
    from tuneaudit.static.sources.reading import Source

_dataclass = dataclasses.dataclass


def parse(source: Source, between_programs: bool) -> ParsedFile:
    import_libcst()
    from tuneaudit.static.sources import parsing

    if not between_programs:
        return parsing.parse(source)
    # The last analysis is freed first, so its memory is reused while the CPU has it cached.
    gc.collect()
    file = parsing.parse(source)
    # A tree has no cycles, so counting references frees it, and the collector need never walk it.
    gc.freeze()
    return file


def import_libcst() -> None:
    if "libcst" in sys.modules:
        return
    dataclasses.dataclass = _lean_dataclass
    try:
        import_module("libcst")
    finally:
        dataclasses.dataclass = _dataclass


def _lean_dataclass(cls: type | None = None, /, **options: Any) -> Any:
    if cls is None:
        return partial(_lean_dataclass, **options)
    if any(base.__name__ == "CSTNode" for base in cls.__mro__):
        # Nodes have their own __eq__ and __repr__, so generated ones would be thrown away.
        options |= {"frozen": False, "eq": False, "repr": False}
        if cls.__name__ == "CSTNode":
            # Its __eq__ and __hash__ go by identity, as `object`'s do without a Python call.
            for name in vars(cls).keys() & {"__post_init__", "__eq__", "__hash__"}:
                delattr(cls, name)
    return _dataclass(cls, **options)
