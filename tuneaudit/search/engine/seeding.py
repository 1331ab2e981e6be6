"""Gives a program that draws from a generator of its own the draws of scikit-learn's search."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from tuneaudit.search.engine.families import Family
from tuneaudit.search.engine.folds import FoldEvaluator
from tuneaudit.search.engine.job import FitResult
from tuneaudit.search.engine.randomness import position, restore, save


def with_sklearn_draws(
    shared: Iterator[tuple[int, FitResult]],
    generators: Sequence[Any],
    folds: Sequence[FoldEvaluator],
    families: Sequence[Family],
) -> Iterator[tuple[int, FitResult]]:
    """Shares work until a fit draws from one of the generators, and then fits the rest in order."""
    states, start, done = list(map(save, generators)), list(map(position, generators)), set()
    for at, result in shared:
        if list(map(position, generators)) != start:
            break
        done.add((result.candidate, at))
        yield at, result
    else:
        return
    for generator, state in zip(generators, states, strict=True):
        restore(generator, state)
    for fold in folds:
        fold.kept.clear()
    family_of = {number: family for family in families for number, _ in family.members}
    for number, (at, fold) in product(sorted(family_of), enumerate(folds)):
        if (number, at) not in done:
            yield at, fold.evaluate_alone(family_of[number], number)
