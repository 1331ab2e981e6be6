"""Methods and attributes of estimators: which semantics each call has."""

from collections.abc import Hashable

from tuneaudit.libraries import arrays, boosting, deep_learning, modelling
from tuneaudit.libraries.table import Does
from tuneaudit.static.data import (
    files,
    models,
    networks,
    plans,
    scores,
    searches,
    splitting,
    steps,
    studies,
    winners,
)
from tuneaudit.static.data.adapters import keras, trainers
from tuneaudit.static.data.holdouts import role_named
from tuneaudit.static.data.mixing import as_data, mix_as_data, rows_in, unknown_result
from tuneaudit.static.data.objects import prefitted, setting_taints, take_in_edits
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Forward, Loop, Staged, Tuned, of, only
from tuneaudit.static.values import (
    Const,
    Data,
    Dict,
    Estimator,
    External,
    Method,
    Scalar,
    Seq,
    Table,
    Value,
    summary,
    tuple_of,
)
from tuneaudit.workflow.rows import Role

_FITTING = modelling.FITS | {"fit_transform", "fit_predict"}
VERBS = (
    _FITTING | modelling.TRANSFORMS | modelling.PREDICTS | modelling.SCORES | modelling.RESAMPLES
)
"""Methods that only estimators have."""
NETWORK_VERBS = frozenset({"train", "eval", "parameters", "zero_grad", "state_dict"})
_RETURN_SELF = NETWORK_VERBS | {"to", "cuda", "cpu", "double", "float", "set_output"}
_CONFIGURE = frozenset({"set_params", "add", "compile", "add_module"})
_STEPS = (Does.TRANSFORMER, Does.LOOKUP, Does.STATELESS)


def call_method(state: State, estimator: Estimator, name: str, call: Call) -> Value:
    does = estimator.entry.does
    take_in_edits(estimator)
    if does is Does.TRAINER:
        return trainers.call_trainer(state, estimator, name, call)
    if does is Does.STUDY:
        return studies.call_method(state, estimator, name, call)
    if does is Does.HOLDOUT:
        return searches.score_sealed(state, estimator, call)
    if does is Does.METRIC:
        return _metric_object(state, estimator, name, call)
    if name == "train" and (frame := call.kwargs.get("training_frame")):  # H2O
        name, call = "fit", Call(call.site, [frame], call.kwargs)
    if name == "train" and isinstance(call.get(0), Table):
        name = "fit"
    if name == "transform" and "appends" in estimator.entry.flags:  # Spark
        name = "predict"
    if name in deep_learning.WEIGHT_LOADERS:
        networks.load_weights(state, estimator, call.site)
    if (start := boosting.FITTING_METHODS.get(name)) is not None and does is Does.MODEL:
        rows = {k: v for k, v in call.kwargs.items() if k in ("X", "y", "eval_set")}
        models.fit(state, estimator, Call(call.site, call.args[start : start + 2], rows))
        return Scalar()
    if name in modelling.FITS and (callbacks := keras.own_callbacks(estimator, call)):
        return keras.fit_with_callbacks(state, estimator, callbacks, call)
    if name in VERBS:
        result = _verb(state, estimator, name, call)
        by_epochs = networks.is_network(estimator) or "epochs" in call.kwargs
        returns_self = name in modelling.FITS and not by_epochs
        return estimator if returns_self else result
    if name in _CONFIGURE:
        estimator.taints |= setting_taints(call)
        estimator.settings = {**estimator.settings, **call.kwargs}
        estimator.taints |= winners.copied_winner(state, estimator)
        return estimator
    if name in _RETURN_SELF:
        if does is Does.OBJECT and name in NETWORK_VERBS:
            estimator.entry = networks.NETWORK
        if name == "eval":
            networks.take_trained_weights(state, estimator)
        elif name == "train":
            networks.start_training(estimator)
        return estimator
    return _other_method(state, estimator, name, call)


