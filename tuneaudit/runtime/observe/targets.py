"""The form in which an adapter says which calls are observed, and by which handler."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from enum import Enum, auto
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tuneaudit.runtime.observe.calls import ObservedCall, TraceScope
    from tuneaudit.runtime.observe.trampoline import PendingCall

Steps = Generator[None, Any, None]
"""A handler runs up to its `yield` before the call. The `yield` gives the call's result."""


class Nested(Enum):
    """The calls that can matter inside another observed call."""

    FIT = auto()
    SEARCH = auto()
    FOLD = auto()
    SPLITTER = auto()


class Target(NamedTuple):
    handler: Callable[[ObservedCall], Steps]
    nested: Nested | None = None
    direct: bool = False
    """Whether only calls from the user's own code count."""
    placeless: bool = False
    """Whether it matters even in a thread that runs none of the user's code."""
    outermost: bool = False
    """Whether to watch the function as it is exported, and not the one under its decorators."""
    accepts: Callable[[CodeType], bool] | None = None
    """Picks the functions that a name such as `package.module:*` stands for."""


class HotTarget(NamedTuple):
    """A function that is called too often for a handler with a stack and named arguments."""

    enter: Callable[[TraceScope, tuple[Any, ...]], PendingCall | None]
    always: bool = False
    """Whether it is entered inside other observed calls too."""


Targets = Mapping[str, Target | HotTarget]
"""By `module:function` or `module:Class.method`; for the methods of one class, by bare name."""


class WatchedFunction(NamedTuple):
    """What an observed call knows of the function that is called."""

    exported: object
    """The object that users call, with its decorators."""
    name: str
    code: CodeType
    names: tuple[str, ...]

    def positional(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        code = self.code
        given = values[: code.co_argcount]
        if code.co_flags & CO_VARARGS:
            given += values[code.co_argcount + code.co_kwonlyargcount]
        return given

    def named(self, values: tuple[Any, ...]) -> dict[str, Any]:
        count = self.code.co_argcount + self.code.co_kwonlyargcount
        given = dict(zip(self.names[:count], values, strict=False))
        return given | values[-1] if self.code.co_flags & CO_VARKEYWORDS else given
