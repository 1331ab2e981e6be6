"""Hand-written training loops: forward and backward passes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.data import models, scores, steps
from tuneaudit.static.data.holdouts import role_named
from tuneaudit.static.data.mixing import leading, mix_as_data, rows_in
from tuneaudit.static.data.objects import unknown_estimator
from tuneaudit.static.regions import How, Region
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Adapted, Evaluated, Forward, of, only, without
from tuneaudit.static.values import NONE, Data, Estimator, Form, Rank, Scalar, Unknown, Value
from tuneaudit.workflow.events import Apply, Fit, Score
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role, Rows

V = TypeVar("V", bound=Value)
NETWORK = Entry(Does.MODEL, frozenset({"network"}))


class NamedPart(NamedTuple):
    role: Role
    name: str


def is_network(estimator: Estimator | None) -> bool:
    return estimator is not None and "network" in estimator.entry.flags


@contextmanager
def inside(state: State, network: Estimator) -> Iterator[None]:
    """While a network's own method runs, its layers stand for the whole network."""
    outer = state.networks.owner
    state.networks.owner = outer or network
    try:
        yield
    finally:
        state.networks.owner = outer


def forward(state: State, network: Estimator, call: Call) -> Value:
    """`network(batch)`."""
    if network.learned and of(Adapted, network.taints):
        return steps.transform(network, call.get(0))
    network = state.networks.owner or network
    inputs = [data for value in call.values() if (data := rows_in(value))]
    if not is_network(network) and (network.fit is None or not inputs):
        return mix_as_data([*call.values(), Scalar(network.taints)])
    if any(step.about[0] is network for step in of(Forward, call.taints())):
        return mix_as_data(call.values())  # a later layer of the same pass
    data = leading(inputs) if inputs else Unknown()
    output = models.predict(state, network, data, call.site)
    state.networks.latest_pass = step = Forward((network, data))
    output.taints |= {step, *of(Forward, data.taints)}
    if network.fit is None:  # an activation, or a frozen network after a trained one
        output.taints |= only(data.taints, Apply)
    return output


def backward(state: State, loss: Value, site: Site) -> Value:
    """`loss.backward()` trains every network whose output is in the loss.

    If the loss was lost on the way, it is that of the latest forward pass.
    """
    facts = state.networks
    lost = facts.latest_pass or Forward((unknown_estimator(site), Unknown()))
    for step in of(Forward, loss.all_taints()) or [lost]:
        network, data = step.about
        models.train(state, network, data, None, site, network.taints, repeatable=False)
        facts.latest_fit = network.fit
    facts.latest_pass = None
    return NONE


def take_trained_weights(state: State, network: Estimator) -> None:
    """A network that is evaluated without having been trained is a copy of the one that was."""
    if network.fit is None or (network.fit.dummy and state.networks.latest_fit):
        network.fit = state.networks.latest_fit


def load_weights(state: State, network: Estimator, site: Site) -> None:
    """The weights are those that this program trained or, if it trained none, another's."""
    take_trained_weights(state, network)
    if network.fit is None and is_network(network):
        state.trained[region := Region()] = None
        rows = Rows(region)
        # Like a baseline, it was not made after seeing any score of this program.
        network.fit = state.emit(
            Fit(site=site, rows=rows, name=network.name, context=state.context, dummy=True)
        )


def start_training(network: Estimator) -> None:
    """Weights from elsewhere are only where this training starts."""
    if is_network(network) and network.fit and network.fit.dummy:
        network.fit = None


def output_rows(state: State, output: Data, key: Value, site: Site) -> Data | None:
    """`output[test_mask]`, where a network's output covers every node of a graph."""
    key = next(iter(key.members()), key)
    if output.form is Form.ROW or not of(Forward, output.taints):
        return None
    if not isinstance(key, Data) or key.region.last in output.region.parts[0]:
        return None
    if (part := _part_named(key)) is None:
        return None
    chosen = output.on(_nodes(state, output.region, part))
    return _restricted(state, chosen, part, site)


def masked_by(state: State, result: V, operands: Iterable[Value], site: Site) -> V:
    """A loss or score of a network that was run on all the rows, as on a graph or a whole image.

    It is of those rows alone whose labels or mask went into it.
    """
    passes = of(Forward, result.taints)
    if not passes or any(side.role for step in passes for side in step.about[1].region.parts[0]):
        return result
    parts = {part.role: part for value in operands if (part := _part_named(value))}
    if len(parts) != 1 or any(step.about[1].form is Form.ROW for step in passes):
        return result
    return _restricted(state, result.copy(), parts.popitem()[1], site)


def _part_named(value: Value) -> NamedPart | None:
    if not isinstance(value, Data) or of(Forward, value.taints):
        return None
    name = value.column or value.name
    role = value.region.last.role or role_named(name)
    return None if role is None else NamedPart(role, name)


def _nodes(state: State, region: Region, part: NamedPart) -> Region:
    side = state.cut((region, "nodes", part.role), How.OTHER).sides[0]
    side.role, side.name = part
    return region.narrowed(side)


def _restricted(state: State, value: V, part: NamedPart, site: Site) -> V:
    """Changes `value` to come from passes over that part alone."""
    passes, scored = of(Forward, value.taints), bool(of(Score, value.taints))
    value.taints = without(value.taints, Forward, Apply, Score, Evaluated)
    for step in passes:
        network, data = step.about
        nodes = data.on(_nodes(state, data.region, part))
        nodes.name, nodes.rank = part.name, max(data.rank, Rank.OPAQUE)
        predicted = models.predict(state, network, nodes, site)
        found = scores.measure(state, [predicted], site, "") if scored else predicted.taints
        value.taints |= found | {Forward((network, nodes))}
    return value
