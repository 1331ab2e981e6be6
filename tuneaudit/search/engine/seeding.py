"""Gives a program that is seeded by `np.random.seed` the draws that scikit-learn would give it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from tuneaudit.search.engine.families import Family
from tuneaudit.search.engine.folds import FoldEvaluator
from tuneaudit.search.engine.job import FoldResult


def is_global() -> bool:
    """Whether `np.random.seed` has been called, which discards the generator's own entropy."""
    return np.random.get_bit_generator().seed_seq is None  # type: ignore[attr-defined]


def with_sklearn_draws(
    shared: Iterator[tuple[int, FoldResult]],
    folds: Sequence[FoldEvaluator],
    families: Sequence[Family],
) -> Iterator[tuple[int, FoldResult]]:
    """Shares work until a fit draws from the global generator, and then fits the rest in order."""
    state, start, done = np.random.get_state(), _position(), set()
    for at, outcome in shared:
        if _position() != start:
            break
        done.add((outcome.candidate, at))
        yield at, outcome
    else:
        return
    np.random.set_state(state)
    for fold in folds:
        fold.kept.clear()
    alone = {
        member[0]: replace(family, members=[member], shortcut=None, branch_points=())
        for family in families
        for member in family.members
    }
    for number, (at, fold) in product(sorted(alone), enumerate(folds)):
        if (number, at) not in done:
            yield from (
                (at, o) for o in FoldEvaluator(fold.job, fold.split).evaluate(alone[number])
            )


def _position() -> tuple[object, ...]:
    _, key, *rest = np.random.get_state()
    return np.asarray(key).tobytes(), *rest
