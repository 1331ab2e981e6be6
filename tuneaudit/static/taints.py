"""Taints: facts that travel with a value into whatever is computed from it.

Besides the classes here, four events are taints of their own: `Learn` (its result is in the
value), `Resample` (the rows hold its copies), `Apply` (a prediction) and `Score`. So are
`Reach` and `Windows`, which say how a row depends on other rows.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Generic, TypeVar

from tuneaudit.workflow.events import Apply, Fit, Learn, Resample, Score, Select
from tuneaudit.workflow.places import Site

if TYPE_CHECKING:
    from tuneaudit.static.values import Data, Estimator, Value  # noqa: F401

Taints = frozenset[object]
NO_TAINTS: Taints = frozenset()
T = TypeVar("T")


def of(kind: type[T], taints: Iterable[object]) -> list[T]:
    return [taint for taint in taints if type(taint) is kind] if taints else []


def only(taints: Taints, *kinds: type) -> Taints:
    return frozenset([taint for taint in taints if type(taint) in kinds]) if taints else taints


def without(taints: Taints, *kinds: type) -> Taints:
    return frozenset([taint for taint in taints if type(taint) not in kinds]) if taints else taints


class Loop:
    """A loop that is being run. As a taint: the value depends on the loop's variable."""

    def __init__(self, site: Site, *, once: bool, folds: bool = False) -> None:
        self.site, self.folds = site, folds
        self.running = False
        self.row: Data | None = None
        """The loop's variable, if it goes over the rows of a table."""
        self.once = once
        """Whether one pass stands for all, as opposed to a pass for each item."""
        self.swept: list[Score] = []
        """Scores of models whose settings depend on the loop's variable."""
        self.staged: list[Score] = []
        """Scores of one model at each stage of its training."""


class Taint(Generic[T]):
    """A fact about one thing. A dozen dataclasses would take a twentieth of a short run to make."""

    def __init__(self, about: T) -> None:
        self.about = about

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Taint) and type(other) is type(self) and other.about == self.about

    def __hash__(self) -> int:
        return hash(self.about)


class Threshold(Taint[Loop]):
    """Predictions were cut at a level, or blended with a weight, that depends on the loop."""


class WinningScore(Taint[Select]):
    """The value is the score that won."""


class Tuned(Taint[Select]):
    """The value is, or depends on, the settings that won."""


class BestScore(Taint[tuple[Score, ...]]):
    """The best of several test scores. It becomes a choice once it is used to find a winner."""


class SortedByScore(Taint[tuple[Score, ...]]):
    """A table or list that is sorted by the scores."""


class ScoreTest(Taint[tuple[Score, ...]]):
    """A comparison that asks whether the scores beat something."""


class Forecast(Taint[Fit]):
    """A prediction that was made without rows, as by a time-series model."""


class Forward(Taint[tuple["Estimator", "Data"]]):
    """A network's output for some rows. A backward pass from it trains the network."""


class Evaluated(Taint[Apply]):
    """The value sums up a network's predictions, in a way that was not followed."""


class Ordered(Taint[None]):
    """The outcome of comparing something that comes from a network with `<` or `>`."""


class CurveThresholds(Taint[tuple[Score, ...]]):
    """The thresholds at which a curve of these scores was drawn."""


class Cutoff(Taint[tuple[Apply | Score, ...]]):
    """Predictions were cut at a level that is a statistic of these predictions."""


class Adapted(Taint[Learn]):
    """A model or layer holds this learned step inside it."""


class Augmented(Taint[Site]):
    """The value is an altered copy of other rows."""


class Adjacent(Taint[Resample]):
    """These copies lie next to their originals, so that a cut by position keeps them together."""


class Stride(Taint["Value"]):
    """The value is one of a range of numbers that has this step."""


class WindowStatistic(Taint[Site]):
    """The value is a statistic of all of one window of a series."""


class Normalised(Taint[Site]):
    """Each window was shifted or scaled by a statistic of all of it."""


class Cropped(Taint[None]):
    """The value comes from a part of each window."""


class Lagged(Taint[Learn]):
    """A statistic of each period of time has been moved on to a later period."""


class Timed(Taint[Site]):
    """The value depends on the order of the rows: a lag, a rolling window or a time index."""

    _made = count()

    def __init__(self, about: Site) -> None:
        super().__init__(about)
        self.order = next(self._made)


class Stops(Taint[str]):
    """A callback or setting that ends or rolls back training by the named evaluation set."""


class Streamed(Taint[bool]):
    """A data set that is computed again on each pass; if true, in a new order each time."""


class Dates(Taint[None]):
    """The value was parsed as dates."""


class Staged(Taint[None]):
    """Predictions at one stage of a model's training."""
