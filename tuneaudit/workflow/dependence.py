"""How the values in one row depend on other rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from tuneaudit.workflow.places import Site

if TYPE_CHECKING:
    from tuneaudit.workflow.rows import Extent


class Reading(Enum):
    """The way in which an operation reads other rows."""

    SHIFT = auto()
    WINDOW = auto()
    SUM = auto()
    """A window from which the row's own value can be subtracted again."""
    FILL = auto()
    """Only where a value is missing."""
    JOIN = auto()
    SCALING = auto()
    """A window is scaled as a whole, and then cut into its history and what is predicted."""
    FILTER = auto()
    """Smoothing or decomposition of a whole series."""
    ARRAY_FILTER = auto()
    """The same along the last axis of an array, which is its rows only if it is one series."""


class Reach(NamedTuple):
    """The rows that a value reads, as offsets from its own row: 1 is the next, -1 the last.

    Where an offset is not known, only what is certain is claimed. Either may be infinite.
    """

    site: Site
    operation: str
    """As a finding names it: `the centred window`."""
    reading: Reading
    source: str
    """The column that is read, or empty."""
    earliest: float
    latest: float

    @property
    def is_local(self) -> bool:
        """Whether it reads set neighbours, as opposed to filling or smoothing a series."""
        return self.reading in (Reading.SHIFT, Reading.WINDOW, Reading.SUM, Reading.JOIN)


class Windows(NamedTuple):
    """Each row is a window that was cut from a series."""

    site: Site
    series: Extent
    overlapping: bool
    within_row: bool
    """Whether the series is itself one row of an array."""
    loops: tuple[Hashable, ...] = ()
    """The loops around the one that slides the window."""

    @property
    def may_be_batches(self) -> bool:
        """Whether joining them end to end would only give the table's rows back."""
        return not self.overlapping and not self.within_row

    def per_recording(self, loops: Collection[Hashable]) -> bool:
        """Whether code that runs in `loops` meets the windows of many series together."""
        return self.within_row or any(loop not in loops for loop in self.loops)


class TargetLineage(NamedTuple):
    """Where a model's labels come from, as far as the code shows it."""

    sources: frozenset[str]
    """The columns whose value in a row decides that row's label."""
    lead: Reach | None
    """If the labels are a forecast, what takes them from later rows."""
    bundled: frozenset[Reach]
    """Reaches that the features may seem to have only because they travel with the labels."""
    is_unnamed: bool
    """Whether the labels come from the same array as the features, and not from a named column."""
    has_feature: Callable[[str], bool] | None
    """Whether the features keep the column of this name, should the table have one."""
