"""The help for a misplaced step. It depends on what the step can do, so that it can be followed."""

from tuneaudit.checks import phrases
from tuneaudit.workflow.events import Learn, Resample, Step


def _is_function(kind: str) -> bool:
    """Whether the step is a function such as `scale`, which keeps nothing to apply again."""
    return kind[:1].islower()


def _replace_transductive(learn: Learn) -> str:
    return (
        f"There is no way to apply {phrases.step(learn)} to new rows. Keep it for plots, and give "
        "the model a step that has `transform`, fitted on the training rows alone."
    )


def learn_after_split(learn: Learn, *, sees_target: bool) -> str:
    step = phrases.step(learn)
    match learn.step:
        case Step.TRANSFORMER if not learn.transforms_new_rows:
            return _replace_transductive(learn)
        case Step.TRANSFORMER if _is_function(learn.kind):
            return (
                f"Split first. In place of {step}, fit a transformer on the training rows alone, "
                "and only `transform` the rest."
            )
        case Step.TRANSFORMER:
            return (
                f"Split first, then fit {step} on the training rows alone, "
                "and only `transform` the rest."
            )
        case Step.MODEL:
            return (
                f"Split first, then fit {step} on the training rows alone. "
                "Give those rows out-of-fold predictions."
            )
        case Step.SELECTION:
            return f"Split first, then make {step} from the training rows alone."
    if sees_target:
        return (
            f"Split first, then work out {step} from the training rows alone, and look it up for "
            "the others. Never work it out from their own labels."
        )
    return (
        f"Split first, then work out {step} from the training rows alone, "
        "and use that same result on both sides."
    )


def learn_inside_folds(learn: Learn, *, sees_target: bool) -> str:
    step = phrases.step(learn)
    if not learn.transforms_new_rows:
        return _replace_transductive(learn)
    if learn.step is Step.TRANSFORMER and not _is_function(learn.kind):
        remedy = f"Put {step} in a pipeline with the model, and cross-validate the pipeline"
    elif learn.step is Step.MODEL:
        remedy = f"Fit {step} inside each fold, as a stacking estimator does"
    elif learn.step is Step.SELECTION:
        remedy = f"Replace {step} with a selector in the model's pipeline"
    else:
        encodes = sees_target and learn.step is Step.STATISTIC
        transformer = "a target encoder" if encodes else "a transformer"
        remedy = f"Replace {step} with {transformer} in the model's pipeline"
    return f"{remedy}, so that each fold learns from its own training rows."


def reuse_fitted_step(learn: Learn) -> str:
    if not learn.transforms_new_rows:
        return _replace_transductive(learn)
    if _is_function(learn.kind):
        return (
            f"In place of {phrases.step(learn)}, fit a transformer on the training rows, "
            "and call its `transform` on these."
        )
    return "Keep the step that was fitted on the training rows, and call its `transform`."


def scale_both_sides(learn: Learn) -> str:
    step = "a scaler" if _is_function(learn.kind) else phrases.step(learn)
    return f"Put {step} in a pipeline with the model, so that both sides pass through it."


def resample_after_split(resample: Resample, *, folds: bool) -> str:
    if not folds:
        return "Split first, and add rows to the training side alone."
    if resample.kind and not _is_function(resample.kind):
        return "Resample inside each fold, as a step of an imbalanced-learn `Pipeline`."
    return "Make the folds from the original rows, and add rows to each training side alone."
