"""What a fitted search tried, and what that shows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError

from tuneaudit.search.aliases import Model, Params
from tuneaudit.search.display import Displayable, Layout, describe, estimate_lines, number
from tuneaudit.search.metrics import metric_name
from tuneaudit.search.planning import space_size, tried
from tuneaudit.search.results import finalists, fold_scores
from tuneaudit.search.steps import identity
from tuneaudit.stats.budget import duration
from tuneaudit.stats.winners import Edge, edges, tied_with
from tuneaudit.workflow.searches import Estimate

CAVEAT = (
    "The estimate repairs no leak, and misses some optimism on noisy data: nested_cv checks it."
)


class RankedCandidate(NamedTuple):
    position: int
    """In `history_`."""
    params: Params
    mean: float
    deviation: float
    seconds: float


@dataclass(frozen=True, repr=False)
class Summary(Displayable):
    kind: str
    metric: str
    candidates: int
    space: int | None
    folds: int
    fits: int
    failed: int
    seconds: float
    interrupted: bool
    adaptive: bool
    winner: RankedCandidate | None
    top: tuple[RankedCandidate, ...]
    tied: tuple[RankedCandidate, ...]
    """The other candidates that the folds cannot tell from the winner."""
    edges: tuple[Edge, ...]
    estimate: Estimate | None
    no_estimate: str

    def layout(self) -> Layout:
        title = (
            f"{self.kind}: {tried(self.candidates, self.space)}, {self.folds} folds, "
            f"{self.fits:,} fits in {duration(self.seconds)}"
        )
        marks = {row.position: "tied" for row in self.tied}
        if self.winner:
            marks[self.winner.position] = "winner"
        rows = [
            (
                marks.get(row.position, ""),
                number(row.mean),
                number(row.deviation),
                duration(row.seconds),
                describe(row.params),
            )
            for row in self.top
        ]
        winning = self.winner.mean if self.winner else np.nan
        lines = estimate_lines(self.metric, winning, self.estimate, self.no_estimate)
        columns = ("", self.metric, "fold sd", "a fit", "settings")
        return Layout(title, lines, columns, rows, self._notes())

    def _notes(self) -> list[str]:
        notes = []
        if self.interrupted:
            notes.append("Interrupted: these are the candidates that finished. None was refitted.")
        if self.failed:
            notes.append(f"{self.failed:,} of the fits failed.")
        if self.tied:
            notes.append(f"The folds cannot tell {len(self.tied):,} more from the winner.")
        notes += [
            f"{edge.name}={edge.value:.4g} is the {edge.side} value tried: extend the range."
            for edge in self.edges
        ]
        if self.estimate is None:
            return notes
        if self.estimate.method == "BBC-F":
            notes.append("Only fold scores were available, so folds were resampled, not rows.")
        if self.adaptive:
            notes.append("Earlier scores steered this search, so more optimism may remain.")
        return [*notes, CAVEAT]


def candidates_tried(search: Model) -> int:
    """A candidate that went through several rounds counts once."""
    results = search.history_
    if "iter" not in results:
        return len(results["params"])
    return len({identity({**params, search.resource: None}) for params in results["params"]})


def summarise(search: Model, top: int) -> Summary:
    if not hasattr(search, "cv_results_"):
        raise NotFittedError("This search has no results yet. Call fit, or see plan(search).")
    results, winner = search.history_, search._winner
    table, last = fold_scores(results, search._metric), finalists(results).tolist()
    means = table.mean(axis=1)
    if "bracket" in results:
        # Two brackets can bring the same candidate to the end.
        by_settings = {
            identity(results["params"][at]): at for at in sorted(last, key=lambda at: at == winner)
        }
        last = sorted(by_settings.values())

    def row(at: int) -> RankedCandidate:
        deviation, seconds = results[f"std_test_{search._metric}"], results["mean_fit_time"]
        return RankedCandidate(
            at, results["params"][at], *map(float, (means[at], deviation[at], seconds[at]))
        )

    shown = [last[at] for at in np.argsort(-means[last], kind="stable")[:top]]
    tied: list[int] = []
    found: tuple[Edge, ...] = ()
    if winner in last:
        place = last.index(winner)
        tied = [last[at] for at in tied_with(table[last].tolist(), place, repeats=search._repeats)]
        # The range is that of all rounds, but only the last one's scores can be compared.
        comparable = np.full(len(means), np.nan)
        comparable[last] = means[last]
        found = edges(results["params"], comparable.tolist(), winner)
        shown += [winner] * (winner not in shown)
    scoring = search._metric if search.multimetric_ else search.scoring
    return Summary(
        kind=type(search).__name__,
        metric=metric_name(scoring, search.estimator),
        candidates=candidates_tried(search),
        space=space_size(search),
        folds=search.n_splits_,
        fits=search.n_fits_,
        failed=search.n_failed_,
        seconds=search.search_time_,
        interrupted=search.interrupted_,
        adaptive="iter" in results or hasattr(search, "study_"),
        winner=None if winner is None else row(winner),
        top=tuple(map(row, shown)),
        tied=tuple(map(row, tied)),
        edges=tuple(edge for edge in found if edge.name != getattr(search, "resource", None)),
        estimate=search.estimate_,
        no_estimate=search.no_estimate_,
    )
