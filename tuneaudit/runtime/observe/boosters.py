"""Handlers for the native interface that the boosting libraries share: a container of rows and
labels, `train`, `cv`, and a booster that predicts."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tuneaudit.libraries.table import Does, Entry, look_up, names_of
from tuneaudit.runtime.inspection.inspector import Inspector
from tuneaudit.runtime.inspection.labels import ModelResult
from tuneaudit.runtime.observe import estimators, models, splits
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.fingerprints import CONTAINERS, Contents, sample_hash
from tuneaudit.runtime.observe.fitted import FITTED, new_token
from tuneaudit.runtime.observe.stopping import early_stopping
from tuneaudit.runtime.observe.targets import Steps, Target, Targets
from tuneaudit.runtime.observe.validation import folds_from
from tuneaudit.runtime.records import (
    Fitted,
    Introduced,
    SplitInput,
    SplitSpec,
    TargetLeak,
    Validated,
)

_FOLD_COUNTS = ("nfold", "fold_count")


def _made(entry: Entry, call: ObservedCall) -> Steps:
    """A container is made. Its rows are read now, since it may free or bin them."""
    call.hide()
    arguments = entry.bind((), call.named())
    X, y, container = arguments.get("data"), arguments.get("target"), call.values[0]
    rows, labels = call.scope.fingerprints.of(X, whole=True), sample_hash(y)
    yield
    if rows:
        call.scope.state(Inspector).keep(rows, X, y)
        CONTAINERS.put(
            container, Contents(rows, labels, models.target_leak(call, rows, labels, X, y))
        )


def _subset(call: ObservedCall) -> Steps:
    call.hide()
    whole, indices = CONTAINERS.get(call.values[0]), call.values[1]
    result = yield
    if whole and whole.rows.hashes is not None:
        part = splits.part_of(whole.rows, indices)
        call.emit(Introduced(whole.rows, part))
        CONTAINERS.put(result, whole._replace(rows=part.tables[0], labels=None))


def _settings(entry: Entry, call: ObservedCall) -> dict[str, Any]:
    arguments = call.bound(entry)
    return {**(arguments.get("settings") or {}), "rounds": arguments.get("rounds")}


def _train(entry: Entry, call: ObservedCall) -> Steps:
    call.hide()
    arguments, settings = call.bound(entry), _settings(entry, call)
    data = arguments.get("data")
    rows, labels = call.fingerprint(data), call.scope.fingerprints.labels(data, None)
    booster = yield
    spec = estimators.describe_settings(type(booster).__name__, settings)
    leak = models.target_leak(call, rows, labels, data, None)
    token = models.register(call, booster)
    call.emit(Fitted(call.where, spec, token, rows, labels, target_leak=leak))
    if rows:
        call.scope.state(Inspector).fitted(token, rows, data, None)
    early_stopping(call, token, entry, arguments, {})


def _cross_validate(entry: Entry, call: ObservedCall) -> Steps:
    call.hide()
    arguments, options = call.bound(entry), call.named()
    data, given = arguments.get("data"), arguments.get("folds")
    rows, contents = call.fingerprint(data), CONTAINERS.get(data)
    spec = estimators.describe_settings("Booster", _settings(entry, call))
    history = yield
    if rows is None:
        return
    if isinstance(given, list | tuple):
        indices = list(given)
    else:
        # The library draws the folds out of sight. Any that hold each row out once stand for them.
        counts = (getattr(given, "n_splits", None), *map(options.get, _FOLD_COUNTS), 3)
        fold_of = np.arange(rows.size) % (count := next(filter(None, counts)))
        indices = [(fold_of != n, fold_of == n) for n in range(count)]
    history, boosters = history if isinstance(history, tuple) else (history, ())
    boosters = getattr(history.get("cvbooster"), "boosters", boosters) or ()
    scores = _final_means(history)
    folds = [fold._replace(scores=scores) for fold in folds_from(indices)]
    for number, booster in enumerate(boosters if len(boosters) == len(folds) else ()):
        FITTED.put(booster, token := new_token())
        folds[number] = folds[number]._replace(token=token)
    shuffled = given is None and bool(options.get("shuffle"))
    cut = SplitSpec(new_token(), True, shuffled, True if shuffled else None)
    leak = contents.target_leak if contents else TargetLeak()
    parent = SplitInput(rows, contents.labels if contents else None, leak, timed=False)
    metric = next(iter(scores), "score")
    call.emit(Validated(call.where, spec, None, parent, cut, tuple(folds), metric))
    if shuffled or isinstance(given, list | tuple):  # Otherwise the stand-in folds say nothing.
        seen = ModelResult(None, metric, scores.get(metric))
        call.scope.state(Inspector).validated(call, (rows, data, None), folds, seen)


def _final_means(history: Mapping[str, Any]) -> dict[str, float]:
    """From columns such as `valid auc-mean` and `test-rmse-mean`, which have a row each round."""
    return {
        name.removesuffix("-mean").removeprefix("valid ").removeprefix("test-"): float(last)
        for name in history
        if name.endswith("-mean") and not name.startswith("train")
        for last in list(history[name])[-1:]
    }


_HANDLERS = {Does.TRAIN: _train, Does.CROSS_VALIDATE: _cross_validate, Does.KEEP: _made}
SUBSET = Target(_subset)
PREDICT = Target(models.predict)
SAVE = Target(models.copied, placeless=True)


def listed_targets(package: str) -> Targets:
    """The package's containers, `train` and `cv`, as the library model lists them."""
    targets = {}
    for dotted in names_of(*_HANDLERS):
        module, _, name = dotted.rpartition(".")
        if module == package and (entry := look_up(dotted)):
            path = f"{name}.__init__" if entry.does is Does.KEEP else name
            targets[f"{module}:{path}"] = Target(partial(_HANDLERS[entry.does], entry))
    return targets
