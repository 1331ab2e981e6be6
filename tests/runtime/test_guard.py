"""The guard's manners: it changes nothing, keeps nothing, and reports whatever happens."""

import bdb
import gc
import json
import pickle
import random
import sys
import tracemalloc
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, RandomizedSearchCV, train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import tuneaudit
from tuneaudit.runtime.bitsets import bits_of
from tuneaudit.runtime.interpret.training import Training
from tuneaudit.runtime.observe import fingerprints, validation

pytestmark = pytest.mark.matrix

X, y = make_classification(200, 6, random_state=0)


def leak():
    scaled = StandardScaler().fit_transform(X)
    X_train, X_test, y_train, y_test = train_test_split(scaled, y, random_state=0)
    return LogisticRegression().fit(X_train, y_train).score(X_test, y_test)


def codes(report):
    return [found.code for found in report.findings]


def test_models_random_states_and_warnings_are_unchanged():
    def experiment():
        np.random.seed(0)
        random.seed(0)
        with warnings.catch_warnings(record=True, action="always") as caught:
            X_train, X_test, y_train, y_test = train_test_split(pd.DataFrame(X * 1e39), y)
            forest = RandomForestClassifier(3)
            folds = KFold(2, shuffle=True).split(X)
            search = RandomizedSearchCV(forest, {"max_depth": range(1, 9)}, n_iter=2, cv=folds)
            slow = LogisticRegression(max_iter=1).fit(X_train, y_train)
            models = slow, search.fit(X, y).best_estimator_
            score = slow.score(X_test, y_test)
        said = [(str(w.message), w.filename, w.lineno) for w in caught]
        return pickle.dumps(models), score, said, np.random.random(), random.random()

    plain = experiment()
    with tuneaudit.audit(show=False) as run:
        guarded = experiment()
    assert guarded == plain
    assert run.report.fits == 6
    assert plain[2]


@pytest.mark.parametrize(
    "call",
    [
        lambda: Ridge().fit(X, y[:-1]),
        lambda: Ridge().fit(None, y),
        lambda: Ridge().fit([], []),
        lambda: Ridge().fit([[1, 2], [3]], [1, 2]),
        lambda: Ridge().predict(X),
        lambda: train_test_split(),
        lambda: train_test_split(X, 3),
        lambda: list(KFold(900).split(X)),
    ],
)
def test_exceptions_are_unchanged_and_tracing_goes_on(call):
    with pytest.raises(Exception) as plain:
        call()
    with tuneaudit.audit(show=False) as run:
        with pytest.raises(plain.type) as guarded:
            call()
        leak()
    assert str(guarded.value) == str(plain.value)
    assert codes(run.report) == ["TUN101"]
    assert not any("Internal error" in line for line in run.report.unobserved)


@pytest.mark.parametrize(("owner", "name"), [(fingerprints, "hash_columns"), (Training, "fitted")])
def test_an_error_of_the_tracer_becomes_a_line(monkeypatch, owner, name):
    expected = leak()
    monkeypatch.setattr(owner, name, lambda *_: {}["secret value"])
    with tuneaudit.audit(show=False) as run:
        assert leak() == expected
    assert any("Internal error: KeyError" in line for line in run.report.unobserved)
    assert "secret" not in run.report.to_json()


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_a_crash_still_writes_the_report(tmp_path, capsys, error):
    with pytest.raises(error), tuneaudit.audit(report=tmp_path / "audit.json"):
        leak()
        raise error
    written = json.loads((tmp_path / "audit.json").read_text())
    assert [found["code"] for found in written["findings"]] == ["TUN101"]
    assert error.__name__ in capsys.readouterr().err


def test_ctrl_c_inside_the_tracer_keeps_the_fits_so_far(monkeypatch):
    sides = []

    def interrupted(positions):
        sides.append(positions)
        if len(sides) > 6:
            raise KeyboardInterrupt
        return bits_of(positions)

    monkeypatch.setattr(validation, "bits_of", interrupted)
    with pytest.raises(KeyboardInterrupt), tuneaudit.audit(show=False) as run:
        RandomizedSearchCV(Ridge(), {"alpha": range(1, 99)}, random_state=0).fit(X, y)
    assert [(search.fits, search.failed) for search in run.report.searches] == [(3, 0)]
    with tuneaudit.audit(show=False) as later:
        leak()
    assert codes(later.report) == ["TUN101"]


