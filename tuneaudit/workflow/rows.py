"""Which rows an event touched, and what had been done to them by then."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tuneaudit.workflow.dependence import Reach, Windows
    from tuneaudit.workflow.events import Learn, Resample, Split
    from tuneaudit.workflow.places import Site


class Answer(Enum):
    YES = auto()
    NO = auto()
    UNKNOWN = auto()


class Extent(ABC):
    """A set of rows: symbolic when read from source, concrete when traced."""

    @abstractmethod
    def overlaps(self, other: Extent) -> Answer:
        """Do the two share a row?"""

    @abstractmethod
    def covers(self, other: Extent) -> Answer:
        """Is every row of `other` among these?"""

    def resembles(self, other: Extent) -> bool:
        """Are the two, as test sets, at least partly the same?"""
        return self.overlaps(other) is Answer.YES

    def precedes(self, other: Extent) -> bool:
        """Do these rows certainly all come before `other`, by position or by time?"""
        return False

    def separating_columns(self, other: Extent) -> frozenset[str]:
        """The columns of which no value is certainly in both."""
        return frozenset()

    @property
    def columns(self) -> frozenset[str]:
        """The names that the source code shows the rows' table to have."""
        return frozenset()

    @property
    def size(self) -> int | None:
        return None

    @property
    def digest(self) -> str | None:
        """Equal for the same set of rows, in any process."""
        return None


class Role(Enum):
    """What the program keeps rows for."""

    UNKNOWN = auto()
    """A whole table, a training side, or anything else that is not held out."""
    FOLD = auto()
    """The scored side of a cross-validation fold."""
    VALIDATION = auto()
    TEST = auto()
    SUBMISSION = auto()
    """Rows kept apart that have no labels: predicted, never scored."""


@dataclass(frozen=True, eq=False, slots=True)
class Rows:
    extent: Extent
    name: str = ""
    """What the user calls them here, or empty."""
    role: Role = Role.UNKNOWN
    split: Split | None = None
    """The last split that these rows are a side of."""
    learned: frozenset[Learn] = frozenset()
    """Every step whose result is in these values, in the features or in the target."""
    copied: frozenset[Resample] = frozenset()
    """Every resampling that put copies or synthetic neighbours among them."""

    timed: Site | None = None
    """Where the rows got lags, rolling windows or a time index."""
    reach: frozenset[Reach] = frozenset()
    """The other rows that these values certainly read."""
    windows: frozenset[Windows] = frozenset()

    @property
    def held_out(self) -> bool:
        return self.role in (Role.FOLD, Role.VALIDATION, Role.TEST)

    def meets(self, other: Rows) -> bool:
        """Whether the two certainly share a row."""
        return self.extent.overlaps(other.extent) is Answer.YES

    def cut_from(self, windows: Windows) -> bool:
        """Whether some of these rows are among the windows."""
        return self.extent.overlaps(windows.series) is Answer.YES

    def within(self, other: Rows) -> bool:
        """Whether every one of these rows is certainly among `other`."""
        return other.extent.covers(self.extent) is Answer.YES

    def same(self, other: Rows) -> bool:
        return self.within(other) and other.within(self)
