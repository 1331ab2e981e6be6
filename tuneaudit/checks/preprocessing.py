"""TUN101, TUN102 and TUN105: a step learns from rows that it should only be applied to."""

from collections.abc import Iterator

from tuneaudit.checks import phrases
from tuneaudit.checks.queries import Use, can_both_run, in_order, uses
from tuneaudit.checks.tuned_on_test import features_chosen_on_test
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Learn, Step
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role


def learned_from_held_out(workflow: Workflow) -> Iterator[Fault]:
    for use in uses(workflow):
        if not use.rows.held_out:
            continue
        for learn in in_order(workflow, use.model.rows.learned):
            # A pipeline that was trained on the holdout is one fault, and TUN104 tells it.
            part_of_fit = learn.site == use.model.site and use.model.rows.meets(use.rows)
            if (
                learn.step is not Step.HARMLESS
                and not part_of_fit
                and learn.rows.meets(use.rows)
                and can_both_run(learn, use)
            ):
                if use.rows.role is Role.FOLD:
                    yield _outside_folds(learn, use)
                elif learn.step is Step.SELECTION and learn.rows.role is Role.TEST:
                    yield features_chosen_on_test(learn, use)
                else:
                    yield _before_split(learn, use)


def _source(learn: Learn) -> str:
    return phrases.name_of(learn.rows, "the data")


def _before_split(learn: Learn, use: Use) -> Fault:
    step, source = phrases.step(learn), _source(learn)
    if learn.step is Step.TRANSFORMER:
        remedy = f"fit {step} on the training rows alone, and only `transform` the rest"
    else:
        remedy = f"work out {step} from the training rows alone, and apply it to both sides"
    return Fault(
        "TUN101",
        f"{phrases.learns(learn)} {source}, which includes {phrases.held_out(use.rows)}",
        Label(learn.site, f"learns from all of {source}"),
        phrases.consequences(use),
        f"Split first, then {remedy}.",
        (learn, use),
    )


def _outside_folds(learn: Learn, use: Use) -> Fault:
    step, source = phrases.step(learn), _source(learn)
    target = " and its labels" if learn.sees_target else ""
    if learn.step is Step.TRANSFORMER:
        remedy = f"Put {step} in a pipeline with the model, and cross-validate the pipeline"
    else:
        remedy = f"Replace {step} with a transformer in the model's pipeline"
    return Fault(
        "TUN102",
        f"{phrases.learns(learn)} {source}{target} once, outside the cross-validation that follows",
        Label(learn.site, "learns from the rows of every fold"),
        phrases.consequences(use),
        f"{remedy}, so that each fold learns from its own training rows.",
        (learn, use),
        Severity.ERROR if learn.sees_target else None,
    )


def refit_on_test(workflow: Workflow) -> Iterator[Fault]:
    for use in uses(workflow):
        training = use.model.rows
        for learn in in_order(workflow, use.rows.learned - training.learned):
            if (
                learn.step is not Step.TRANSFORMER
                or not learn.rows.meets(use.rows)
                or learn.rows.meets(training)
                or not can_both_run(learn, use)
            ):
                continue
            twins = in_order(workflow, (t for t in training.learned if t.kind == learn.kind))
            if not twins and use.rows.role is Role.UNKNOWN:
                continue
            step = phrases.step(learn)
            yield Fault(
                "TUN105",
                f"{step} is fitted again on {phrases.held_out(learn.rows)}, so the model gets "
                "features that differ from those it was trained on",
                Label(learn.site, "fitted on the rows that it should only transform"),
                (
                    *(Label(t.site, "the model was trained on this fit") for t in twins[-1:]),
                    Label(use.site, "the model meets the refitted features here"),
                ),
                "Keep the step that was fitted on the training rows, and call its `transform`.",
                (learn, use),
            )
