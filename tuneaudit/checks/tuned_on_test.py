"""TUN203 and TUN205: a choice is made, and no rows are left that had no say in it."""

from collections.abc import Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import Use, can_both_run, independent_score
from tuneaudit.workflow.events import Choice, Fit, Learn, Score, Select
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Answer, Role

_SPENT = "so they no longer give an independent score"
_REMEDY = (
    "Choose on a validation split or by cross-validation of the training rows, "
    "then score the winner on the test rows once."
)
_STOPPING_REMEDY = (
    "Watch a validation split that is cut from the training rows, "
    "and score the test rows once training has ended."
)
_BOOSTER_REMEDY = (
    "For boosted trees, a search of `tuneaudit.search` does this with `early_stopping=True`."
)
_HOW = {
    Choice.SEARCH: "a search ranks its candidates",
    Choice.SWEEP: "a loop compares settings",
    Choice.PICK: "the winner is picked",
    Choice.THRESHOLD: "the decision threshold is set",
    Choice.STOPPING: "the best epoch or iteration is chosen",
}


def choices_without_a_test(workflow: Workflow) -> Iterator[Fault]:
    if not workflow.finished:
        return
    for selection in workflow.of(Select):
        if independent_score(workflow, selection):
            continue
        final = _test_score_of_winner(workflow, selection)
        if selection.rows.role is Role.TEST or final:
            yield _tuned_on_test(selection, final, _remedy(workflow, selection))
        elif selection.choice is not Choice.STOPPING and not _may_be_tested(workflow, selection):
            yield _no_estimate(selection)


def _may_be_tested(workflow: Workflow, selection: Select) -> bool:
    """Whether the winner is scored on rows that cannot be placed, as in a backtest cut by dates."""
    return any(
        selection in score.model.tuned_by
        and score.rows.extent.overlaps(selection.rows.extent) is Answer.UNKNOWN
        and not score.rows.meets(score.model.rows)
        for score in workflow.of(Score)
    )


def _test_score_of_winner(workflow: Workflow, selection: Select) -> Score | None:
    """A later test score of the winner, on rows that took part in choosing it."""
    for score in workflow.of(Score):
        if (
            score.rows.role is Role.TEST
            and _won(score.model, selection)
            and score.rows.meets(selection.rows)
            and can_both_run(score, selection)
        ):
            return score
    return None


def _won(model: Fit, selection: Select) -> bool:
    stopped = selection.choice is Choice.STOPPING and any(
        s.model is model for s in selection.scores
    )
    return selection in model.tuned_by or (stopped and selection.rows.role is Role.VALIDATION)


def _remedy(workflow: Workflow, selection: Select) -> str:
    if selection.choice is not Choice.STOPPING:
        return _REMEDY
    inside_fit = any(fit.site == selection.site for fit in workflow.of(Fit))
    return f"{_STOPPING_REMEDY} {_BOOSTER_REMEDY}" if inside_fit else _STOPPING_REMEDY


def _tuned_on_test(selection: Select, final: Score | None, remedy: str) -> Fault:
    rows = final.rows if final else selection.rows
    by_hand = selection.choice in (Choice.SWEEP, Choice.PICK, Choice.THRESHOLD)
    by_hand |= selection.choice is Choice.STOPPING and len(selection.scores) == 1
    look = next((s for s in selection.scores if s.rows.meets(rows)), None) if by_hand else None
    site = selection.site
    if look:
        # A score that is worked out in a helper is placed at the helper's call.
        own = (call for call in look.context.calls if call not in selection.context.calls)
        site = next(own, look.site)
    story = list(phrases.split_off(rows))
    if site != selection.site:
        story.append(Label(selection.site, f"{_HOW[selection.choice]} here"))
    if final:
        story.append(phrases.spoiled(final))
    return Fault(
        "TUN203",
        f"{_HOW[selection.choice]} by scores on {phrases.held_out(rows)}, {_SPENT}",
        Label(site, "the test rows steer the choice"),
        tuple(story),
        remedy,
        (selection, *selection.scores),
    )


def features_chosen_on_test(ranking: Learn, use: Use) -> Fault:
    return Fault(
        "TUN203",
        f"features are chosen by how they do on {phrases.held_out(use.rows)}, {_SPENT}",
        Label(ranking.site, "the test rows steer the choice"),
        phrases.consequences(use),
        _REMEDY,
        (ranking, use),
    )


def _no_estimate(selection: Select) -> Fault:
    return Fault(
        "TUN205",
        f"{_HOW[selection.choice]} on {phrases.name_of(selection.rows, 'these rows')}, "
        "and no untouched rows score the winner",
        Label(selection.site, "the winning score is optimistic"),
        (),
        "Before quoting a score, keep a test set out of the search or cross-validate the search.",
        (selection,),
    )
