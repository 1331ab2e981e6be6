"""TUN207 and TUN208: scores are compared that do not measure what they seem to."""

from bisect import bisect
from collections.abc import Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import can_both_run, uses
from tuneaudit.workflow.events import Choice, Fit, Learn, Score, Select
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role

_DEFAULTS = frozenset({"", "accuracy", "r2"})


def _metric(score: Score) -> str:
    """Scorers and metric functions spell one metric differently; the default may be either."""
    name = score.metric.removeprefix("neg_").removesuffix("_score")
    return "" if name in _DEFAULTS else name


def unequal_comparison(workflow: Workflow) -> Iterator[Fault]:
    for selection in workflow.of(Select):
        scores = selection.scores
        by_hand = selection.choice in (Choice.SWEEP, Choice.PICK)
        # With several scores of one model, we cannot tell which of them is compared.
        if not scores or not by_hand or len({score.model for score in scores}) < len(scores):
            continue
        first = scores[0]
        for other in scores[1:] or scores:
            if difference := _difference(first, other):
                yield Fault(
                    "TUN207",
                    f"a winner is picked from scores that come from {difference}",
                    Label(selection.site, "unlike scores are compared"),
                    tuple(
                        Label(s.site, "one of the scores") for s in dict.fromkeys((first, other))
                    ),
                    "Score every candidate with one metric, on the same seeded folds.",
                    (selection, first, other),
                )


def _difference(first: Score, other: Score) -> str:
    if _metric(first) != _metric(other) and Role.FOLD is first.rows.role is other.rows.role:
        names = " and ".join(score.metric or "the default" for score in (first, other))
        return f"different metrics ({names})"
    a, b = first.rows.split, other.rows.split
    if a is None or b is None:
        return ""
    if a.folds != b.folds:
        return "cross-validation on one side and a holdout on the other"
    # One score stands for all the passes of a loop, and so does a split that the loop makes.
    redrawn = a is not b or (first is other and bool(a.context.loops) and not _repeats(first))
    if redrawn and a.shuffled and b.shuffled and a.seeded is b.seeded is False:
        return "splits that are drawn afresh, without a seed, for each candidate"
    if a.folds and a.scheme is not None and b.scheme is not None and a.scheme != b.scheme:
        return "different folds"
    return ""


def _repeats(score: Score) -> bool:
    """Whether an inner loop averages over many splits, which makes the draw matter little."""
    split = score.rows.split
    return split is not None and len(split.context.loops) > 1


def stale_predictions(workflow: Workflow) -> Iterator[Fault]:
    if not workflow.finished:
        return
    used = {use.model for use in uses(workflow)}
    read = {learn.site for learn in workflow.of(Learn)}  # for importances or coefficients
    scores, fits = workflow.of(Score), workflow.of(Fit)
    for fit, following in zip(fits, [*fits[1:], None], strict=False):
        position = bisect(scores, workflow.order(fit), key=workflow.order)
        if fit in used or fit.site in read or position == len(scores) or fit.context.loops:
            continue
        score = scores[position]
        if following and workflow.order(following) < workflow.order(score):
            continue
        if not score.rows.held_out or fit.rows.meets(score.rows) or not can_both_run(fit, score):
            continue
        if earlier := next((s for s in scores[:position] if _same_number(s, score)), None):
            new, old = (
                phrases.name_of(fit, "this model"),
                phrases.name_of(score.model, "an earlier model"),
            )
            yield Fault(
                "TUN208",
                f"{new} is fitted but never used, and the next score repeats that of "
                + (old if score.model.name != fit.name else "the model before it"),
                Label(score.site, "scores the old predictions"),
                (
                    Label(earlier.site, "the same score was taken here"),
                    Label(fit.site, "never predicts"),
                ),
                f"Predict with {new} before scoring.",
                (score, fit),
            )


def _same_number(a: Score, b: Score) -> bool:
    same = a.model is b.model and a.metric == b.metric and a.rows.same(b.rows)
    return same and can_both_run(a, b)
