"""TUN107 and TUN108: a split ignores what ties rows to each other."""

from collections.abc import Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run
from tuneaudit.workflow.events import Groups, Score, Split
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow


def _scored_splits(workflow: Workflow) -> Iterator[tuple[Split, Score]]:
    for score in workflow.of(Score):
        if score.rows.held_out and score.rows.split:
            yield score.rows.split, score


def shuffled_time_series(workflow: Workflow) -> Iterator[Fault]:
    for split, score in _scored_splits(workflow):
        timed = score.model.rows.timed
        if timed and split.shuffled and split.groups is not Groups.KEPT_APART:
            yield Fault(
                "TUN107",
                f"{phrases.name_of(split.rows, 'the data')} is a time series but is split at "
                "random, so the model trains on the future of the rows that it is scored on",
                Label(split.site, "shuffles the rows"),
                (Label(timed, "the order of the rows matters here"), phrases.spoiled(score)),
                "Split by time: pass `shuffle=False`, or cross-validate with `TimeSeriesSplit`.",
                (split, score),
            )


def groups_across_split(workflow: Workflow) -> Iterator[Fault]:
    grouped = [split for split in workflow.of(Split) if split.groups is Groups.KEPT_APART]
    for split, score in _scored_splits(workflow):
        story = [phrases.spoiled(score)]
        if split.groups is Groups.IGNORED:
            problem = "`groups` is passed to a splitter that ignores it"
        elif split.groups is Groups.MIXED:
            problem = "rows of one group fall on both sides of the split"
        elif split.groups is None and split.shuffled and not split.folds:
            known = (g for g in grouped if g.rows.same(score.model.rows) and can_both_run(g, split))
            if (other := next(known, None)) is None:
                continue
            problem = "the training rows are folded by group, but the holdout is drawn at random"
            story.insert(0, Label(other.site, "the groups are known here"))
        else:
            continue
        yield Fault(
            "TUN108",
            f"{problem}, so the model is scored on groups that it has seen",
            Label(split.site, "splits rows, not groups"),
            tuple(story),
            "Split with `GroupKFold`, `StratifiedGroupKFold` or `GroupShuffleSplit`.",
            (split, score),
        )
