"""The interpreter's core: dispatch on node types, and the limits on its effort."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar

import libcst as cst

from tuneaudit.libraries.table import Entry
from tuneaudit.static.data import api
from tuneaudit.static.python.definitions import Class, Cursor, Function, Module, PipelineNode
from tuneaudit.static.python.scopes import Frame, Scope
from tuneaudit.static.regions import Side
from tuneaudit.static.sources.project import Project, absolute
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import Config, Object, Option, Scalar, Unknown, Value
from tuneaudit.workflow.places import Site


class Jump(Enum):
    """Why a block ended early."""

    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()


N = TypeVar("N", bound=cst.CSTNode)
R = TypeVar("R")

_SETTINGS_NAMES = frozenset(
    {"args", "cfg", "conf", "config", "configs", "flags", "hparams", "opt", "options", "opts"}
    | {"params", "settings"}
)
_EXPRESSIONS: dict[type[cst.CSTNode], Callable[[Machine, Any], Value]] = {}
_STATEMENTS: dict[type[cst.CSTNode], Callable[[Machine, Any], Jump | None]] = {}


def _registrar(
    table: dict[type[cst.CSTNode], Callable[[Machine, Any], R]], kinds: Sequence[type[cst.CSTNode]]
) -> Callable[[Callable[[Machine, N], R]], Callable[[Machine, N], R]]:
    def register(handler: Callable[[Machine, N], R]) -> Callable[[Machine, N], R]:
        table.update(dict.fromkeys(kinds, handler))
        return handler

    return register


def evaluates(
    *kinds: type[cst.CSTNode],
) -> Callable[[Callable[[Machine, N], Value]], Callable[[Machine, N], Value]]:
    return _registrar(_EXPRESSIONS, kinds)


def executes(
    *kinds: type[cst.CSTNode],
) -> Callable[[Callable[[Machine, N], Jump | None]], Callable[[Machine, N], Jump | None]]:
    return _registrar(_STATEMENTS, kinds)


class Machine(State):
    cursor: Cursor

    def __init__(self, path: Path, project: Project, taught: Mapping[str, Entry]) -> None:
        super().__init__(taught)
        self.path, self.project = path, project
        self.scope = Scope(path)
        self.frame = Frame()
        self.modules: dict[Path, Module] = {}
        self.defined: list[Function | Class] = []
        self.running: list[cst.CSTNode] = []
        self.calls: dict[cst.CSTNode, int] = {}
        """How often each function has been read."""
        self.quiet_calls: Counter[object] = Counter()
        """How often each uneventful function has been read, by call and kind of arguments."""
        self.plain_results: dict[object, list[Value]] = {}
        self.effort = 0
        self.thorough = True
        """False while a program is skimmed for the files that it writes."""
        self.eventful: set[cst.CSTNode] = set()
        """The functions that have split, fitted or scored anything."""
        self.evaluated: list[tuple[cst.CSTNode, Value]] | None = None
        """If it is a list, each expression that is read is added, with its value."""
        self.journal: dict[tuple[Object, str], Value | None] | None = None
        """Inside a branch: what each attribute that it sets held before."""
        self.import_path: list[Path] = []
        """The folders that the program has put on `sys.path`."""
        self.scoring_calls: dict[Site, tuple[Call, bool]] = {}
        """The calls of metrics and of `score`, and whether each is outside any function."""
        self.origins: dict[Side, Site] = {}
        """The call that first gave some rows."""
        self.importing = 0
        self.settings_read = 0
        self.configured = False
        """Whether a settings file or a recorded command line has been read."""
        self.nodes: list[PipelineNode] = []
        """The steps that a framework has been given and has yet to run."""
        self.shared: dict[str, Config] = {}
        """What a library keeps for the whole process, such as parsed flags, by package."""
        self.passes = 1
        """How many times the loops around the current code repeat it."""
        self.branchings: dict[Hashable, int] = {}
        self.cut_short: dict[str, Site] = {}
        """Each reason why analysis stopped early, with the first place where it did."""

    def site(self, node: cst.CSTNode) -> Site:
        unit, statement, pinned = self.cursor
        return pinned or unit.site(node, statement)

    # Handlers test `type(node) is ...`: libcst's nodes are ABCs, for which `isinstance` is slow.
    def evaluate(self, node: cst.CSTNode) -> Value:
        handler = _EXPRESSIONS.get(type(node))
        value = handler(self, node) if handler else Scalar()
        if self.evaluated is not None:
            self.evaluated.append((node, value))
        return value

    def execute(self, statements: Sequence[cst.CSTNode]) -> Jump | None:
        for statement in statements:
            handler = _STATEMENTS.get(type(statement))
            if handler and (jump := handler(self, statement)):
                return jump
        return None

    def places_of(self, path: str) -> list[Path]:
        """Where a path may lead in the project, from its top or any folder of the script."""
        root = self.project.layout.root(self.path.parent)
        starts = [root, *(folder for folder in self.path.parents if root in folder.parents)]
        found = (absolute(start / path.replace("\\", "/")) for start in starts if "\0" not in path)
        return [place for place in dict.fromkeys(found) if place.is_relative_to(root)]

    def store(self, owner: Object, name: str, value: Value) -> None:
        """Set an attribute, so that a branch can undo it."""
        if self.journal is not None:
            self.journal.setdefault((owner, name), owner.attributes.get(name))
        owner.attributes[name] = value

    def undo(self) -> dict[tuple[Object, str], Value]:
        """Put back what the journal recorded, and return what was set since."""
        stored = {}
        for (owner, name), old in reversed((self.journal or {}).items()):
            stored[owner, name] = owner.attributes.pop(name)
            if old is not None:
                owner.attributes[name] = old
        return stored

    def unknown(self, name: str) -> Value:
        """A value of which only the name is known."""
        if name.lower().strip("_").rpartition("_")[2] in _SETTINGS_NAMES:
            return Option(name)
        value = Unknown()
        api.bind_name(self, value, name)
        return value

    @contextmanager
    def inside(self, scope: Scope, frame: Frame | None = None) -> Iterator[None]:
        """Run code in another scope, and with `frame` as the body of a function or module."""
        saved = self.scope, self.frame, self.cursor, self.context
        self.scope, self.frame = scope, frame or self.frame
        try:
            yield
        finally:
            self.scope, self.frame, self.cursor, self.context = saved
