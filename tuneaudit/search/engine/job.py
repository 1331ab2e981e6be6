"""What goes to a worker, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from tuneaudit.search.aliases import Data, Indices, Model, Params
from tuneaudit.search.boosters import StoppingPoint
from tuneaudit.search.contributions import FoldPart
from tuneaudit.search.metrics import Metric
from tuneaudit.search.units import Units

Scores: TypeAlias = float | dict[str, float]
Side: TypeAlias = Literal["train", "validation", "test"]
FoldRows: TypeAlias = dict[Side, Indices]
"""There are validation rows only under early stopping."""


@dataclass(frozen=True)
class Job:
    """All that the folds of a search have in common."""

    estimator: Model
    X: Data
    y: Data
    fit_params: Params
    scorer: Any
    score_params: Params
    metrics: dict[str, Metric | None] | None
    """By name, with None for the model's own. Absent if a scorer needs the whole model."""
    target: str
    """The metric that picks the winner."""
    error_score: float | Literal["raise"]
    train_scores: bool
    units: Units
    patience: int | None
    """Of early stopping, if that was asked for."""
    pooled: bool = False
    """Whether the folds are too small for the target metric, so that predictions are kept."""


class FitResult(NamedTuple):
    """One candidate on one fold."""

    candidate: int
    test_scores: Scores
    train_scores: Scores
    fit_time: float
    score_time: float = 0.0
    fit_error: str | None = None
    part: FoldPart = None
    """For the target metric."""
    stopped: StoppingPoint | None = None
