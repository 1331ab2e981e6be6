import warnings
from functools import wraps

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.datasets import make_classification
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from threadpoolctl import threadpool_limits

from tuneaudit import search
from tuneaudit.search import sealed


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def not_seeded_globally():
    """Other tests call `np.random.seed`, which changes what a search may share."""
    np.random.set_bit_generator(np.random.MT19937())


@pytest.fixture(autouse=True)
def no_earlier_looks(monkeypatch):
    monkeypatch.setattr(sealed, "_LOOKS", {})


@pytest.fixture(scope="session")
def data():
    return make_classification(120, 6, n_informative=4, flip_y=0.1, random_state=0)


@pytest.fixture(scope="session")
def same():
    """Fits one of our searches and scikit-learn's, demands equal results, and returns ours."""

    def check(model, space, X, y=None, *, kind="GridSearchCV", fit=None, cv=3, **options):
        def run(module):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return getattr(module, kind)(model, space, cv=cv, **options).fit(X, y, **fit or {})

        theirs, ours = run(model_selection), run(search)
        assert ours.cv_results_.keys() == theirs.cv_results_.keys()
        assert repr(ours.cv_results_["params"]) == repr(theirs.cv_results_["params"])
        for key, expected in theirs.cv_results_.items():
            if "_test_" in key or "_train_" in key:
                np.testing.assert_array_equal(ours.cv_results_[key], expected, err_msg=key)
        public = {name for name in vars(theirs) if name.endswith("_") and name[0] != "_"}
        assert public <= vars(ours).keys()
        for name in public - {"cv_results_", "all_cv_results_", "refit_time_", "scorer_"}:
            assert repr(getattr(ours, name)) == repr(getattr(theirs, name)), name
        return ours

    return check


@pytest.fixture
def calls(monkeypatch):
    """Records the receiver of every call of a method."""

    def spy(kind, method="fit"):
        seen, original = [], getattr(kind, method)

        @wraps(original)
        def counted(self, *args, **kwargs):
            seen.append(self)
            return original(self, *args, **kwargs)

        monkeypatch.setattr(kind, method, counted)
        return seen

    return spy
