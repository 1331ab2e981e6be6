"""Runs tasks in this process, or on every core when there is enough work to pay for that."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from tuneaudit.lint.program import Result, Task, check_program
from tuneaudit.static.sources import lean
from tuneaudit.static.sources.project import Project
from tuneaudit.static.sources.reading import is_notebook

# In bytes of code. Starting a pool takes about as long as checking one worker's share.
_WORKER_SHARE = 75_000
_BATCH = 30_000


def run_tasks(tasks: Sequence[Task], project: Project) -> Iterator[tuple[Task, Result]]:
    """In no fixed order."""
    weights = [_weight(task) for task in tasks]
    workers = min(_cores(), len(tasks), sum(weights) // _WORKER_SHARE)
    if workers < 2 or project.unsaved:
        return ((task, check_program(task, project)) for task in tasks)
    return _in_workers(_batches(tasks, weights), workers)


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


def _batches(tasks: Sequence[Task], weights: list[int]) -> list[list[Task]]:
    """Neighbours stay together, as they share imports. Heavy batches start first."""
    batches: list[list[Task]] = [[]]
    totals = [0]
    for task, weight in zip(tasks, weights, strict=True):
        if totals[-1] >= _BATCH:
            batches.append([])
            totals.append(0)
        batches[-1].append(task)
        totals[-1] += weight
    return [batches[n] for n in sorted(range(len(batches)), key=lambda n: -totals[n])]


def _in_workers(batches: list[list[Task]], workers: int) -> Iterator[tuple[Task, Result]]:
    lost: list[Task] = []
    yield from _attempt(batches, workers, lost)
    if len(lost) == 1:
        yield lost[0], Result(crash="The process that checked it died, perhaps for lack of memory.")
    elif lost:
        # A dead worker takes all unfinished work with it. Halving finds the file that kills it.
        for half in (lost[: len(lost) // 2], lost[len(lost) // 2 :]):
            yield from _in_workers([[task] for task in half], min(workers, len(half)))


def _attempt(
    batches: list[list[Task]], workers: int, lost: list[Task]
) -> Iterator[tuple[Task, Result]]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        pool = ProcessPoolExecutor(workers, context, _start_worker)
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        for batch in batches:
            yield from zip(batch, _check_batch(batch), strict=True)
        return
    try:
        futures = {}
        for batch in batches:
            try:
                futures[pool.submit(_check_batch, batch)] = batch
            except BrokenExecutor:
                lost += batch
        for future in as_completed(futures):
            try:
                yield from zip(futures[future], future.result(), strict=True)
            except BrokenExecutor:
                lost += futures[future]
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # End at Ctrl-C, with no traceback of its own.
    collect_rarely()


@cache
def _worker_project() -> Project:
    return Project(parser=lean.parse)


def _check_batch(batch: list[Task]) -> list[Result]:
    return [check_program(task, _worker_project()) for task in batch]
