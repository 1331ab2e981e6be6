"""TUN301 and TUN303: fixes that change the arguments of one call."""

from itertools import count

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import called, keywords, positional, receiver, text
from tuneaudit.libraries import rewrites
from tuneaudit.workflow.faults import Fault

_BOUNDS = (("low", "high"), ("start", "stop"), ("loc", "scale"))


def use_log_scale(facts: Facts, fault: Fault) -> Patch:
    flow, call = facts.flow, facts.call_at(fault.cause.site)
    function, at = flow.function(call), flow.at(call)
    if (form := rewrites.LOG_FORMS.get(function or called(call))) is None:
        raise Refusal("the distribution has no known log form")
    names = form.parameters.split()
    given = dict(zip(names, positional(call), strict=False)) | keywords(call)
    require(len(given) == len(call.args) and given.keys() <= {*names}, "the call has other options")
    nodes = [given.get(name) for pair in _BOUNDS if pair[0] in names for name in pair]
    low, high = (facts.constant(node) for node in nodes)
    # One call in a loop may serve other parameters too, whose ranges start at 0.
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        raise Refusal("the range is not a constant")
    for listed in flow.targets(call) if function else ():  # They may be plotted, or looked up.
        require(len(facts.reads(listed)) == 1, "the values have other uses")

    patch, name = Patch(flow), text(call.func)
    if form.function and (owner := receiver(call)):
        name = f"{text(owner)}.{form.function}"
    elif form.function:
        name = patch.imported(f"{function.rpartition('.')[0]}.{form.function}", at)
    if "scale" in names:  # It takes a start and a width; its log form, a start and an end.
        constants = all(isinstance(node, cst.BaseNumber) for node in nodes)
        start, width = (text(node) for node in nodes if node)
        end = f"{low + high:.12g}" if constants else f"{start} + {width}"
        patch.replace(call, f"{name}({start}, {end})")
        return patch
    if form.function:
        patch.replace(call.func, name)
    for node in filter(None, nodes if form.exponents else ()):
        patch.replace(node, f"{patch.imported('math.log', at)}({text(node)})")
    if form.option:
        option, value = form.option
        code = patch.quoted(value, at) if isinstance(value, str) else str(value)
        if option in given:
            patch.replace(given[option], code)
        else:
            patch.add_keyword(call, option, code)
    return patch


def add_seed(facts: Facts, fault: Fault) -> Patch:
    """Calls that drew independently still do, so no two get the same seed."""
    flow, call = facts.flow, facts.call_at(fault.cause.site)
    known = called(call) in rewrites.TAKE_A_SEED and facts.calls_library(call)
    require(known, f"the call is not known to take `{rewrites.SEED}`")
    positional(call)
    context, at = fault.evidence[0].context, flow.at(call)
    once = facts.evaluations(call) == 1 and not context.loops and not at.loops
    if header := at.scope.header:  # The function must have one use: a call at the top level.
        names = flow.module.bindings.get(text(getattr(header.node, "name", call)), [])
        uses = [read for name in names for read in facts.reads(name) if name.statement is header]
        direct = len(uses) == 1 and type(flow.parent(uses[0])) is cst.Call
        once = once and direct and not (flow.at(uses[0]).scope.header or flow.at(uses[0]).loops)
    require(once, "the call is repeated, and one seed would make every repeat the same")
    given = keywords(call).get(rewrites.SEED)
    require(given is None or text(given) == "None", "the seed comes from a variable")
    taken = {facts.constant(keywords(other).get(rewrites.SEED)) for other in flow.calls}
    patch = Patch(flow)
    patch.add_keyword(call, rewrites.SEED, str(next(n for n in count() if n not in taken)))
    return patch
