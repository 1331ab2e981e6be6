"""The adapter for the trainers of Lightning and Hugging Face, which run the loop themselves."""

from tuneaudit.libraries.stopping import EvaluationSet
from tuneaudit.static.data import models, scores
from tuneaudit.static.data.mixing import as_data, rows_in
from tuneaudit.static.data.objects import as_estimator
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import Stops, of
from tuneaudit.static.values import NONE, Data, Estimator, Object, Scalar, Value


def _loader(
    state: State, call: Call, stage: str, listed: Value | None, known: list[Value]
) -> Data | None:
    """The loader that was passed, or the one that a data module or the model itself gives."""
    if rows_in(listed) and not (isinstance(listed, Object) and listed.defines("train_dataloader")):
        known = []
    method = f"{stage}_dataloader"
    for owner in (call.kwargs.get("datamodule"), call.get(1), call.get(0, "model"), *known):
        if isinstance(owner, Object) and owner.defines(method):
            if owner.defines("setup") and "_set_up" not in owner.attributes:
                owner.attributes["_set_up"] = NONE
                state.invoke_with(owner.attribute("setup"), call.site, lambda _: Scalar())
            return rows_in(state.send(owner, method, Call(call.site)))
    return rows_in(listed)


def call_trainer(state: State, trainer: Estimator, name: str, call: Call) -> Value:
    made, site = trainer.made.bound(trainer.entry.signature), call.site
    lightning = name in ("fit", "test", "validate") or isinstance(call.get(0), Object)
    if name in ("fit", "train"):
        trainer.best = model = as_estimator(
            call.get(0, "model") if lightning else made.get("model"), site
        )
        if lightning:
            trainer.steps = call.values()  # `trainer.test()` goes back to these
            data = _loader(state, call, "train", call.get(1, "train_dataloaders"), [])
            watched = _loader(state, call, "val", call.get(2, "val_dataloaders"), [])
        else:
            data, watched = rows_in(made.get("data")), rows_in(made.get("eval_sets"))
        taints = model.taints | trainer.taints
        models.train(state, model, as_data(data), None, site, taints, repeatable=False)
        stops = bool(of(Stops, trainer.taints))
        sets: list[EvaluationSet[Value]] = [EvaluationSet(watched or NONE, decides=stops)]
        models.watch(state, model, sets, site)
    elif isinstance(trainer.best, Estimator) and trainer.best.fit:
        if name in ("test", "validate"):
            stage = "test" if name == "test" else "val"
            data = _loader(state, call, stage, call.get(1, "dataloaders"), trainer.steps)
        else:
            listed = call.get(int(lightning), "eval_dataset", "test_dataset", "dataloaders")
            data = rows_in(listed or made.get("eval_sets"))
        if data and name == "predict":
            return models.predict(state, trainer.best, data, site)
        if data and name in ("test", "validate", "evaluate"):
            return Scalar(frozenset({scores.score_on(state, trainer.best.fit, data, site)}))
    return Scalar()
