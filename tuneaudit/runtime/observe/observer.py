"""The one observer of a process: it runs a handler around each call that the hooks report."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Protocol

from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.observe import workers
from tuneaudit.runtime.observe.calls import EnclosingCall, ObservedCall, Steps, TraceScope, Unwound
from tuneaudit.runtime.observe.hooks import Source
from tuneaudit.runtime.observe.targets import Target
from tuneaudit.runtime.records import BlindSpot, Record, internal_error

_HANDLER = "__tuneaudit__"
_PLACELESS = frozenset({Target.ASK, Target.TELL, Target.COPY})
"""These matter even in a thread that runs none of the user's code."""


class Subscriber(Protocol):
    measuring: bool

    def add_record(self, record: Record) -> None: ...


class _Thread(threading.local):
    scope: TraceScope | None = None


class Observer:
    def __init__(self) -> None:
        self.hooks = Source(self)
        self.subscribers: tuple[Subscriber, ...] = ()
        self.lock = threading.RLock()
        self._thread = _Thread()
        self._scopes: weakref.WeakSet[TraceScope] = weakref.WeakSet()
        self._handlers: Mapping[Target, Callable[[ObservedCall], Steps]] = {}

    @property
    def scope(self) -> TraceScope:
        scope = self._thread.scope
        if scope is None:
            scope = self._thread.scope = TraceScope(self._publish)
            with self.lock:
                scope.measuring = any(s.measuring for s in self.subscribers)
                self._scopes.add(scope)
        return scope

    def subscribe(self, subscriber: Subscriber) -> None:
        with self.lock:
            self._set_subscribers((*self.subscribers, subscriber))
            self._start()
            self.hooks.follow_new_threads()

    def unsubscribe(self, subscriber: Subscriber) -> None:
        with self.lock:
            if subscriber in self.subscribers:  # It is not, in a forked child.
                self.recover()
                self._stop()
                self._set_subscribers(tuple(s for s in self.subscribers if s is not subscriber))

    def recover(self) -> None:
        """Carry on after an exception in a hook, which on Python 3.11 removes the hook."""
        while self.hooks.obstacle() and self.scope.calls:
            self._finish(self.scope.calls.pop(), None, unwound=True)
        self.hooks.rearm()

    @contextmanager
    def within(self, scope: TraceScope) -> Iterator[None]:
        """Observe this thread for a while, with `scope` in place of its own."""
        with self.lock:
            self._start()
        outer, self._thread.scope = self._thread.scope, scope
        try:
            yield
        finally:
            self._thread.scope = outer
            with self.lock:
                self._stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Observe nothing in this thread, or in the joblib tasks that it dispatches."""
        scope = self.scope
        outer, scope.inside = scope.inside, EnclosingCall(None, listens=False, counts_folds=False)
        try:
            yield
        finally:
            scope.inside = outer

    def _set_subscribers(self, subscribers: tuple[Subscriber, ...]) -> None:
        self.subscribers = subscribers
        for scope in self._scopes:
            scope.forget_fingerprints()  # A newcomer needs every table described in full.
            scope.measuring = any(s.measuring for s in subscribers)

    def _start(self) -> None:
        self.hooks.start()
        workers.attach(self)

    def _stop(self) -> None:
        self.hooks.stop()
        if not self.hooks.users:
            workers.detach()

    def _after_fork(self) -> None:
        """A forked child has nobody to report to, so it starts clean."""
        self.lock = threading.RLock()
        self.subscribers = ()
        self._thread = _Thread()
        while self.hooks.users > 0:
            self._stop()

    def _publish(self, record: Record) -> None:
        # No need to pause: nothing that a subscriber calls is a target.
        with self.lock:
            for subscriber in self.subscribers:
                subscriber.add_record(record)

    def listening(self, scope: TraceScope) -> bool:
        return bool(self.subscribers) or scope not in self._scopes

    def started(self, frame: FrameType, target: Target) -> None:
        scope = self._thread.scope or self.scope
        if target is Target.JOBLIB:
            workers.attach(self)
            return
        inside = scope.inside
        if inside is not None and target not in inside.observes:
            return
        if not self.listening(scope):
            return
        call = None
        try:
            call = ObservedCall(frame, scope, scope.where(frame.f_back))
            if not call.where.places and inside is None and target not in _PLACELESS:
                return
            call.steps = self._handler(target)(call)
            next(call.steps)
        except StopIteration:  # The handler has no interest in this call.
            return
        except AuditError:
            raise
        except Exception as error:
            scope.sink(_explain(call, error))
            if call is None or scope.inside is inside:
                return
            call.steps = _nothing()
        if target is Target.SPLITTER:
            # Between folds the user's code runs. Kept in the generator's own frame, the handler
            # goes when the generator does, even if that is dropped before its last fold.
            call.locals[_HANDLER] = call.steps
            del call.frame, call.locals, call.steps
        else:
            scope.calls.append(call)

    def returned(self, frame: FrameType, result: object) -> None:
        scope = self._thread.scope
        if scope and scope.calls and scope.calls[-1].frame is frame:
            self._finish(scope.calls.pop(), result, unwound=False)

    def unwound(self, frame: FrameType) -> None:
        scope = self._thread.scope
        if scope and scope.calls and scope.calls[-1].frame is frame:
            self._finish(scope.calls.pop(), None, unwound=True)

    def yielded(self, frame: FrameType, value: object) -> None:
        steps, scope = frame.f_locals.get(_HANDLER), self.scope
        if steps is None or scope.inside is not None:
            return
        try:
            with suppress(StopIteration):
                steps.send((frame, value))
        except AuditError:
            raise
        except Exception as error:
            scope.sink(internal_error(scope.where(frame), error))

    def _finish(self, call: ObservedCall, result: object, *, unwound: bool) -> None:
        call.scope.inside = call.outer
        try:
            if unwound:
                call.steps.throw(Unwound)
            else:
                call.steps.send(result)
        except (StopIteration, Unwound):
            pass
        except AuditError:
            if not unwound:  # The program's own exception comes first.
                raise
        except Exception as error:
            call.scope.sink(internal_error(call.where, error))

    def _handler(self, target: Target) -> Callable[[ObservedCall], Steps]:
        if target is Target.PROCESS:
            return workers.process_started
        if not self._handlers:
            from tuneaudit.runtime.observe.handlers import HANDLERS

            self._handlers = HANDLERS
        return self._handlers[target]


def _nothing() -> Steps:
    steps: Steps = (None for _ in range(1))
    next(steps)
    return steps


def _explain(call: ObservedCall | None, error: Exception) -> BlindSpot:
    if isinstance(error, ModuleNotFoundError) and error.name == "numpy":
        return BlindSpot(
            None, "Nothing was traced: the tracer needs numpy. Install `tuneaudit[sklearn]`."
        )
    return internal_error(call.where if call else None, error)


OBSERVER = Observer()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=OBSERVER._after_fork)
