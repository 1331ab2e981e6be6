"""TUN106 and TUN109: a model's features are not what they should be."""

from collections.abc import Iterator

from tuneaudit.checks import advice, phrases
from tuneaudit.checks.queries import can_both_run, in_order, uses, within_whole_groups
from tuneaudit.libraries.modelling import RESCALERS
from tuneaudit.workflow.events import Fit, Learn, Score, Step
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role


def target_in_features(workflow: Workflow) -> Iterator[Fault]:
    for fit in workflow.of(Fit):
        if fit.dummy:
            continue  # it reads no features
        target = f"the target `{fit.target}`" if fit.target else "the target"
        names = [name for name in fit.leaking_features if name]
        if fit.leaking_features and names in ([], [fit.target]):
            what, columns = target, f"`{names[0]}`" if names else "that column"
        elif names:
            columns = ", ".join(f"`{name}`" for name in names)
            what = f"{columns}, tied to {target} row by row"
        elif declared := _declared_target_among(fit, workflow.declared.target):
            what, columns = f"the declared target `{declared}`", f"`{declared}`"
        else:
            continue
        yield Fault(
            "TUN106",
            f"the features {phrases.name_of(fit.rows, 'of the model')} include {what}, "
            "so the model is handed the answer",
            Label(fit.site, "trained with the answer among its features"),
            (),
            f"Drop {columns} from the features.",
            (fit,),
        )


def _declared_target_among(fit: Fit, column: str | None) -> str | None:
    """A forecast may use the target's value so far."""
    if column is None or fit.labels is None or fit.labels.lead or not fit.labels.has_feature:
        return None
    return column if column in fit.rows.extent.columns and fit.labels.has_feature(column) else None


def encoded_with_own_labels(workflow: Workflow) -> Iterator[Fault]:
    for score in workflow.of(Score):
        target = score.model.target
        for learn in in_order(workflow, score.rows.learned) if target else ():
            if (
                learn.column == target
                and learn.group_by
                and score.rows.held_out
                and learn.rows.meets(score.rows)
                and (not learn.rows.meets(score.model.rows) or within_whole_groups(learn, score))
                and can_both_run(learn, score)
            ):
                yield Fault(
                    "TUN106",
                    f"{phrases.held_out(score.rows)} are encoded with {phrases.step(learn)} of "
                    f"their own labels (`{target}`), so the model is handed the answer",
                    Label(learn.site, "reads the labels of the rows that are scored"),
                    phrases.consequences(score),
                    f"Work out {phrases.step(learn)} from the training rows alone, "
                    "and look it up for the others.",
                    (learn, score),
                )


def _rescalers(steps: frozenset[Learn]) -> list[Learn]:
    """Skipping any other step changes the number of columns or leaves gaps, and so fails loudly."""
    return [s for s in steps if s.step is Step.TRANSFORMER and s.kind.endswith(RESCALERS)]


def _may_rescale(steps: frozenset[Learn]) -> bool:
    """A step that we cannot name, or a statistic, may do the same job."""
    return any(
        step.step is not Step.HARMLESS
        and (step.step is Step.STATISTIC or not step.kind.endswith("Imputer"))
        for step in steps
    )


def skewed_preprocessing(workflow: Workflow) -> Iterator[Fault]:
    for use in uses(workflow):
        if use.rows.role is Role.UNKNOWN or not can_both_run(use, use.model):
            continue
        trained, given = use.model.rows.learned - use.model.steps_beside_features, use.rows.learned
        rows, model = phrases.held_out(use.rows), phrases.name_of(use.model, "the model")
        for steps, others, training in ((trained, given, True), (given, trained, False)):
            missing = in_order(workflow, _rescalers(steps - others))
            if not missing or _may_rescale(others - steps) or _rescalers(others):
                continue
            if (
                not can_both_run(missing[-1], use)
                or missing[-1].context.branches
                != use.context.branches[: len(missing[-1].context.branches)]
            ):
                continue  # the step and its absence may go by one switch
            step = phrases.step(missing[-1])
            skew = (
                f"is trained on rows rescaled by {step}, but {rows} reach it unscaled"
                if training
                else f"is trained on unscaled rows, but {rows} are rescaled by {step}"
            )
            yield Fault(
                "TUN109",
                f"{model} {skew}",
                Label(
                    use.model.site, "trained on " + ("rescaled rows" if training else "raw rows")
                ),
                (
                    Label(missing[-1].site, "the step is fitted here"),
                    Label(use.site, "predicts on another scale"),
                ),
                advice.scale_both_sides(missing[-1]),
                (use.model, use),
            )
