"""Symbolic rows: a source, narrowed by the sides of the cuts that it went through."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from enum import Enum, auto

from tuneaudit.static.taints import NO_TAINTS, Taints
from tuneaudit.workflow.events import Split
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Extent, Role

MAX_PARTS = 32
"""A union of more parts than this keeps the first ones, which can only lose overlaps."""


class How(Enum):
    FAIR = auto()
    """By a library's splitter, so each side meets any other subset of the same rows."""
    DRAWN = auto()
    """A random sample. Its rest may be found in ways we cannot follow, so it proves less."""
    POSITION = auto()
    """At a row number."""
    OTHER = auto()


class Side:
    """One side of a cut or, without a cut, a whole source."""

    __slots__ = (
        "columns",
        "cut",
        "depth",
        "first_role",
        "fold",
        "implies",
        "labelled",
        "name",
        "role",
    )

    def __init__(self, cut: Cut | None = None) -> None:
        self.cut = cut
        self.role: Role | None = None
        """UNKNOWN for a training side; None while nothing is known."""
        self.first_role: Role | None = None
        """The role that its file, its flag or its first name gave it."""
        self.columns: frozenset[str] = frozenset()
        """For a source, the names of the columns that the code shows it to have."""
        self.implies: tuple[Side, ...] = ()
        """For the side of a mask, the sides of other cuts that its rows are all on."""
        self.labelled = False
        self.fold = False
        self.name = ""
        """The name that gave the side its role."""
        self.depth: int | None = None
        """The call depth at which the side got its name."""

    @property
    def opposite(self) -> Side | None:
        if self.cut is None or len(self.cut.sides) != 2:
            return None
        return self.cut.sides[self.cut.sides[0] is self]


class Cut:
    __slots__ = (
        "bound",
        "chronological",
        "equals",
        "how",
        "joined",
        "keeps",
        "loops",
        "one_value",
        "shuffled_at",
        "sides",
        "signature",
        "split",
        "vague",
    )

    def __init__(self, how: How, sides: int = 2) -> None:
        self.how = how
        self.sides = tuple(Side(self) for _ in range(sides))
        self.split: Split | None = None
        self.bound: tuple[Hashable, float] | None = None
        """For a cut at a known point: along which scale, and where."""
        self.equals: tuple[Hashable, Hashable] | None = None
        """If the first side is where a column has one value: the column and the value."""
        self.signature: Hashable = None
        """Equal for the same cut of other rows."""
        self.keeps: frozenset[str] = frozenset()
        """The columns of which each value is on one side."""
        self.one_value = False
        """Whether the first side is where a column equals the variable of a loop."""
        self.chronological = False
        """Whether the first side comes before the second."""
        self.shuffled_at: Site | None = None
        """For a cut by hand that falls at random, where the chance came in."""
        self.vague = False
        """Whether a side may miss a given part of the rows, such as one of several sources."""
        self.loops: Taints = NO_TAINTS
        """The loops that move the cut on each pass."""
        self.joined: dict[Cut, Cut] = {}
        """For each cut that another branch makes in place of this one, the cut for either."""


Part = tuple[Side, ...]


class Region(Extent):
    """A union of parts, each a source followed by the sides that narrow it."""

    __slots__ = ("last", "parts")

    def __init__(self, parts: tuple[Part, ...] | None = None) -> None:
        self.parts = parts or ((Side(),),)
        self.last = self.parts[0][-1]

    def __eq__(self, other: object) -> bool:
        return type(other) is Region and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.parts)

    def narrowed(self, *sides: Side) -> Region:
        return Region(tuple((*p, *(s for s in sides if s not in p)) for p in self.parts))

    def overlaps(self, other: Extent) -> Answer:
        if type(other) is not Region:
            return Answer.UNKNOWN
        answers = [_overlap(a, b) for a in self.parts for b in other.parts if a[0] is b[0]]
        if Answer.YES in answers:
            return Answer.YES
        if Answer.UNKNOWN not in answers:
            # Two sources could hold the same rows; nothing in the code says that they do.
            return Answer.NO if answers else Answer.UNKNOWN
        nested = Answer.YES in (self.covers(other), other.covers(self))
        return Answer.YES if nested else Answer.UNKNOWN

    def resembles(self, other: Extent) -> bool:
        """Also true if one source was filtered in two ways, and then held out in the same way."""
        answer = self.overlaps(other)
        if answer is not Answer.UNKNOWN or type(other) is not Region:
            return answer is Answer.YES
        mine, theirs = self.parts[0], other.parts[0]
        return mine[0] is theirs[0] and _held_by(mine) == _held_by(theirs) is not None

    def precedes(self, other: Extent) -> bool:
        return any(
            x.cut and x.cut.chronological and x is x.cut.sides[0] for x in self._apart(other)
        )

    def separating_columns(self, other: Extent) -> frozenset[str]:
        return frozenset(name for x in self._apart(other) if x.cut for name in x.cut.keeps)

    def _apart(self, other: Extent) -> list[Side]:
        """The sides that hold all of these rows, while another side holds all of `other`."""
        if type(other) is not Region:
            return []
        mine, theirs = (set(r.parts[0]).intersection(*r.parts[1:]) for r in (self, other))
        cuts = {side.cut for side in theirs - mine}
        return [side for side in mine - theirs if side.cut and side.cut in cuts]

    @property
    def columns(self) -> frozenset[str]:
        return frozenset[str]().union(*(part[0].columns for part in self.parts))

    def note_columns(self, names: Collection[str]) -> None:
        source = self.parts[0][0]
        if not source.columns.issuperset(names):
            source.columns = source.columns.union(names)

    def shares_source(self, other: Region) -> bool:
        return self.parts[0][0] is other.parts[0][0]

    def covers(self, other: Extent) -> Answer:
        known = type(other) is Region and all(
            any(_covers(a, b) for a in self.parts) for b in other.parts
        )
        return Answer.YES if known else Answer.UNKNOWN


