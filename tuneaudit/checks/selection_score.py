"""TUN201 and TUN202: the score that chose a winner is given as that winner's performance."""

import re
from collections.abc import Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run, independent_score
from tuneaudit.workflow.events import Choice, Report, Score, Select
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.naming import words
from tuneaudit.workflow.rows import Role

_HONEST = re.compile(
    r"\b(val|(?<!cross )valid\w*|dev|inner|train\w*|optimistic|biased"
    r"|(search|tuning|selection) (score|result)|non nested|not|(mean|std|rank|split) test)\b"
)
_FOLDS = re.compile(r"\b(cv|cross|crossval\w*|oof|folds?|kfold)\b")
_INDEPENDENT = re.compile(
    r"\b(expected|generali[sz]\w+|unseen|hold ?out|held out|out of sample|nested|outer|unbiased"
    r"|production|real world|(on|for) (new|future))\b"
)
_SEARCH = re.compile(r"\b(search|tuning|selection|gridsearch\w*)\b")
_FINAL = re.compile(r"\b(test|testing|final)\b")
_METRIC = re.compile(r"\b(accuracy|acc|auc|auroc|rmse|mae|mse|precision|recall|performance)\b")
_NUMBERED_METRIC = re.compile(r"(?<![a-z])(f1|r\^?2|r²)(?![a-z\d])", re.IGNORECASE)
_RANKED = re.compile(r"\b(best|max\w*|min\w*|top|highest|lowest|optim\w+|winn\w+)\b")


def passed_off_as_test(workflow: Workflow) -> Iterator[Fault]:
    for report in workflow.of(Report):
        label, selection = " ".join(words(report.label)), report.selection
        claims_independence = _INDEPENDENT.search(label)
        if _HONEST.search(label) or (_FOLDS.search(label) and not claims_independence):
            continue
        if claims_independence or _FINAL.search(label):
            # "Best test accuracy" of a sweep over the test set is what it says; TUN203 tells it.
            if selection.rows.role is Role.TEST and _RANKED.search(label):
                continue
        elif (
            not (_METRIC.search(label) or _NUMBERED_METRIC.search(report.label))
            or report.variable
            or _SEARCH.search(label)
            or _RANKED.search(label)
            or not workflow.finished
            or independent_score(workflow, selection)
            or _tested_by_another_stage(workflow, selection)
        ):
            continue
        shown = " ".join(report.label.split()).lstrip(")]%").strip(" :=,;.-")
        yield Fault(
            "TUN201",
            f'the score that chose the winner is reported as "{shown}", '
            "but the best of many scores is optimistic",
            Label(report.site, "reported as the model's performance"),
            (Label(selection.site, "the same score chose the winner here"),),
            "Call it a search score. For performance, score the winner once on untouched rows, "
            "or cross-validate the whole search.",
            (report, selection),
        )


def _tested_by_another_stage(workflow: Workflow, selection: Select) -> bool:
    """Whether an earlier stage of a pipeline kept a test set out of the rows that chose."""
    split = selection.rows.split
    return not selection.rows.held_out and split is not None and workflow.order(split) < -1


def cross_validated_again(workflow: Workflow) -> Iterator[Fault]:
    if not workflow.finished:
        return
    # A second search that starts from the winner of the first claims nothing.
    tuning = {s for e in workflow.of(Select) if e.choice is not Choice.STOPPING for s in e.scores}
    for score in workflow.of(Score):
        if score.rows.role is not Role.FOLD or score in tuning:
            continue
        for selection in score.model.tuned_by:
            if (
                selection.rows.meets(score.rows)
                and can_both_run(selection, score)
                and not independent_score(workflow, selection)
            ):
                model = phrases.name_of(score.model, "the tuned model")
                folds = score.rows.split
                site = folds.site if folds and folds.site == score.model.site else score.site
                yield Fault(
                    "TUN202",
                    f"{model} is cross-validated on the rows that its settings were chosen on, "
                    "so the score is still optimistic",
                    Label(site, "these folds already had a say in the settings"),
                    (Label(selection.site, "the settings were chosen here"),),
                    "Repeat the whole search inside each outer fold (for a search object, "
                    "`cross_val_score(search, X, y)`), or score the winner on rows that the "
                    "search never saw.",
                    (score, selection),
                )
