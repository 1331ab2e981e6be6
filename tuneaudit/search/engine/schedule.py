"""The order of the work, which trades sharing against memory and against finishing candidates."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product
from math import ceil
from time import perf_counter
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from tuneaudit.search.engine import seeding
from tuneaudit.search.engine.families import Family
from tuneaudit.search.engine.folds import FoldEvaluator, evaluate_all
from tuneaudit.search.engine.job import FitResult
from tuneaudit.search.engine.randomness import outside_generators

MAX_KEPT_BYTES = 32 * 2**20
"""The most preprocessed data to hold for all the folds at once."""
REUSE = 20
"""Preprocessing may be redone after this many families, or this many times its cost."""


def streaming(n_jobs: int | None, pre_dispatch: int | str = "2*n_jobs") -> Any:
    """A `Parallel` that hands over results as they come, if the backend is able to."""
    able = get_active_backend()[0].supports_return_generator
    return Parallel(n_jobs, pre_dispatch=pre_dispatch, return_as="generator" if able else "list")


def fit_results(
    folds: Sequence[FoldEvaluator],
    families: Sequence[Family],
    n_jobs: int | None,
    pre_dispatch: int | str,
) -> Iterator[tuple[int, FitResult]]:
    """Every candidate's result on every fold, with the fold's number."""
    if (workers := effective_n_jobs(n_jobs)) == 1:
        shared, job = _in_turn(folds, families), folds[0].job
        values = [
            value
            for family in families
            for params in family.params.values()
            for value in params.values()
        ]
        generators = outside_generators([job.estimator, *values]) if job.patience is None else []
        if generators:
            shared = seeding.with_sklearn_draws(shared, generators, folds, families)
        yield from shared
        return
    families = _divided(families, ceil(workers / len(folds)))
    tasks = list(product(_batches(families, ceil(2 * workers / len(folds))), range(len(folds))))
    job = folds[0].job
    light = replace(job, X=None, y=None)
    done = streaming(n_jobs, pre_dispatch)(
        delayed(evaluate_all)(light, job.X, job.y, folds[at].rows, batch) for batch, at in tasks
    )
    for (_, at), batch in zip(tasks, done, strict=True):
        yield from ((at, fit) for fit in batch)


def _divided(families: Sequence[Family], wanted: int) -> list[Family]:
    """Gives up some sharing, if there would otherwise be workers with nothing to do."""
    parts = ceil(wanted / len(families))
    return [
        replace(family, members=family.members[start : start + size])
        for family in families
        for size in [ceil(len(family.members) / parts)]
        for start in range(0, len(family.members), size)
    ]


def _batches(families: Sequence[Family], wanted: int) -> Iterator[list[Family]]:
    """Families that can share work, in few batches, but enough to keep the workers busy."""
    most = min(ceil(len(families) / wanted), REUSE)
    for _, run in groupby(families, key=lambda family: family.path[:1] or (family.depth_group,)):
        related = list(run)
        size = ceil(len(related) / ceil(len(related) / most))
        yield from (related[start : start + size] for start in range(0, len(related), size))


def _in_turn(
    folds: Sequence[FoldEvaluator], families: Sequence[Family]
) -> Iterator[tuple[int, FitResult]]:
    """Finishes one family before the next, unless the folds' data is too large to keep.

    Then a run of families goes through one fold at a time, so one fold's data is held at once.
    """
    waiting, first = deque(families), folds[0]

    def too_large(fold: FoldEvaluator) -> bool:
        return sum(stage.nbytes() for stage in fold.kept) * len(folds) > MAX_KEPT_BYTES

    while waiting:
        batch, started = [], perf_counter()
        while True:
            batch.append(waiting.popleft())
            yield from ((0, fit) for fit in first.evaluate(batch[-1]))
            if not (large := too_large(first)):
                break
            related = waiting and waiting[0].path[:1] == batch[-1].path[:1]
            if not related or perf_counter() - started > REUSE * first.kept[-1].seconds:
                break
        for at, fold in enumerate(folds):
            if at:
                yield from ((at, fit) for family in batch for fit in fold.evaluate(family))
            if large:
                fold.kept.clear()
