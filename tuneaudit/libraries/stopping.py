"""Which evaluation sets of a fit decide when it stops. The linter and the tracer both ask here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple

from tuneaudit.libraries.entry import Entry
from tuneaudit.libraries.signatures import REAL, Arguments, Reader, V
from tuneaudit.libraries.table import look_up
from tuneaudit.libraries.training import STOPPING_SETTINGS
from tuneaudit.libraries.verbs import Does

USUAL_SET = ""
"""A request to stop by whichever set the library goes by."""


class EvaluationSet(NamedTuple, Generic[V]):
    data: V
    """Rows, or a library's container of rows and labels, such as a `Pool`."""
    target: V | None = None
    name: str = ""
    decides: bool = False
    """Whether its score stops the training or picks the iteration that is kept."""


def callback_request(entry: Entry, arguments: Arguments[V]) -> str | None:
    """The name of the set that a callback stops by, `USUAL_SET`, or None if it watches none."""
    monitor = arguments.constant("monitor")
    if monitor is None and "checkpoint" in entry.flags:
        return None
    if "keeps_best" in entry.signature.roles and not arguments.constant("keeps_best"):
        return None
    if isinstance(monitor, str):
        # Keras puts `val_` before what it measures on the set; in Lightning, any name will do.
        on_training = "train" in monitor if "any-metric" in entry.flags else "val" not in monitor
        if on_training:
            return None
    name = arguments.constant("eval_name")
    return name if isinstance(name, str) else USUAL_SET


def settings_request(settings: Mapping[str, V], reader: Reader[V]) -> bool:
    """Whether a model's settings, or the arguments of its `fit`, ask for early stopping."""
    return any(reader.constant(settings[name]) for name in STOPPING_SETTINGS & settings.keys())


def evaluation_sets(
    entry: Entry, arguments: Arguments[V], settings: Mapping[str, V], requests: Collection[str]
) -> list[EvaluationSet[V]]:
    """The sets that one call of `fit`, or of a `train` function, watches.

    `settings` are the model's, and `requests` come from its callbacks (`callback_request`).
    """
    reader, training = arguments.reader, entry.training
    sets = [
        found._replace(name=found.name or training.set_name.format(position))
        for position, found in enumerate(_listed(arguments))
    ]
    params = arguments.get("settings")
    options = {**settings, **({} if params is None else reader.entries(params))}
    options |= {k: v for k, v in arguments.by_name().items() if reader.constant(v) is not None}
    switch = reader.constant(options[training.switch]) if training.switch in options else None
    if (training.switch and (switch is None or switch)) or settings_request(options, reader):
        requests = {*requests, USUAL_SET}
    names = {found.name for found in sets}
    usual = any(request == USUAL_SET or request not in names for request in requests)
    return [
        found._replace(
            decides=(usual and (training.every_set or found is sets[-1]))
            or (found.name != USUAL_SET and found.name in requests)
        )
        for found in sets
    ]


def real_evaluation_sets(
    entry: Entry, arguments: Arguments[Any], settings: Mapping[str, Any]
) -> list[EvaluationSet[Any]]:
    """`evaluation_sets` for a running program, whose callbacks are objects to look into."""
    listed = (arguments.get("callbacks"), settings.get("callbacks"))
    callbacks = [callback for value in listed for callback in REAL.items(value) or ()]
    return evaluation_sets(entry, arguments, settings, set(_requests(callbacks)))


def _requests(callbacks: Iterable[object]) -> Iterable[str]:
    for callback in callbacks:
        entries = (look_up(f"{base.__module__}.{base.__name__}") for base in type(callback).__mro__)
        if entry := next((e for e in entries if e and e.does is Does.STOPPER), None):
            request = callback_request(entry, entry.bind((), getattr(callback, "__dict__", {})))
            if request is not None:
                yield request


def _listed(arguments: Arguments[V]) -> list[EvaluationSet[V]]:
    reader = arguments.reader
    if (data := arguments.get("eval_data")) is not None:
        target = arguments.get("eval_target")
        if not reader.is_tuple(data):
            return [EvaluationSet(data, target)]
        targets = (target is not None and reader.items(target)) or ()
        return [
            EvaluationSet(rows, targets[position] if position < len(targets) else None)
            for position, rows in enumerate(reader.items(data) or ())
        ]
    if (value := arguments.get("eval_sets")) is None or not reader.constant(value):
        return []
    members: Sequence[V] | None = reader.items(value)
    if members is None or _is_one_pair(arguments, value, members):
        members = [value]
    return [_one_set(reader, member) for member in members]


def _is_one_pair(arguments: Arguments[V], value: V, members: Sequence[V]) -> bool:
    """`(X, y)` is one set. A list holds several, unless the parameter only ever takes one."""
    if arguments.signature.roles["eval_sets"].names[0] == "valid_sets":
        return False
    if "validation_data" in arguments.by_name():
        return True
    nested = any(arguments.reader.items(member) is not None for member in members)
    return arguments.reader.is_tuple(value) and not nested


def _one_set(reader: Reader[V], value: V) -> EvaluationSet[V]:
    if not (pair := reader.items(value)):
        return EvaluationSet(value)
    if len(pair) > 1 and isinstance(name := reader.constant(pair[1]), str):
        return EvaluationSet(pair[0], name=name)
    return EvaluationSet(pair[0], pair[1] if len(pair) > 1 else None)
