"""Follows joblib into its workers: each task returns its records together with its result."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

from tuneaudit.libraries.objects import LOCAL_BACKENDS, WORKER_STARTERS, WORKERS_MODULE
from tuneaudit.runtime.observe.calls import EnclosingCall, ObservedCall, TraceScope
from tuneaudit.runtime.observe.frames import module_of
from tuneaudit.runtime.observe.targets import Nested, Steps
from tuneaudit.runtime.records import BlindSpot, CallStack, Record, internal_error

if TYPE_CHECKING:
    from tuneaudit.runtime.observe.observer import Observer

_patched: list[tuple[Any, Any, Any]] = []


class Dispatch(NamedTuple):
    """What a task needs to know of the call that dispatched it."""

    where: CallStack
    observes: tuple[Nested, ...] | None
    """What is observed inside the library call that dispatched it; None if the user did."""
    process: int = 0


class TaskResult(NamedTuple):
    result: object
    records: list[Record]


class TracedTask:
    """Stands in for a task's function. Its arguments stay in joblib's sight, for memory maps."""

    def __init__(self, function: Callable[..., object], dispatch: Dispatch) -> None:
        self.function, self.dispatch = function, dispatch

    def __call__(self, /, *args: object, **kwargs: object) -> TaskResult:
        from tuneaudit.runtime.observe.observer import OBSERVER

        records: list[Record] = []
        scope = TraceScope(records.append, base=self.dispatch.where, bottom=sys._getframe())
        if self.dispatch.process != os.getpid():
            OBSERVER.keep_hooks()
        if self.dispatch.observes:
            scope.inside = EnclosingCall(None, self.dispatch.observes)
            scope.inside.records = records
        try:
            with OBSERVER.within(scope):
                result = self.function(*args, **kwargs)
        finally:
            scope.bottom = None
        _sign(scope, scope.tokens)
        return TaskResult(result, records)


def _sign(scope: TraceScope, tokens: list[int] | None) -> None:
    """Describe the fitted estimators that may be about to cross to another process."""
    if estimators := sys.modules.get("tuneaudit.runtime.observe.fitted"):
        try:
            signed = estimators.FITTED.sign(tokens)
        except Exception as error:
            signed = [internal_error(None, error)]
        for record in signed:
            scope.sink(record)


def _portable(function: Callable[..., object], dispatch: Dispatch) -> Callable[..., object]:
    """A task for a cluster. It is pickled by value, and runs where tuneaudit is not installed."""
    import pickle

    packed = pickle.dumps(dispatch)

    def task(*args: object, **kwargs: object) -> object:
        try:
            from tuneaudit.runtime.observe.workers import TracedTask
        except ImportError:
            return function(*args, **kwargs)
        return TracedTask(function, pickle.loads(packed))(*args, **kwargs)

    task.__annotations__ = {}
    task.__name__ = getattr(function, "__name__", "task")
    return task


def _unpack(outputs: Iterable[object], scope: TraceScope, where: CallStack) -> Iterator[object]:
    for output in outputs:
        if isinstance(output, TaskResult):
            for record in output.records:
                (scope.sink if isinstance(record, BlindSpot) else scope.emit)(record)
            yield output.result
        else:
            text = "The workers used at {at} lack tuneaudit, and were not traced."
            scope.sink(BlindSpot(where, text, everywhere=True))
            yield output


def attach(observer: Observer) -> None:
    """Wrap `joblib.Parallel.__call__`, if joblib is loaded."""
    parallel = getattr(sys.modules.get(WORKERS_MODULE), "Parallel", None)
    with observer.lock:
        if parallel is None or _patched or not observer.users:
            return
        original = parallel.__call__

        @wraps(original)
        def __call__(self: Any, iterable: Any) -> Any:
            scope = observer.scope
            inside = scope.inside
            if self.n_jobs == 1 or (inside and not inside.observes) or not scope.listening:
                return original(self, iterable)
            where = scope.where(sys._getframe())
            dispatch = Dispatch(where, inside.observes if inside else None, os.getpid())
            if inside is None:
                _sign(scope, None)
            local = type(getattr(self, "_backend", None)).__name__ in LOCAL_BACKENDS
            wrap = TracedTask if local else _portable
            tasks = (
                (wrap(function, dispatch), args, kwargs) for function, args, kwargs in iterable
            )
            outputs = original(self, list(tasks) if isinstance(iterable, Sized) else tasks)
            results = _unpack(outputs, scope, where)
            return list(results) if isinstance(outputs, list) else results

        parallel.__call__ = __call__
        _patched.append((parallel, original, __call__))


def detach() -> None:
    if _patched:
        parallel, original, patch = _patched.pop()
        if parallel.__call__ is patch:  # Otherwise someone has wrapped it since; ours lies idle.
            parallel.__call__ = original


def process_started(call: ObservedCall) -> Steps:
    frame = call.frame.f_back
    while frame is not None:
        if module_of(frame).startswith(WORKER_STARTERS):
            return
        frame = frame.f_back
    yield
    call.note("The processes started at {at} were not traced: only joblib's workers are.")
