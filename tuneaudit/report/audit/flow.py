"""Lays out how rows flowed: each table is cut into lanes, and each step reaches some of them."""

from collections import Counter
from collections.abc import Sequence

from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.report.audit.looks import HOLDOUT_GROUNDS, subject
from tuneaudit.report.audit.model import Coverage, FlowLane, FlowStep, RowFlow
from tuneaudit.workflow.events import Event, Fit, Learn, Resample, Score, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Answer, Extent, Rows
from tuneaudit.workflow.searches import Search

# Past these a picture is unreadable. The report says how many steps it left out.
MAX_TABLES = 4
MAX_HOLDOUTS = 3
MAX_STEPS = 30

_ACTIONS: dict[type[Event], str] = {
    Split: "split",
    Learn: "learn",
    Resample: "resample",
    Search: "search",
    Fit: "fit",
    Score: "score",
}


def flows(workflow: Workflow, findings: Sequence[AuditFinding]) -> tuple[RowFlow, ...]:
    steps, times = _steps(workflow)
    tables: list[list[Event]] = []
    homeless = 0
    for step in steps[: MAX_TABLES * MAX_STEPS]:
        table = next((t for t in tables if _belongs(step, t)), None)
        if table is not None:
            table.append(step)
        elif len(tables) < MAX_TABLES:
            tables.append([step])
        else:
            homeless += 1
    drawn = [_flow(workflow, table, times, findings) for table in tables]
    if drawn:
        homeless += max(0, len(steps) - MAX_TABLES * MAX_STEPS)
        drawn[-1] = drawn[-1]._replace(omitted=drawn[-1].omitted + homeless)
    return tuple(drawn)


def _steps(workflow: Workflow) -> tuple[list[Event], Counter[Event]]:
    """The first event of each kind at each place, and how often that happened."""
    searches = workflow.of(Search)
    by_library = {search.site for search in searches if search.kind != "loop"}
    recalled = {e for score in workflow.of(Score) if score.earlier for e in (score, score.model)}
    inner = {score for search in searches if search.selection for score in search.selection.scores}
    first: dict[object, Event] = {}
    times: Counter[Event] = Counter()
    scored: set[tuple[Fit, Extent]] = set()
    for event in workflow.events:
        if type(event) not in _ACTIONS or event in recalled or event in inner:
            continue
        # A search stands for its own folds and fits.
        if event.site in by_library and not isinstance(event, Search | Score):
            continue
        if isinstance(event, Score):  # The metrics of one model are one step.
            if (event.model, event.rows.extent) in scored:
                continue
            scored.add((event.model, event.rows.extent))
        doer = _subject(event)
        times[first.setdefault((type(event), event.site, doer, event.rows.role), event)] += 1
    return list(first.values()), times


def _subject(step: Event) -> str:
    match step:
        case Split():
            return "into folds" if step.folds else "in two"
        case Score():
            return subject(step.model)
    return subject(step)


def _belongs(step: Event, table: list[Event]) -> bool:
    """A test set from a file of its own shares no row with its table, but shares a model."""
    rows = step.model.rows if isinstance(step, Score) else step.rows
    return rows.meets(table[0].rows) or step.rows.meets(table[0].rows)


def _flow(
    workflow: Workflow, table: list[Event], times: Counter[Event], findings: Sequence[AuditFinding]
) -> RowFlow:
    shown = table[:MAX_STEPS]
    holdouts: list[Rows] = []
    for step in table:
        rows = step.rows
        room = len(holdouts) < MAX_HOLDOUTS
        if room and rows.role in HOLDOUT_GROUNDS and not any(map(rows.meets, holdouts)):
            holdouts.append(rows)
    moves, rest = [], []
    for step in shown:
        rows = _all_folds(step) or step.rows
        reach = [_coverage(rows, holdout) for holdout in holdouts]
        covered = (
            h.extent.size or 0 for h, r in zip(holdouts, reach, strict=True) if r is Coverage.ALL
        )
        others = max(0, (rows.extent.size or 0) - sum(covered))
        rest.append(0 if any(map(rows.within, holdouts)) else others)
        spoiling = (f for f in findings if f.spoils_scores and _causes(step, f))
        moves.append(
            FlowStep(
                _ACTIONS[type(step)],
                _subject(step),
                step.site.span(),
                rows.extent.size,
                tuple(reach),
                _folds(step, workflow),
                times[step],
                tuple(sorted({item.code for item in spoiling})),
            )
        )
    # Resampling adds rows that no lane has, so the table is as large as its first step saw it.
    size = next(filter(None, rest), 0)
    lanes = [FlowLane("other rows" if holdouts else "all rows", size or None, False)]
    lanes += [FlowLane(h.name or HOLDOUT_GROUNDS[h.role], h.extent.size, True) for h in holdouts]
    return RowFlow(
        tuple(lanes),
        tuple(
            move._replace(coverage=(_share(others, size), *move.coverage))
            for move, others in zip(moves, rest, strict=True)
        ),
        len(table) - len(shown),
    )


def _all_folds(step: Event) -> Rows | None:
    """The rows that a step goes through fold by fold."""
    split = step.rows.split
    by_fold = split is not None and split.folds and not isinstance(step, Split)
    return split.rows if split and by_fold else None


def _folds(step: Event, workflow: Workflow) -> int:
    if isinstance(step, Search):
        return step.folds or 1
    split = step if isinstance(step, Split) else step.rows.split
    if split is None or not split.folds:
        return 1
    return len({score.model for score in workflow.of(Score) if score.rows.split is split}) or 1


def _coverage(rows: Rows, holdout: Rows) -> Coverage:
    match rows.extent.overlaps(holdout.extent):
        case Answer.YES:
            return Coverage.ALL if holdout.within(rows) else Coverage.SOME
        case Answer.NO:
            return Coverage.NONE
        case _:
            return Coverage.UNKNOWN


def _share(rows: int, size: int) -> Coverage:
    if not rows:
        return Coverage.NONE
    return Coverage.ALL if rows >= size else Coverage.SOME


def _causes(step: Event, item: AuditFinding) -> bool:
    if item.evidence and type(item.evidence[0]) in _ACTIONS:
        cause = item.evidence[0]
        return type(cause) is type(step) and cause.site == step.site
    return item.span == step.site.span()
