"""Instances of the user's classes that extend a library's, or that act as estimators."""

from collections.abc import Mapping

from tuneaudit.libraries import modelling
from tuneaudit.libraries.table import Does, Entry, look_up
from tuneaudit.static.data import (
    datasets,
    estimators,
    evaluations,
    files,
    maxima,
    networks,
    objects,
    unlisted,
)
from tuneaudit.static.data.mixing import mix_as_data, rows_in
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Forward, of
from tuneaudit.static.values import NONE, Estimator, Object, Value
from tuneaudit.workflow.events import Fit, Score
from tuneaudit.workflow.places import Site


def inherit(state: State, instance: Object, base: str, call: Call) -> None:
    """Give a new instance what it gets from the library class `base`."""
    entry = look_up(base)
    if entry and entry.does is Does.LOAD:
        instance.rows = instance.inherited_rows = rows_in(
            files.load(state, base, entry.flags, call)
        )
    elif entry and entry.does not in (Does.OBJECT, Does.KEEP, Does.WRAP, Does.REPORT):
        instance.estimator = objects.construct(base, entry, call)
        instance.estimator.kind = instance.class_name
        instance.estimator.made_in = state.context.loops if "network" in entry.flags else None


def call_instance(state: State, instance: Object, call: Call) -> Value:
    """`instance(...)`."""
    if instance.defines("__call__"):
        return state.send(instance, "__call__", call)
    if len(call.args) > 1 and of(Forward, call.args[0].taints) and instance.defines("forward"):
        return state.invoke(instance.attribute("forward"), call)  # a loss, written as a module
    if instance.estimator:
        return networks.forward(state, instance.estimator, call)
    return mix_as_data(call.values())


def call_own_method(state: State, instance: Object, name: str, call: Call) -> Value:
    """A method that the user's class defines."""
    stand_in = instance.estimator
    if stand_in and ("reset" in name or "init" in name):
        stand_in.made_in = None
    if stand_in and name == "forward":
        return call_instance(state, instance, call)
    if stand_in and networks.is_network(stand_in):
        return _network_method(state, instance, stand_in, name, call)
    if stand_in and stand_in.fit and (name in modelling.PREDICTS or name in modelling.SCORES):
        return estimators.call_method(state, stand_in, name, call)
    before = len(state.workflow.of(Fit)) + len(state.workflow.of(Score))
    result = state.invoke(instance.attribute(name), call)
    after = len(state.workflow.of(Fit)) + len(state.workflow.of(Score))
    if name == "fit" and before == after and instance.defines("predict") and rows_in(call.get(0)):
        # A model written from scratch: its own arithmetic tells us less than its interface.
        stand_in = objects.as_estimator(instance, call.site)
        stand_in.kind, stand_in.entry = instance.class_name, Entry(Does.MODEL)
        estimators.call_method(state, stand_in, name, call)
    return result


def _network_method(
    state: State, instance: Object, network: Estimator, name: str, call: Call
) -> Value:
    """Whatever it is called, a method that computes something from a batch is a forward pass."""
    before = len(state.workflow.of(Fit))
    with networks.inside(state, network):
        result = state.invoke(instance.attribute(name), call)
    trains = len(state.workflow.of(Fit)) > before
    if trains or state.networks.owner or result is NONE or of(Forward, result.all_taints()):
        return result
    if not any(map(rows_in, call.values())):
        return result
    output = networks.forward(state, network, call)
    return result.tainted(output.taints) if of(Score, result.all_taints()) else output


def returned(
    state: State, parameters: Mapping[str, Value], result: Value, start: int, site: Site
) -> Value:
    """What a function of the user's gives back. Its events begin at position `start`."""
    if result is NONE:
        return result
    if result.taints:
        maxima.best_epoch_shown(state, result.taints, site)
        result = networks.masked_by(state, result, parameters.values(), site)
    result = datasets.returned(state, parameters, result)
    return evaluations.returned(state, result, start)


def call_inherited(state: State, instance: Object, name: str, call: Call) -> Value:
    """A method that comes from a library's base class."""
    if name == "fit_transform" and instance.defines("transform"):
        state.send(instance, "fit", call)
        return state.send(instance, "transform", call.passing(call.get(0, "X")))
    if name == "score" and instance.defines("predict"):
        predicted = state.send(instance, "predict", call.passing(call.get(0, "X")))
        return unlisted.call_unknown(state, name, call.passing(predicted))
    if name in ("_replace", "set_params"):
        instance.attributes.update(call.kwargs)
    if name == "__init__":
        return NONE
    if instance.estimator is None and name not in estimators.VERBS:
        return (
            instance
            if name in ("_replace", "set_params")
            else mix_as_data([instance, *call.values()])
        )
    stand_in: Estimator = objects.as_estimator(instance, call.site)
    result = estimators.call_method(state, stand_in, name, call)
    return instance if result is stand_in else result
