"""What the interpreter knows about a value."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from itertools import count
from typing import TYPE_CHECKING, ClassVar, Self

from tuneaudit.libraries.table import Entry
from tuneaudit.static.arrangement import AS_LOADED
from tuneaudit.static.lineage import ColumnOrigin, Schema
from tuneaudit.static.regions import Region, Side
from tuneaudit.static.taints import NO_TAINTS, Loop, Taints
from tuneaudit.workflow.dependence import Reach
from tuneaudit.workflow.events import Fit, Select
from tuneaudit.workflow.places import Site

if TYPE_CHECKING:
    from tuneaudit.static.state import Call

MAX_NESTING = 4
"""How deep into containers taints and rows are looked for."""


class Value:
    """Values are plain classes with class-level defaults: making one is the hot path."""

    taints: Taints = NO_TAINTS
    formula: Formula | None = None
    """How the value was computed, if that is by arithmetic on unknowns or by a split."""
    equals: tuple[Hashable, Hashable] | None = None
    """For the result of `unknown == constant`, the two sides."""

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def tainted(self, taints: Taints) -> Self:
        if taints <= self.taints:
            return self
        twin = self.copy()
        twin.taints = self.taints | taints
        return twin

    def members(self) -> Iterable[Value]:
        return ()

    def all_taints(self) -> Taints:
        return self.taints


class Formula:
    """An operator and its operands. There is one object for each distinct computation."""

    __slots__ = ("operands", "operator")
    made: ClassVar[dict[Hashable, Formula]] = {}

    def __init__(self, operator: str, operands: tuple[Value, ...]) -> None:
        self.operator, self.operands = operator, operands

    @classmethod
    def of(cls, operator: str, *operands: Value, detail: Hashable = None) -> Formula:
        """`detail` is whatever else the result depends on."""
        key = (operator, detail, *map(subject, operands))
        return cls.made.get(key) or cls.made.setdefault(key, cls(operator, operands))


class Const(Value):
    option: Hashable = None
    """Set if the value is only a default, which a run may override. Equal for one setting.

    A default names files, columns and classes as any constant does, but decides no branch.
    """

    def __init__(self, value: str | float | bool | None) -> None:
        self.value = value


class Scalar(Value):
    """Something unknown that is not rows: a number, a label, a list of column names."""

    text: str | None = None
    """For a partly known string, its text with a placeholder for each unknown part."""
    size_of: Region | None = None
    share: tuple[Region, float] | None = None
    """For a number that is this fraction of the length of these rows."""
    element: bool = False
    """One item of something iterated, as opposed to a whole collection."""
    number: bool = False
    compared: Value | None = None
    """For the result of a comparison with a constant, the other side."""
    as_data: Data | None = None

    def __init__(self, taints: Taints = NO_TAINTS) -> None:
        self.taints = taints


class Option(Scalar):
    """A setting, or a group of settings, whose value is not known. It is never rows."""

    variable = ""
    """The environment variable that it is, which is the same for every program."""
    _tokens = (("option", number) for number in count())

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.name, self.token = name, next(self._tokens)
        self.fields: dict[Hashable, Value] = {}
        """The settings below it that have been read or written, each the same every time."""

    def field(self, key: Hashable) -> Value:
        if key not in self.fields:
            self.fields[key] = Option(str(key))
        return self.fields[key].tainted(self.taints)


class ColumnExpression(Scalar):
    """A column expression: a computation that waits for a frame to run on."""

    def __init__(self, on: Callable[[Data], Value], output: Value | None, size: int = 1) -> None:
        super().__init__()
        self.on = on
        self.output = output
        """The name or names of the columns that it gives."""
        self.size = size
        """How many operations it is made of."""


class Numbers(Value):
    """A `range`, or its like in numpy."""

    size_of: Region | None = None
    evenly: Site | None = None
    """The `linspace` call that made them."""
    shuffled_at: Site | None = None

    def __init__(self, values: Sequence[float] | None, taints: Taints = NO_TAINTS) -> None:
        self.values, self.taints = values, taints


class Slice(Value):
    def __init__(self, lower: Value | None, upper: Value | None, step: Value | None = None) -> None:
        self.lower, self.upper, self.step = lower, upper, step


class Container(Value):
    def all_taints(self) -> Taints:
        taints = self.taints
        for value in contents(self):
            if found := value.taints if isinstance(value, Container) else value.all_taints():
                taints |= found
        return taints


class Seq(Container):
    """A list, tuple, set or generator."""

    is_tuple = False
    chunks: tuple[Data, Data] | None = None
    """For equal parts of some rows: all the rows, and the part that an index picks as a fold.
    The items then stand for the other parts."""
    size: int | None = None
    """The length of a sequence that is not exact, where that is known."""
    as_data: Data | None = None

    def __init__(self, items: list[Value], exact: bool = True) -> None:
        self.items = items
        self.exact = exact
        """If not, each item stands for any number of its like."""

    def members(self) -> Iterable[Value]:
        return self.items


class Dict(Container):
    factory: Callable[[], Value] | None = None

    def __init__(self, entries: dict[Hashable, Value] | None = None) -> None:
        self.entries = entries or {}
        self.others: list[tuple[Value, Value]] = []
        """Entries whose keys are not known."""

    def members(self) -> Iterable[Value]:
        return [*self.entries.values(), *(value for _, value in self.others)]


class Config(Dict):
    """A group of settings, whose keys also read as attributes. A missing one is an `Option`."""


class External(Value):
    """A name in a library, or one whose import is out of sight."""

    as_data: Data | None = None

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted


class Method(Value):
    """A method of a library's object or of a container, not yet called."""

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver, self.name = receiver, name


