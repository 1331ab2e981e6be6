"""Calls of `train_test_split`, and the one that a fault is about."""

from typing import NamedTuple

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.reading.defuse import Mention, Statement
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import Expression, keywords, positional
from tuneaudit.libraries import rewrites
from tuneaudit.workflow.events import Apply, Score, Split
from tuneaudit.workflow.faults import Fault


class SplitStatement(NamedTuple):
    """`train, test, ... = train_test_split(array, ..., option=value)`."""

    statement: Statement
    call: cst.Call
    arrays: list[Expression]
    options: dict[str, Expression]
    targets: list[Mention]

    def sides(self, array: Expression) -> tuple[str, str]:
        position = 2 * self.arrays.index(array)
        return self.targets[position].node.value, self.targets[position + 1].node.value


def split_at(facts: Facts, statement: Statement) -> SplitStatement | None:
    call = getattr(statement.node, "value", None)
    known = facts.flow.function(call) in rewrites.SPLITS
    if type(call) is not cst.Call or not known or any(arg.star for arg in call.args):
        return None
    arrays, targets = positional(call), facts.flow.targets(call)
    whole = arrays and len(targets) == 2 * len(arrays)
    return SplitStatement(statement, call, arrays, keywords(call), targets) if whole else None


def spoiled(fault: Fault) -> list[Score | Apply]:
    return [event for event in fault.evidence if isinstance(event, Score | Apply)]


def holdout_split(fault: Fault) -> Split:
    """The one split whose held-out side has all the rows that the fault spoils."""
    splits = set()
    for use in spoiled(fault):
        split = use.rows.split
        while split and split.rows.held_out and split.rows.split:
            split = split.rows.split
        if not split or not split.folds:
            splits.add(split)
    require(len(splits) == 1, "the rows are held out by several splits")
    if (split := splits.pop()) is None:
        raise Refusal("the rows are not held out by a split")
    require(fault.evidence[0].rows.within(split.rows), "the step sees rows that are not split")
    return split
