"""What a fitted search tried, and what that shows."""

from dataclasses import dataclass
from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from tuneaudit.report.text import counted
from tuneaudit.search.aliases import Params, Results
from tuneaudit.search.display import Displayable, SummaryTable, describe, estimate_lines, spread
from tuneaudit.search.planning import tried
from tuneaudit.search.results import finalists, fold_scores, resource_of
from tuneaudit.search.steps import identity
from tuneaudit.stats.budget import duration
from tuneaudit.stats.winners import Edge, edges, tied_with
from tuneaudit.workflow.figures import number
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

    def __repr__(self) -> str:
        return f"<candidate {self.position}, scoring {number(self.mean)}: {describe(self.params)}>"


class Ranking(NamedTuple):
    winner: RankedCandidate | None
    top: tuple[RankedCandidate, ...]
    tied: tuple[RankedCandidate, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True, repr=False)
class Summary(Displayable):
    winner: RankedCandidate | None
    top: tuple[RankedCandidate, ...]
    tied: tuple[RankedCandidate, ...]
    """The other candidates that the folds cannot tell from the winner."""
    edges: tuple[Edge, ...]
    kind: str
    metric: str
    candidates: int
    space: int | None
    """None if it is endless, or not known."""
    folds: int
    fits: int
    failed: int
    seconds: float
    adaptive: bool
    estimate: Estimate | None
    no_estimate: str
    maximise: bool = True
    interrupted: bool = False
    rounds: int | None = None
    """Of boosting, as chosen by early stopping."""
    ran_out: bool = False
    """Whether most of the winner's folds reached the limit on rounds before they could stop."""

    def layout(self) -> SummaryTable:
        size = (
            tried(self.candidates, self.space)
            if self.space
            else counted(self.candidates, "candidate")
        )
        work = f", {counted(self.folds, 'fold')}, {counted(self.fits, 'fit')}" * bool(self.folds)
        title = f"{self.kind}: {size}{work}" + (
            f" in {duration(self.seconds)}" if self.seconds > 0 else ""
        )
        marks = {row.position: "tied" for row in self.tied}
        if self.winner:
            marks[self.winner.position] = "winner"
        rows = [
            (
                marks.get(row.position, ""),
                number(row.mean),
                spread(row.deviation) if self.folds else "",
                duration(row.seconds) if isfinite(row.seconds) else "",
                describe(row.params),
            )
            for row in self.top
        ]
        winning = self.winner.mean if self.winner else nan
        lines = estimate_lines(
            self.metric, winning, self.estimate, self.no_estimate, maximise=self.maximise
        )
        columns = ("", self.metric, "fold sd", "a fit", "settings")
        return SummaryTable(title, lines, columns, rows, self._notes())

    def _notes(self) -> list[str]:
        notes = []
        if self.interrupted:
            notes.append("Interrupted: these are the candidates that finished. None was refitted.")
        if self.failed:
            notes.append(f"{self.failed:,} of the fits failed.")
        if self.rounds:
            notes.append(f"Early stopping chose {counted(self.rounds, 'round')} for the winner.")
        if self.ran_out:
            notes.append("Most of its folds reached the model's limit on rounds: raise the limit.")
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
            notes.append("Earlier scores steered this search, and the estimate allows for that.")
        return [*notes, CAVEAT]


def rank(
    results: Results,
    metric: str,
    winner: int | None,
    top: int,
    *,
    repeats: int,
    maximise: bool = True,
) -> Ranking:
    """The `top` candidates by the column `metric`, and what they say of the winner."""
    table, last = fold_scores(results, metric), finalists(results).tolist()
    means = table.mean(axis=1)
    if "bracket" in results:
        # Two brackets can bring the same candidate to the end.
        by_settings = {
            identity(results["params"][at]): at for at in sorted(last, key=lambda at: at == winner)
        }
        last = sorted(by_settings.values())
    seconds = results.get("mean_fit_time", np.full(len(means), nan))

    def row(at: int) -> RankedCandidate:
        figures = map(float, (means[at], table[at].std(), seconds[at]))
        return RankedCandidate(at, results["params"][at], *figures)

    order = np.argsort(-means[last] if maximise else means[last], kind="stable")
    shown = [last[at] for at in order[:top]]
    tied: list[int] = []
    found: tuple[Edge, ...] = ()
    if winner is not None and winner in last:
        rivals = tied_with(
            table[last].tolist(), last.index(winner), maximise=maximise, repeats=repeats
        )
        tied = [last[at] for at in rivals]
        # The range is that of all rounds, but only the last one's scores can be compared.
        comparable = np.full(len(means), nan)
        comparable[last] = means[last]
        found = edges(results["params"], comparable.tolist(), winner, maximise=maximise)
        shown += [winner] * (winner not in shown)
    return Ranking(
        None if winner is None else row(winner),
        tuple(map(row, shown)),
        tuple(map(row, tied)),
        tuple(edge for edge in found if edge.name != resource_of(results)),
    )
