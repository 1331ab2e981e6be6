"""What Keras's `fit` does between epochs: it keeps a history, and runs the user's callbacks."""

from tuneaudit.libraries.deep_learning import EPOCH_MEASURES
from tuneaudit.static.data import models
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Loop
from tuneaudit.static.values import Dict, Estimator, Object, Scalar, Seq, Value, leaves
from tuneaudit.workflow.events import Score

_HOOK = "on_epoch_end"


def history(state: State, watched: list[Score]) -> Value:
    """What `fit` gives: a list of each measure, epoch by epoch."""
    if not watched:
        return Scalar()
    state.networks.per_epoch.update(watched)
    epochs = Seq([Scalar(frozenset(watched))], exact=False)
    return Object({"history": Dict(dict.fromkeys(EPOCH_MEASURES, epochs))})


def own_callbacks(model: Estimator, call: Call) -> list[Object]:
    listed = call.bound(model.entry.fit_signature).get("callbacks")
    found = leaves(listed) if listed else []
    return [value for value in found if isinstance(value, Object) and value.defines(_HOOK)]


def fit_with_callbacks(
    state: State, model: Estimator, callbacks: list[Object], call: Call
) -> Value:
    with state.looping(Loop(call.site, once=True)):
        watched = models.fit(state, model, call, partial=True)
        logs = Dict(dict.fromkeys(EPOCH_MEASURES, Scalar(frozenset(watched))))
        for callback in callbacks:
            callback.attributes["model"] = model
            state.send(callback, _HOOK, call.passing(Scalar(), logs))
    return history(state, watched)
