"""Preprocessing steps, samplers and the pipelines that hold them."""

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import string
from tuneaudit.static.data import reach, sliding, statistics
from tuneaudit.static.data.mixing import as_data, resampling
from tuneaudit.static.data.objects import as_estimator, estimator_in
from tuneaudit.static.regions import Cut, How, union
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Adapted, Loop, Tuned, only, without
from tuneaudit.static.values import (
    NONE,
    Data,
    Estimator,
    Form,
    Rank,
    Value,
    leaves,
    taints_of,
    tuple_of,
)
from tuneaudit.workflow.dependence import Reach
from tuneaudit.workflow.events import Step

_FIT = Entry(Does.MODEL).fit_signature


def features(call: Call) -> Value | None:
    return call.bound(_FIT).get("data")


def target(call: Call) -> Value | None:
    return call.bound(_FIT).get("target")


def learn(state: State, step: Estimator, call: Call) -> None:
    if step.entry.does is Does.STATELESS:
        return
    data = as_data(features(call))
    data = data.distinct_of or data
    kind = Step.HARMLESS if step.entry.does is Does.LOOKUP else Step.TRANSFORMER
    if data.form is Form.ROW and data is features(call) and not data.transposed:
        kind = Step.HARMLESS
    sees_target = "target" in step.entry.flags
    event = statistics.learn(
        state,
        data,
        call.site,
        kind,
        step.kind,
        step.name,
        sees_target,
        transforms_new_rows="fit-only" not in step.entry.flags,
    )
    step.learned = sliding.normalised(data, sliding.statistic_of(data, call.site)) | {event}
    if "layer" in step.entry.flags:
        step.taints |= {Adapted(event)}


def learn_in_place(state: State, step: Estimator, call: Call) -> Value:
    """Fit a step on several data sets, which from then on apply it themselves."""
    given = [value for value in call.args if isinstance(value, Data)]
    if given:
        learn(state, step, call.passing(given[0].on(union(data.region for data in given))))
    for data in given:
        data.taints |= step.learned
    return NONE


def transform(step: Estimator, value: Value | None) -> Data:
    result = as_data(value).derived(step.learned | only(step.taints, Loop, Tuned))
    result.mask = None
    if "same-columns" not in step.entry.flags:
        result.schema = None  # it may leave columns out
    return result


def resample(state: State, sampler: Estimator, call: Call) -> Value:
    tables = [as_data(features(call)), as_data(target(call))]
    region = tables[0].region
    if "under" in sampler.entry.flags:
        region = region.narrowed(Cut(How.OTHER).sides[0])
    results = [table.on(region) for table in tables]
    for result in results:
        result.rank = Rank.SOLID
    if "under" not in sampler.entry.flags:
        event = state.emit(resampling(tables[0], call.site, sampler.name, sampler.kind))
        for result in results:
            result.taints |= {event} | only(sampler.taints, Loop, Tuned)
    return tuple_of(*results)


def _members(composite: Estimator, call: Call) -> list[Value]:
    """The steps, each able to speak under the name of the whole."""
    for step in composite.steps:
        inner = as_estimator(step, call.site) if isinstance(step, Data) else estimator_in(step)
        if inner and not inner.name:
            inner.name = composite.name
    return composite.steps


def _is_sampler(step: Value) -> bool:
    return isinstance(step, Estimator) and step.entry.does is Does.SAMPLER


def through_pipeline(state: State, pipeline: Estimator, name: str, call: Call) -> Value:
    """Send the rows through all but the last step, then call the last step's `name`."""
    data, labels = features(call), target(call)
    if not pipeline.steps:
        return as_data(data).derived()
    *leading, last = _members(pipeline, call)
    fitting = name.startswith("fit")
    for step in leading:
        if not _is_sampler(step):
            method = "fit_transform" if fitting else "transform"
            data = state.send(step, method, call.passing(data, labels if fitting else None))
        elif fitting and isinstance(step, Estimator):
            data, labels = resample(state, step, call.passing(data, labels)).members()
    if fitting:
        as_estimator(last, call.site).taints |= pipeline.taints
    forwarded = call.passing(data, labels)
    forwarded.kwargs = {k.rpartition("__")[2]: v for k, v in call.kwargs.items() if "__" in k}
    return state.send(last, name, forwarded)


def through_union(state: State, union: Estimator, name: str, call: Call) -> Value:
    """Each step gets some columns of the same rows."""
    data = as_data(features(call))
    if not union.steps and name != "transform":
        learn(state, union, call)  # its steps are out of sight, and most steps learn
    results = [state.send(step, name, call) for step in _members(union, call)]
    learned = taints_of(result for result in results if isinstance(result, Data))
    joined = transform(union, data).derived(without(learned, Reach))
    joined.schema = None
    named = {string(leaf) for value in union.made.values() for leaf in leaves(value)}
    if string(union.made.kwargs.get("remainder")) != "passthrough" or "drop" in named:
        reach.keep_certain(joined, None if "drop" in named else named.__contains__)
    return joined