class UserCode(Value):
    """Anything callable that the user wrote."""

    as_data: Data | None = None


class Object(Container):
    """An instance of one of the user's classes, or a plain namespace."""

    class_name = ""
    estimator: Estimator | None = None
    """Stands in for whatever the object inherits from a library."""
    parameters: Mapping[str, Value] = {}
    """What it was made with."""
    rows: Data | None = None
    """For a data set, the rows that its items come from."""
    inherited_rows: Data | None = None
    """Those that a library's base class loads."""
    row_inputs: Sequence[Value] | None = None
    """The attributes that `rows` were worked out from."""

    def __init__(self, attributes: dict[str, Value] | None = None) -> None:
        self.attributes = attributes or {}

    def members(self) -> Iterable[Value]:
        return self.attributes.values()

    def defines(self, name: str) -> bool:
        return name in self.attributes

    def attribute(self, name: str) -> Value:
        return self.attributes[name]


class Rank(IntEnum):
    """How sure we are that a value holds the rows. In a mixture, the highest supplies them."""

    SUMMARY = 0
    OPAQUE = 1
    SOLID = 2


class Form(Enum):
    TABLE = auto()
    COLUMN = auto()
    ROW = auto()
    """One row or batch at a time: a statistic of it learns nothing from the others."""
    INDEX = auto()
    GROUPS = auto()
    WINDOW = auto()
    """Rolling windows, and accessors such as `.str`, whose next method works row by row."""
    LOCATOR = auto()


class Data(Value):
    """What can be used as rows: a `Table` or an `Unknown`. `taints` hold for every column."""

    name = ""
    form = Form.TABLE
    columns: Mapping[str, Taints] = {}
    """The further taints of single columns. Never changed in place, so it can be shared."""
    column: str | None = None
    schema: Schema | None = None
    origins: frozenset[ColumnOrigin] = frozenset()
    """For a column, the columns of the same row that it is computed from."""
    labels: Value | None = None
    """For a booster's data set, the labels that it was made with."""
    arrangement = AS_LOADED
    group_by: tuple[ColumnOrigin, ...] = ()
    """The columns within whose groups an operation on this value works."""
    window: Reach | None = None
    """For rolling windows, the rows that each of them holds."""
    view_of: Data | None = None
    """The frame that an in-place change to this value also changes."""
    whole: Data | None = None
    """For a subset or a loader, the data set that it draws on."""
    original: Value | None = None
    """What this is a plain copy or conversion of."""
    tested_as: Region | None = None
    """The training rows that the program has copied under the name of a test set."""
    mask: Side | None = None
    seam: tuple[Region, Region] | None = None
    """The two blocks of rows that were stacked, while they are still in order."""
    counts: Region | None = None
    """For positions 0, 1, 2 and so on: the rows that they count."""
    distinct_of: Data | None = None
    """For the distinct values of a column, that column."""
    renumbered = False
    transposed = False
    row_of: Loop | None = None
    """The loop that goes over the rows. While it runs, a list made of this is inside one row."""
    listed = False
    """A Python list, which `+` lengthens."""
    estimator: Estimator | None = None
    """Set once an unknown value turns out to be used as a model or a step."""

    def __init__(self, region: Region, rank: Rank, taints: Taints = NO_TAINTS) -> None:
        self.region, self.rank, self.taints = region, rank, taints

    def all_taints(self) -> Taints:
        return self.taints.union(*self.columns.values()) if self.columns else self.taints

    @property
    def holds_rows(self) -> bool:
        """False for what the program has so far used only as it would use settings."""
        return True

    def known_schema(self) -> Schema | None:
        """The schema. A table that has lost its own starts afresh, as if it were just loaded."""
        if self.schema is None and self.form is Form.TABLE and self.holds_rows:
            self.schema = Schema(object())
        return self.schema

    def use_as_table(self) -> None:
        """Take note that the program does to this value what is done only to rows."""

    def derived(self, taints: Taints = NO_TAINTS, form: Form | None = None) -> Data:
        """A new table with the same rows and columns."""
        twin = object.__new__(Table)
        twin.__dict__.update(self.__dict__)
        twin.view_of = twin.estimator = twin.equals = twin.formula = twin.original = None
        if taints:
            twin.taints = self.taints | taints
        if form:
            twin.form = form
            if form is not Form.TABLE and form is not Form.LOCATOR:
                twin.schema = None
        return twin

    def on(self, region: Region) -> Data:
        """The same columns of other rows."""
        twin = self.derived()
        twin.region, twin.seam, twin.mask, twin.renumbered = region, None, None, False
        if self.arrangement.sorted_by:
            twin.arrangement = self.arrangement._replace(sorted_by=())
        return twin


