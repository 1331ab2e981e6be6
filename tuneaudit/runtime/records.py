"""What the observer records of each call. Records are plain data, so workers can send them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tuneaudit.workflow.events import Groups, Step
from tuneaudit.workflow.inspections import Observation
from tuneaudit.workflow.searches import Axis, Candidate, Search, Setting

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Hashes = NDArray[np.uint64]
    Floats = NDArray[np.float64]
    Mask = NDArray[np.bool_]
    Positions = NDArray[np.integer[Any]]
else:
    Hashes = Floats = Mask = Positions = Any


class CodePosition(NamedTuple):
    """A position as a code object gives it. Columns count bytes, from 0."""

    filename: str
    row: int
    column: int
    end_row: int
    end_column: int


class CallStack(NamedTuple):
    places: tuple[CodePosition, ...]
    """The user's frames, outermost first."""
    trial: tuple[str, int] | None = None
    """The study and the number of the trial under way."""
    network: bool = False
    """Whether the innermost call is of the model itself, as in `network(batch)`."""


Marked = tuple[tuple[int, frozenset[int]], ...]
"""The token of each step whose results show in a table, with the columns that hold them."""


class Fingerprint(NamedTuple):
    """Hashes by which a table and its rows are known again. It holds none of their values."""

    size: int
    width: int
    key: int
    """Equal for equal values in equal order, whatever the container."""
    digest: int
    """Equal for the same rows in any order."""
    sample_hash: int
    """A digest of a sample of rows: all that is taken of labels and predictions."""
    column_hashes: Hashes | None = None
    """For each column a digest of that sample, or 0 if it is too plain to identify anything."""
    hashes: Hashes | None = None
    """One for each row. Left out when this very object has been described before."""
    marked: Marked = ()
    row_labels: Hashes | None = None
    """A hash of each row's label, for a frame in which most rows have equals."""


class TargetLeak(NamedTuple):
    """The names of the features that give the target away, and the target's."""

    features: tuple[str, ...] = ()
    target: str = ""


class LiveObjects(NamedTuple):
    """The objects behind a record. They are kept only if measuring was asked for."""

    estimator: Any
    X: Any = None
    y: Any = None
    result: Any = None
    options: Mapping[str, Any] = {}
    method: str = ""
    random: Any = None
    """The state of numpy's global generator when the call began."""


class EstimatorSpec(NamedTuple):
    """An estimator, as it was set up when it was fitted."""

    kind: str
    settings: str | None = None
    """The class and the parameters that differ from its defaults; None if they cannot be read."""
    values: Mapping[str, Setting] = {}
    """Every parameter, with those of its parts."""
    step: Step | None = None
    """What its `transform` has learned; None if nothing."""
    sees_target: bool = False
    predicts: bool = True
    dummy: bool = False
    picks_columns: bool = False
    function: bool = False
    """Whether it is a function or a statistic, and so has no name of the user's."""
    transforms_new_rows: bool = True
    column: str = ""
    """The column that a statistic is taken of."""


class FitReference(NamedTuple):
    """Says which fit an estimator came from."""

    kind: str
    token: int | None
    signature: int | None = None
    """A digest of the fitted state, for a copy that has no token."""


class Fitted(NamedTuple):
    where: CallStack
    spec: EstimatorSpec
    token: int
    X: Fingerprint | None
    y: int | None
    previous: int | None = None
    """The token of the same object's last fit."""
    continues: bool = False
    searches: tuple[Search, ...] = ()
    """Those that ran inside this fit."""
    live: LiveObjects | None = None
    target_leak: TargetLeak = TargetLeak()
    groups: Positions | None = None
    """For a statistic within groups: the group of each row."""
    adjusts: FitReference | None = None
    """The fitted model that this one only calibrates, or sets a threshold for."""


class Stopped(NamedTuple):
    """Early stopping watched these rows."""

    where: CallStack
    token: int
    X: Fingerprint
    y: int | None


class Transformed(NamedTuple):
    where: CallStack
    by: FitReference
    X: Fingerprint
    result: Fingerprint
    live: LiveObjects | None = None


class PredictionFingerprint(NamedTuple):
    """Enough of an array of predictions to know it again, or what is derived from it.

    It holds a sample of the predictions, and is never stored or written.
    """

    address: int
    size: int
    sample_hash: int
    sample: Floats


class Predicted(NamedTuple):
    where: CallStack
    by: FitReference
    X: Fingerprint
    predicted: PredictionFingerprint | None
    live: LiveObjects | None = None


class MetricValue(NamedTuple):
    metric: str
    value: float | None
    baseline: float | None = None
    varied_labels: bool = False
    """Whether the labels rise and fall too often to be those of other rows by chance."""


class Scored(NamedTuple):
    """An estimator's own `score`."""

    where: CallStack
    by: FitReference
    X: Fingerprint
    y: int | None
    outcome: MetricValue
    live: LiveObjects | None = None


class Compared(NamedTuple):
    """A metric function holds predictions against labels."""

    where: CallStack
    y: int
    """The sample hash of the labels."""
    predicted: PredictionFingerprint
    outcome: MetricValue
    live: LiveObjects | None = None


