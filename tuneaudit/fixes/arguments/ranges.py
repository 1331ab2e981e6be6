"""TUN301: a parameter is drawn on a log scale, over the same range."""

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.syntax import called, keywords, positional, receiver, text
from tuneaudit.libraries.rewrites import LOG_FORMS
from tuneaudit.workflow.faults import Fault

_BOUNDS = (("low", "high"), ("start", "stop"), ("loc", "scale"))


def use_log_scale(facts: Facts, fault: Fault) -> Patch:
    flow, call = facts.flow, facts.call_at(fault.cause.site)
    function, at = flow.function(call), flow.at(call)
    if (form := LOG_FORMS.get(function or called(call))) is None:
        raise Refusal("the distribution has no known log form")
    names = form.parameters.split()
    given = dict(zip(names, positional(call), strict=False)) | keywords(call)
    require(len(given) == len(call.args) and given.keys() <= {*names}, "the call has other options")
    nodes = [given.get(name) for pair in _BOUNDS if pair[0] in names for name in pair]
    low, high = (facts.constant(node) for node in nodes)
    # One call in a loop may serve other parameters too, whose ranges start at 0.
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        raise Refusal("the range is not a constant")
    require(_only_feeds_the_search(facts, call), "the values have other uses")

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


def _only_feeds_the_search(facts: Facts, call: cst.Call) -> bool:
    """Listed values that have a name may also be plotted against, or looked up."""
    targets = facts.flow.targets(call) if facts.flow.function(call) else []
    return not targets or len(facts.reads(targets[0])) == 1
