"""One fold's rows, at some point along a pipeline.

Every reader gets its own copy. A step that writes into its input, by `copy=False` or by
assigning a column of a frame, would otherwise corrupt the data of the next candidate.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from sys import getsizeof
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from tuneaudit.search.aliases import Data, Indices, Model
from tuneaudit.search.engine.job import FoldRows, Job, Side
from tuneaudit.search.engine.randomness import state_of
from tuneaudit.search.steps import CandidateStep


class NotShareableError(Exception):
    """What these steps give one candidate is not what they would give the next."""


class RawFold:
    """The rows as the user gave them."""

    path: tuple[object, ...] = ()
    steps: tuple[tuple[str, Model], ...] = ()
    seconds = 0.0
    token: object = None
    """Within a fold, equal only for stages that hold the very same rows."""

    def __init__(self, job: Job, rows: FoldRows, pairwise: Model | None) -> None:
        self.job, self.rows, self.pairwise = job, rows, pairwise

    def check_unchanged(self) -> None:
        """No step has been fitted yet."""

    def features(self, side: Side) -> Data:
        if self.pairwise is None:
            return _take(self.job.X, self.rows[side])
        return _safe_split(self.pairwise, self.job.X, None, self.rows[side], self.rows["train"])[0]

    def labels(self, side: Side) -> Data:
        return None if self.job.y is None else _take(self.job.y, self.rows[side])

    def training(self) -> tuple[Data, Data]:
        return self.features("train"), self.labels("train")

    def fit_params(self, step: str, side: Side = "train") -> dict[str, Any]:
        """Those addressed to the named step, cut to the rows of one side."""
        start = f"{step}__" if step else ""
        params = {
            name.removeprefix(start): value
            for name, value in self.job.fit_params.items()
            if name.startswith(start)
        }
        return self.cut(params, side)

    def cut(self, params: Any, side: Side) -> dict[str, Any]:
        return _check_method_params(self.job.X, params, self.rows[side]) if params else {}


class TransformedFold:
    """The rows after some more steps have been fitted on the training side."""

    def __init__(
        self, raw: RawFold, parent: "RawFold | TransformedFold", steps: Sequence[CandidateStep]
    ) -> None:
        started = perf_counter()
        X, y = parent.training()
        fitted = [(step.name, step.build()) for step in steps]
        for name, model in fitted:
            params = raw.fit_params(name)
            if not hasattr(model, "transform"):
                X, y = model.fit_resample(X, y, **params)
            elif hasattr(model, "fit_transform"):
                X = model.fit_transform(X, y, **params)
            else:
                X = model.fit(X, y, **params).transform(X)
        # Under early stopping there are no scores of scikit-learn's to match.
        exact = raw.job.patience is None
        if exact and not _is_reusable(X):
            raise NotShareableError
        self.path: tuple[object, ...] = (*parent.path, *(step.key for step in steps))
        self.steps: tuple[tuple[str, Model], ...] = (*parent.steps, *fitted)
        self.seconds: float = parent.seconds + perf_counter() - started
        self.token = object()
        self._parent, self._X, self._y = parent, X, y
        self._features: dict[Side, Data] = {}
        self._state = self._current_state() if exact else None

    def check_unchanged(self) -> None:
        """Raises if the first use of the steps changed them, as a draw in `transform` does."""
        if self._state is not None and self._state != self._current_state():
            raise NotShareableError
        self._state = None

    def _current_state(self) -> list[object]:
        return state_of(model for _, model in self.steps)

    def training(self) -> tuple[Data, Data]:
        return _copy(self._X), _copy(self._y)

    def features(self, side: Side) -> Data:
        """Through `transform`, which on the training side need not equal `fit_transform`."""
        if side not in self._features:
            X = self._parent.features(side)
            for _, model in self.steps[len(self._parent.steps) :]:
                if hasattr(model, "transform"):
                    X = model.transform(X)
            self._features[side] = X
        return _copy(self._features[side])

    def nbytes(self) -> int:
        return sum(map(_nbytes, (self._X, *self._features.values())))


def _is_reusable(data: Data) -> bool:
    """Whether it is a kind of table that can be copied and read again, unlike a generator."""
    if isinstance(data, list | tuple):
        return not any(isinstance(row, Iterator) for row in data[:1])
    return isinstance(data, dict) or hasattr(data, "shape")


def _take(data: Data, rows: Indices) -> Data:
    # Finding out what kind of table it has takes scikit-learn longer than indexing an array.
    return data[rows] if type(data) is np.ndarray else _safe_indexing(data, rows)


def _copy(data: Data) -> Data:
    if isinstance(data, np.ndarray):
        # The layout decides the order in which BLAS adds, and so the last bits of a fit.
        return data.copy(order="K")
    return deepcopy(data)


def _nbytes(data: Data) -> int:
    if issparse(data):
        return int(data.nnz) * 12
    if isinstance(data, list):
        return sum(map(getsizeof, data))
    return int(data.nbytes) if hasattr(data, "nbytes") else getsizeof(data)
