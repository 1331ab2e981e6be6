"""The things an experiment does. Events compare by identity."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tuneaudit.workflow.dependence import TargetLineage
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Rows


class Context(NamedTuple):
    """How control reached an event."""

    branches: tuple[tuple[int, int], ...] = ()
    """For each undecided branching around the event, its number and the arm taken."""
    loops: tuple[Hashable, ...] = ()
    """The loops around the event, outermost first."""
    calls: tuple[Site, ...] = ()
    """The calls of the user's own functions that led here, outermost first."""

    def excludes(self, other: Context) -> bool:
        """Whether no single run can reach both."""
        if not self.branches or not other.branches:
            return False
        arms = dict(self.branches)
        return any(arms.get(branching, arm) != arm for branching, arm in other.branches)


TOP_LEVEL = Context()


@dataclass(frozen=True, eq=False, kw_only=True)
class Event:
    site: Site
    rows: Rows
    name: str = ""
    """What the user calls the object that acts (`scaler`, `forest`), or empty."""
    context: Context = TOP_LEVEL


class Groups(Enum):
    KEPT_APART = auto()
    SINGLE_ROWS = auto()
    """Each group has been reduced to one row."""
    IGNORED = auto()
    """Passed to a splitter that takes no notice of them."""
    MIXED = auto()
    """Seen to fall on both sides."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Split(Event):
    """`rows` are cut into sides, or into folds."""

    folds: bool = False
    shuffled: bool = False
    shuffled_at: Site | None = None
    """Where the rows were shuffled, if that was before the split."""
    forward: bool | None = None
    """Whether it puts earlier rows in training and later ones in the holdout; None if unknown."""
    one_value: bool = False
    """Whether the holdout is the rows in which a column equals the variable of a loop."""
    sorted_by: tuple[str, ...] = ()
    """For a split by position, the columns that the rows were last sorted by."""
    seeded: bool | None = None
    groups: Groups | None = None
    scheme: Hashable = None
    """Equal for two cross-validations that make the same folds; None if unknown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Grouping(Event):
    """`rows` are grouped by the values of `columns`."""

    columns: tuple[str, ...]


class Step(Enum):
    TRANSFORMER = auto()
    """An object with `fit` and `transform`, or the function form of one."""
    STATISTIC = auto()
    """A mean, median, count or the like, written by hand."""
    SELECTION = auto()
    """A choice of columns by score or importance."""
    MODEL = auto()
    """A model whose predictions become features."""
    HARMLESS = auto()
    """A category look-up or a scale constant: learned, but not called a leak."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Learn(Event):
    """A preprocessing step computes something from `rows`."""

    step: Step = Step.TRANSFORMER
    kind: str = ""
    """The class or the statistic: `StandardScaler`, `median`."""
    sees_target: bool = False
    transforms_new_rows: bool = True
    """False for a step such as t-SNE, whose result exists only for the rows it was fitted on."""
    column: str = ""
    """The column that a statistic is taken of, if it is known."""
    reads_column: Callable[[str], bool] | None = None
    """For a step that sees the target only if its table has it: whether it reads a column."""
    group_by: tuple[str, ...] = ()
    """The columns within whose groups a statistic is taken."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Resample(Event):
    """Rows are copied or synthesised. `rows` are the originals together with the new ones."""

    kind: str = ""


def tuned_variant(variant: Hashable) -> str:
    """The `variant` of a traced model with these settings, if a search arrived at them."""
    return f"{variant}, tuned"


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Event):
    """A model is trained on `rows`. The event stands for that version of the model."""

    kind: str = ""
    variant: Hashable = None
    """Equal for two fits of one class with the same settings and features; None if unknown."""
    dummy: bool = False
    """Whether it is a baseline: a constant guess, or weights that the program only loads."""
    tuned_by: tuple[Select, ...] = ()
    """The choices that gave this model its settings."""
    steps_beside_features: frozenset[Learn] = frozenset()
    """The steps in `rows.learned` that act on the target alone, or inside the model."""
    target: str = ""
    leaking_features: tuple[str, ...] = ()
    """The features that are the target, or that go with it row by row."""
    labels: TargetLineage | None = None
    members: tuple[Fit, ...] = ()
    """For a blend, the models whose predictions it combines."""

    @property
    def identity(self) -> Hashable:
        """Equal for fits known to be of one class, with the same settings, on the same rows."""
        if self.variant is None or (digest := self.rows.extent.digest) is None:
            return self
        return self.kind, self.variant, digest


@dataclass(frozen=True, eq=False, kw_only=True)
class Apply(Event):
    """A model predicts `rows`."""

    model: Fit


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Event):
    """A model's predictions for `rows` are held against their labels."""

    model: Fit
    metric: str = ""
    value: float | None = None
    baseline: float | None = None
    """What always guessing the commonest class or the mean would score."""
    earlier: str = ""
    """For a look that the ledger recalls from an earlier run: when and where it was taken."""
    blind_spots: tuple[str, ...] = ()
    """What the tracer could not follow in these rows or this model, as sentences with a line."""


class Choice(Enum):
    SEARCH = auto()
    """A search object or a study ranks candidates."""
    SWEEP = auto()
    """A loop scores values of a setting, seeds, features or thresholds."""
    PICK = auto()
    """Code takes the best of several scores."""
    THRESHOLD = auto()
    """The level at which predictions are cut is read off the predictions themselves."""
    STOPPING = auto()
    """Early stopping, or keeping the best checkpoint."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Select(Event):
    """Scores on `rows` steer a choice. Under cross-validation, `rows` are all the folds."""

    choice: Choice
    scores: tuple[Score, ...] = ()
    cross_validated: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Report(Event):
    """The score that won `selection` is shown or stored under `label`."""

    selection: Select
    label: str
    variable: bool = False
    """Whether the label is only the name of a variable."""
