"""What the checks of the data saw in one holdout. It is counts and column names, never values."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tuneaudit.workflow.events import Event, Fit
from tuneaudit.workflow.rows import Rows


class Contrast(NamedTuple):
    """One score, with and without the help of a leak."""

    metric: str
    with_leak: float
    without: float


class Copies(NamedTuple):
    """Held-out rows that have a copy among the training rows."""

    copied: int
    examined: int
    exact: bool
    contrast: Contrast
    own_model: bool
    """Whether `contrast` is the user's model on the copied rows and on the rest. If not, it is
    a stand-in with the copies in sight and hidden."""


class SharedEntity(NamedTuple):
    """Held-out rows whose entity also has training rows."""

    column: str
    shared: int
    examined: int
    by_prefix: bool = False
    """Whether the entity is the column's text without its last part, as in `patient7_scan2`."""
    contrast: Contrast | None = None
    """Of a stand-in with the entity's other rows in sight and hidden. None if it was declared."""
    entity_of: Mapping[int, int] | None = None
    """The number of each row's entity, by the hash of its features. Kept only for replays."""


class AdjacentRows(NamedTuple):
    """Held-out rows whose most similar row stands close to them in the table."""

    adjacent: int
    examined: int
    contrast: Contrast
    """Of a stand-in with the nearby rows in sight and hidden."""


class Giveaway(Enum):
    VALUES = auto()
    GAPS = auto()
    """Whether the column is empty, or holds its usual value, tells the class."""
    SUM = auto()
    DECLARED = auto()
    """It is the column that is declared to be the target."""


class Proxy(NamedTuple):
    """Features that give the target away."""

    columns: tuple[str, ...]
    how: Giveaway
    contrast: Contrast | None = None
    """Of these columns alone, and of all the others together."""


class LaterTraining(NamedTuple):
    """Held-out rows that are dated before some training rows."""

    column: str
    earlier: int
    examined: int


class SharedWindows(NamedTuple):
    """Held-out windows that run through the same readings as a training window."""

    overlapping: int
    examined: int


Observation = Copies | SharedEntity | AdjacentRows | Proxy | LaterTraining | SharedWindows


@dataclass(frozen=True, eq=False, kw_only=True)
class Inspection(Event):
    """The values of `rows` were held against those that `model` was trained on."""

    model: Fit
    observations: tuple[Observation, ...]
    target: str = ""
    complete: bool = True
    """False if only some checks could run, as on very few rows."""

    def is_of(self, rows: Rows) -> bool:
        """Rows that were changed out of sight are traced only once scored, so their size counts."""
        untraced = self.rows.split is None and self.rows.extent.size == rows.extent.size
        return untraced or self.rows.meets(rows)
