"""TUN105: the test rows go through the step that was fitted on the training rows."""

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.editing.patch import Patch, Placement
from tuneaudit.fixes.reading.defuse import Mention
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import mutations
from tuneaudit.fixes.reading.splits import split_at, spoiled
from tuneaudit.fixes.reading.steps import FITS, Effect, StepFit, name_of, step_fit
from tuneaudit.fixes.reading.syntax import Node, called, names_in, receiver, text
from tuneaudit.fixes.reading.tables import sets_output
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

    patch, name, start = Patch(flow), name_of(facts, first), flow.at(first.call)
    require(name == name_of(facts, refit), "the test side has a step of another name")
    if name:
        targets = flow.targets(first.call) if called(first.call) == "fit" else []
        fitted = targets[0] if targets else flow.binding_of(first.step)
        require(fitted and fitted == flow.binding(name, at), f"`{name}` is bound again")
        between = set(flow.between(start, at))
        for read in set(facts.aliases(first.step)) - {first.step, refit.step}:
            where = flow.at(read)
            may_run = where in between or (where.scope is not at.scope and where.scope.header)
            applies = flow.member(read)[0] not in ("", "partial_fit", "set_params", *FITS)
            require(applies or not may_run, f"`{name}` may be fitted again in between")
    else:
        require(not sets_output(facts), "the two steps may give different types")
        name = patch.fresh(first.variable)
        patch.insert(Placement.BEFORE, start, [f"{name} = {patch.standalone(first.step)}"])
        patch.replace(first.step, name)
    if called(refit.call) == "fit_transform":
        patch.replace(refit.call, f"{name}.transform({patch.standalone(refit.data)})")
    elif flow.member(refit.call)[0] == "transform":
        patch.replace(refit.call, name)
    else:
        alone = flow.parent(refit.call) is at.node and type(at.node) is cst.Expr
        require(alone, "the fit is part of a larger expression")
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
    """Whether both name their columns alike, or were made alike from two sides of one table."""
    flow = facts.flow
    match train, test:
        case cst.Name(), cst.Name():
            one, other = flow.binding_of(train), flow.binding_of(test)
            if not (
                one and other and _untouched(facts, one, train) and _untouched(facts, other, test)
            ):
                return False
            if one.statement is other.statement and (split := split_at(facts, one.statement)):
                return split.targets.index(one) // 2 == split.targets.index(other) // 2
            return one == other or _same_columns(facts, flow.value_of(one), flow.value_of(other))
        case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(key))]), cst.Subscript(
            slice=[other_key]
        ):
            same = other_key.slice.deep_equals(train.slice[0].slice)
            if same and facts.column_names(key):
                return flow.same_at(key, flow.at(test))
        case cst.Call(), cst.Call() if called(test) == "transform":
            step = flow.binding_of(receiver(test))
            return step is not None and step == flow.binding_of(receiver(train))
    if type(train) not in (cst.Attribute, cst.Subscript, cst.Call) or type(test) is not type(train):
        return False
    assert train and test
    inner, other_inner = (receiver(node) or getattr(node, "value", None) for node in (train, test))
    if inner is None or other_inner is None or called(train) not in ("", *rewrites.KEEP_COLUMNS):
        return False
    alike = text(train, {inner: ""}) == text(test, {other_inner: ""})
    rest = (name for name in names_in(train) if name not in names_in(inner))
    fixed = all(flow.same_at(name, flow.at(test)) for name in rest)
    return alike and fixed and _same_columns(facts, inner, other_inner)


def _untouched(facts: Facts, binding: Mention, read: Node) -> bool:
    return not any(mutations(facts, facts.flow.between(binding.statement, facts.flow.at(read))))
