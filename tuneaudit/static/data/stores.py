"""Calls that no table lists, but whose name and arguments show that they only move data about."""

from tuneaudit.libraries import arrays, frameworks
from tuneaudit.static.data import files
from tuneaudit.static.data.mixing import unknown_result
from tuneaudit.static.placeholders import path_of, text_of
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import (
    NONE,
    Const,
    Data,
    Estimator,
    Formula,
    Scalar,
    Table,
    UserCode,
    Value,
)


def guessed(state: State, name: str, call: Call, receiver: Value | None = None) -> Value | None:
    """The result of the call, or None if it does not look like one of these."""
    if not (values := call.values()):
        return None
    first = values[0]
    if isinstance(receiver, Data) and receiver.column == frameworks.WRITER_ATTRIBUTE:
        if name in frameworks.WRITER_OPTIONS:
            return receiver
        name, receiver = "save" if name in frameworks.FORMAT_METHODS else name, receiver.view_of
    if isinstance(first, UserCode):
        return first if len(call.args) == 1 and _says(name, frameworks.WRAPPING_VERBS) else None
    if not (texts := [(value, text) for value in values if (text := path_of(value))]):
        return None
    if name in frameworks.TABLE_WRITERS and receiver and _is_content(receiver):
        return files.save(state, files.table_named(first), receiver)
    if name in frameworks.TABLE_READERS or texts[0][1].lstrip()[:7].lower() == "select ":
        asks = name in frameworks.TABLE_READERS or _says(name, frameworks.QUERYING_VERBS)
        return files.queried(state, texts[0][1], None) if asks else None
    match [value for value, text in texts if text.endswith(arrays.DATA_SUFFIXES)]:
        case [path]:
            return _with_a_file(state, name, path, values, receiver)
        case [source, target] if _says(name, frameworks.COPYING_VERBS):
            saved = files.saved_at(state, source)
            return saved and files.save(state, target, saved)
    return None


def _with_a_file(
    state: State, name: str, path: Value, values: list[Value], receiver: Value | None
) -> Value | None:
    contents = [value for value in values if _is_content(value)]
    own = [receiver] if receiver and _is_content(receiver) else []
    if _says(name, frameworks.SAVING_VERBS) or name in arrays.WRITERS:
        contents = contents or own
        return files.save(state, path, contents[0]) if len(contents) == 1 else None
    if contents:
        return None
    loads = _says(name, frameworks.LOADING_VERBS) and "download" not in name
    if loads or name in frameworks.FORMAT_METHODS:
        saved = files.saved_at(state, path)
        # The loader may do more than load, so it gives some of the rows.
        return unknown_result([saved]) if isinstance(saved, Data) else saved
    if name.endswith(frameworks.LOCATING_WORDS):
        folder, found = Scalar(), Scalar(path.taints)
        others = (value for value in values if value is not path and not _is_mode(value))
        folder.formula = Formula.of(name, receiver or NONE, *others)
        found.text, found.element = f"{text_of(folder)}/{text_of(path)}", True
        return found
    return None


def _says(name: str, verbs: tuple[str, ...]) -> bool:
    return any(verb in f"{name}_" for verb in verbs)


def _is_mode(value: Value) -> bool:
    return isinstance(value, Const) and value.value in ("r", "rb", "w", "wb")


def _is_content(value: Value) -> bool:
    if isinstance(value, Estimator):
        return bool(value.fit or value.learned)
    return isinstance(value, Table) and bool(value.rank)