class SplitInput(NamedTuple):
    """A table that is about to be split."""

    X: Fingerprint
    y: int | None
    target_leak: TargetLeak
    timed: bool


class SplitSide(NamedTuple):
    positions: Positions
    key: int
    """A digest of the positions."""
    tables: tuple[Fingerprint, ...]
    """One for each parent."""
    labels: tuple[int, ...]
    """Sample hashes of the label arrays that are distinctive enough to identify these rows."""


class SplitSpec(NamedTuple):
    """How a split is made. The folds of one splitter's run share a token."""

    token: int
    folds: bool
    shuffled: bool = False
    seeded: bool | None = None
    redrawn: bool = False
    """Whether the same splitter would make other folds if it were asked again."""
    groups: Groups | None = None


class Partitioned(NamedTuple):
    where: CallStack
    cut: SplitSpec
    parents: tuple[SplitInput, ...]
    train: SplitSide
    test: SplitSide
    live: LiveObjects | None = None
    part: tuple[int, int] | None = None
    """If the call returns a list of parts: which of them `test` is, and how many there are."""


class Introduced(NamedTuple):
    """A table that later ones may be cut from, and perhaps one that has been."""

    X: Fingerprint
    part: SplitSide | None = None


class Checkpointed(NamedTuple):
    """A network's weights are saved, or put back."""

    where: CallStack
    by: FitReference
    restored: bool


class FoldResult(NamedTuple):
    """One fit inside a cross-validation. Each side is a bit for each row of the table."""

    train: int
    test: int
    scores: Mapping[str, float] = {}
    failed: bool = False
    searches: tuple[Search, ...] = ()
    baseline: float | None = None
    token: int | None = None
    """Of the fitted estimator, if the user is given it."""


class Validated(NamedTuple):
    where: CallStack
    spec: EstimatorSpec
    previous: int | None
    parent: SplitInput | None
    cut: SplitSpec
    folds: tuple[FoldResult, ...]
    metric: str | None
    """None if the folds' scores are not estimates of one model, as in a learning curve."""
    predicts: bool = False
    live: LiveObjects | None = None


class Searched(NamedTuple):
    where: CallStack
    search: Search
    """Its site and rows are placeholders."""
    start: EstimatorSpec
    """The estimator that the search was given."""
    winner: EstimatorSpec | None
    token: int
    parent: SplitInput | None
    cut: SplitSpec
    folds: tuple[FoldResult, ...]
    """Each distinct fold once."""
    searches: tuple[Search, ...]
    """Those that ran inside the refit."""
    live: LiveObjects | None = None


class Resampled(NamedTuple):
    """Rows are shuffled, sampled, multiplied or stacked."""

    where: CallStack
    kind: str
    sources: tuple[Fingerprint, ...]
    result: Fingerprint
    stacked: bool = False
    live: LiveObjects | None = None


class Joined(NamedTuple):
    """Tables are put side by side."""

    sources: tuple[Fingerprint, ...]
    result: Fingerprint


class ImportancesRead(NamedTuple):
    """The user asked a fitted estimator how much each feature matters."""

    where: CallStack
    by: FitReference
    weights: Floats


class FitSignature(NamedTuple):
    """A fitted estimator is about to be copied."""

    token: int
    signature: int


class Tried(NamedTuple):
    """A trial of a study has ended."""

    where: CallStack
    trial: tuple[str, int]
    candidate: Candidate
    axes: tuple[Axis, ...]
    failed: bool
    maximise: bool | None
    """None if there are several objectives."""


class Inspected(NamedTuple):
    """What the checks of the data saw."""

    where: CallStack
    scored: tuple[FitReference, Fingerprint] | None
    """The model and the held-out rows, or None for the folds of the record before this one."""
    observations: tuple[Observation, ...]
    target: str
    columns: frozenset[str]
    """The names in every table so far, if some fact about a column is declared."""
    complete: bool


class BlindSpot(NamedTuple):
    """Something that could not be followed. `{at}` in the text stands for the place."""

    where: CallStack | None
    text: str
    everywhere: bool = False
    """Whether any score could be affected. Otherwise those that are say so themselves."""


Record = (
    Fitted
    | Stopped
    | Transformed
    | Predicted
    | Scored
    | Compared
    | Partitioned
    | Introduced
    | Checkpointed
    | FoldResult
    | Validated
    | Searched
    | Resampled
    | Joined
    | ImportancesRead
    | FitSignature
    | Tried
    | Inspected
    | BlindSpot
)


def internal_error(where: CallStack | None, error: Exception) -> BlindSpot:
    """The tracer's own error. Its message is left out, since it may quote the user's data."""
    origin, trace = "", error.__traceback__
    while trace:
        if (module := trace.tb_frame.f_globals.get("__name__", "")).startswith("tuneaudit."):
            origin = f" in {module}, line {trace.tb_lineno}"
        trace = trace.tb_next
    subject = "the call at {at}" if where else "part of the run"
    text = f"Internal error: {type(error).__name__}{origin}, so {subject} is unchecked."
    return BlindSpot(where, text, everywhere=True)
