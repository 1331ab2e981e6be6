"""TUN108: rows of one entity fall on both sides of a split."""

from collections.abc import Iterator
from typing import NamedTuple

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run, scored_splits
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Grouping, Groups, Score, Split
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.naming import means_subject

_BY_GROUP = (
    "Split with `GroupKFold`, `StratifiedGroupKFold` or `GroupShuffleSplit`, and pass `groups`."
)


class _Reason(NamedTuple):
    problem: str
    story: tuple[Label, ...] = ()
    remedy: str = _BY_GROUP
    severity: Severity | None = None


def groups_across_split(workflow: Workflow) -> Iterator[Fault]:
    grouped = [split for split in workflow.of(Split) if split.groups is Groups.KEPT_APART]
    for split, score in scored_splits(workflow):
        reason = (
            _declared(workflow.declared.group, split, score)
            or _seen(split)
            or _split_by_group_elsewhere(grouped, split, score)
            or _windows(split, score)
            or _subjects(workflow, split, score)
        )
        if reason:
            yield Fault(
                "TUN108",
                f"{reason.problem}, so the model is scored on groups that it has seen",
                Label(split.site, "splits rows, not groups"),
                (*reason.story, phrases.spoiled(score)),
                reason.remedy,
                (split, score),
                reason.severity,
            )


def _ignores_groups(split: Split, score: Score) -> bool:
    """Whether the split is known to deal out rows with no regard to what they hold."""
    if split.groups in (Groups.KEPT_APART, Groups.SINGLE_ROWS):
        return False
    by_row = split.shuffled or (split.folds and split.forward is False)
    return by_row and not score.rows.extent.separating_columns(score.model.rows.extent)


def _declared(column: str | None, split: Split, score: Score) -> _Reason | None:
    if column is None or column not in score.rows.extent.columns:
        return None
    if split.groups is not Groups.MIXED and not _ignores_groups(split, score):
        return None
    problem = f"the split takes no notice of the declared group `{column}`"
    return _Reason(problem, severity=Severity.ERROR)


def _seen(split: Split) -> _Reason | None:
    if split.groups is Groups.IGNORED:
        return _Reason("`groups` is passed to a splitter that ignores it")
    if split.groups is Groups.MIXED:
        return _Reason("rows of one group fall on both sides of the split")
    return None


def _split_by_group_elsewhere(grouped: list[Split], split: Split, score: Score) -> _Reason | None:
    if not _ignores_groups(split, score):
        return None
    outer = split.rows.split
    if outer and outer.groups is Groups.KEPT_APART:
        problem = "the outer split keeps groups whole, but this one inside it does not"
        return _Reason(problem, (Label(outer.site, "the groups are known here"),))
    if split.shuffled and not split.folds:
        for inner in grouped:
            if inner.rows.same(score.model.rows) and can_both_run(inner, split):
                problem = (
                    "the training rows are folded by group, but the holdout is drawn at random"
                )
                return _Reason(problem, (Label(inner.site, "the groups are known here"),))
    return None


def _windows(split: Split, score: Score) -> _Reason | None:
    if not (split.shuffled and _ignores_groups(split, score)):
        return None
    for windows in sorted(score.model.rows.windows, key=lambda windows: windows.site.span()):
        if windows.per_recording(split.context.loops) and score.rows.cut_from(windows):
            return _Reason(
                "windows of one recording fall on both sides of the split",
                (Label(windows.site, "each recording gives several rows here"),),
                "Split the recordings first, and cut each side into windows. Or keep the recording "
                "of each window, and pass it as `groups` to `GroupKFold` or `GroupShuffleSplit`.",
            )
    return None


def _subjects(workflow: Workflow, split: Split, score: Score) -> _Reason | None:
    """A table that is grouped by patient has several rows for each."""
    if not (split.shuffled and _ignores_groups(split, score)):
        return None
    for grouping in workflow.of(Grouping):
        others = grouping.rows.extent.columns
        column = next((name for name in grouping.columns if means_subject(name, others)), None)
        if column and grouping.rows.within(split.rows) and can_both_run(grouping, split):
            return _Reason(
                f"rows of one `{column}` fall on both sides of the split",
                (Label(grouping.site, f"each `{column}` has several rows"),),
                f'{_BY_GROUP} Declare `group = "{column}"` to hold every split to it, or ignore '
                "this line if the model will only meet those that it was trained on.",
            )
    return None
