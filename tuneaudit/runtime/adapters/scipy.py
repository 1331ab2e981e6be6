"""A sparse matrix has no column hashes, so its joins are followed as they happen."""

from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.observe.targets import Steps, Target, Targets
from tuneaudit.runtime.observe.values import family
from tuneaudit.runtime.records import Joined


def _hstack(call: ObservedCall) -> Steps:
    blocks = call.values[0]
    if family(blocks) != "list":
        return
    call.hide()
    sources = tuple(filter(None, map(call.scope.fingerprints.of, blocks)))
    if (rows := call.scope.fingerprints.of((yield))) and sources:
        call.emit(Joined(sources, rows))


TARGETS: Targets = {"scipy.sparse:hstack": Target(_hstack, direct=True)}
