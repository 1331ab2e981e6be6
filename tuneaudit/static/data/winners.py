"""Models whose settings were copied by hand from the result of a search, a sweep or a study."""

from collections.abc import Iterator, Mapping

from tuneaudit.libraries import modelling
from tuneaudit.static.state import State
from tuneaudit.static.taints import NO_TAINTS, Loop, Taints, Tuned, of
from tuneaudit.static.values import Const, Estimator, Option, Scalar, Value
from tuneaudit.workflow.events import Choice, Select
from tuneaudit.workflow.searches import Axis, Search

MAX_RECALLED = 8
"""How many of the latest choices a new model is compared with."""
_NOT_TUNED = frozenset({"random_state", "params", "rounds", "**"})


def _settings(model: Estimator) -> Mapping[str, Value]:
    by_position = {str(position): value for position, value in enumerate(model.made.args)}
    return by_position | model.settings


def open_settings(model: Estimator) -> frozenset[str]:
    """The settings that a loop varies or a trial suggests. One by position goes by its number."""
    return frozenset(
        name
        for name, value in _settings(model).items()
        if name not in modelling.NOT_SETTINGS and name not in _NOT_TUNED
        if of(Loop, value.taints) or (isinstance(value, Scalar) and not isinstance(value, Option))
    )


def copied_winner(state: State, model: Estimator) -> Taints:
    """A model of the class that was tuned is the winner if it fixes most of what was varied."""
    for choice in reversed(state.workflow.of(Select)[-MAX_RECALLED:]):
        if choice.cross_validated and choice.choice is not Choice.STOPPING:
            for axes in _varied(state, choice, model.kind):
                typed = sum(_is_typed_in(model, axis, choice) for axis in axes)
                if typed and 2 * typed >= len(axes):
                    return frozenset({Tuned(choice)})
    return NO_TAINTS


def _varied(state: State, choice: Select, kind: str) -> Iterator[list[Axis]]:
    """Each set of settings that the choice compared models of this class on."""
    fits = [score.model for score in choice.scores if score.model.kind == kind]
    for fit in fits[:MAX_RECALLED]:
        yield [Axis(name) for name in state.open_settings.get(fit, ())]
    for search in state.workflow.of(Search)[-MAX_RECALLED:] if fits else ():
        if search.selection is choice:
            yield from ([axis for axis in grid if axis.size != 1] for grid in search.grids)


def _is_typed_in(model: Estimator, axis: Axis, choice: Select) -> bool:
    value = _settings(model).get(axis.name.rpartition("__")[2])
    if isinstance(value, Const):
        return not value.taints and (axis.values is None or value.value in axis.values)
    return value is not None and not value.taints.isdisjoint(choice.scores)
