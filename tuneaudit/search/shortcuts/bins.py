"""Has XGBoost bin a fold's training rows once, for all the candidates that bin them alike."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from tuneaudit.search.aliases import Model
from tuneaudit.search.boosters import library_of

_BINNING = (
    *("max_bin", "missing", "enable_categorical", "feature_types", "feature_weights"),
    *("n_jobs", "device", "kwargs"),
)


class LatestBins:
    """Holds the binned rows of one fold's latest fit, at about a byte for each value."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._matrix: Any = None

    @contextmanager
    def serving(self, model: Model, rows: Hashable) -> Iterator[None]:
        """For one `fit` of the model. `rows` is equal for fits on the same data."""
        by_histogram = (
            library_of(type(model)) == "xgboost"
            and model.tree_method in (None, "auto", "hist")
            and model.booster in (None, "gbtree")
            and hasattr(model, "_create_dmatrix")
        )
        settings = [getattr(model, name, None) for name in _BINNING] if by_histogram else []
        # The repr of a long array leaves values out.
        if not by_histogram or any(hasattr(value, "__array__") for value in settings):
            yield
            return
        create, key = model._create_dmatrix, (rows, repr(settings))

        def reuse(ref: Any, **data: Any) -> Any:
            if ref is not None:  # An evaluation set.
                return create(ref=ref, **data)
            if key != self._key:
                self._key = self._matrix = None
                self._matrix, self._key = create(ref=ref, **data), key
            return self._matrix

        model._create_dmatrix = reuse
        try:
            yield
        finally:
            del model._create_dmatrix
