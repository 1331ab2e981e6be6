"""Spares a forest the bookkeeping for each tree, which on small data outweighs the tree."""

from collections.abc import Callable, Collection
from copy import copy
from weakref import ref

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from tuneaudit.search.aliases import Array, Data, Model


def copy_first_tree(forest: Model) -> None:
    """Makes an unfitted forest copy its first tree, instead of configuring each by reflection."""
    first: list[Model] = []
    configure = type(forest)._make_estimator

    def make(*, append: bool, random_state: np.random.RandomState) -> Model:
        if first:
            tree = copy(first[0])
            tree.random_state = random_state.randint(np.iinfo(np.int32).max)
            return tree
        # The forest must not refer to itself, or it would outlive its last use.
        first.append(configure(owner(), append=append, random_state=random_state))
        return copy(first[0])

    owner = ref(forest)
    forest._make_estimator = make


class RunningMeans:
    """The predictions of a fitted forest's first n trees for several n, from one pass over them."""

    def __init__(self, forest: Model, sizes: Collection[int]) -> None:
        self._forest, self._sizes = forest, sizes
        self._method = "predict_proba" if is_classifier(forest) else "predict"
        self._known: list[tuple[Array, dict[int, Array]]] = []

    def serve(self, part: Model) -> None:
        """Makes a forest of the first trees answer from here."""
        if self._forest.n_outputs_ == 1 and self._forest.n_jobs in (None, 1):
            setattr(part, self._method, self._predictor(part.n_estimators))

    def _predictor(self, size: int) -> Callable[[Data], Array]:
        def predict(X: Data) -> Array:
            return self._means(self._forest._validate_X_predict(X))[size].copy()

        # Scorers tell probabilities from predictions by the method's name.
        predict.__name__ = self._method
        return predict

    def _means(self, X: Data) -> dict[int, Array]:
        for seen, means in self._known:
            if seen.shape == X.shape and _same(seen, X):
                return means
        total, means = np.zeros(()), {}
        for count, tree in enumerate(self._forest.estimators_, start=1):
            total = total + getattr(tree, self._method)(X, check_input=False)
            if count in self._sizes:
                means[count] = total / count
        self._known.append((X, means))
        return means


def _same(one: Data, other: Data) -> bool:
    return not (one != other).nnz if issparse(one) else np.array_equal(one, other, equal_nan=True)