class Table(Data):
    """A frame, an array or a data set, or anything that is computed from one."""


class Unknown(Data):
    """A value of which nothing is known, such as the argument of a function that nothing calls.

    It has rows of its own in case it is used as a table. Until then, one whose fields are read
    (`options.mode`) lends no rows to the objects that keep it, and neither do those fields.
    """

    has_fields = False
    tabular = False

    def __init__(self, taints: Taints = NO_TAINTS) -> None:
        super().__init__(Region(), Rank.OPAQUE, taints)

    @property
    def holds_rows(self) -> bool:
        if self.tabular or self.region.last.role is not None:
            return True
        return self.view_of.holds_rows if self.view_of else not self.has_fields

    def use_as_table(self) -> None:
        self.tabular = True
        if self.view_of:
            self.view_of.use_as_table()

    def field(self, column: Data) -> Unknown:
        """An attribute or entry, which is `column` if this value is a table."""
        found = Unknown()
        found.__dict__.update(column.__dict__)
        found.has_fields = found.tabular = False
        self.has_fields = True
        return found


@dataclass(eq=False)
class Estimator(Value):
    """A library's object: a model, a step, a splitter, a search. `taints` are its settings'."""

    kind: str
    entry: Entry
    made: Call
    taints: Taints = NO_TAINTS
    name: str = ""
    settings: dict[str, Value] = field(default_factory=dict)
    steps: list[Value] = field(default_factory=list)
    """The steps of a pipeline or union, or the estimator that a search tunes."""
    exposed_steps: Seq | None = None
    """The list of a pipeline's named steps, once the program holds it and may change it."""
    learned: Taints = NO_TAINTS
    """What `transform` puts into the values."""
    fit: Fit | None = None
    selection: Select | None = None
    best: Value | None = None
    made_in: tuple[Hashable, ...] | None = None
    """The loops around a model's construction, until something may have reset its weights."""

    def members(self) -> Iterable[Value]:
        return self.steps


class Distribution(Value):
    def __init__(self, site: Site, label: str | None, uniform: tuple[float, float] | None) -> None:
        self.site, self.label, self.uniform = site, label, uniform


NONE = Const(None)


def summary(taints: Taints = NO_TAINTS) -> Data:
    return Table(Region(), Rank.SUMMARY, taints)


def tuple_of(*items: Value) -> Seq:
    result = Seq(list(items))
    result.is_tuple = True
    return result


def taints_of(values: Iterable[Value]) -> Taints:
    taints = NO_TAINTS
    for value in values:
        if found := value.all_taints():
            taints |= found
    return taints


def identity(value: Value | None) -> Hashable:
    """Equal for two values that are certainly equal."""
    match value:
        case Const():
            return value.value
        case Option():
            return value.token
        case Scalar(text=str(text)):
            return text
        case Scalar(size_of=Region() as region):
            return region
        case External():
            return ("name", value.dotted)
        case Value(formula=Formula() as formula):
            return formula
    return value


def subject(value: Value) -> Hashable:
    """Like `identity`, but also equal for two reads of one field, as in `args.mode`."""
    if isinstance(value, Data) and value.view_of and value.column:
        return (value.region, value.column)
    if isinstance(value, Const) and value.option is not None:
        return value.option
    return identity(value)


def contents(container: Value) -> list[Value]:
    """What is inside nested containers, in order and each once, however they share or cycle."""
    found: dict[Value, None] = {}
    _enter(container, MAX_NESTING, found)
    return list(found)


# As a closure this would refer to itself, and leave a cycle for the collector at every call.
def _enter(value: Value, depth: int, found: dict[Value, None]) -> None:
    for member in value.members():
        if member not in found:
            found[member] = None
            if depth and isinstance(member, (Seq, Dict)):
                _enter(member, depth - 1, found)


def leaves(value: Value) -> list[Value]:
    inside = contents(value) if isinstance(value, Seq | Dict) else [value]
    return [member for member in inside if not isinstance(member, Seq | Dict)]
