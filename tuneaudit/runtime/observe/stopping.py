"""Records the rows that decided when a fit stopped."""

from collections.abc import Mapping
from typing import Any

from tuneaudit.libraries.signatures import Arguments
from tuneaudit.libraries.stopping import real_evaluation_sets
from tuneaudit.libraries.table import Entry
from tuneaudit.runtime.observe.calls import ObservedCall
from tuneaudit.runtime.records import Stopped


def early_stopping(
    call: ObservedCall,
    token: int,
    entry: Entry,
    arguments: Arguments[Any],
    settings: Mapping[str, Any],
) -> None:
    """`settings` are the model's, and `token` is that of its fit."""
    fingerprints = call.scope.fingerprints
    for watched in real_evaluation_sets(entry, arguments, settings):
        if watched.decides and (rows := call.fingerprint(watched.data)):
            labels = fingerprints.labels(watched.data, watched.target)
            call.emit(Stopped(call.where, token, rows, labels))
