"""Handlers for functions that are known only by their line in the library model."""

from typing import Any

from tuneaudit.libraries.table import Entry
from tuneaudit.runtime.observe import models, splits
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.fitted import new_token
from tuneaudit.runtime.observe.keeping import keep, with_result
from tuneaudit.runtime.observe.targets import Steps
from tuneaudit.runtime.observe.values import family, length
from tuneaudit.runtime.records import EstimatorSpec, FitReference, Fitted, Introduced, Transformed
from tuneaudit.workflow.events import Step


def learn(entry: Entry, call: ObservedCall) -> Steps:
    """It returns its input, changed by something that it learned from all the rows."""
    call.hide()
    arguments, fingerprints = call.bound(entry), call.scope.fingerprints
    X, y = arguments.get("data"), arguments.get("target")
    rows, live = fingerprints.of(X), keep(call, call.function.exported, X, y)
    result = models.first_output((yield))
    if rows and (output := fingerprints.of(result)):
        step = None if entry.learns_nothing(arguments) else Step.TRANSFORMER
        spec = EstimatorSpec(
            call.name,
            step=step,
            sees_target="target" in entry.flags,
            predicts=False,
            function=True,
            transforms_new_rows=entry.transforms_new_rows,
        )
        call.emit(Fitted(call.where, spec, token := new_token(), rows, None, live=live))
        known = FitReference(call.name, token)
        call.emit(Transformed(call.where, known, rows, output, with_result(live, result)))
        if step:
            fingerprints.markers.add(token, result, X)


def resample(entry: Entry, call: ObservedCall) -> Steps:
    call.hide()
    X, y, *_ = call.positional()
    yield from splits.draw(call, call.name, X, y if length(y) == length(X) else None)


def split(entry: Entry, call: ObservedCall) -> Steps:
    """Its sides are found in its input by their values, as those of a split by hand are."""
    call.hide()
    if rows := call.fingerprint(call.positional()[0], whole=True):
        call.scope.sink(Introduced(rows))
    yield


def metric(entry: Entry, call: ObservedCall) -> Steps:
    arguments = call.bound(entry)
    y: Any = arguments.get("target")
    if family(y):
        yield from models.compare(call, call.name, y, arguments.get("predictions"), unusual=True)
