"""TUN303: a call that draws at random gets a seed."""

from itertools import count

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.defuse import Statement
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import called, keywords, positional, text
from tuneaudit.libraries import rewrites
from tuneaudit.workflow.faults import Fault


def add_seed(facts: Facts, fault: Fault) -> Patch:
    """Calls that drew independently still do, so no two get the same seed."""
    flow, call = facts.flow, facts.call_at(fault.cause.site)
    known = called(call) in rewrites.TAKE_A_SEED and facts.calls_library(call)
    require(known, f"the call is not known to take `{rewrites.SEED}`")
    positional(call)
    once = not fault.evidence[0].context.loops and _runs_once(facts, flow.at(call))
    require(once, "the call is repeated, and one seed would make every repeat the same")
    given = keywords(call).get(rewrites.SEED)
    require(given is None or text(given) == "None", "the seed comes from a variable")
    taken = {facts.constant(keywords(other).get(rewrites.SEED)) for other in flow.calls}
    patch = Patch(flow)
    patch.add_keyword(call, rewrites.SEED, str(next(n for n in count() if n not in taken)))
    return patch


def _runs_once(facts: Facts, at: Statement) -> bool:
    """At the top of the file, or in a function that is called once from there."""
    flow, header = facts.flow, at.scope.header
    if at.loops or header is None:
        return not at.loops
    if type(header.node) is not cst.FunctionDef or header.scope.header:
        return False
    [binding] = (m for m in flow.module.bindings[header.node.name.value] if m.statement is header)
    reads = facts.reads(binding)
    if len(reads) != 1 or type(call := flow.parent(reads[0])) is not cst.Call:
        return False
    caller = flow.at(call)
    return not caller.scope.header and not caller.loops and facts.evaluations(call) == 1
