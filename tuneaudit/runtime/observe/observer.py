"""The one observer of a process: it runs a handler around each call that the hooks report."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from inspect import CO_GENERATOR
from typing import Any, Protocol

from tuneaudit.libraries.objects import WORKERS_MODULE
from tuneaudit.runtime.errors import AuditError
from tuneaudit.runtime.observe import workers
from tuneaudit.runtime.observe.calls import EnclosingCall, ObservedCall, TraceScope
from tuneaudit.runtime.observe.frames import called_by_user
from tuneaudit.runtime.observe.hooks import Hooks
from tuneaudit.runtime.observe.targets import HotTarget, Steps, Target, WatchedFunction
from tuneaudit.runtime.observe.trampoline import Enter, PendingCall
from tuneaudit.runtime.records import Record, internal_error
from tuneaudit.workflow.declarations import UNDECLARED, Declarations


class Subscriber(Protocol):
    measuring: bool
    declared: Declarations

    def add_record(self, record: Record) -> None: ...


class _Thread(threading.local):
    scope: TraceScope | None = None


class Observer:
    def __init__(self) -> None:
        self.hooks = Hooks(self)
        self.users = 0
        """How many audits and tasks are being observed."""
        self.subscribers: tuple[Subscriber, ...] = ()
        self.lock = threading.RLock()
        self._keeps_hooks = False
        self._thread = _Thread()
        self._scopes: weakref.WeakSet[TraceScope] = weakref.WeakSet()

    @property
    def scope(self) -> TraceScope:
        scope = self._thread.scope
        if scope is None:
            scope = self._thread.scope = TraceScope(self._publish)
            with self.lock:
                self._scopes.add(scope)
                self._tune(scope)
        return scope

    def subscribe(self, subscriber: Subscriber, functions: Mapping[str, str] = {}) -> None:
        """`functions` is the setting that teaches further library calls."""
        self.flush()
        with self.lock:
            self._set_subscribers((*self.subscribers, subscriber))
        self._start(functions)

    def unsubscribe(self, subscriber: Subscriber) -> None:
        if subscriber in self.subscribers:  # It is not, in a forked child.
            self.flush()
            self._stop()
            with self.lock:
                self._set_subscribers(tuple(s for s in self.subscribers if s is not subscriber))
            if not self.subscribers:
                self.recover()

    def flush(self) -> None:
        """Has the adapters emit what they have been gathering in this thread."""
        try:
            self.scope.flush()
        except AuditError:  # The report that follows has the finding.
            return

    def recover(self) -> None:
        """Forgets the call in progress, in case Ctrl-C kept its end from being seen."""
        self.scope.inside = None

    @contextmanager
    def within(self, scope: TraceScope) -> Iterator[None]:
        """Observe this thread for a while, with `scope` in place of its own."""
        self._start()
        outer, self._thread.scope = self._thread.scope, scope
        try:
            yield
            scope.flush()
        finally:
            self._thread.scope = outer
            self._stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Observe nothing in this thread, or in the joblib tasks that it dispatches."""
        self.flush()
        scope = self.scope
        outer, scope.inside = scope.inside, EnclosingCall()
        try:
            yield
        finally:
            scope.inside = outer

    def _start(self, functions: Mapping[str, str] = {}) -> None:
        self.hooks.start(functions)
        with self.lock:
            self.users += 1
        workers.attach(self)

    def _stop(self) -> None:
        self.hooks.stop()
        with self.lock:
            self.users -= 1
            if not self.users:
                workers.detach()

    def _set_subscribers(self, subscribers: tuple[Subscriber, ...]) -> None:
        self.subscribers = subscribers
        for scope in self._scopes:
            scope.forget()  # A newcomer needs every table described in full.
            self._tune(scope)

    def _tune(self, scope: TraceScope) -> None:
        scope.listening = bool(self.subscribers)
        scope.measuring = any(s.measuring for s in self.subscribers)
        scope.declared = self.subscribers[-1].declared if self.subscribers else UNDECLARED

    def _after_fork(self) -> None:
        """A forked child has nobody to report to, so it starts clean."""
        self.lock, self.hooks.lock, self.hooks.starting = (threading.RLock() for _ in range(3))
        self.subscribers = ()
        self._thread = _Thread()
        while self.users > 0:
            self._stop()

    def _publish(self, record: Record) -> None:
        # No need to pause: nothing that a subscriber calls is a target.
        with self.lock:
            for subscriber in self.subscribers:
                subscriber.add_record(record)

    def keep_hooks(self) -> None:
        """In a worker, finding the targets anew for each task would cost more than a tiny fit."""
        with self.hooks.starting:
            if not self._keeps_hooks:
                self._keeps_hooks = True
                self.hooks.start()

    def imported(self, name: str) -> None:
        if name == WORKERS_MODULE:
            workers.attach(self)

    def failed(self, error: Exception) -> None:
        self.scope.sink(internal_error(None, error))

    def entry(self, target: Target | HotTarget, function: WatchedFunction) -> Enter:
        if isinstance(target, HotTarget):
            return partial(self._enter_hot, target)
        return partial(self._enter, target, function)

    def _enter_hot(self, target: HotTarget, values: tuple[Any, ...]) -> PendingCall | None:
        scope = self._thread.scope or self.scope
        if not target.always and (scope.inside is not None or not scope.listening):
            return None
        try:
            return target.enter(scope, values)
        except AuditError:
            raise
        except Exception as error:
            scope.sink(internal_error(scope.where(sys._getframe()), error))
            return None

    def _enter(
        self, target: Target, function: WatchedFunction, values: tuple[Any, ...]
    ) -> ObservedCall | None:
        scope = self._thread.scope or self.scope
        inside = scope.inside
        if (inside is not None and target.nested not in inside.observes) or not scope.listening:
            return None
        frame, call = sys._getframe(1), None
        if target.direct and not called_by_user(frame):
            return None
        try:
            where = scope.where(frame.f_back if inside is None else None)
            if not where.places and inside is None and not target.placeless:
                return None
            call = ObservedCall(function, values, frame, scope, where)
            steps = target.handler(call)
            next(steps)
        except StopIteration:  # The handler has no interest in the rest of this call.
            scope.inside = inside
            return None
        except BaseException as error:
            if isinstance(error, AuditError) or not isinstance(error, Exception):
                scope.inside = inside
                raise
            scope.sink(internal_error(call.where if call else None, error))
            if call is None or scope.inside is inside:
                return None
            steps = _nothing()
        call.steps = steps
        if function.code.co_flags & CO_GENERATOR:
            # Between its items the user's code runs, and it may be dropped before its last.
            del call.frame
        return call


def _nothing() -> Steps:
    steps: Steps = (None for _ in range(1))
    next(steps)
    return steps


OBSERVER = Observer()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=OBSERVER._after_fork)
