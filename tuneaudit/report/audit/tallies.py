"""Counts across a run: its candidates, its fits and its data."""

from collections.abc import Hashable, Iterable

from tuneaudit.report.audit.model import DataDigest, SearchSummary
from tuneaudit.workflow.events import Fit, Score, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role, Rows
from tuneaudit.workflow.searches import Search


def candidates_on(rows: Rows, searches: Iterable[Search]) -> int:
    """How many distinct candidates the searches tried on any of these rows."""
    tried: set[Hashable] = set()
    unlisted = 0
    for search in searches:
        # A search on a validation split scores other rows than its candidates train on.
        first = search.selection.scores[:1] if search.selection else ()
        used = (search.rows, *(score.model.rows for score in first))
        if search.rows is not rows and not any(map(rows.meets, used)):
            continue
        tried.update(map(search.identity_of, search.results))
        if not search.results:
            unlisted += search.candidates or 0
    return len(tried) + unlisted


def best_score(search: Search) -> float | None:
    return None if search.winner is None else search.results[search.winner].mean


def summarise(workflow: Workflow) -> tuple[SearchSummary, ...]:
    searches = workflow.of(Search)
    # The searches of a nested cross-validation share a line and nearly all their rows.
    last_at = {search.site: search for search in searches}
    on_rows = {site: candidates_on(last.rows, searches) for site, last in last_at.items()}
    return tuple(
        SearchSummary(
            search.kind,
            search.name,
            search.site.span(),
            search.rows.extent.size,
            search.candidates,
            on_rows[search.site],
            search.folds,
            search.fits,
            search.refits,
            search.failed,
            search.seconds,
            search.metric,
            search.maximise,
            best_score(search),
            None if search.winner is None else search.results[search.winner].settings,
            search.winner,
            search.estimate,
            search.no_estimate,
            search.results,
        )
        for search in searches
    )


def count_fits(workflow: Workflow) -> int:
    searches = workflow.of(Search)
    selections = {search.selection for search in searches if search.selection}
    counted = {score.model for selection in selections for score in selection.scores}
    counted |= {score.model for score in workflow.of(Score) if score.earlier}
    refitted_at = {search.site for search in searches if search.refits}
    return sum(search.fits or 0 for search in searches) + sum(
        fit not in counted and fit.site not in refitted_at for fit in workflow.of(Fit)
    )


def data_digests(workflow: Workflow) -> tuple[DataDigest, ...]:
    """Each distinct table that was split, and each side outside a cross-validation."""
    scores = [s for s in workflow.of(Score) if not s.earlier and s.rows.role is not Role.FOLD]
    uses = (
        *(("split", split.rows) for split in workflow.of(Split)),
        *(("training", score.model.rows) for score in scores),
        *((score.rows.role.name.lower(), score.rows) for score in scores if score.rows.held_out),
    )
    found: dict[tuple[str, str], DataDigest] = {}
    for use, rows in uses:
        if (digest := rows.extent.digest) and (use, digest) not in found:
            found[use, digest] = DataDigest(rows.name, use, rows.extent.size, digest)
    return tuple(found.values())
