"""scikit-learn's four searches. They propose the same candidates, and the engine scores them."""

from inspect import Parameter, signature
from typing import Any

from sklearn import model_selection
from sklearn.model_selection import _search_successive_halving as halving

from tuneaudit.search.base import SharedSearch


def _constructor(counterpart: Any) -> Any:
    """The installed scikit-learn's constructor, whatever it takes, with `early_stopping` added."""

    def construct(self: Any, *args: Any, early_stopping: Any = False, **options: Any) -> None:
        counterpart.__init__(self, *args, **options)
        self.early_stopping = early_stopping

    given = signature(counterpart.__init__)
    added = Parameter("early_stopping", Parameter.KEYWORD_ONLY, default=False)
    # scikit-learn reads an estimator's parameters off this signature.
    vars(construct)["__signature__"] = given.replace(parameters=[*given.parameters.values(), added])
    return construct


# With `SharedSearch` second, its `fit` comes after scikit-learn's subclass and before their base.


class GridSearchCV(model_selection.GridSearchCV, SharedSearch):
    """scikit-learn's `GridSearchCV`, with `early_stopping`, `estimate_` and `summary()`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> search = GridSearchCV(SVC(), {"C": [0.1, 1, 10]}).fit(*load_iris(return_X_y=True))
    >>> search.n_fits_
    16
    """

    __init__ = _constructor(model_selection.GridSearchCV)


class RandomizedSearchCV(model_selection.RandomizedSearchCV, SharedSearch):
    """scikit-learn's `RandomizedSearchCV`, with `early_stopping`, `estimate_` and `summary()`."""

    __init__ = _constructor(model_selection.RandomizedSearchCV)


class HalvingGridSearchCV(halving.HalvingGridSearchCV, SharedSearch):
    """scikit-learn's `HalvingGridSearchCV`, with `early_stopping`, `estimate_` and `summary()`."""

    __init__ = _constructor(halving.HalvingGridSearchCV)


class HalvingRandomSearchCV(halving.HalvingRandomSearchCV, SharedSearch):
    """scikit-learn's `HalvingRandomSearchCV`, with `early_stopping`, `estimate_`, `summary()`."""

    __init__ = _constructor(halving.HalvingRandomSearchCV)


COUNTERPARTS = {
    kind.__bases__[0]: kind
    for kind in (GridSearchCV, RandomizedSearchCV, HalvingGridSearchCV, HalvingRandomSearchCV)
}
"""Ours for each of scikit-learn's."""
