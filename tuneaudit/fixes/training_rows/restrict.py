"""TUN101: a step or a statistic stays where it is, and learns from the training rows alone."""

from contextlib import suppress

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import require_no_mutation
from tuneaudit.fixes.reading.splits import SplitStatement, holdout_split, split_at
from tuneaudit.fixes.reading.steps import Effect, step_fit
from tuneaudit.fixes.reading.syntax import Expression, called, text
from tuneaudit.fixes.reading.tables import TableType, require_repeatable, table_type
from tuneaudit.fixes.reading.uses import check_uses
from tuneaudit.fixes.training_rows.positions import training_positions
from tuneaudit.fixes.training_rows.statistics import summarised_tables
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.table import Does
from tuneaudit.workflow.events import Learn, Step
from tuneaudit.workflow.faults import Fault

_PRIMARIES = (cst.Name, cst.Attribute, cst.Subscript, cst.Call)


def fit_on_training_rows(facts: Facts, fault: Fault) -> Patch:
    flow, patch = facts.flow, Patch(facts.flow)
    causes = [event for event in fault.evidence if isinstance(event, Learn)]
    split, start = _split_statement(facts, fault), flow.at(facts.call_at(causes[0].site))
    if causes[0].step is Step.STATISTIC:
        tables, effect = summarised_tables(facts, causes), Effect.NONE
    else:
        fit = step_fit(facts, fault.cause.site)
        require(not fit.involves(rewrites.CROSS_FITTED), "it must fit and transform at once")
        tables, effect = [fit.data, *([fit.labels] if fit.labels else [])], fit.effect
        if type(method := fit.call.func) is cst.Attribute and called(fit.call) != "fit":
            require_repeatable(facts, fit.data)
            patch.replace(method, text(method, {method.attr: "fit"}, start.indent))
            patch.append(fit.call, f".transform({patch.standalone(fit.data)})")
    check_uses(facts, causes, effect, start)
    with suppress(Refusal):
        for table, side in {t: _training_side(facts, t, split) for t in tables}.items():
            patch.replace(table, side)
        return patch
    kinds = [table_type(facts, table) if type(table) in _PRIMARIES else None for table in tables]
    known = set(kinds) <= {TableType.PANDAS, TableType.ARRAY}
    require(known, "the table is not known to be a frame or an array")
    positions = training_positions(facts, patch, tables, split)
    for table, kind in zip(tables, kinds, strict=True):
        patch.append(table, f"{'.iloc' * (kind is TableType.PANDAS)}[{positions}]")
    return patch


def _split_statement(facts: Facts, fault: Fault) -> SplitStatement:
    event, flow = holdout_split(fault), facts.flow
    calls = (call for call in flow.calls if call.args and facts.does(call, Does.SPLIT))
    calls = (call for call in calls if facts.split_made_by(call) is event)
    # Earlier fixes may have made the split once more, for its positions.
    real = [call for call in calls if flow.function(call.args[0].value) != "builtins.range"]
    require(len(real) < 2, "the rows are split more than once")
    split = split_at(facts, flow.at(real[0])) if real else None
    if split is None or split.call is not real[0]:
        raise Refusal("the rows are not held out by a plain `train_test_split`")
    return split


def _training_side(facts: Facts, table: Expression, split: SplitStatement) -> str:
    """The variable with the training side of the table, if it has been split already."""
    flow, at = facts.flow, facts.flow.at(table)
    binding = flow.binding_of(table)
    array = next((a for a in split.arrays if binding and flow.binding_of(a) == binding), None)
    side = array and flow.binding(split.sides(array)[0], at)
    if not side or side.statement is not split.statement:
        raise Refusal("the table has not been split")
    require_no_mutation(facts, table, split.statement, at)
    return side.node.value
