"""Statistics that are written by hand, and the uses for which the training rows' will do."""

from collections.abc import Iterable

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.reading.defuse import targets_of
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import Expression, Node, called, receiver, text, walk
from tuneaudit.fixes.reading.uses import is_shown
from tuneaudit.libraries import arrays, rewrites
from tuneaudit.libraries.table import Does
from tuneaudit.workflow.events import Learn

_FORMULAS = (cst.BinaryOperation, cst.UnaryOperation, cst.Comparison, cst.ComparisonTarget)


def summarised_tables(facts: Facts, causes: Iterable[Learn]) -> list[Expression]:
    """The operand of each statistic. Those of one statement, as in a z-score, are one event."""
    flow, tables = facts.flow, list[Expression]()
    for statement in dict.fromkeys(flow.at(facts.call_at(cause.site)) for cause in causes):
        simple = type(statement.node) in (cst.Assign, cst.AugAssign, cst.Expr)
        require(simple, "the statistic is not part of a plain statement")
        calls = (node for node in walk(statement.node) if type(node) is cst.Call)
        found = [(call, table) for call in calls if (table := _operand(facts, call))]
        require(found, "the statistic is not a mean, a median, a spread or a quantile")
        for call, table in found:
            name = called(call)
            require(name in rewrites.STATISTICS, f"later code may need the true `{name}`")
            _check_use(facts, call)
            tables.append(table)
    return tables


def _operand(facts: Facts, call: cst.Call) -> Expression | None:
    if facts.flow.function(call):
        table = call.args[0].value if call.args and facts.does(call, Does.STATISTIC) else None
    else:
        table = receiver(call) if called(call) in arrays.STATISTICS else None
    return table if facts.is_table(table) and not facts.is_table(call) else None


def _check_use(facts: Facts, node: Node) -> None:
    """A statistic may fill gaps, enter a formula with the rows, or be shown."""
    flow = facts.flow
    parent, call = flow.parent(node), flow.call_of(node)
    if called(call) in rewrites.TAKE_A_STATISTIC or is_shown(facts, node):
        return
    if isinstance(parent, _FORMULAS) and facts.is_table(parent):
        return
    picked_from = type(parent) is cst.Subscript and parent.value is node  # As in `mode()[0]`.
    if call and called(call) in rewrites.KEEP_A_STATISTIC:
        _check_use(facts, call)
    elif parent and (picked_from or isinstance(parent, (*_FORMULAS, cst.DictElement, cst.Dict))):
        _check_use(facts, parent)
    elif flow.member(node)[0] in ("iloc", "values", "round"):
        _check_use(facts, flow.member(node)[1])
    elif len(targets := flow.targets(node)) == 1:
        for read in facts.reads(targets[0]):
            require(flow.at(read) is not targets[0].statement, "the statistic is updated")
            _check_use(facts, read)
    else:
        stored = isinstance(parent, cst.Assign | cst.AugAssign) and targets_of(parent)[0]
        table = stored.value if type(stored) is cst.Subscript else stored or None
        require(facts.is_table(table), f"`{text(node)}` is more than a fill or part of a formula")
