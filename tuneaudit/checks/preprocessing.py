"""TUN101, TUN102 and TUN105: a step learns from rows that it should only be applied to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tuneaudit.checks import advice, phrases
from tuneaudit.checks.queries import Use, can_both_run, in_order, uses, within_whole_groups
from tuneaudit.checks.tuned_on_test import features_chosen_on_test
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Fit, Learn, Step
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
                and not within_whole_groups(learn, use)
            ):
                if use.rows.role is Role.FOLD:
                    yield _outside_folds(learn, use)
                elif learn.step is Step.SELECTION and learn.rows.role is Role.TEST:
                    yield features_chosen_on_test(learn, use)
                else:
                    yield _before_split(learn, use)


def _source(learn: Learn) -> str:
    return phrases.name_of(learn.rows, "the data")


def _sees_target(learn: Learn, model: Fit) -> bool:
    """Whether the labels of `learn.rows` shape the model's features."""
    if learn.reads_column and model.target:
        return learn.reads_column(model.target)
    of_target = bool(learn.column) and learn.column == model.target
    return (
        learn.sees_target
        or learn.step is Step.MODEL
        or (of_target and learn not in model.steps_beside_features)
    )


def _before_split(learn: Learn, use: Use) -> Fault:
    source, sees_target = _source(learn), _sees_target(learn, use.model)
    return Fault(
        "TUN101",
        f"{phrases.learns(learn)} {source}, which includes {phrases.held_out(use.rows)}"
        + (" and their labels" if sees_target else ""),
        Label(learn.site, f"learns from all of {source}"),
        phrases.consequences(use),
        advice.learn_after_split(learn, sees_target=sees_target),
        (learn, use),
        Severity.ERROR if sees_target else None,
    )


def _outside_folds(learn: Learn, use: Use) -> Fault:
    sees_target = _sees_target(learn, use.model)
    labels = " and its labels" if sees_target else ""
    return Fault(
        "TUN102",
        f"{phrases.learns(learn)} {_source(learn)}{labels} once, "
        "outside the cross-validation that follows",
        Label(learn.site, "learns from the rows of every fold"),
        phrases.consequences(use),
        advice.learn_inside_folds(learn, sees_target=sees_target),
        (learn, use),
        Severity.ERROR if sees_target else None,
    )


def merge_statistics(faults: Iterable[Fault]) -> list[Fault]:
    """Statistics in one file that spoil the same score become one fault with several causes."""
    groups: defaultdict[object, list[Fault]] = defaultdict(list)
    for fault in faults:
        match fault:
            case Fault(code="TUN101" | "TUN102", evidence=(Learn(step=Step.STATISTIC), *_)):
                file = fault.cause.site.span().filename
                groups[fault.code, fault.level, fault.story, file].append(fault)
            case _:
                groups[fault].append(fault)
    return [_merged(*group) if len(group) > 1 else group[0] for group in groups.values()]


def _merged(first: Fault, *others: Fault) -> Fault:
    evidence = dict.fromkeys(event for fault in (first, *others) for event in fault.evidence)
    more = "is one more statistic" if len(others) == 1 else f"are {len(others)} more statistics"
    return replace(
        first,
        message=f"{first.message}; so {more}",
        further_causes=tuple(Label(fault.cause.site, "so does this") for fault in others),
        evidence=tuple(evidence),
    )


def refit_on_test(workflow: Workflow) -> Iterator[Fault]:
    for use in uses(workflow):
        training = use.model.rows
        if use.model.dummy:
            continue  # it needs no features, or was trained where they cannot be seen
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
                advice.reuse_fitted_step(learn),
                (learn, use),
            )
