"""Making, copying and recognising the objects of libraries."""

from tuneaudit.libraries import modelling
from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.state import Call
from tuneaudit.static.taints import NO_TAINTS, Adapted, Loop, Stops, Taints, Tuned, only, without
from tuneaudit.static.values import (
    Data,
    Estimator,
    Form,
    Object,
    Seq,
    Value,
    given,
    leaves,
    literal,
    string,
    taints_of,
)
from tuneaudit.workflow.events import Learn
from tuneaudit.workflow.places import Site

STOPS = frozenset({Stops(None)})


def setting_taints(call: Call) -> Taints:
    """What arguments say about a model: the loops and winners behind them, and early stopping."""
    named = (value for name, value in call.kwargs.items() if name not in modelling.NOT_SETTINGS)
    taints = only(taints_of([*call.args, *named]), Loop, Tuned, Stops, Adapted)
    taints |= only(taints_of(call.kwargs.values()), Stops)
    if any(given(call.kwargs[name]) for name in modelling.STOPPING_ARGUMENTS & call.kwargs.keys()):
        taints |= STOPS
    return taints


def construct(dotted: str, entry: Entry, call: Call) -> Estimator:
    kind = dotted.rpartition(".")[2]
    made = Estimator(kind, entry, call, setting_taints(call), settings=dict(call.kwargs))
    match entry.does:
        case Does.PIPELINE | Does.UNION:
            made.steps = _steps(call)
            made.taints = NO_TAINTS
        case Does.SEARCH:
            made.steps = [call.get(0, "estimator") or unknown_estimator(call.site)]
            made.taints = NO_TAINTS
        case Does.STOPPER if _stops(dotted, call):
            made.taints |= STOPS
        case Does.TRANSFORMER if kind in modelling.STATELESS_WHEN:
            setting, value = modelling.STATELESS_WHEN[kind]
            if literal(call.kwargs.get(setting)) == value:
                made.entry = Entry(Does.STATELESS)
        case Does.OBJECT:
            made.taints |= only(call.taints(), Learn)  # as in `Normalize(mean, std)`
        case Does.OPTIMIZER if network := estimator_in(call.get(0, "params")):
            network.taints |= made.taints
    return made


def _steps(call: Call) -> list[Value]:
    listed = call.get(None, "steps", "transformers", "transformer_list")
    values = [*call.args, *(v for v in (listed, call.kwargs.get("remainder")) if v)]
    steps: list[Value] = []
    for value in values:
        for item in value.items if isinstance(value, Seq) and not value.is_tuple else [value]:
            # In `(name, step, columns)` only the step counts, even if the columns are unknown.
            found = [leaf for leaf in leaves(item) if isinstance(leaf, Estimator | Object | Data)]
            steps += [leaf for leaf in found if not isinstance(leaf, Data)][:1] or found[:1]
    return steps


def _stops(dotted: str, call: Call) -> bool:
    monitor = string(call.get(None, "monitor"))
    # Keras puts `val_` before what it measures on the watched rows; in Lightning, any name will do.
    if monitor and ("train" in monitor if "lightning" in dotted else "val" not in monitor):
        return False
    if not dotted.endswith("Checkpoint"):
        return True
    return given(call.get(None, "monitor" if "lightning" in dotted else "save_best_only"))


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


def duplicate(value: Value, *, fitted: bool, depth: int = 8) -> Value:
    """`deepcopy`, or without `fitted` scikit-learn's `clone`."""
    twin = value.derived() if isinstance(value, Data) else value.copy()
    if isinstance(twin, Seq):
        twin.items = list(twin.items)
    if not depth:
        return twin
    if isinstance(twin, Estimator):
        twin.settings, twin.made_in = dict(twin.settings), None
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
