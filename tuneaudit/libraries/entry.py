"""An entry of the library model, and the line of text that it is written as.

    verb flag... (parameters); clause; clause

`verbs.py` lists the verbs and flags, and `signatures.py` the form of the parameters. Clauses:

    unless strategy='constant'     learns nothing with this argument; a bare name means any value
    like package.Class(option=1)   the estimator that does what this function does
    trains NAME                    how it watches evaluation sets: a key of `training.TRAINING`
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tuneaudit.libraries import verbs
from tuneaudit.libraries.signatures import (
    REAL,
    UNKNOWN,
    Arguments,
    Reader,
    Signature,
    V,
    parse_constant,
    parse_signature,
)
from tuneaudit.libraries.training import TRAINING, TrainingProtocol
from tuneaudit.libraries.verbs import Does

_CALL = re.compile(r"([^()]*)(?:\((.*)\))?\s*")


class Equivalent(NamedTuple):
    """A class by its public dotted name, and the settings to make it with."""

    dotted: str
    settings: tuple[tuple[str, object], ...] = ()


class Entry(NamedTuple):
    does: Does
    flags: frozenset[str] = frozenset()
    parameters: str = ""
    """Its own, as written. Without them it has the usual ones of its verb."""
    unless: tuple[tuple[str, object], ...] = ()
    """Arguments, any of which leaves it nothing to learn. `UNKNOWN` stands for any value."""
    equivalent: Equivalent | None = None
    training: TrainingProtocol = TRAINING["scikit-learn"]

    @property
    def signature(self) -> Signature:
        """Of the function, or of the class's constructor."""
        return _signature(self.does, self.flags, self.parameters)

    @property
    def fit_signature(self) -> Signature:
        """Of the method that trains the object."""
        own = self.training.fit
        return parse_signature(own, verbs.FIT) if own else parse_signature(verbs.FIT)

    @property
    def transforms_new_rows(self) -> bool:
        """Whether it, or its equivalent, can be fitted on some rows and applied to others."""
        if self.does is Does.LEARN:
            return self.equivalent is not None
        steps = (Does.TRANSFORMER, Does.LOOKUP, Does.STATELESS, Does.PIPELINE, Does.UNION)
        return self.does in steps and "fit-only" not in self.flags

    def bind(
        self, args: Sequence[V], kwargs: Mapping[str, V], reader: Reader[V] = REAL
    ) -> Arguments[V]:
        return self.signature.bind(args, kwargs, reader)

    def learns_nothing(self, arguments: Arguments[V]) -> bool:
        """For an object, its parameters by name will do as the arguments."""
        return self.does is Does.STATELESS or any(
            arguments.get(role) is not None
            if value is UNKNOWN
            else arguments.constant(role) == value
            for role, value in self.unless
        )


@cache
def _signature(does: Does, flags: frozenset[str], parameters: str) -> Signature:
    keys = (*(f"{does} {flag}" for flag in sorted(flags)), does)
    usual = next(filter(None, map(verbs.PARAMETERS.get, keys)), verbs.DEFAULT_PARAMETERS)
    return parse_signature(parameters, usual) if parameters else parse_signature(usual)


@cache
def parse_entry(line: str) -> Entry:
    """Raises ValueError, with a message for the user, if the line is malformed."""
    head, *clauses = line.split(";")
    words, parameters = _call(head)
    word, *flags = words.split() or [""]
    _require(word, "a kind of call", Does)
    for flag in flags:
        _require(flag, f"a flag of `{word}`", verbs.FLAGS.get(Does(word), "").split())
    entry = Entry(Does(word), frozenset(flags), parameters)
    if parameters:
        _signature(entry.does, entry.flags, parameters)
    for clause in clauses:
        keyword, _, text = clause.strip().partition(" ")
        _require(keyword, "a clause", ("unless", "like", "trains"))
        if keyword == "unless":
            entry = entry._replace(unless=(*entry.unless, *_settings(text)))
        elif keyword == "like":
            dotted, settings = _call(text)
            entry = entry._replace(equivalent=Equivalent(dotted.strip(), _settings(settings)))
        else:
            _require(text.strip(), "a way of training", TRAINING)
            entry = entry._replace(training=TRAINING[text.strip()])
    return entry


def _call(text: str) -> tuple[str, str]:
    """What stands before the brackets, and what stands between them."""
    if not (match := _CALL.fullmatch(text)):
        raise ValueError(f"the brackets in `{text.strip()}` do not match")
    return match[1], match[2] or ""


def _settings(text: str) -> tuple[tuple[str, object], ...]:
    pieces = (piece.partition("=") for piece in text.split(",") if piece.strip())
    return tuple(
        (name.strip(), parse_constant(value) if value else UNKNOWN) for name, _, value in pieces
    )


def _require(word: str, what: str, choices: Iterable[str]) -> None:
    if word in (known := list(choices)):
        return
    from difflib import get_close_matches

    if close := get_close_matches(word, known, n=1):
        raise ValueError(f"`{word}` is not {what}; did you mean `{close[0]}`?")
    listed = f"; choose from {', '.join(sorted(known))}" if known else ""
    raise ValueError(f"`{word}` is not {what}{listed}")