def union(regions: Iterable[Region]) -> Region:
    parts = list(dict.fromkeys(part for region in regions for part in region.parts))[:MAX_PARTS]
    while whole := next((p[:-1] for p in parts if _all_sides_among(p, parts)), None):
        parts = [whole, *(part for part in parts if not _covers(whole, part))]
    return Region(tuple(p for p in parts if not any(q is not p and _covers(q, p) for q in parts)))


def either(a: Region, b: Region) -> Region | None:
    """The rows after a branch that gives `a` or `b`, if both are cut from the same rows.

    Like sides of two cuts become a side of a third, so two splits still have two sides.
    """
    if len(a.parts) != len(b.parts):
        return None
    pairs = list(zip(a.parts, b.parts, strict=True))
    if any(p[0] is not q[0] for p, q in pairs):
        return None
    some = _vague_cut(2).sides[0]
    return Region(tuple(_either_part(p, q, some) for p, q in pairs))


def _either_part(a: Part, b: Part, some: Side) -> Part:
    shared = [side for side in a if side in b]
    rest_a, rest_b = ([side for side in part if side not in shared] for part in (a, b))
    sides = [_either_side(x, y) for x, y in zip(reversed(rest_a), reversed(rest_b), strict=False)]
    if not sides or None in sides:
        return (*shared, some)
    return (*shared, *filter(None, reversed(sides)))


def _either_side(x: Side, y: Side) -> Side | None:
    if x.cut is None or y.cut is None or x.cut is y.cut:
        return None
    index = x.cut.sides.index(x)
    if index != y.cut.sides.index(y) or len({x.role, y.role} - {None}) > 1:
        return None
    if y.cut not in x.cut.joined:
        x.cut.joined[y.cut] = cut = _vague_cut(len(x.cut.sides))
        cut.split, cut.loops = x.cut.split, x.cut.loops | y.cut.loops
    side = x.cut.joined[y.cut].sides[index]
    if side.role is None:
        known = x if x.role else y
        side.role, side.name, side.depth = known.role, known.name, known.depth
        side.labelled, side.fold = x.labelled or y.labelled, x.fold or y.fold
    return side


def _vague_cut(sides: int) -> Cut:
    cut = Cut(How.OTHER, sides)
    cut.vague = True
    return cut


def _all_sides_among(part: Part, parts: list[Part]) -> bool:
    cut = part[-1].cut
    return cut is not None and all((*part[:-1], side) in parts for side in cut.sides)


def _covers(outer: Part, inner: Part) -> bool:
    return outer[0] is inner[0] and set(outer) <= set(inner)


def _overlap(a: Part, b: Part) -> Answer:
    in_a, in_b = set(a), set(b)
    only_a, only_b = in_a - in_b, in_b - in_a
    pairs = [_pair(x, y) for x in only_a for y in only_b]
    if Answer.NO in pairs:
        return Answer.NO
    if any(side.cut and side.cut.vague for side in only_a | only_b):
        return Answer.UNKNOWN
    return Answer.UNKNOWN if Answer.UNKNOWN in pairs else Answer.YES


def _pair(x: Side, y: Side) -> Answer:
    """Whether two different sides leave any rows in common."""
    if x.cut is None or y.cut is None:
        return Answer.UNKNOWN
    if x.cut is y.cut:
        return Answer.NO
    if How.FAIR in (x.cut.how, y.cut.how) or x.cut.how is y.cut.how is How.DRAWN:
        return Answer.YES
    x_first, y_first = x is x.cut.sides[0], y is y.cut.sides[0]
    if x.cut.equals and y.cut.equals and x.cut.equals[0] == y.cut.equals[0] and x_first and y_first:
        return Answer.NO
    if not x.cut.bound or not y.cut.bound or x.cut.bound[0] != y.cut.bound[0]:
        return Answer.UNKNOWN
    x_at, y_at = x.cut.bound[1], y.cut.bound[1]
    if x_first == y_first:
        return Answer.YES
    end, start = (x_at, y_at) if x_first else (y_at, x_at)
    # One shared row is an inclusive `.loc` bound or a slip of the pen, not a leak.
    return Answer.YES if end - start > (x.cut.how is How.POSITION) else Answer.NO


def _held_by(part: Part) -> Hashable:
    """How the rows were held out, whatever rows that was done to."""
    side = next((side for side in reversed(part) if side.role is Role.TEST), None)
    if side is None or side.cut is None:
        return side
    if side.cut.how is How.FAIR:
        return How.FAIR
    return (side.cut.signature, side is side.cut.sides[0]) if side.cut.signature else side