def _verb(state: State, estimator: Estimator, name: str, call: Call) -> Value:
    if "frozen" in estimator.entry.flags and name in _FITTING:
        if name in modelling.FITS:
            return estimator
        name = name.removeprefix("fit_")
    if (inner := prefitted(estimator)) and estimator.fit is None:
        if name not in _FITTING:
            return state.send(inner, name, call)
        if role_named(as_data(steps.features(call)).region.last.name) is not Role.TEST:
            return estimator  # any other holdout is there to be calibrated on
    match estimator.entry.does:
        case Does.PIPELINE:
            return steps.through_pipeline(state, estimator, name, call)
        case Does.UNION:
            return steps.through_union(state, estimator, name, call)
        case Does.SEARCH if name == "fit":
            searches.fit_search(state, estimator, call)
            return estimator
        case Does.SEARCH:
            return state.send(estimator.best or estimator.steps[0], name, call)
        case Does.SAMPLER if name in modelling.FITS:
            return estimator
    if name in modelling.RESAMPLES:
        return steps.resample(state, estimator, call)
    is_step = estimator.entry.does in _STEPS
    if name in _FITTING:
        # An unknown object may turn out to be a step or a model; whichever is used will count.
        if is_step or estimator.entry.does is Does.OBJECT or name == "fit_transform":
            steps.learn(state, estimator, call)
        if not is_step and name != "fit_transform":
            watched = models.fit(state, estimator, call, partial=name in modelling.PARTIAL_FITS)
            if name in modelling.FITS:
                return keras.history(state, watched)
        if name in modelling.FITS:
            return Scalar()
    if name in modelling.SCORES:
        data = rows_in(steps.features(call))
        if data is None:
            return Scalar()
        predicted = models.predict(state, estimator, data, call.site)
        return scores.metric(state, [predicted], call.site, "")
    if is_step or name == "fit_transform" or name in modelling.TRANSFORMS:
        if estimator.fit and not estimator.learned:  # a model that also projects, such as LDA
            estimator.learned = models.weights(state, estimator).taints
        return steps.transform(estimator, steps.features(call))
    rows = steps.features(call) or call.get(None, "exog", "dataframe")
    predicted = models.predict(state, estimator, rows, call.site)
    if networks.is_network(estimator) and (data := rows_in(rows)):
        predicted.taints |= {Forward((estimator, data))}
    if name.startswith("staged_"):
        return Seq([predicted.tainted(frozenset({Staged(None)}))], exact=False)
    return predicted


def _metric_object(state: State, metric: Estimator, name: str, call: Call) -> Value:
    """A loss, or a metric that gathers batches and is asked for its result later."""
    found = scores.metric(state, call.values(), call.site, metric.kind)
    metric.learned = found.taints or metric.learned
    return metric if name in _RETURN_SELF else Scalar(metric.learned)


def _other_method(state: State, estimator: Estimator, name: str, call: Call) -> Value:
    if state.loops and name not in ("summary", "save"):
        estimator.made_in = None
    if name == "split" and call.values():
        return splitting.fold_indices(state, estimator, call)
    if name in arrays.FREE_METHODS:
        return state.invoke(External(arrays.FREE_METHODS[name]), call)
    if name.startswith("flow"):
        return files.generator(state, name, call, estimator.settings.get("validation_split"))
    if name in ("save", "save_model"):
        return files.save(state, call.get(0, "filepath", "fname"), estimator)
    if name == "inverse_transform":
        return mix_as_data(call.args[:1])
    if name in modelling.WEIGHTS:
        return models.weights(state, estimator)
    if name == "get_params":
        return Scalar(only(estimator.taints, Tuned, Loop))
    if name in modelling.VOCABULARY_FITS and estimator.entry.does is Does.TRANSFORMER:
        return steps.learn_in_place(state, estimator, call)
    if name in deep_learning.WRAPPING_METHODS and estimator.entry.does is Does.OBJECT and call.args:
        return call.args[0] if len(call.args) == 1 else tuple_of(*call.args)
    if name in deep_learning.BACKWARD_METHODS and of(Forward, call.taints()):
        return networks.backward(state, Scalar(call.taints()), call.site)
    if networks.is_network(estimator) and isinstance(call.get(0), Data):
        if not name.startswith(("load", "set")):
            return networks.forward(state, estimator, call)
    if estimator.entry.does is Does.OBJECT:
        return unknown_result([*call.values(), Scalar(estimator.learned)])
    return mix_as_data([*call.values(), Scalar(_learned_by(estimator))])


def _learned_by(estimator: Estimator) -> frozenset[object]:
    inner = (_learned_by(step) for step in estimator.steps if isinstance(step, Estimator))
    return estimator.learned.union(*inner)


def attribute(state: State, estimator: Estimator, name: str) -> Value:
    if found := searches.result(estimator, name):
        return found
    if name in modelling.CHOSEN_SETTINGS and estimator.kind.endswith("CV") and estimator.fit:
        return models.chosen_setting(state, estimator, estimator.fit)
    if name in VERBS:
        return Method(estimator, name)
    if state.loops and name in ("layers", "weights", "weight"):
        estimator.made_in = None
    if name in modelling.WEIGHTS or (name == "params" and "given" in estimator.entry.flags):
        return models.weights(state, estimator)
    if name in ("named_steps", "named_transformers_"):
        return Dict(named_steps(estimator))
    if name == "steps":
        return _exposed_steps(estimator)
    if name in ("booster_", "module"):
        return estimator
    return estimator.settings.get(name) or summary(_learned_by(estimator))


def _exposed_steps(pipeline: Estimator) -> Seq:
    """`pipeline.steps`, through which the program may add or replace one."""
    if pipeline.exposed_steps is None:
        names = {step: Const(str(name)) for name, step in named_steps(pipeline).items() if name}
        pairs = (tuple_of(names.get(step) or Scalar(), step) for step in pipeline.steps)
        pipeline.exposed_steps = Seq(list(pairs))
    return pipeline.exposed_steps


def named_steps(pipeline: Estimator) -> dict[Hashable, Value]:
    names = plans.step_names(pipeline)
    return (
        dict(zip(names, pipeline.steps, strict=True)) if len(names) == len(pipeline.steps) else {}
    )
