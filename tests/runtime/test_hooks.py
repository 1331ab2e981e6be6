"""A watched function behaves as it did, and is found however and whenever it is defined."""

import builtins
import inspect
import pickle
import subprocess
import sys
import traceback
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import BaseCrossValidator, train_test_split

import tuneaudit
from tuneaudit.runtime.observe.trampoline import Trampoline

pytestmark = pytest.mark.matrix


class Log(list):
    def enter(self, values):
        self.append(values)
        return self

    def yielded(self, value):
        self.append(("yielded", value))

    def returned(self, result):
        self.append(("returned", result))
        return result

    def unwound(self):
        self.append("unwound")


def watched(function):
    log = Log()
    Trampoline(function, log.enter).install()
    return log


def test_every_kind_of_parameter_and_a_closure():
    offset = 10

    def add(a, /, b=2, *rest, scale=1, **more):
        return (a + b + sum(rest) + sum(more.values())) * scale + offset

    signature, source = inspect.signature(add), inspect.getsource(add)
    log = watched(add)
    assert (add(1), add(1, 3, 4, scale=2, a=5)) == (13, 36)
    assert log == [(1, 2, 1, (), {}), ("returned", 13), (1, 3, 2, (4,), {"a": 5}), ("returned", 36)]
    assert (inspect.signature(add), inspect.getsource(add)) == (signature, source)


def test_a_generator_stays_lazy():
    def count(limit):
        yield from range(limit)

    log = watched(count)
    numbers = count(2)
    assert inspect.isgenerator(numbers) and not log
    assert list(numbers) == [0, 1]
    assert log == [(2,), ("yielded", 0), ("yielded", 1), ("returned", None)]


def test_tracebacks_and_warnings_show_no_trampoline():
    def fail(key):
        warnings.warn("about to fail", stacklevel=2)
        return {}[key]

    def observed():
        with (
            warnings.catch_warnings(record=True, action="always") as caught,
            pytest.raises(KeyError) as raised,
        ):
            fail("key")
        return list(traceback.extract_tb(raised.tb)), caught[0].filename, caught[0].lineno

    plain, log = observed(), watched(fail)
    assert observed() == plain
    assert log[-1] == "unwound"


def test_pandas_warns_as_it_does_unwatched():
    def said():
        frame = pd.DataFrame({"a": [np.nan, *range(30)], "b": range(31)})
        with warnings.catch_warnings(record=True, action="always") as caught:
            frame["a"].fillna(frame["a"].mean(), inplace=True)
            frame["a"].fillna(0, inplace=True)
            column = frame["a"].copy()
            column.fillna(column.mean(), inplace=True)
            pd.Series(pd.date_range("2020", periods=3)) - pd.Series([pd.DateOffset(days=1)] * 3)
        return [(w.category, w.filename, w.lineno) for w in caught]

    plain = said()
    with tuneaudit.audit(show=False):
        assert said() == plain
    assert len(plain) == 3


def test_nothing_stays_changed():
    def state():
        functions = train_test_split, Ridge.fit, BaseCrossValidator.split, pd.Series.mean
        return [inspect.unwrap(f).__code__ for f in functions], builtins.__build_class__

    before = state()
    with tuneaudit.audit(show=False):
        assert not set(before[0]) & set(state()[0])
    assert state() == before


def test_a_class_that_is_pickled_by_value_loads_without_tuneaudit():
    cloudpickle = pytest.importorskip("cloudpickle")
    with tuneaudit.audit(show=False) as run:

        class Mean:
            def fit(self, X, y):
                self.mean = float(sum(y) / len(y))
                return self

            def predict(self, X):
                return [self.mean] * len(X)

        packed = cloudpickle.dumps(Mean().fit(np.eye(2), [1, 2]))
    assert run.report.fits == 1
    assert b"tuneaudit.runtime" not in packed
    assert pickle.loads(packed).predict([0]) == [1.5]


def test_a_library_that_is_imported_later_and_the_functions_setting(tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "acme.py").write_text(
        "def centre(values):\n    return values - values.mean(axis=0)\n"
    )
    (tmp_path / "tuneaudit.toml").write_text('[functions]\n"acme.centre" = "learn"\n')
    (tmp_path / "train.py").write_text(
        "import sys, tuneaudit\n"
        "sys.path.append('site-packages')\n"
        "with tuneaudit.audit(show=False, ledger=False) as run:\n"
        "    assert 'numpy' not in sys.modules\n"
        "    from acme import centre\n"
        "    from sklearn.datasets import load_wine\n"
        "    from sklearn.model_selection import cross_val_score\n"
        "    from sklearn.naive_bayes import GaussianNB\n"
        "    X, y = load_wine(return_X_y=True)\n"
        "    cross_val_score(GaussianNB(), centre(X), y)\n"
        "print([(f.code, str(f.origin)) for f in run.report.findings])\n"
    )
    shown = subprocess.check_output([sys.executable, "train.py"], cwd=tmp_path, text=True)
    assert shown.strip() == "[('TUN102', 'both')]"
