"""Queries on a workflow that several rules share."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tuneaudit.workflow.events import Apply, Event, Fit, Learn, Score, Select, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Answer, Role, Rows

E = TypeVar("E", bound=Event)
Use = Score | Apply


def uses(workflow: Workflow) -> Iterator[Use]:
    """Every score, then every prediction, so that a finding cites a score where there is one."""
    yield from workflow.of(Score)
    yield from workflow.of(Apply)


def scored_splits(workflow: Workflow) -> Iterator[tuple[Split, Score]]:
    """Each holdout score, with the split that stands between its rows and the training rows."""
    for score in workflow.of(Score):
        split = score.rows.split
        if score.rows.held_out and split:
            if split.rows.extent.overlaps(score.model.rows.extent) is not Answer.NO:
                yield split, score


def within_whole_groups(learn: Learn, use: Use) -> bool:
    """Whether a statistic is taken within groups, each of which is on one side of the split."""
    return bool(learn.group_by) and not use.rows.extent.separating_columns(
        use.model.rows.extent
    ).isdisjoint(learn.group_by)


def in_order(workflow: Workflow, events: Iterable[E]) -> list[E]:
    return sorted(events, key=workflow.order)


def can_both_run(first: Event, second: Event) -> bool:
    """Whether one run of the program can reach both."""
    return not first.context.excludes(second.context)


def independent_score(workflow: Workflow, selection: Select) -> Score | None:
    """A score of the selection's experiment on rows that had no say in the selection."""
    scores = workflow.of(Score)
    start = bisect(scores, workflow.order(selection), key=workflow.order)
    for score in (scores[n] for n in range(start, len(scores))):
        if (
            score.rows.held_out
            and (score.rows.role is not Role.FOLD or selection in score.model.tuned_by)
            and _same_experiment(score.model, selection)
            and can_both_run(score, selection)
            and not _same_rows(score.rows, selection.rows)
            and not score.rows.meets(score.model.rows)
            and not any(score.rows.meets(look.model.rows) for look in selection.scores)
        ):
            return score
    return next((s for s in scores if s.model.tuned_by and _outer_fold(s, selection)), None)


def _same_rows(a: Rows, b: Rows) -> bool:
    """Whether they meet, or are test sets that one piece of code cut twice from unknown bounds."""
    overlap = a.extent.overlaps(b.extent)
    if overlap is not Answer.UNKNOWN or not (a.split and b.split):
        return overlap is Answer.YES
    return a.role is b.role is Role.TEST and a.split.site == b.split.site


def _outer_fold(score: Score, selection: Select) -> bool:
    """Whether the score is from a nested cross-validation of a search on the same rows."""
    return (
        score.rows.role is Role.FOLD
        and selection.cross_validated
        and score.rows.within(selection.rows)
        and selection not in score.model.tuned_by
        and any(not inner.rows.meets(score.rows) for inner in score.model.tuned_by)
        and can_both_run(score, selection)
    )


def _same_experiment(model: Fit, selection: Select) -> bool:
    return (
        selection in model.tuned_by
        or model.rows.meets(selection.rows)
        or any(model.rows.meets(score.model.rows) for score in selection.scores)
    )


def decides_a_choice(workflow: Workflow, rows: Rows) -> bool:
    """Whether scores on these rows decide any choice."""
    return any(selection.rows.meets(rows) for selection in workflow.of(Select))
