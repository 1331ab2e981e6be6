"""TUN103 and TUN104: scored rows, or copies of them, were trained on."""

from collections.abc import Iterator
from dataclasses import replace

from tuneaudit.checks import advice, phrases
from tuneaudit.checks.queries import Use, can_both_run, in_order, uses
from tuneaudit.workflow.events import Groups, Resample, Score
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role


def trained_on_scored_rows(workflow: Workflow) -> Iterator[Fault]:
    for use in uses(workflow):
        if not use.rows.held_out or not can_both_run(use, use.model):
            continue
        training = use.model.rows
        copies = [c for c in training.copied if c.rows.meets(use.rows) and can_both_run(c, use)]
        for resample in in_order(workflow, copies):
            if _keeps_copies_together(resample, use):
                continue
            yield _resampled(resample, use)
        if not copies and isinstance(use, Score) and training.meets(use.rows):
            yield _overlapping(use)


def _keeps_copies_together(resample: Resample, use: Use) -> bool:
    """A copy keeps its row's group and date. A sampler's new rows lie between several groups."""
    if resample.kind[:1].isupper():
        return False
    split = use.rows.split
    by_group = split is not None and split.groups is Groups.KEPT_APART
    return by_group or bool(use.rows.extent.separating_columns(use.model.rows.extent))


def _resampled(resample: Resample, use: Use) -> Fault:
    by_hand = resample.kind in ("", "augmentation", "concatenation")
    sampler = phrases.name_of(
        resample, (resample.kind or "resampling") if by_hand else f"`{resample.kind}`"
    )
    source = phrases.name_of(resample.rows, "the data")
    return Fault(
        "TUN103",
        f"{sampler} adds copies or neighbours of rows in {source} before "
        f"{phrases.held_out(use.rows)} are set aside, so the model trains on their twins",
        Label(resample.site, "rows are multiplied here"),
        phrases.consequences(use),
        advice.resample_after_split(resample, folds=use.rows.role is Role.FOLD),
        (resample, use),
    )


def _overlapping(score: Score) -> Fault:
    model = score.model
    name, source = phrases.name_of(model, "the model"), phrases.name_of(model.rows, "rows")
    scored = replace(score.rows, name="") if score.rows.name == model.rows.name else score.rows
    if score.rows.role is Role.FOLD:
        remedy = (
            "Build a fresh model in each fold, and train it on that fold's training rows alone."
        )
    else:
        remedy = (
            "Train on one side of a single split and score on the other. "
            "Refit on all rows only after the score is taken."
        )
    return Fault(
        "TUN104",
        f"{name} is trained on {source} and scored on {phrases.held_out(scored)}, "
        "and the two share rows",
        Label(model.site, "trained on rows that are scored later"),
        phrases.consequences(score),
        remedy,
        (model, score),
    )
