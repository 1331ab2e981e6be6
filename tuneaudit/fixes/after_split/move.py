"""TUN101 and TUN103: a step and the split that takes its result change places."""

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch, Placement
from tuneaudit.fixes.reading.defuse import Mention
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import require_same
from tuneaudit.fixes.reading.splits import SplitStatement, holdout_split, split_at
from tuneaudit.fixes.reading.steps import Effect, StepFit, name_of, step_fit
from tuneaudit.fixes.reading.syntax import Expression, Node, called, text
from tuneaudit.fixes.reading.tables import TableType, require_repeatable, sets_output, table_type
from tuneaudit.fixes.reading.uses import check_uses
from tuneaudit.libraries import rewrites
from tuneaudit.workflow.faults import Fault


def move_transformer(facts: Facts, fault: Fault) -> Patch:
    flow, fit = facts.flow, step_fit(facts, fault.cause.site)
    dense = flow.member(fit.call)
    result = dense[1] if dense[0] in rewrites.TO_ARRAY else fit.call
    targets = flow.targets(result)
    whole = called(fit.call) == "fit_transform" and len(targets) == 1
    require(whole, "the step's result is not a variable of its own")
    split, [array] = _split_of(facts, fault, fit, targets)
    train, test = split.sides(array)
    if sets_output(facts):
        indexed = table_type(facts, fit.data) is TableType.PANDAS
        require(indexed, "the step may give frames, whose index would change")
    shared_seed = type(facts.constant(split.options.get(rewrites.SEED))) is not int
    if shared_seed and holdout_split(fault).seeded is not False:
        require(not fit.involves(rewrites.MAY_DRAW), "the split would draw other rows")
    check_uses(facts, fault.evidence[:1], fit.effect, flow.at(fit.call))

    patch = Patch(flow)
    swaps: dict[Node, str] = {targets[0].node: train, fit.data: train}
    if fit.labels:
        labels = [other for other in split.arrays if other.deep_equals(fit.labels)]
        require(labels, "the step's labels are not split with its rows")
        swaps[fit.labels] = split.sides(labels[0])[0]
    lines, at = [], targets[0].statement
    if not (name := name_of(facts, fit)):
        name = swaps[fit.step] = patch.fresh(fit.variable)
        lines.append(f"{name} = {patch.standalone(fit.step)}")
    lines += patch.take(at, text(at.node, swaps, at.indent))
    applied = text(result, {fit.call: f"{name}.transform({test})"}, at.indent)
    patch.replace(array, patch.standalone(fit.data))
    patch.insert(Placement.AFTER, split.statement, [*lines, f"{test} = {applied}"])
    return patch


def move_sampler(facts: Facts, fault: Fault) -> Patch:
    flow, fit = facts.flow, step_fit(facts, fault.cause.site)
    targets = flow.targets(fit.call)
    if fit.labels is None or len(targets) != 2:
        raise Refusal("the resampled rows and labels are not variables of their own")
    split, arrays = _split_of(facts, fault, fit, targets)
    require(len(split.arrays) == 2, "other arrays are split with the resampled ones")
    require(holdout_split(fault).shuffled, "the resampled rows are cut by position")
    at = flow.at(fit.call)
    check_uses(facts, fault.evidence[:1], Effect.ROWS, at)

    patch, swaps = Patch(flow), dict[Node, str]()
    for target, array, given in zip(targets, arrays, (fit.data, fit.labels), strict=True):
        swaps[target.node] = swaps[given] = split.sides(array)[0]
        for read in (r for r in facts.reads(target) if flow.at(r) is split.statement):
            patch.replace(read, patch.standalone(given))
    lines = patch.take(at, text(at.node, swaps, at.indent))
    patch.insert(Placement.AFTER, split.statement, lines)
    return patch


def _split_of(
    facts: Facts, fault: Fault, fit: StepFit, results: list[Mention]
) -> tuple[SplitStatement, list[Expression]]:
    """The split that is all that reads the results, and its array for each."""
    flow, start = facts.flow, facts.flow.at(fit.call)
    reads = [facts.reads(result) for result in results]
    here = (at for at in map(flow.at, reads[0]) if at.scope is start.scope)
    splits = (split_at(facts, at) for at in here)
    if (split := next(filter(None, splits), None)) is None:
        raise Refusal("the step's result does not go straight to `train_test_split`")
    end, arrays = split.statement, list[Expression]()
    require(facts.split_made_by(split.call) is holdout_split(fault), "another split holds rows out")
    for result, found in zip(results, reads, strict=True):
        strata = split.options.get("stratify") if len(results) > 1 else None
        taken = [r for r in found if r is not strata and not _asks_for_columns(facts, fit, r)]
        alone = len(taken) == 1 and taken[0] in split.arrays and flow.binding_of(taken[0]) == result
        require(alone, f"`{result.node.value}` is needed for all rows")
        arrays.append(taken[0])
    require(start.around == end.around, "the step is in another block than the split")
    sides = [target.node.value for target in split.targets]
    require(len(set(sides)) == len(sides), "a side of the split is thrown away")
    for given in (fit.data, *([fit.labels] if fit.labels else [])):
        require_repeatable(facts, given)
        require_same(facts, given, end, but=start)
    require_same(facts, fit.step, end)
    between = set(flow.between(start, end)) - {start}
    named = (m.node for m in start.scope.mentions.get(name_of(facts, fit), ()))
    for at in map(flow.at, (*facts.aliases(fit.step), *named)):
        early = at in between or (at.scope is not start.scope and at.scope.header is not None)
        require(not early, "the fitted step is used before the split")
    return split, arrays


def _asks_for_columns(facts: Facts, fit: StepFit, read: cst.Name) -> bool:
    """A table that is resampled under its own name keeps its columns."""
    in_place = fit.effect is Effect.ROWS and text(fit.data) == read.value
    return in_place and facts.flow.member(read)[0] == "columns"
