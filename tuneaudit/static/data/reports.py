"""Following a winning score to the text that presents it."""

from collections.abc import Sequence

from tuneaudit.static.constants import string
from tuneaudit.static.data import evaluations, maxima
from tuneaudit.static.data.holdouts import bind_name
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import BestScore, WinningScore, of, only, without
from tuneaudit.static.values import Scalar, Value
from tuneaudit.workflow.events import Choice, Report
from tuneaudit.workflow.naming import words
from tuneaudit.workflow.places import Site
from tuneaudit.workflow.rows import Role


def labelled(state: State, label: str, value: Value, site: Site, variable: bool = False) -> None:
    for won in of(WinningScore, value.taints):
        choice = won.about
        state.emit(
            Report(
                site=site,
                rows=choice.rows,
                context=state.context,
                selection=choice,
                label=label,
                variable=variable,
            )
        )


def _as_label(part: str | Value) -> str | Value:
    """The known words of a string such as `f"{name} test accuracy:"`, if it ends in some."""
    if not isinstance(part, Scalar) or not part.text or only(part.taints, WinningScore, BestScore):
        return part
    known = part.text.split("\0")[::2]
    return " ".join([*known, ""]) if words(known[-1]) else part


def shown(state: State, parts: Sequence[str | Value], site: Site) -> None:
    """Text and values in reading order. A value's label is the text since the previous value."""
    labels, parts = [""], [_as_label(part) for part in parts]
    for part in parts:
        text = part if isinstance(part, str) else string(part)
        if text is not None:
            labels[-1] += text if isinstance(part, str) else f"{text} "
        else:
            labels.append("")
    values = [part for part in parts if not isinstance(part, str) and string(part) is None]
    for position, value in enumerate(values):
        if any(labels):
            maxima.best_epoch_shown(state, value.taints, site)
        if of(WinningScore, value.taints):
            # "0.93 test accuracy" has its label behind it.
            before, after = labels[position], labels[position + 1]
            has_words = any(character.isalpha() for character in before)
            label = before if has_words or len(values) > 1 else after
            on_test = any(
                won.about.rows.role is Role.TEST for won in of(WinningScore, value.taints)
            )
            if on_test and position and "best" in words(labels[0]):
                label = f"{labels[0]} {label}"  # "Best model: {name} (accuracy: {score})"
            labelled(state, label, value, site)


def display(state: State, call: Call) -> Scalar:
    """`print`, a log call or a plot."""
    if not any(value.taints for value in call.values()):
        return Scalar()
    evaluations.shown(state, call)
    shown(state, call.args, call.site)
    for name, value in call.kwargs.items():
        labelled(state, name, value, call.site)
    if label := string(call.kwargs.get("label")):
        for value in call.values():
            labelled(state, label, value, call.site)
    return Scalar()


def as_text(values: Sequence[Value]) -> Scalar:
    """A string that shows these values, and has thereby said all it will about them."""
    taints = frozenset().union(*(value.taints for value in values))
    return Scalar(without(taints, WinningScore, BestScore))


def stored(state: State, value: Value, name: str, site: Site, *, key: bool = False) -> None:
    """The program has put `value` in a variable or an attribute, or under a dictionary's `key`."""
    bind_name(state, value, name, keep_name=key)
    evaluations.result_named(state, value, name)
    if value.taints and "best" in words(name):
        maxima.best_epoch_shown(state, value.taints, site)
    # A variable called just `accuracy` claims nothing yet: its label may follow.
    if value.taints and (key or len(words(name)) > 1):
        # A training loop keeps its running best under a key as it would in a variable.
        epochs = any(won.about.choice is Choice.STOPPING for won in of(WinningScore, value.taints))
        labelled(state, name, value, site, variable=not key or (epochs and bool(state.loops)))
