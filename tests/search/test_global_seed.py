"""A program seeded by `np.random.seed` alone gets scikit-learn's numbers too."""

import random

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

from tuneaudit import search

STEADY = Pipeline([("step", StandardScaler()), ("model", RidgeClassifier())])
ALPHAS = {"model__alpha": [0.1, 1, 10]}
PROJECTION = GaussianRandomProjection(2)


@pytest.mark.parametrize("kind", ["GridSearchCV", "RandomizedSearchCV"])
@pytest.mark.parametrize(
    "grid",
    [
        {"step": [PROJECTION]},
        {"step": [StandardScaler(), PROJECTION]},
        {"step": [StandardScaler(), "passthrough"], "model": [SGDClassifier()]},
    ],
    ids=["a random step", "a random step after a steady one", "a random model"],
)
def test_the_draws_are_the_same(data, kind, grid):
    def run(module):
        np.random.seed(0)
        options = {"n_iter": 3} if kind == "RandomizedSearchCV" else {}
        results = getattr(module, kind)(STEADY, grid | ALPHAS, **options).fit(*data).cv_results_
        return [list(results[f"split{at}_test_score"]) for at in range(5)], np.random.random()

    assert run(search) == run(model_selection)


@pytest.mark.parametrize("source", ["numpy", "random"])
def test_a_function_that_draws_from_the_programs_generator(data, source):
    def run(module):
        generator = np.random.default_rng(0)
        random.seed(0)
        jitter = {
            "numpy": lambda X: X + generator.normal(size=X.shape),
            "random": lambda X: X + random.random(),
        }
        grid = {"step": [FunctionTransformer(jitter[source])], **ALPHAS}
        results = module.GridSearchCV(STEADY, grid).fit(*data).cv_results_
        return list(results["mean_test_score"]), generator.random(), random.random()

    assert run(search) == run(model_selection)


def test_steps_that_draw_nothing_are_still_shared(data, calls):
    np.random.seed(0)
    fits = calls(StandardScaler)
    search.GridSearchCV(STEADY, ALPHAS, refit=False).fit(*data)
    assert len(fits) == 5
