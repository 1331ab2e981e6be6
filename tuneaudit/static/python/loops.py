"""Loops and comprehensions. A short list is unrolled; anything else gets one pass for all."""

from collections.abc import Callable

import libcst as cst

from tuneaudit.static.constants import length, number
from tuneaudit.static.data import api
from tuneaudit.static.python import branches, containers, name_filters, spelling
from tuneaudit.static.python.assignment import assign
from tuneaudit.static.python.joins import join_all
from tuneaudit.static.python.machine import Jump, Machine, evaluates, executes
from tuneaudit.static.taints import Loop, Stride
from tuneaudit.static.values import Const, Data, Dict, Form, Object, Rank, Scalar, Seq, Value
from tuneaudit.workflow.places import Site

MAX_UNROLLED = 32
MAX_PASSES = 128
"""The most that nested loops may multiply a body by."""


def each(
    machine: Machine, iterable: Value, site: Site, body: Callable[[Value], Jump | None]
) -> tuple[Jump | None, bool]:
    """Run `body` on the items. Also tells whether it ran exactly once for each of them."""
    seq = containers.items_of(machine, iterable)
    items = [
        item.tainted(seq.taints) if isinstance(item, Const | Scalar) else item for item in seq.items
    ]
    numeric = len(items) > 1 and all(number(item) is not None for item in items)
    too_many = len(items) > MAX_UNROLLED or len(items) * machine.passes > MAX_PASSES
    exact = seq.exact and not numeric and not too_many
    if numeric or too_many or not (items or seq.exact):
        items = [join_all(items[:MAX_UNROLLED])]
        if isinstance(items[0], Scalar):
            items[0].number, items[0].element = numeric, True
    loop = Loop(site, once=not exact, folds=any(map(_is_fold, items)))
    passes, jump = machine.passes, None
    machine.passes *= max(len(items), 1)
    machine.frame.repeating += loop.once
    try:
        for item in items:
            with machine.looping(loop):
                jump = body(_as_loop_variable(item if seq.exact else _sample(item), loop))
            if jump in (Jump.RETURN, Jump.BREAK) and exact:
                break
    finally:
        machine.passes = passes
        machine.frame.repeating -= loop.once
    if loop.swept:
        api.end_of_loop(machine, loop)
    return (jump if jump is Jump.RETURN and exact else None), exact


def mapped(
    machine: Machine, iterable: Value, site: Site, function: Callable[[Value], Value]
) -> Seq:
    results: list[Value] = []
    _, exact = each(machine, iterable, site, lambda item: results.append(function(item)))
    return Seq(results, exact)


def _is_fold(item: Value, depth: int = 2) -> bool:
    if isinstance(item, Data):
        return item.region.last.fold and item.form is not Form.ROW
    return bool(depth) and isinstance(item, Seq) and any(_is_fold(i, depth - 1) for i in item.items)


def _sample(item: Value) -> Value:
    """One of many unknown things that were collected in a list is an image, a text or the like."""
    if not isinstance(item, Data) or item.rank is Rank.SOLID or item.estimator:
        return item
    return item.derived(form=Form.ROW) if item.form is Form.TABLE else item


def _as_loop_variable(item: Value, loop: Loop, depth: int = 3) -> Value:
    """The item as a loop variable. Rows and models stay themselves, so that edits reach them."""
    taints = frozenset({loop})
    if isinstance(item, Seq) and item.is_tuple and depth and len(item.items) <= MAX_UNROLLED:
        result = item.copy()
        result.items = [_as_loop_variable(member, loop, depth - 1) for member in item.items]
        return result
    if isinstance(item, Data) and item.form is Form.ROW:
        row = item.copy() if item.rank is Rank.SOLID else item.tainted(taints)
        loop.row = row if item.rank is Rank.SOLID else loop.row
        row.row_of = item.row_of if item.row_of and item.row_of.running else loop
        return row
    settings = isinstance(item, Object) and not (item.estimator or item.defines("fit"))
    plain = settings or isinstance(item, Seq | Dict)
    plain = plain and not any(isinstance(member, Data) for member in item.members())
    return item.tainted(taints) if plain or isinstance(item, Const | Scalar) else item


@executes(cst.For)
def _for(machine: Machine, node: cst.For) -> Jump | None:
    def body(item: Value) -> Jump | None:
        if chunks and (cut := chunks[1].region.last.cut):
            cut.loops |= {machine.loops[-1]}
        assign(machine, node.target, item)
        return machine.execute(node.body.body)

    iterable = machine.evaluate(node.iter)
    if chunks := iterable.chunks if isinstance(iterable, Seq) else None:
        iterable = Seq([chunks[1]], exact=False)
        chunks[1].region.last.fold = True
    jump, _ = each(machine, iterable, machine.site(node), body)
    return jump or (machine.execute(node.orelse.body.body) if node.orelse else None)


@executes(cst.While)
def _while(machine: Machine, node: cst.While) -> Jump | None:
    def body(_: Value) -> Jump | None:
        for name, step in spelling.stepped_bounds(node):
            if isinstance(machine.evaluate(name), Const | Scalar):
                counter = Scalar(frozenset({machine.loops[-1], Stride(machine.evaluate(step))}))
                counter.number = counter.element = True
                assign(machine, name, counter)
        machine.evaluate(node.test)
        jump = machine.execute(node.body.body)
        api.end_of_pass(machine, machine.evaluate(node.test), machine.site(node.test))
        return jump

    each(machine, Scalar(), machine.site(node), body)
    return None


def _comprehend(
    machine: Machine, node: cst.BaseComp, emit: Callable[[], None]
) -> tuple[Seq, Value]:
    """Call `emit` for each element. Gives the shape of the result, and what is iterated first."""
    shape, iterables = Seq([]), []
    clauses: list[cst.CompFor] = []
    clause: cst.CompFor | None = node.for_in
    while clause:
        clauses.append(clause)
        clause = clause.inner_for_in

    def run(level: int) -> None:
        def body(item: Value) -> None:
            assign(machine, clauses[level].target, item)
            for test in clauses[level].ifs:
                condition = branches.test(machine, test.test)
                if condition.holds is False:
                    return
                shape.exact = shape.exact and bool(condition.holds)
                shape.taints |= api.filtered_by(condition.value)
            if level + 1 < len(clauses):
                run(level + 1)
            else:
                emit()

        iterable = machine.evaluate(clauses[level].iter)
        iterables.append(iterable)
        if len(clauses) == 1 and not clauses[0].ifs:
            shape.size = length(iterable)
        if not each(machine, iterable, machine.site(node), body)[1]:
            shape.exact = False

    with machine.inside(machine.scope.child()):
        run(0)
    return shape, iterables[0]


@evaluates(cst.ListComp, cst.SetComp, cst.GeneratorExp)
def _list(machine: Machine, node: cst.ListComp) -> Value:
    items: list[Value] = []
    result, source = _comprehend(machine, node, lambda: items.append(machine.evaluate(node.elt)))
    if names := name_filters.picked_columns(machine, node, source, result.taints):
        return names
    size = result.size
    containers.extend(result, items, exact=True)
    result.size = size
    return result


@evaluates(cst.DictComp)
def _dict(machine: Machine, node: cst.DictComp) -> Value:
    result = Dict()

    def emit() -> None:
        key, value = machine.evaluate(node.key), machine.evaluate(node.value)
        containers.write_dict(machine, result, key, value, machine.site(node))

    result.taints = _comprehend(machine, node, emit)[0].taints
    return result
