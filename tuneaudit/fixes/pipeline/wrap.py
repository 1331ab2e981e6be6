"""TUN102: each cross-validation gets a pipeline, and the rows from before the step."""

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.pipeline.inputs import RawInputs
from tuneaudit.fixes.pipeline.searches import SearchRewriter
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.fixes.reading.mutations import require_same
from tuneaudit.fixes.reading.splits import spoiled
from tuneaudit.fixes.reading.steps import Effect, step_fit
from tuneaudit.fixes.reading.syntax import called, keywords, positional, receiver
from tuneaudit.fixes.reading.uses import check_assertions, estimator_takes_any
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.table import Does
from tuneaudit.workflow.faults import Fault


def wrap_in_pipeline(facts: Facts, fault: Fault) -> Patch:
    flow, fit = facts.flow, step_fit(facts, fault.cause.site)
    start = flow.at(fit.call)
    for setter in (flow.at(call) for call in flow.calls if called(call) in rewrites.OUTPUT_SETTERS):
        first = setter.scope is start.scope and setter.index <= start.index and not setter.around
        require(first, "the step's output type may be set later")
    check_assertions(facts, fault.evidence[:1], Effect.NONE, start)
    inputs = RawInputs(facts, Patch(flow), fit)
    for site in dict.fromkeys((use.rows.split or use).site for use in spoiled(fault)):
        _wrap(facts, inputs, facts.call_at(site))
    inputs.finish()
    return inputs.patch


def _wrap(facts: Facts, inputs: RawInputs, call: cst.Call) -> None:
    """`call` cross-validates, or fits a search. Only scores may come out of it."""
    flow, patch, fit, maker = facts.flow, inputs.patch, inputs.fit, call
    if called(call) == "fit":
        found = facts.objects(receiver(call))
        makers = {part.maker for part in found if part.entry.does is Does.SEARCH}
        maker = makers.pop() if len(makers) == 1 else call
    entry, options = facts.entry(maker), keywords(maker)
    known = flow.function(maker).partition(".")[0] in rewrites.STEP_PACKAGES
    if not (entry and known and called(maker) in rewrites.CROSS_VALIDATORS):
        raise Refusal("the folds are not those of a plain cross-validation or search")
    for name, value in options.items():
        require(name in rewrites.FOLD_OPTIONS, f"`{called(maker)}` is given `{name}`")
        sees_model = name in ("scoring", "refit") and not facts.is_constant(value)
        require(not sees_model, f"`{name}` may be a function that looks into the model")
    made = entry.bind(positional(maker), options)
    given = made if maker is call else entry.fit_signature.bind(positional(call), keywords(call))
    model, data, labels = made.get("model"), given.get("data"), given.get("target")
    if model is None or data is None or not keywords(call).keys() <= rewrites.FOLD_OPTIONS:
        raise Refusal("the search is fitted with further arguments")
    for part in facts.objects(model):
        plain = part.package in rewrites.MODEL_PACKAGES and part.entry.does is not Does.SEARCH
        require(plain, f"`{part.kind}` is not known to work at the end of a pipeline")
    tolerant = estimator_takes_any(facts, model, fit.effect)
    require(tolerant, "the model may rely on the columns or the range that all the rows give")
    if fit.labels:
        require(labels and labels.deep_equals(fit.labels), "the step has other labels")
        require_same(facts, fit.labels, flow.at(call))

    inputs.undo(data)
    at = flow.at(model)
    step = inputs.step_at(at)
    if maker is not call:
        SearchRewriter(facts, inputs, call).wrap(maker, model, made.get("space"), step)
    elif type(model) is cst.Call and flow.function(model) == rewrites.MAKE_PIPELINE:
        patch.prepend(positional(model)[0], f"{step}, ")
    else:
        patch.prepend(model, f"{patch.imported(rewrites.MAKE_PIPELINE, at)}({step}, ")
        patch.append(model, ")")
