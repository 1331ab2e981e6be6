"""The entries agree with the libraries that are installed."""

import importlib
import importlib.util
import inspect

import numpy as np
import pytest
import sklearn.experimental.enable_halving_search_cv
import sklearn.experimental.enable_iterative_imputer  # noqa: F401
from sklearn.utils import all_estimators

from tuneaudit.libraries.signatures import parse_signature
from tuneaudit.libraries.table import Does, entries, look_up, parse_entry

PACKAGES = {"sklearn", "numpy", "pandas", "polars", "scipy", "imblearn", "optuna", "joblib"}
PACKAGES |= {"tuneaudit", "lightgbm", "xgboost", "catboost", "statsmodels", "skopt", "random"}
PACKAGES |= {"torch"} if importlib.util.find_spec("torch") else set()
# Positions that older releases allowed, and that are keywords today.
ONCE_POSITIONAL = {("xgboost.train", "evals")}


def resolve(dotted):
    module, _, name = dotted.rpartition(".")
    return getattr(importlib.import_module(module), name)


@pytest.fixture(scope="module")
def installed():
    return {
        dotted: (resolve(dotted), entry)
        for dotted, entry in entries().items()
        if dotted.partition(".")[0] in PACKAGES and not dotted.startswith("optuna.integration")
    }


def disagreements(dotted, written, function):
    real = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for names, position, default in parse_signature(written).roles.values():
        found = next((p for p in real if p.name in names), None)
        if found is None:
            yield f"{dotted} has no {names}"
            continue
        by_position = real.index(found) if found.kind < found.VAR_POSITIONAL else None
        if position not in (None, by_position) and (dotted, found.name) not in ONCE_POSITIONAL:
            yield f"{dotted} takes {found.name} at {by_position}"
        if default is not None and default != found.default:
            yield f"{dotted} has {found}"


def test_parameters_are_the_real_ones(installed):
    wrong, checked = [], 0
    for dotted, (real, entry) in installed.items():
        if entry.parameters and not inspect.isbuiltin(real):
            wrong += disagreements(dotted, entry.parameters, real)
            checked += 1
        if entry.training.fit and inspect.isclass(real):
            wrong += disagreements(f"{dotted}.fit", entry.training.fit, real.fit)
    assert wrong == []
    assert checked > 30
    assert len(installed) > 300


def test_a_wrong_position_or_default_is_noticed():
    def real(data, axis=0): ...

    assert len(list(disagreements("real", "axis=1, data, missing", real))) == 4


def test_fit_only_steps_are_those_without_transform(installed):
    steps = {d: pair for d, pair in installed.items() if pair[1].does is Does.TRANSFORMER}
    wrong = [
        d for d, (cls, e) in steps.items() if hasattr(cls, "transform") != e.transforms_new_rows
    ]
    assert wrong == []


def test_a_function_does_what_its_equivalent_does(installed):
    X = np.random.default_rng(0).gamma(2, size=(1000, 3))
    pairs = [(real, entry.equivalent) for real, entry in installed.values() if entry.equivalent]
    assert len(pairs) > 5
    for function, (dotted, settings) in pairs:
        assert np.allclose(function(X), resolve(dotted)(**dict(settings)).fit_transform(X)), dotted


def test_no_scikit_learn_predictor_is_taken_for_a_step():
    for name, cls in all_estimators(["classifier", "regressor"]):
        module = ".".join(inspect.getmodule(cls).__name__.split(".")[:2])
        assert look_up(f"{module}.{name}").does in (Does.MODEL, Does.OBJECT), name


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("spilt", "did you mean `split`"),
        ("load tset", "did you mean `test`"),
        ("", "choose from"),
        ("learn (table", "brackets"),
        ("learn (a b)", "`a b` is not a parameter"),
        ("learn (axis=one)", "`one` is not a number"),
        ("learn; unles axis=1", "did you mean `unless`"),
        ("model; trains lgbm", "not a way of training"),
    ],
)
def test_a_bad_line_says_what_is_wrong(line, message):
    with pytest.raises(ValueError, match=message):
        parse_entry(line)


@pytest.mark.parametrize(
    ("dotted", "args", "kwargs", "nothing"),
    [
        ("scipy.stats.zscore", ["X"], {}, False),
        ("scipy.stats.zscore", ["X", 1], {}, True),
        ("scipy.stats.zscore", [], {"a": "X", "axis": 1}, True),
        ("scipy.stats.boxcox", ["X"], {"lmbda": None}, False),
        ("scipy.stats.boxcox", ["X", 0], {}, True),
        ("sklearn.impute.SimpleImputer", [], {"strategy": "constant"}, True),
        ("sklearn.impute.SimpleImputer", [], {"strategy": "mean"}, False),
        ("sklearn.feature_extraction.text.CountVectorizer", [], {"vocabulary": ["a"]}, True),
    ],
)
def test_arguments_under_which_nothing_is_learned(dotted, args, kwargs, nothing):
    entry = look_up(dotted)
    assert entry.learns_nothing(entry.bind(args, kwargs)) is nothing
