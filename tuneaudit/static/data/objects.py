"""Making, copying and recognising the objects of libraries."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tuneaudit.libraries import modelling, stopping
from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.constants import string
from tuneaudit.static.state import ABSTRACT, Call
from tuneaudit.static.taints import NO_TAINTS, Adapted, Loop, Stops, Taints, Tuned, only, without
from tuneaudit.static.values import (
    Data,
    Dict,
    Estimator,
    Form,
    Object,
    Seq,
    Value,
    leaves,
    taints_of,
)
from tuneaudit.workflow.events import Learn
from tuneaudit.workflow.places import Site

STOPS = frozenset({Stops(stopping.USUAL_SET)})


def setting_taints(call: Call) -> Taints:
    """What arguments say about a model: the loops and winners behind them, and early stopping."""
    taints = only(taints_of(call.args) | _tuning(call.kwargs), Loop, Tuned, Stops, Adapted)
    taints |= only(taints_of(call.kwargs.values()), Stops)
    if stopping.settings_request(call.kwargs, ABSTRACT):
        taints |= STOPS
    return taints


def _tuning(settings: Mapping[Any, Value], depth: int = 1) -> Taints:
    """The taints of the settings that make one model differ from another for the same task."""
    ignored = modelling.NOT_SETTINGS | modelling.task_settings(map(string, settings.values()))
    taints = NO_TAINTS
    for name, value in settings.items():
        if isinstance(value, Dict) and not value.others and depth:
            taints |= value.taints | _tuning(value.entries, depth - 1)
        elif name not in ignored:
            taints |= value.all_taints()
    return taints


def construct(dotted: str, entry: Entry, call: Call) -> Estimator:
    kind = dotted.rpartition(".")[2]
    made = Estimator(kind, entry, call, setting_taints(call), settings=dict(call.kwargs))
    arguments = call.bound(entry.signature)
    match entry.does:
        case Does.PIPELINE | Does.UNION:
            made.steps = _steps(arguments)
            made.taints = NO_TAINTS
        case Does.SEARCH:
            made.steps = [arguments.get("model") or unknown_estimator(call.site)]
            made.taints = NO_TAINTS
        case Does.STOPPER if (name := stopping.callback_request(entry, arguments)) is not None:
            made.taints |= {Stops(name)}
        case Does.TRANSFORMER if entry.learns_nothing(arguments):
            made.entry = Entry(Does.STATELESS, entry.flags)
        case Does.OBJECT:
            made.taints |= only(call.taints(), Learn)  # as in `Normalize(mean, std)`
        case Does.OPTIMIZER if network := estimator_in(arguments.get("model")):
            network.taints |= made.taints
    return made


def _steps(arguments: Arguments[Value]) -> list[Value]:
    listed: Sequence[Value | None] = arguments.args or [arguments.get("steps")]
    return _steps_in([value for value in (*listed, arguments.get("remainder")) if value])


def _steps_in(values: Iterable[Value]) -> list[Value]:
    """The estimators in the lists or tuples that a pipeline or a union is made of."""
    steps: list[Value] = []
    for value in values:
        for item in value.items if isinstance(value, Seq) and not value.is_tuple else [value]:
            # In `(name, step, columns)` only the step counts, even if the columns are unknown.
            found = [leaf for leaf in leaves(item) if isinstance(leaf, Estimator | Object | Data)]
            steps += [leaf for leaf in found if not isinstance(leaf, Data)][:1] or found[:1]
    return steps


def take_in_edits(pipeline: Estimator) -> None:
    """Bring a pipeline up to date with what the program did to its list of steps."""
    if (pairs := pipeline.exposed_steps) is not None and pipeline.entry.does is Does.PIPELINE:
        pipeline.steps, pipeline.exposed_steps = _steps_in([pairs]), None
        pipeline.made, pipeline.entry = pipeline.made.passing(pairs), Entry(Does.PIPELINE)


def unknown_estimator(site: Site, name: str = "") -> Estimator:
    return Estimator("", Entry(Does.OBJECT), Call(site), name=name)


def estimator_in(value: Value | None) -> Estimator | None:
    if isinstance(value, Data | Object):
        return value.estimator
    return value if isinstance(value, Estimator) else None


def as_estimator(value: Value | None, site: Site) -> Estimator:
    """An unknown value is an estimator from the moment it is used like one."""
    if not isinstance(value, Data | Object):
        return value if isinstance(value, Estimator) else unknown_estimator(site)
    if value.estimator is None:
        value.estimator = unknown_estimator(site, getattr(value, "name", ""))
        value.estimator.taints = only(value.all_taints(), Loop, Tuned, Stops)
        if isinstance(value, Data) and value.form is Form.ROW:  # one of a line-up of models
            value.estimator.taints = without(value.estimator.taints, Loop)
    return value.estimator


def frozen(value: Value) -> Value:
    """A copy of a fitted estimator that stays as it is, whatever fits or clones it."""
    twin = duplicate(value, fitted=True)
    if inner := estimator_in(twin):
        inner.entry = inner.entry._replace(flags=inner.entry.flags | {"frozen"})
    return twin


def prefitted(model: Estimator) -> Value | None:
    """The fitted model inside a calibrator that does not train it again."""
    if "adjusts" not in model.entry.flags:
        return None
    arguments = model.made.bound(model.entry.signature)
    inner = estimator_in(arguments.get("model"))
    kept = inner and ("frozen" in inner.entry.flags or arguments.constant("cv") == "prefit")
    return arguments.get("model") if kept else None


def duplicate(value: Value, *, fitted: bool, depth: int = 8) -> Value:
    """`deepcopy`, or without `fitted` scikit-learn's `clone`."""
    if isinstance(value, Estimator):
        take_in_edits(value)
    twin = value.derived() if isinstance(value, Data) else value.copy()
    if isinstance(twin, Seq):
        twin.items = list(twin.items)
    if not depth:
        return twin
    if isinstance(twin, Estimator):
        twin.settings, twin.made_in = dict(twin.settings), None
        fitted |= "frozen" in twin.entry.flags
        twin.steps = [duplicate(step, fitted=fitted, depth=depth - 1) for step in twin.steps]
        if not fitted:
            twin.fit = twin.selection = twin.best = None
            twin.learned, twin.taints = NO_TAINTS, without(twin.taints, Adapted)
    elif isinstance(twin, Object):
        twin.attributes = {
            name: duplicate(item, fitted=fitted, depth=1) if isinstance(item, Estimator) else item
            for name, item in twin.attributes.items()
        }
    if isinstance(twin, Data | Object) and (inner := estimator_in(value)):
        twin.estimator = estimator_in(duplicate(inner, fitted=fitted, depth=depth - 1))
    return twin
