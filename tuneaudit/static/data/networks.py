"""Hand-written training loops: forward and backward passes."""

from collections.abc import Iterator
from contextlib import contextmanager

from tuneaudit.libraries.table import Does, Entry
from tuneaudit.static.data import models, steps
from tuneaudit.static.data.holdouts import role_named
from tuneaudit.static.data.mixing import leading, mix_as_data, rows_in
from tuneaudit.static.data.objects import unknown_estimator
from tuneaudit.static.regions import How, Region
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Adapted, Forward, of, only, without
from tuneaudit.static.values import NONE, Data, Estimator, Form, Rank, Scalar, Unknown, Value
from tuneaudit.workflow.events import Apply, Fit, Score
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Rows

NETWORK = Entry(Does.MODEL, frozenset({"network"}))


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
    steps_taken = of(Forward, output.taints)
    key = next(iter(key.members()), key)
    if not (steps_taken and isinstance(key, Data)) or output.form is Form.ROW:
        return None
    named = key.region.last
    role = role_named(key.column or key.name) if named.role is None else named.role
    if role is None or named in output.region.parts[0] or of(Forward, key.taints):
        return None
    if named.cut is None or named.role is None:
        named = state.cut((output.region, "nodes", role), How.OTHER).sides[0]
        named.role, named.name = role, key.column or key.name
    chosen = output.on(output.region.narrowed(named))
    chosen.taints = without(chosen.taints, Forward, Apply, Score)
    for step in steps_taken:
        network, data = step.about
        nodes = data.on(chosen.region)
        nodes.name, nodes.rank = key.column or key.name, max(data.rank, Rank.OPAQUE)
        chosen.taints |= models.predict(state, network, nodes, site).taints
        chosen.taints |= {Forward((network, nodes))}
    return chosen
