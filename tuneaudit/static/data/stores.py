"""Savers and loaders that no table lists, known by a verb in their name and a data file's path."""

from tuneaudit.libraries.arrays import DATA_SUFFIXES
from tuneaudit.libraries.frameworks import LOADING_VERBS, SAVING_VERBS
from tuneaudit.static.data import files
from tuneaudit.static.data.mixing import unknown_result
from tuneaudit.static.placeholders import path_of
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import Data, Estimator, Table, Value


def guessed(state: State, name: str, call: Call, receiver: Value | None = None) -> Value | None:
    """The result of the call, or None unless it saves one value or loads one that was saved."""
    saves = any(verb in f"{name}_" for verb in SAVING_VERBS)
    if not saves and ("download" in name or not any(verb in name for verb in LOADING_VERBS)):
        return None
    paths = [value for value in call.values() if (path_of(value) or "").endswith(DATA_SUFFIXES)]
    if len(paths) != 1:
        return None
    contents = [value for value in call.values() if _is_content(value)]
    if saves:
        if not contents and receiver and _is_content(receiver):
            contents = [receiver]
        return files.save(state, paths[0], contents[0]) if len(contents) == 1 else None
    saved = None if contents else files.saved_at(state, paths[0])
    # The loader may do more than load, so it gives some of the rows.
    return unknown_result([saved]) if isinstance(saved, Data) else saved


def _is_content(value: Value) -> bool:
    if isinstance(value, Estimator):
        return bool(value.fit or value.learned)
    return isinstance(value, Table) and bool(value.rank)
