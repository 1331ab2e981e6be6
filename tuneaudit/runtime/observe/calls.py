"""An observed call in progress, and the state of the thread or task that makes it."""

from __future__ import annotations

from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.observe.frames import user_places
from tuneaudit.runtime.observe.targets import Nested, Steps, WatchedFunction
from tuneaudit.runtime.records import (
    BlindSpot,
    CallStack,
    Fingerprint,
    FoldResult,
    Record,
    internal_error,
)
from tuneaudit.workflow.declarations import UNDECLARED

if TYPE_CHECKING:
    from tuneaudit.libraries.entry import Entry
    from tuneaudit.libraries.signatures import Arguments
    from tuneaudit.runtime.observe.fingerprints import Fingerprints

T = TypeVar("T")
IN_A_FIT = (Nested.SEARCH,)
IN_A_VALIDATION = (Nested.FOLD, Nested.SEARCH, Nested.FIT)


class Unwound(Exception):
    """Raised at a handler's `yield` when the call ends in an exception."""


class EnclosingCall:
    """A library call that counts as one step. Of the calls inside it, only `observes` are seen."""

    __slots__ = ("observes", "records", "sides", "subject")

    def __init__(self, subject: object = None, observes: tuple[Nested, ...] = ()) -> None:
        self.subject, self.observes = subject, observes
        self.records: list[Record] = []
        self.sides: dict[int, int] = {}

    @property
    def counts_folds(self) -> bool:
        return Nested.FOLD in self.observes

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
        self.listening = True
        self.emitted = 0
        self.measuring = False
        self.declared = UNDECLARED
        self.tokens: list[int] = []
        """Of the estimators that a task has fitted."""
        self.held_back: Callable[[], None] | None = None
        """Emits what an adapter has been gathering. It is called before any other record."""
        self._states: dict[Callable[[], Any], Any] = {}
        self._fingerprints: Fingerprints | None = None

    @property
    def fingerprints(self) -> Fingerprints:
        if self._fingerprints is None:
            from tuneaudit.runtime.observe.fingerprints import Fingerprints

            self._fingerprints = Fingerprints()
        return self._fingerprints

    def state(self, kind: Callable[[], T]) -> T:
        """This scope's one instance of a class in which an adapter keeps what it has seen."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: T = self._states[kind]
        return found

    def forget(self) -> None:
        self._fingerprints, self._states, self.held_back = None, {}, None

    def fitted(self, token: int) -> None:
        if self.bottom is not None:
            self.tokens.append(token)

    def where(self, frame: FrameType | None) -> CallStack:
        return CallStack(self.base + user_places(frame, self.bottom), self.trial)

    def flush(self) -> None:
        emit, self.held_back = self.held_back, None
        if emit:
            self.guarded(emit)

    def guarded(self, action: Callable[..., object], *arguments: object) -> None:
        """Runs a part of the tracer, whose errors must not reach the program."""
        try:
            action(*arguments)
        except AuditError:
            raise
        except Exception as error:
            self.sink(internal_error(None, error))

    def emit(self, record: Record) -> None:
        self.emitted += 1
        if self.inside is not None:
            self.inside.add(record)
            return
        if self.held_back:
            self.flush()
        self.sink(record)


class ObservedCall:
    """One call of a watched function. It resumes the call's handler when the call ends."""

    __slots__ = ("frame", "function", "outer", "scope", "steps", "values", "where")

    steps: Steps

    def __init__(
        self,
        function: WatchedFunction,
        values: tuple[Any, ...],
        frame: FrameType,
        scope: TraceScope,
        where: CallStack,
    ) -> None:
        self.function, self.values = function, values
        self.frame, self.scope, self.where = frame, scope, where
        self.outer = scope.inside

    @property
    def name(self) -> str:
        return self.function.name

    def positional(self) -> tuple[Any, ...]:
        """The arguments that can be given by position, padded so that a missing one is None."""
        return (*self.function.positional(self.values), None, None, None)

    def named(self) -> dict[str, Any]:
        """The arguments by name, with those that `**` gathered."""
        return self.function.named(self.values)

    def bound(self, entry: Entry) -> Arguments[Any]:
        """The arguments of a function, by their roles in the library model."""
        return entry.bind(self.function.positional(self.values), self.named())

    def hide(self, subject: object = None, observes: tuple[Nested, ...] = ()) -> list[Record]:
        """Treat the call as one step. Gives the list that gathers the records made inside it."""
        self.scope.inside = inside = EnclosingCall(subject, observes)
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

    def yielded(self, value: Any) -> None:
        if self.scope.inside is self.outer and self.scope.listening:
            self._resume(value)

    def returned(self, result: Any) -> Any:
        if hasattr(self, "frame"):  # The handler of a generator has let go of it.
            self.scope.inside = self.outer
            try:
                self._resume(result)
            finally:
                del self.frame
        del self.steps
        return result

    def unwound(self) -> None:
        try:
            if hasattr(self, "frame"):
                self.scope.inside = self.outer
                del self.frame
                self.steps.throw(Unwound)
        except (StopIteration, Unwound, AuditError):  # The program's own exception comes first.
            pass
        except Exception as error:
            self.scope.sink(internal_error(self.where, error))
        finally:
            del self.steps

    def _resume(self, value: Any) -> None:
        try:
            self.steps.send(value)
        except StopIteration:
            pass
        except AuditError:
            raise
        except Exception as error:
            self.scope.sink(internal_error(self.where, error))
