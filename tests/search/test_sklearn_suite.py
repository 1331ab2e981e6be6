"""scikit-learn's own tests of its searches, read from the installed package, run against ours."""

from importlib import import_module

import pytest
from sklearn import model_selection
from sklearn.experimental import enable_halving_search_cv  # noqa: F401

from tuneaudit.search.classic import COUNTERPARTS

pytestmark = [pytest.mark.matrix, pytest.mark.filterwarnings("ignore")]

DIFFERENT = {
    "test_custom_run_search": "it wants each attribute of ours, such as estimate_, on BaseSearchCV",
    "test_base_estimator_inputs": "it counts on a set_params call for each fold; ours copy a model",
}
"""The tests that ours fail on purpose, with the reason."""


@pytest.fixture
def global_random_seed():
    return 42


def load(name):
    """Runs the module with our classes under scikit-learn's names, and returns its tests."""
    with pytest.MonkeyPatch.context() as patch:
        for ours in COUNTERPARTS.values():
            patch.setattr(model_selection, ours.__name__, ours)
        names = vars(import_module(f"sklearn.model_selection.tests.{name}"))
    assert names["HalvingGridSearchCV"] in COUNTERPARTS.values()
    return {key: test for key, test in names.items() if key.startswith("test_")}


for module, prefix in (("test_search", "test_"), ("test_successive_halving", "test_halving_")):
    for key, test in load(module).items():
        reason = DIFFERENT.get(key)
        marked = pytest.mark.xfail(reason=reason, strict=True)(test) if reason else test
        globals()[key.replace("test_", prefix, 1)] = marked
