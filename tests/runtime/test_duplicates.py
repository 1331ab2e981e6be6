"""Equal rows are not the same row."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, LeaveOneOut, train_test_split
from sklearn.naive_bayes import GaussianNB

import tuneaudit
from tuneaudit.runtime.observe.fingerprints import Fingerprints
from tuneaudit.runtime.rowsets import RowSet
from tuneaudit.workflow.rows import Answer


def iris(rng):
    return load_iris(return_X_y=True)


def categorical(rng):
    """From a handful of distinct rows to a few hundred, some of them rare."""
    columns = rng.integers(2, 7)
    return rng.choice(3, (300, columns), p=[0.6, 0.3, 0.1]), rng.integers(2, size=300)


def by_function(X, y, rng):
    yield train_test_split(X, y, random_state=int(rng.integers(1000)))


def by_hand(X, y, rng):
    a, b = np.split(rng.permutation(len(X)), [len(X) * 3 // 4])
    yield X[a], X[b], y[a], y[b]


def by_hand_after_seeing_all(X, y, rng):
    GaussianNB().fit(X, y)
    yield from by_hand(X, y, rng)


def by_splitter(X, y, rng):
    for a, b in list(KFold(2, shuffle=True, random_state=int(rng.integers(1000))).split(X)):
        yield X[a], X[b], y[a], y[b]


def overlap_found(sides):
    with tuneaudit.audit(show=False) as run:
        for X_train, X_test, y_train, y_test in sides:
            GaussianNB().fit(X_train, y_train).score(X_test, y_test)
    assert run.report.scores
    assert not any("Internal error" in line for line in run.report.unobserved)
    return any(found.code.startswith("TUN1") for found in run.report.findings)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("data", [iris, categorical])
@pytest.mark.parametrize("split", [by_function, by_hand, by_hand_after_seeing_all, by_splitter])
def test_no_false_overlap_on_100_seeds(data, split):
    generators = map(np.random.default_rng, range(100))
    assert sum(overlap_found(split(*data(rng), rng)) for rng in generators) == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("data", [iris, categorical])
def test_true_overlap_is_found_among_duplicates(data):
    def all_rows_train(X, y, rng):
        for _, X_test, _, y_test in by_function(X, y, rng):
            yield X, X_test, y, y_test

    generators = map(np.random.default_rng, range(10))
    assert all(overlap_found(all_rows_train(*data(rng), rng)) for rng in generators)


@pytest.mark.filterwarnings("ignore")
def test_leave_one_out_with_twins():
    X, y = (column[:30] for column in categorical(np.random.default_rng(0)))
    with tuneaudit.audit(show=False) as run:
        for a, b in list(LeaveOneOut().split(X)):
            accuracy_score(y[b], GaussianNB().fit(X[a], y[a]).predict(X[b]))
    assert run.report.scores
    assert not run.report.findings


cells = st.sampled_from([0.0, -0.0, 1.0, 2.5, -7.0, np.nan, 1e300])


@settings(max_examples=30, deadline=None)
@given(
    arrays.arrays(float, st.tuples(st.sampled_from([1, 5, 300]), st.integers(1, 4)), elements=cells)
)
def test_a_fingerprint_does_not_depend_on_the_container(X):
    twins = (np.asfortranarray(X), X + 0, X.tolist(), X.astype(object), pd.DataFrame(X))
    twins += (pl.DataFrame(X, orient="row"), sparse.csr_array(X), sparse.csc_matrix(X))
    assert {Fingerprints().of(twin).key for twin in twins} == {Fingerprints().of(X).key}


def test_text_is_the_same_in_any_container():
    words = ["a b", "é", None, "a b"]
    twins = (np.array(words), pd.Series(words), pd.Categorical(words), pl.Series(words))
    assert {Fingerprints().of(twin).key for twin in twins} == {Fingerprints().of(words).key}
    assert Fingerprints().of(["a b", "e", None, "a b"]).key != Fingerprints().of(words).key


def test_whole_numbers_and_close_timestamps_keep_their_own_hashes():
    grid = np.indices((40, 40, 40)).reshape(3, -1).T
    times = 1.7e9 + np.arange(5000.0)
    assert [len(set(Fingerprints().of(X).hashes.tolist())) for X in (grid, times)] == [64000, 5000]


numbers = st.sets(st.integers(0, 200), min_size=1)


@given(numbers, numbers)
def test_row_sets_behave_as_sets(first, second):
    a, b = (RowSet.of(np.array(list(ids)), 0) for ids in (first, second))
    assert (a.overlaps(b) is Answer.YES) == bool(first & second)
    assert (a.covers(b) is Answer.YES) == (first >= second)
    assert set(a.union(b).ids().tolist()) == first | second
