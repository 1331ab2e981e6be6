"""The positions of a split's training rows, for use before the split is made.

A seeded split of as many rows picks the same positions, so it can be made once more, earlier.
"""

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch, Placement
from tuneaudit.fixes.reading.defuse import Statement
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import Mutation, mutations
from tuneaudit.fixes.reading.splits import SplitStatement
from tuneaudit.fixes.reading.syntax import Expression, Node, names_in, root, text, walk
from tuneaudit.fixes.reading.tables import TableType, lineage, table_type
from tuneaudit.libraries import rewrites

_COMMENT = "# The rows that the split {} keeps for training. Its settings must match these."
_ELSEWHERE = "the step is in another block than the split"


def training_positions(
    facts: Facts, patch: Patch, tables: list[Expression], split: SplitStatement
) -> str:
    """The variable with the positions. Refuses unless every table has the rows that are split."""
    flow = facts.flow
    _require_same_rows(facts, tables, split)
    first = min((flow.at(table) for table in tables), key=lambda statement: statement.index)
    depth = len(split.statement.around)
    require(first.around[:depth] == split.statement.around, _ELSEWHERE)
    anchor = [*first.around, first][depth]
    options = [f"{name}={_option(facts, name, split, anchor)}" for name in split.options]
    seeded = type(facts.constant(split.options.get(rewrites.SEED), default=True)) is int
    ordered = facts.constant(split.options.get("shuffle")) is False
    require(seeded or ordered, "the split has no fixed seed, so it cannot be made earlier")
    reads = lineage(facts, next(table for table in tables if flow.at(table) is first))
    if (whole := next((read for read in reads if flow.same_at(read, anchor)), None)) is None:
        raise Refusal(_ELSEWHERE)
    require(not flow.bound("range"), "`range` is not the built-in")
    pandas = table_type(facts, whole) is TableType.PANDAS and not flow.bound("len")
    count = f"len({whole.value})" if pandas else f"{whole.value}.shape[0]"
    name, arguments = patch.fresh("train_rows"), ", ".join([f"range({count})", *options])
    line = f"{name} = {patch.imported(rewrites.SPLIT, anchor)}({arguments})[0]"
    comment = _COMMENT.format("below" if anchor.index < split.statement.index else "above")
    patch.insert(Placement.ABOVE, anchor, [comment, line])
    return name


def _require_same_rows(facts: Facts, tables: list[Expression], split: SplitStatement) -> None:
    flow = facts.flow
    reads = (read for array in split.arrays for read in lineage(facts, array))
    split_reads = {binding: read for read in reads if (binding := flow.binding_of(read))}
    statements = [split.statement]
    for table in tables:
        own = next((r for r in lineage(facts, table) if flow.binding_of(r) in split_reads), None)
        if own is None or (binding := flow.binding_of(own)) is None:
            raise Refusal("the rows may be other ones, or in another order, than those split")
        statements += (flow.at(node) for node in (table, own, split_reads[binding]))
    require(len({statement.scope for statement in statements}) == 1, _ELSEWHERE)
    statements.sort(key=lambda statement: statement.index)
    changes = mutations(facts, flow.between(statements[0], statements[-1]))
    require(not any(m.moves_rows for m in changes), "rows may be dropped or moved before the split")


def _option(facts: Facts, name: str, split: SplitStatement, at: Statement) -> str:
    """An expression for one of the split's options that has the same value at `at`."""
    flow, node = facts.flow, split.options[name]
    while not flow.same_at(node, at) and (value := flow.value_of(flow.binding_of(node))):
        node = value
    plain = not any(type(part) is cst.Call for part in walk(node))
    ready = plain and flow.same_at(node, at) and "\n" not in text(node)
    require(ready, f"the split's `{name}` is not ready before the step")
    if names_in(node):
        first, last = sorted((at, split.statement), key=lambda statement: statement.index)
        changes = mutations(facts, flow.between(first, last))
        for change in changes if name == "stratify" or type(node) is not cst.Name else ():
            require(_spares(facts, change, node), f"the split's `{name}` changes after the step")
    return text(node)


def _spares(facts: Facts, change: Mutation, option: Expression) -> bool:
    """Whether the change is known to leave the option alone: it is to other columns or tables."""
    flow = facts.flow
    if change.target is None or (changed := root(change.target)) is None:
        return False
    source = flow.resolved(option)
    origins = [flow.resolved(name) for name in (*names_in(option), *names_in(source))]
    made = flow.resolved(changed)
    if type(made) is cst.Call and made not in origins:
        return True
    if type(source) is cst.Attribute and source.attr.value in rewrites.TO_ARRAY:
        source = source.value
    read, written = _columns(facts, source), _columns(facts, change.target)
    return bool(read and written and read.isdisjoint(written))


def _columns(facts: Facts, node: Node) -> set[str] | None:
    """Those of `df.a`, `df["a"]` or `df.loc[rows, ["a", "b"]]`."""
    if type(node) is cst.Subscript and type(key := node.slice[-1].slice) is cst.Index:
        return facts.column_names(key.value)
    name = node.attr.value if type(node) is cst.Attribute else ""
    return {name} if name and name not in rewrites.NOT_COLUMNS | rewrites.TO_ARRAY else None
