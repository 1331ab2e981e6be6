"""TUN105: the test rows go through the step that was fitted on the training rows."""

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import mutations
from tuneaudit.fixes.reading.splits import split_at, spoiled
from tuneaudit.fixes.reading.steps import FITS, Effect, StepFit, name_of, step_fit
from tuneaudit.fixes.reading.syntax import Node, called, receiver
from tuneaudit.fixes.reading.uses import check_uses
from tuneaudit.libraries import rewrites
from tuneaudit.workflow.faults import Fault


def reuse_fitted_step(facts: Facts, fault: Fault) -> Patch:
    flow, refit = facts.flow, step_fit(facts, fault.cause.site)
    first, at = _training_fit(facts, fault, refit), flow.at(refit.call)
    words = refit.involves(rewrites.TAKE_ITERATORS) and len(refit.parts) == 1
    require(words or _same_columns(facts, first.data, refit.data), "the columns may differ")
    # The test side gets the columns that the model was trained on, so only its range is new.
    check_uses(facts, fault.evidence[:1], refit.effect & Effect.RANGE, at)

    patch, name = Patch(flow), name_of(facts, first)
    require(name and name == name_of(facts, refit), "the two fits are of different objects")
    targets = flow.targets(first.call) if called(first.call) == "fit" else []
    fitted = targets[0] if targets else flow.binding_of(first.step)
    require(fitted and fitted == flow.binding(name, at), f"`{name}` is bound again")
    between = set(flow.between(flow.at(first.call), at))
    for read in set(facts.aliases(first.step)) - {first.step, refit.step}:
        where = flow.at(read)
        may_run = where in between or (where.scope is not at.scope and where.scope.header)
        applies = flow.member(read)[0] not in ("", "partial_fit", "set_params", *FITS)
        require(applies or not may_run, f"`{name}` may be fitted again in between")
    if called(refit.call) == "fit_transform":
        patch.replace(refit.call, f"{name}.transform({patch.standalone(refit.data)})")
    else:
        require(type(flow.parent(refit.call)) is cst.Expr, "the fit is part of a larger expression")
        patch.delete(at)
    return patch


def _training_fit(facts: Facts, fault: Fault, refit: StepFit) -> StepFit:
    flow, at = facts.flow, facts.flow.at(refit.call)
    shared = frozenset.intersection(*(use.model.rows.learned for use in spoiled(fault)))
    kinds = {part.kind for part in refit.parts}
    sites = {learn.site for learn in shared if learn.kind in kinds}
    fits = [step_fit(facts, site) for site in sites]
    if len(fits) > 1:
        fits = [fit for fit in fits if _same_columns(facts, fit.data, refit.data)]
    require(len(fits) == 1, "no single fit on the training side matches")
    start = flow.at(fits[0].call)
    require(start.scope is at.scope and start.always_before(at), "the other fit may not have run")
    return fits[0]


def _same_columns(facts: Facts, train: Node | None, test: Node | None) -> bool:
    """Whether both name their columns alike, or come unchanged from two sides of one table."""
    flow = facts.flow
    if type(train) is cst.Subscript and type(test) is cst.Subscript and len(test.slice) == 1:
        key = getattr(train.slice[0].slice, "value", train)
        alike = train.slice[0].deep_equals(test.slice[0]) and flow.same_at(key, flow.at(test))
        return alike and bool(facts.column_names(key))
    if called(test) == "transform":
        step = flow.binding_of(receiver(test))
        return step is not None and step == flow.binding_of(receiver(train))
    first, second = flow.binding_of(train), flow.binding_of(test)
    if not (train and test and first and second):
        return False
    if any(mutations(facts, flow.between(first.statement, flow.at(test)))):
        return False
    if first.statement is second.statement and (split := split_at(facts, first.statement)):
        return split.targets.index(first) // 2 == split.targets.index(second) // 2
    untouched = not any(mutations(facts, flow.between(second.statement, flow.at(test))))
    return untouched and _same_columns(facts, flow.value_of(first), flow.value_of(second))
