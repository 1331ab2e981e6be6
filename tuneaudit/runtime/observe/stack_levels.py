"""Corrects the libraries that count their own frames to point a warning at the user's line.

They would stop counting at a trampoline, which `warnings` then steps over.
"""

import os
import sys
from types import FrameType

from tuneaudit.runtime.observe.targets import HotTarget
from tuneaudit.runtime.observe.trampoline import PREFIX


class _Recount:
    def __init__(self, package: str) -> None:
        self.package = package

    def returned(self, counted: int) -> int:
        home = os.path.join(sys.modules[self.package].__path__[0], "")
        frame: FrameType | None = sys._getframe(2)
        level = 1
        while frame and frame.f_code.co_filename.startswith((home, PREFIX)):
            level += not frame.f_code.co_filename.startswith(PREFIX)
            frame = frame.f_back
        return level

    def unwound(self) -> None: ...


def stack_level(package: str) -> HotTarget:
    """The target for a function that gives the `stacklevel` of the first caller from outside."""
    recount = _Recount(package)
    return HotTarget(lambda scope, values: recount, always=True)
