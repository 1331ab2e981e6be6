"""Two things that the interpreter leaves open: a table's type, and the order of its rows."""

from enum import Enum, auto
from typing import cast

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.reading.defuse import Mention
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.splits import split_at
from tuneaudit.fixes.reading.syntax import Expression, called, dotted, keywords, receiver, walk
from tuneaudit.libraries import rewrites

_COMPUTED = "the step's input is computed where it is used"
_TRANSFORMS = ("transform", "fit_transform")


class TableType(Enum):
    PANDAS = auto()
    ARRAY = auto()
    """NumPy's, or a sparse matrix."""
    LIST = auto()


def method_keeps_rows(facts: Facts, call: cst.Call) -> bool:
    if called(call) != "drop":
        return called(call) in rewrites.KEEP_ROWS
    options = keywords(call)
    by_axis = facts.constant(options.get("axis")) in (1, "columns")
    return "index" not in options and ("columns" in options or by_axis)


def lineage(facts: Facts, node: Expression) -> list[cst.Name]:
    """The reads, latest first, of the tables that had the same rows in the same order."""
    reads = []
    source: Expression | None = node
    while source:
        if type(source) is cst.Name:
            reads.append(source)
            source = facts.flow.value_of(facts.flow.binding_of(source))
        else:
            source = _rows_from(facts, source)
    return reads


def _rows_from(facts: Facts, node: Expression) -> Expression | None:
    """The operand whose rows the result has, one for one."""
    if type(node) is cst.Attribute:
        column = node.attr.value not in rewrites.NOT_COLUMNS
        return node.value if column and table_type(facts, node.value) is TableType.PANDAS else None
    if type(node) is cst.Subscript:
        first = node.slice[0].slice
        if isinstance(first, cst.Slice):
            return None if first.lower or first.upper or first.step else node.value
        by_name = isinstance(first, cst.Index) and facts.names_columns(first.value)
        plain = by_name and len(node.slice) == 1 and dotted(node.value).split(".")[-1] != "loc"
        return node.value if plain and table_type(facts, node.value) is TableType.PANDAS else None
    if type(node) is cst.BinaryOperation and not isinstance(node.operator, cst.MatrixMultiply):
        tables = [side for side in (node.left, node.right) if facts.is_table(side)]
        return tables[0] if len(tables) == 1 else None
    if type(node) is not cst.Call:
        return None
    if function := facts.flow.function(node):
        # Given a frame and an `index`, the constructor picks rows by label.
        picks = "index" in keywords(node) and not _is_transform(facts, _first(node))
        return _first(node) if function in rewrites.KEEP_ROWS_FUNCTIONS and not picks else None
    if _is_transform(facts, node):
        return _first(node)
    return receiver(node) if method_keeps_rows(facts, node) else None


def _first(call: cst.Call) -> Expression | None:
    return call.args[0].value if call.args and not call.args[0].star else None


def _is_transform(facts: Facts, node: Expression | None) -> bool:
    return called(node) in _TRANSFORMS and facts.is_estimator(receiver(node))


def require_repeatable(facts: Facts, node: Expression) -> None:
    """Refuses unless evaluating it again, or later, has no effect and gives the same."""
    for part in walk(node):
        if type(part) is cst.Call:
            function = facts.flow.function(part)
            plain = function in rewrites.KEEP_ROWS_FUNCTIONS or called(part) == "reshape"
            plain = plain or (not function and method_keeps_rows(facts, part))
            require(plain and called(part) not in ("map", "applymap"), _COMPUTED)
        require(type(part) not in (cst.Lambda, cst.NamedExpr, cst.Await, cst.Yield), _COMPUTED)


def sets_output(facts: Facts) -> bool:
    """Whether some transformer may have been told to give frames."""
    return any(called(call) in rewrites.OUTPUT_SETTERS for call in facts.calls)


def table_type(facts: Facts, node: Expression | None) -> TableType | None:
    if id(node) not in facts.table_types:
        facts.table_types[id(node)] = _type_of(facts, node)
    return cast(TableType | None, facts.table_types[id(node)])


def _type_of(facts: Facts, node: Expression | None) -> TableType | None:
    match node:
        case cst.Name() if binding := facts.flow.binding_of(node):
            value = facts.flow.value_of(binding)
            return table_type(facts, value) if value else _unpacked(facts, binding)
        case cst.List() | cst.ListComp():
            return TableType.LIST
        case cst.Subscript(value=table):
            return table_type(facts, table)
        case cst.Attribute(value=owner, attr=cst.Name(value=name)):
            if name in rewrites.BUNDLED_PARTS:
                if bundled := _bundled(facts, facts.flow.resolved(owner)):
                    return bundled
            if table_type(facts, owner) is TableType.PANDAS and name not in rewrites.NOT_COLUMNS:
                return TableType.ARRAY if name in rewrites.TO_ARRAY else TableType.PANDAS
        case cst.BinaryOperation(left=left, right=right):
            sides = {table_type(facts, s) for s in (left, right) if not facts.is_constant(s)}
            if TableType.PANDAS in sides:
                return TableType.PANDAS
            return TableType.ARRAY if sides == {TableType.ARRAY} else None
        case cst.Call():
            return _type_of_result(facts, node)
    return None


def _type_of_result(facts: Facts, call: cst.Call) -> TableType | None:
    flow, owner = facts.flow, receiver(call)
    function = flow.function(call) or flow.function(owner and flow.resolved(owner))
    if flow.function(call) in rewrites.MAKE_FRAMES:
        return TableType.PANDAS
    if flow.function(call) in rewrites.MAKE_ARRAYS or function.startswith(rewrites.RANDOM):
        return TableType.ARRAY
    if _is_transform(facts, call):
        own = all(found.is_listed_step for found in facts.objects(owner))
        return TableType.ARRAY if own and not sets_output(facts) else None
    kind = table_type(facts, owner) if called(call) in rewrites.KEEP_TYPE else None
    return TableType.ARRAY if kind and called(call) in rewrites.TO_ARRAY else kind


def _unpacked(facts: Facts, binding: Mention) -> TableType | None:
    if split := split_at(facts, binding.statement):
        return table_type(facts, split.arrays[split.targets.index(binding) // 2])
    node = binding.statement.node
    return _bundled(facts, node.value) if type(node) is cst.Assign else None


def _bundled(facts: Facts, call: Expression) -> TableType | None:
    if type(call) is not cst.Call or not facts.flow.function(call).startswith(rewrites.BUNDLED):
        return None
    as_frame = keywords(call).get("as_frame")
    given = facts.constant(as_frame) if as_frame else False
    return None if type(given) is not bool else TableType.PANDAS if given else TableType.ARRAY