@pytest.mark.parametrize(("path", "said"), [("a.pdf", "must end in"), ("no/a.md", "no folder")])
def test_a_bad_report_path_is_refused_at_the_start(tmp_path, path, said):
    with pytest.raises(ValueError, match=said):
        tuneaudit.audit(report=tmp_path / path)


def test_strict_raises_at_the_call_that_makes_the_fault_certain():
    reached = []
    with pytest.raises(tuneaudit.AuditError, match="TUN101"), tuneaudit.audit(strict=True):
        X_train, X_test, y_train, _ = train_test_split(StandardScaler().fit_transform(X), y)
        model = Ridge().fit(X_train, y_train)
        reached.append("fit")
        model.predict(X_test)
        reached.append("predict")
    assert reached == ["fit"]


def test_strict_raises_at_the_end_what_only_the_end_can_tell():
    reached = []
    with pytest.raises(tuneaudit.AuditError, match="TUN203"), tuneaudit.audit(strict=True):
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        for alpha in (1, 2, 3):
            reached.append(Ridge(alpha).fit(X_train, y_train).score(X_test, y_test))
    assert len(reached) == 3


def test_decorator(capsys):
    bare, quiet = tuneaudit.audit(leak), tuneaudit.audit(show=False)(leak)
    assert quiet() == quiet() == leak()
    assert (codes(quiet.report), quiet.report.fits) == (["TUN101"], 1)
    assert not capsys.readouterr().err
    bare()
    assert "TUN101" in capsys.readouterr().err


def test_one_audit_inside_another():
    with tuneaudit.audit(show=False) as outer:
        Ridge().fit(X, y)
        with tuneaudit.audit(show=False) as inner:
            leak()
        Ridge().fit(X, y)
    assert (codes(inner.report), inner.report.fits) == (["TUN101"], 1)
    assert (codes(outer.report), outer.report.fits) == (["TUN101"], 3)


def test_under_coverage():
    coverage = pytest.importorskip("coverage")
    measure = coverage.Coverage(data_file=None, include=[__file__], config_file=False)
    with measure.collect(), tuneaudit.audit(show=False) as run:
        leak()
    assert codes(run.report) == ["TUN101"]
    assert leak.__code__.co_firstlineno + 3 in measure.get_data().lines(__file__)


def test_under_a_debugger():
    class Stepper(bdb.Bdb):
        def user_line(self, frame):
            lines.append(frame.f_lineno)
            self.set_next(frame)

    lines, tracer = [], sys.gettrace()
    with tuneaudit.audit(show=False) as run:
        Stepper().runcall(leak)
    sys.settrace(tracer)
    assert codes(run.report) == ["TUN101"]
    assert {leak.__code__.co_firstlineno + n for n in (1, 2, 3)} <= set(lines)


def test_settings_apply(trace, tmp_path):
    (tmp_path / "tuneaudit.toml").write_text('ignore = ["TUN104"]')
    traced = trace("""
        with tuneaudit.audit(show=False) as inner:
            p, q, r, s = train_test_split(X, y, random_state=0)
            Tree().fit(X, y).score(q, s)
    """)
    assert traced.report.fits == 1
    assert not traced.names["inner"].report.findings


def test_no_data_is_kept_alive_and_32_bytes_a_row():
    rows = 200_000

    def experiment():
        X = np.random.default_rng(0).normal(size=(rows, 3))
        y = X[:, 0].copy()
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        for step in (StandardScaler(), MinMaxScaler(), StandardScaler()):
            X_train, X_test = step.fit_transform(X_train), step.transform(X_test)
        for a, b in KFold(5).split(X_train):
            Ridge().fit(X_train[a], y_train[a]).score(X_train[b], y_train[b])
        next(KFold(3).split(X))
        model = Ridge().fit(X_train, y_train)
        model.score(X_test, y_test)
        return [weakref.ref(each) for each in (X, y, X_train, X_test, y_test, model)]

    with tuneaudit.audit(show=False):
        leak()  # Pays for the imports.
    with tuneaudit.audit(show=False) as run:
        gc.disable()  # The data must go when the program drops it, without the collector's help.
        tracemalloc.start()
        try:
            references = experiment()
            assert run.report.fits == 6
            kept = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
            gc.enable()
        assert [reference() for reference in references] == [None] * 6
    assert 8 * rows < kept <= 32 * rows + 1_000_000  # The samples take a fixed amount.
