"""What the semantics of Python and the semantics of data share while a program is read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tuneaudit.libraries.signatures import UNKNOWN, Arguments, Reader, Signature
from tuneaudit.libraries.table import Entry
from tuneaudit.static.regions import Cut, How, Region, Side
from tuneaudit.static.taints import NO_TAINTS, Forward, Loop, Taints
from tuneaudit.static.values import Const, Dict, Estimator, Seq, Value, taints_of
from tuneaudit.workflow.events import Apply, Context, Event, Fit, Learn, Score, Select
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.searches import Axis

E = TypeVar("E", bound=Event)


class _AbstractReader(Reader[Value]):
    def constant(self, value: Value) -> object:
        return value.value if type(value) is Const else UNKNOWN

    def items(self, value: Value) -> Sequence[Value] | None:
        return value.items if isinstance(value, Seq) else None

    def is_tuple(self, value: Value) -> bool:
        return isinstance(value, Seq) and value.is_tuple

    def entries(self, value: Value) -> Mapping[Hashable, Value]:
        return value.entries if isinstance(value, Dict) else {}


ABSTRACT = _AbstractReader()


@dataclass(slots=True)
class Call:
    site: Site
    args: list[Value] = field(default_factory=list)
    kwargs: dict[str, Value] = field(default_factory=dict)
    open: bool = False
    """Whether `*` or `**` may have passed more than is listed."""

    def get(self, position: int | None, *names: str) -> Value | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        for name in names:
            if name in self.kwargs:
                return self.kwargs[name]
        return None

    def bound(self, signature: Signature) -> Arguments[Value]:
        """The arguments by their roles in a library's signature."""
        return signature.bind(self.args, self.kwargs, ABSTRACT)

    def values(self) -> list[Value]:
        return [*self.args, *self.kwargs.values()]

    def taints(self) -> Taints:
        return taints_of(self.values())

    def passing(self, *args: Value | None) -> Call:
        """A call that a library makes on the user's behalf."""
        return Call(self.site, [arg for arg in args if arg is not None])


@dataclass(slots=True)
class NetworkFacts:
    """What is known of the networks that the program trains by hand."""

    owner: Estimator | None = None
    """The network whose own method is being read."""
    latest_pass: Forward | None = None
    """The last forward pass since a backward pass."""
    latest_fit: Fit | None = None
    implied: dict[Apply | Score, Score] = field(default_factory=dict)
    """The holdout score that each evaluation pass turned out to stand for."""
    result_names: dict[Apply | Score, tuple[int, str]] = field(default_factory=dict)
    """The outermost name of a pass's result that speaks of a holdout, with its call depth."""
    pass_of: dict[Apply | Score, Apply] = field(default_factory=dict)
    """The predictions behind each score."""
    per_epoch: set[Score] = field(default_factory=set)
    """Scores that a library takes after every epoch."""


@dataclass(slots=True)
class Naming:
    """What the program has called its rows so far."""

    has_validation: bool = False
    tests: set[Side] = field(default_factory=set)
    first_names: dict[Value, str] = field(default_factory=dict)
    """The first name with a role that each value, or the value that it is a copy of, was given."""
    depths: dict[Value, int] = field(default_factory=dict)
    """The call depths of those names. A caller's name replaces its helper's."""
    tested_in: dict[tuple[Site, ...], list[str]] = field(default_factory=dict)
    """The test names that each chain of calls has bound."""
    test_aliases: set[str] = field(default_factory=set)
    """Validation names of values that the program also calls its test set."""


class RowTest(NamedTuple):
    """A condition that a loop puts to each row."""

    position: int
    """Where it stands among the branches of the context."""
    loop: Loop
    by_chance: Site | None
    """The condition, if it goes by a random number or by a remainder of the row number."""


class State(ABC):
    def __init__(self, taught: Mapping[str, Entry]) -> None:
        self.taught = taught
        self.workflow = Workflow()
        self.context = Context()
        self.networks = NetworkFacts()
        self.naming = Naming()
        self.loops: list[Loop] = []
        self.control = NO_TAINTS
        """The taints of the feature rankings that the conditions around this code test."""
        self.decided_by = NO_TAINTS
        """The steps and predictions behind conditions on a row, as in `1 if age > mean else 0`."""
        self.row_tests: tuple[RowTest, ...] = ()
        self.pending_choice: Select | None = None
        """The choice that is made if the code being read keeps a score or a model."""
        self.function = ""
        """The name of the function that is being read."""
        self.fitting = 0
        """How many `fit` methods of the user's own classes are running."""
        self.seeded = False
        """Whether numpy's global generator has been seeded."""
        self.suggested: list[Axis] = []
        """What the objective that is being read has asked its trial for."""
        self.cuts: dict[Hashable, Cut] = {}
        self.sources: dict[Hashable, Region] = {}
        self.csv_files: dict[tuple[str, str], tuple[Site, Region]] = {}
        """By path and separator, where each file whose first line names its columns is loaded."""
        self.files: dict[str, Value] = {}
        self.checkpointed: Value | None = None
        """The last model to write checkpoints, whose file names only a run can tell."""
        self.trained: dict[Region, None] = {}
        self.varied: dict[Fit, Taints] = {}
        """The loops that each model's settings or features depend on."""
        self.open_settings: dict[Fit, frozenset[str]] = {}
        """Which of each model's settings are not fixed."""
        self.blended: set[Score] = set()
        """Of the scores that one metric gives an ensemble's members, all but the first."""
        self.of_many_runs: set[Score] = set()
        """Scores that were fetched from a tracking server, where each run has logged one."""
        self.promotions: set[tuple[Score, ...]] = set()
        """The scores of each comparison of a model with one that is already deployed."""
        self.seeded_splits: dict[Hashable, tuple[State, Value | None, Hashable]] = {}
        """For some rows, the first stage to split them reproducibly, with its seed and cut."""
        self.assumed_fits: dict[tuple[Value, Region], Fit] = {}
        self.selections: dict[Score, Select] = {}
        self.statistics: dict[Hashable, Learn] = {}
        """Those of the current statement, which count as one step."""

    def emit(self, event: E) -> E:
        return self.workflow.add(event)

    def cut(self, key: Hashable, how: How, sides: int = 2) -> Cut:
        """The one cut that `key` describes, so that making it twice gives the same rows."""
        if key not in self.cuts:
            self.cuts[key] = Cut(how, sides)
        return self.cuts[key]

    @contextmanager
    def looping(self, loop: Loop) -> Iterator[Loop]:
        outer = self.context
        self.loops.append(loop)
        loop.running = True
        self.context = outer._replace(loops=(*outer.loops, loop))
        try:
            yield loop
        finally:
            self.loops.pop().running = False
            self.context = outer

    @abstractmethod
    def names_at(self, site: Site) -> tuple[str, list[str]]:
        """As they are spelled: a callee and its arguments, or a loop's variable and items."""

    @abstractmethod
    def invoke(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def send(self, receiver: Value, name: str, call: Call) -> Value:
        """Call a method."""

    @abstractmethod
    def subscript(self, owner: Value, key: Value, site: Site) -> Value:
        """`owner[key]`."""

    @abstractmethod
    def invoke_with(self, callee: Value, site: Site, argument: Callable[[str], Value]) -> Value:
        """Call a function with `argument(name)` for each parameter that needs one."""

    @abstractmethod
    def written_elsewhere(self, path: str) -> Value | None:
        """What the only other program of the project that writes `path` puts there."""
