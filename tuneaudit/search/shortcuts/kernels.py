"""Computes a support vector machine's kernel once for all values of `C`.

The arithmetic is libsvm's own, operation for operation. A matrix product would be faster, but
its last bits differ, and that can send the solver to another point within its tolerance.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from numbers import Real
from time import perf_counter

import numpy as np
from scipy.sparse import issparse
from scipy.special import inv_boxcox
from sklearn.svm import SVC, SVR
from sklearn.utils import check_array, check_X_y

from tuneaudit.search.aliases import Array, Data, Model
from tuneaudit.search.steps import CandidateStep

MAX_BYTES = 100 * 2**20
"""The most that kernel matrices may hold in one process. libsvm's own cache may take 200 MB."""
_BREAK_EVEN = 0.75
"""The whole kernel costs about as much as libsvm spends on this share of its columns."""
_WORTH_PROBING = 600
_BLOCK = 2**16
VARIED = "C"


def applies(step: CandidateStep, training: int, scored: int) -> bool:
    """`training` and `scored` count the rows that each model will learn from and predict."""
    kernel, weights = step.setting("kernel"), step.setting("class_weight")
    return (
        type(step.source) in (SVC, SVR)
        and isinstance(kernel, str)
        and kernel in ("rbf", "linear", "poly")
        and isinstance(step.setting("C"), Real)
        and step.setting("probability") in (None, False, "deprecated")
        # libsvm drops rows of no weight, and then misreads a ready-made kernel.
        and (not isinstance(weights, dict) or all(weights.values()))
        and 8 * training * (training + scored) <= MAX_BYTES
    )


def fit_all(
    steps: Sequence[CandidateStep],
    fit: Callable[[Model], Model],
    training: Callable[[], tuple[Data, Data]],
) -> Iterator[tuple[Model, float]]:
    """Each step fitted, with the seconds it took. `training` gives the rows and their labels.

    libsvm computes only the columns of support vectors, so ordinary fits go on until the whole
    kernel is sure to be cheaper. The largest `C` has the fewest of them, and comes first.
    """
    if len(steps) < 2:
        return
    X, y = check_X_y(*training(), dtype=np.float64, order="C", accept_sparse=True)
    if issparse(X):
        return
    kernel, support, variance = None, _probe(steps, X, y), X.var()
    if type(steps[0].source) is SVC:
        # libsvm goes through the rows class by class. In that order it reads the kernel in runs.
        order = np.argsort(y, kind="stable")
        X, y = X[order], y[order]
    for done, step in enumerate(steps):
        model = step.build()
        if kernel is None and support * (len(steps) - done) >= _BREAK_EVEN * len(X):
            kernel = _Kernel(model, X, variance)
        started = perf_counter()
        model = fit(model) if kernel is None else model.set_params(kernel=kernel).fit(X, y)
        support = len(model.support_)
        yield model, perf_counter() - started


def _probe(steps: Sequence[CandidateStep], X: Array, y: Array) -> int:
    """How many support vectors a third of the rows have. All the rows will have more."""
    # With few values of `C`, so low a bound could hardly settle the matter.
    if len(X) > _WORTH_PROBING and len(steps) > 3:
        with suppress(ValueError):
            return len(steps[0].build().fit(X[::3], y[::3]).support_)
    return 0


class _Kernel:
    """A callable kernel that remembers its matrices."""

    def __init__(self, model: Model, X: Array, variance: float) -> None:
        self.X, self.kind, self.gamma = X, model.kernel, model.gamma
        self.coef0, self.degree = model.coef0, model.degree
        if self.gamma == "auto":
            self.gamma = 1.0 / X.shape[1]
        elif self.gamma == "scale":
            self.gamma = 1.0 / (X.shape[1] * variance) if variance else 1.0
        self.gram = self._gram()
        self.known: list[tuple[Array, Array]] = []

    def __call__(self, rows: Data, training: Data) -> Array:
        if rows is training:
            return self.gram
        rows = check_array(rows, dtype=np.float64, order="C")
        for seen, matrix in self.known:
            if np.array_equal(seen, rows):
                return matrix
        matrix = self._against(rows)
        self.known.append((rows, matrix))
        return matrix

    def _gram(self) -> Array:
        X, squares = self.X, _dots(self.X, self.X)
        gram = np.empty((len(X), len(X)))
        height = max(1, _BLOCK // len(X))
        for top in range(0, len(X), height):
            end = top + height
            block = _dots(X[top:end, None], X[None, :end])
            if self.kind == "rbf":
                block = squares[top:end, None] + squares[:end] - 2 * block
            gram[top:end, :end] = block = self._finish(block)
            gram[:end, top:end] = block.T
        return gram

    def _against(self, rows: Array) -> Array:
        matrix = np.empty((len(rows), len(self.X)))
        for at, row in enumerate(rows):
            # When it predicts, libsvm takes distances from differences instead.
            left, right = [row - self.X] * 2 if self.kind == "rbf" else (row, self.X)
            matrix[at] = self._finish(_dots(left, right))
        return matrix

    def _finish(self, values: Array) -> Array:
        if self.kind == "rbf":
            # This is the C library's `exp`. numpy has its own, which rounds differently.
            values = inv_boxcox(-self.gamma * values, 0.0)
        elif self.kind == "poly":
            square, values = self.gamma * values + self.coef0, np.ones_like(values)
            for bit in reversed(f"{self.degree:b}"):
                if bit == "1":
                    values *= square
                square = square * square
        return values


def _dots(left: Array, right: Array) -> Array:
    """One BLAS dot product for each pair of rows."""
    products: Array = np.matmul(left[..., None, :], right[..., :, None])[..., 0, 0]
    return products
