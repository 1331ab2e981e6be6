"""Names, and the frames that code runs in."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tuneaudit.static.values import Value

if TYPE_CHECKING:
    from tuneaudit.static.python.definitions import Function

UndoLog = dict[str, Value | None]


class Scope:
    __slots__ = ("journal", "names", "outer", "parent", "path")

    def __init__(self, path: Path, parent: Scope | None = None) -> None:
        self.path, self.parent = path, parent
        self.names: dict[str, Value] = {}
        self.outer: dict[str, Scope] = {}
        """Where `global` and `nonlocal` names live."""
        self.journal: UndoLog | None = None
        """Inside a branch: what each name that it binds held before."""

    def find(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope is not None:
            if (value := scope.names.get(name)) is not None:
                return value
            scope = scope.parent
        return None

    def bind(self, name: str, value: Value) -> None:
        scope = self.outer.get(name, self)
        if scope.journal is not None and name not in scope.journal:
            scope.journal[name] = scope.names.get(name)
        scope.names[name] = value

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    def child(self) -> Scope:
        return Scope(self.path, self)

    def undo(self) -> dict[str, Value]:
        """Put back what the journal recorded, and return what was bound since."""
        bound = {}
        for name, old in (self.journal or {}).items():
            bound[name] = self.names.pop(name)
            if old is not None:
                self.names[name] = old
        return bound


class Frame:
    __slots__ = (
        "function",
        "receiver",
        "repeating",
        "returned",
        "returned_otherwise",
        "undecided",
        "yielded",
    )

    def __init__(self, function: Function | None = None, receiver: Value | None = None) -> None:
        self.function, self.receiver = function, receiver
        self.returned: list[Value] = []
        self.returned_otherwise: list[Value] = []
        """What is returned only if a default is overridden."""
        self.yielded: list[Value] = []
        self.repeating = 0
        """How many loops of this frame are run once in place of many times."""
        self.undecided = 0
        """How many branches of this frame may or may not be taken."""
