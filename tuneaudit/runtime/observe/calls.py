"""An observed call in progress, and the state of the thread or task that makes it."""

from __future__ import annotations

from collections.abc import Callable, Generator
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import FrameType
from typing import TYPE_CHECKING, Any

from tuneaudit.runtime.observe.frames import user_places
from tuneaudit.runtime.observe.targets import Target
from tuneaudit.runtime.records import BlindSpot, CallStack, Fingerprint, FoldResult, Record

if TYPE_CHECKING:
    from tuneaudit.runtime.observe.fingerprints import Fingerprints

Steps = Generator[None, Any, None]
"""A handler runs up to its `yield` before the call. The `yield` gives the call's result."""
_WHILE_COUNTING = (Target.FOLD, Target.SEARCH, Target.FIT)


class Unwound(Exception):
    """Raised at a handler's `yield` when the call ends in an exception."""


class EnclosingCall:
    """A library call that counts as one step, whatever it calls in turn."""

    __slots__ = ("counts_folds", "listens", "observes", "records", "sides", "subject")

    def __init__(self, subject: object, *, listens: bool, counts_folds: bool) -> None:
        self.subject = subject
        self.listens = listens
        """Whether searches inside it are of interest."""
        self.counts_folds = counts_folds
        self.observes = _WHILE_COUNTING if counts_folds else (Target.SEARCH,) if listens else ()
        self.records: list[Record] = []
        self.sides: dict[int, int] = {}

    def add(self, record: Record) -> None:
        if isinstance(record, FoldResult):  # The fits of one fold share its bit sets.
            train, test = (self.sides.setdefault(bits, bits) for bits in record[:2])
            record = FoldResult(train, test, *record[2:])
        self.records.append(record)


class TraceScope:
    """What one thread, or one joblib task, is in the middle of."""

    def __init__(
        self,
        sink: Callable[[Record], None],
        *,
        base: CallStack | None = None,
        bottom: FrameType | None = None,
        inside: EnclosingCall | None = None,
    ) -> None:
        self.sink = sink
        self.base = base.places if base else ()
        """The places that led here in the thread or process that dispatched this task."""
        self.trial = base.trial if base else None
        self.bottom = bottom
        self.inside = inside
        self.calls: list[ObservedCall] = []
        self.emitted = 0
        self.measuring = False
        self.tokens: list[int] = []
        """Of the estimators that a task has fitted."""
        self._prints: Fingerprints | None = None

    @property
    def fingerprints(self) -> Fingerprints:
        if self._prints is None:
            from tuneaudit.runtime.observe.fingerprints import Fingerprints

            self._prints = Fingerprints()
        return self._prints

    def forget_fingerprints(self) -> None:
        self._prints = None

    def fitted(self, token: int) -> None:
        if self.bottom is not None:
            self.tokens.append(token)

    def where(self, frame: FrameType | None) -> CallStack:
        return CallStack(self.base + user_places(frame, self.bottom), self.trial)

    def emit(self, record: Record) -> None:
        self.emitted += 1
        if self.inside is None:
            self.sink(record)
        else:
            self.inside.add(record)


class ObservedCall:
    __slots__ = ("frame", "locals", "outer", "scope", "steps", "where")

    steps: Steps

    def __init__(self, frame: FrameType, scope: TraceScope, where: CallStack) -> None:
        self.frame, self.scope, self.where = frame, scope, where
        self.outer = scope.inside
        self.locals: Any = frame.f_locals

    @property
    def name(self) -> str:
        return self.frame.f_code.co_name

    def positional(self) -> list[Any]:
        """The arguments that can be given by position, padded so that a missing one is None."""
        code, values = self.frame.f_code, self.locals
        given = [values.get(name) for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & CO_VARARGS:
            given += values[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]]
        return [*given, None, None, None]

    def named(self) -> dict[str, Any]:
        """The arguments by name, with those that `**` gathered."""
        code, values = self.frame.f_code, self.locals
        count = code.co_argcount + code.co_kwonlyargcount
        given = {name: values.get(name) for name in code.co_varnames[:count]}
        if code.co_flags & CO_VARKEYWORDS:
            given |= values[code.co_varnames[count + bool(code.co_flags & CO_VARARGS)]]
        return given

    def hide(
        self, subject: object = None, *, listens: bool = False, counts_folds: bool = False
    ) -> list[Record]:
        """Treat the call as one step. Gives the list that gathers what is heard inside it."""
        inside = EnclosingCall(subject, listens=listens or counts_folds, counts_folds=counts_folds)
        self.scope.inside = inside
        return inside.records

    def emit(self, record: Record) -> None:
        self.scope.emit(record)

    def note(self, text: str) -> None:
        self.emit(BlindSpot(self.where, text))

    def fingerprint(self, data: object, *, whole: bool = False) -> Fingerprint | None:
        """The data's fingerprint, or a note that it has none. `whole` insists on row hashes."""
        found = self.scope.fingerprints.of(data, whole=whole)
        if found is None:
            self.scope.sink(
                BlindSpot(
                    self.where,
                    f"The rows given to `{self.name}` at {{at}} are in a "
                    f"`{type(data).__name__}`, which the tracer cannot read.",
                )
            )
        return found
