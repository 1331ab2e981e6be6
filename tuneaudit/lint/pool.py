"""Runs tasks in this process, or on every core when there is enough work to pay for that."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tuneaudit.lint.program import Result, Task, check_program
from tuneaudit.static.sources import lean
from tuneaudit.static.sources.project import Project
from tuneaudit.static.sources.reading import is_notebook

if TYPE_CHECKING:
    from concurrent.futures import Executor

Work = Iterable[tuple[Task, Result]]

# In bytes of code. Starting a pool takes about as long as checking one worker's share.
_WORKER_SHARE = 75_000
_BATCH = 30_000
_BATCHES_PER_WORKER = 16
_SECONDS_ALONE = 0.4
"""Small programs may run much imported code. After this much CPU time, workers take the rest."""

_worker_project: Project


class Pool:
    """Workers last until `close`, so that later tasks find the trees that earlier ones parsed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._executor: Executor | None = None
        self._workers = 0

    def run(self, tasks: Sequence[Task]) -> Work:
        """In no fixed order."""
        weights = [_weight(task) for task in tasks]
        cores = 1 if self._project.unsaved else _cores()
        workers = max(self._workers, min(cores, len(tasks), sum(weights) // _WORKER_SHARE))
        done, deadline = 0, time.process_time() + _SECONDS_ALONE
        while workers < 2 and done < len(tasks):
            yield tasks[done], check_program(tasks[done], self._project)
            done += 1
            if time.process_time() > deadline:
                workers = min(cores, len(tasks) - done)
        if done < len(tasks):
            size = min(_BATCH, sum(weights[done:]) // (workers * _BATCHES_PER_WORKER) + 1)
            yield from self._in_workers(_batches(tasks[done:], weights[done:], size), workers)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._executor, self._workers = None, 0

    def _in_workers(self, batches: list[list[Task]], workers: int) -> Work:
        lost: list[Task] = []
        yield from self._attempt(batches, workers, lost)
        if lost:
            self.close()
        if len(lost) == 1:
            crash = "The process that checked it died, perhaps for lack of memory."
            yield lost[0], Result(crash=crash)
        elif lost:
            # A dead worker takes all unfinished work with it. Halving finds the file that kills it.
            for half in (lost[: len(lost) // 2], lost[len(lost) // 2 :]):
                yield from self._in_workers([[task] for task in half], min(workers, len(half)))

    def _attempt(self, batches: list[list[Task]], workers: int, lost: list[Task]) -> Work:
        from concurrent.futures import BrokenExecutor, as_completed

        try:
            executor = self._started(workers)
        except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
            for batch in batches:
                yield from ((task, check_program(task, self._project)) for task in batch)
            return
        futures = {}
        for batch in batches:
            try:
                futures[executor.submit(_check_batch, batch)] = batch
            except BrokenExecutor:
                lost += batch
        for future in as_completed(futures):
            try:
                yield from zip(futures[future], future.result(), strict=True)
            except BrokenExecutor:
                lost += futures[future]

    def _started(self, workers: int) -> Executor:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        if self._executor is None or self._workers < workers:
            self.close()
            forks = sys.platform == "linux"
            # A forked worker goes on from all that this process has read.
            context, project = ("fork", self._project) if forks else ("spawn", None)
            self._executor = ProcessPoolExecutor(
                workers, get_context(context), _start_worker, (project,)
            )
            self._workers = workers
        return self._executor


def collect_rarely() -> None:
    """Trees are many small objects with no cycles, on which the collector wastes its time."""
    gc.set_threshold(200_000, 5, 20)
    atexit.register(gc.freeze)  # Nor need it walk everything once more as the process ends.


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, 60)  # Windows allows no more workers.


def _weight(task: Task) -> int:
    try:
        size = task.path.stat().st_size
    except OSError:
        return 0
    # A notebook's size says little, since most of it is usually output.
    return min(size // 2, 20_000) + size // 100 if is_notebook(task.path) else size


def _batches(tasks: Sequence[Task], weights: list[int], size: int) -> list[list[Task]]:
    """Neighbours stay together, as they share imports. Heavy batches start first."""
    batches: list[list[Task]] = [[]]
    totals = [0]
    for task, weight in zip(tasks, weights, strict=True):
        if totals[-1] >= size:
            batches.append([])
            totals.append(0)
        batches[-1].append(task)
        totals[-1] += weight
    return [batches[n] for n in sorted(range(len(batches)), key=lambda n: -totals[n])]


def _start_worker(project: Project | None) -> None:
    global _worker_project
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # End at Ctrl-C, with no traceback of its own.
    collect_rarely()
    _worker_project = project or Project()
    _worker_project.parser = lean.parse


def _check_batch(batch: list[Task]) -> list[Result]:
    return [check_program(task, _worker_project) for task in batch]
