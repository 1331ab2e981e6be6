"""Which of a program's scores were traced back to a split, and where the others were lost."""

from typing import NamedTuple

from tuneaudit.static.python.machine import Machine
from tuneaudit.static.regions import Region
from tuneaudit.static.values import Data, Rank
from tuneaudit.workflow.events import Score
from tuneaudit.workflow.naming import means_training
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Answer, Extent


class ScoreTrace(NamedTuple):
    site: Site
    at_top_level: bool
    gap: str = ""
    """Why the score was not traced, or empty if it was."""
    lost_at: Site | None = None
    """The call that gave the scored rows, beyond which nothing is known of them."""


def trace_scores(machine: Machine) -> list[ScoreTrace]:
    """One for each place that scores. A place that is traced for any caller counts as traced."""
    found: dict[Site, ScoreTrace] = {}
    for site, (call, at_top_level) in machine.scoring_calls.items():
        rows = (value for value in call.values() if isinstance(value, Data))
        unknown = next((data.region for data in rows if data.rank is Rank.OPAQUE), None)
        gap = "no fitted model was seen behind these predictions"
        found[site] = ScoreTrace(site, at_top_level, gap, _origin(machine, unknown))
    for score in machine.workflow.of(Score):
        site, rows_scored = score.site, score.rows
        if site in found and not found[site].gap:
            continue
        trace = ScoreTrace(site, not score.context.calls)
        shared = rows_scored.extent.overlaps(score.model.rows.extent)
        if rows_scored.held_out or (rows_scored.split and shared is not Answer.UNKNOWN):
            found[site] = trace
        elif score.model.variant is None and rows_scored.within(score.model.rows):
            found.pop(site, None)  # the loss that a network is trained by
        elif means_training(rows_scored.name) and rows_scored.same(score.model.rows):
            found[site] = trace
        else:
            name = f" (`{rows_scored.name}`)" if rows_scored.name else ""
            gap = f"no split was seen that sets the scored rows{name} apart"
            found[site] = trace._replace(gap=gap, lost_at=_origin(machine, rows_scored.extent))
    return list(found.values())


def _origin(machine: Machine, rows: Extent | None) -> Site | None:
    sides = reversed(rows.parts[0]) if isinstance(rows, Region) else ()
    unexplained = (side for side in sides if side.cut is None or side.cut.split is None)
    return next((machine.origins[side] for side in unexplained if side in machine.origins), None)
