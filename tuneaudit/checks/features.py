"""TUN106 and TUN109: a model's features are not what they should be."""

from collections.abc import Iterator

from tuneaudit.checks import advice, phrases
from tuneaudit.checks.queries import can_both_run, in_order, uses
from tuneaudit.workflow.events import Fit, Learn, Step
from tuneaudit.workflow.faults import Fault, Label
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role

# Skipping any other step changes the number of columns or leaves gaps, and so fails loudly.
_RESCALERS = ("Scaler", "PowerTransformer", "QuantileTransformer", "scale", "zscore")


def target_in_features(workflow: Workflow) -> Iterator[Fault]:
    for fit in workflow.of(Fit):
        if not fit.telling_features:
            continue
        target = f"the target `{fit.target}`" if fit.target else "the target"
        columns = ", ".join(f"`{name}`" for name in fit.telling_features)
        what = (
            target
            if fit.telling_features == (fit.target,)
            else f"{columns}, tied to {target} row by row"
        )
        yield Fault(
            "TUN106",
            f"the features {phrases.name_of(fit.rows, 'of the model')} include {what}, "
            "so the model is handed the answer",
            Label(fit.site, "trained with the answer among its features"),
            (),
            f"Drop {columns} from the features.",
            (fit,),
        )


def _rescalers(steps: frozenset[Learn]) -> list[Learn]:
    return [s for s in steps if s.step is Step.TRANSFORMER and s.kind.endswith(_RESCALERS)]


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
        trained, given = use.model.rows.learned - use.model.own_steps, use.rows.learned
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
