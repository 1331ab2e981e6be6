import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from joblib.externals.loky import get_reusable_executor

from tuneaudit.runtime.observe import workers
from tuneaudit.runtime.observe.calls import TraceScope
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.records import CallStack

NESTED = """
    search = GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2, n_jobs=2)
    search.fit(X, y)
    cross_val_score(search, X, y, cv=4, n_jobs=2)
"""
EXPERIMENTS = """
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

def leak(X, y, seed):
    X = StandardScaler().fit_transform(X)
    p, q, r, s = train_test_split(X, y, random_state=seed)
    return DecisionTreeClassifier().fit(p, r).score(q, s)

def fit(X, y):
    return DecisionTreeClassifier(random_state=0).fit(X, y)

def state():
    import sys, threading, joblib
    tools = [sys.monitoring.get_tool(n) for n in (3, 4)] if hasattr(sys, "monitoring") else []
    patched = joblib.Parallel.__call__.__code__.co_filename.endswith("workers.py")
    return any([sys.getprofile(), threading.getprofile(), patched, *tools])
"""


@pytest.fixture(scope="module")
def experiments(tmp_path_factory):
    """A module that workers can import."""
    folder = tmp_path_factory.mktemp("experiments")
    (folder / "worker_experiments.py").write_text(EXPERIMENTS)
    get_reusable_executor().shutdown()  # Workers left by other tests have the old path.
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder))
        yield __import__("worker_experiments")
    del sys.modules["worker_experiments"]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("loky", marks=pytest.mark.matrix),
        pytest.param("threading", marks=pytest.mark.matrix),
        "multiprocessing",
        "dask",
    ],
)
def backend(request, experiments):
    if request.param != "dask":
        yield request.param
        return
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, **options) as cluster, distributed.Client(cluster):
        yield "dask"


@pytest.mark.filterwarnings("ignore")
def test_fit_counts_are_exact(trace, backend):
    with joblib.parallel_config(backend):
        report = trace(NESTED).report
    assert [search.fits for search in report.searches] == [7] * 5
    assert report.fits == 35
    assert not report.unobserved


@pytest.mark.filterwarnings("ignore:.*fork")
def test_leak_inside_a_worker_and_no_trace_left(trace, backend, experiments):
    with joblib.parallel_config(backend):
        traced = trace("""
            from joblib import Parallel, delayed
            from worker_experiments import leak
            scores = Parallel(2)(delayed(leak)(X, y, seed) for seed in range(3))
        """)
        assert not any(joblib.Parallel(2)(joblib.delayed(experiments.state)() for _ in range(8)))
    assert traced.found == {("TUN101", 7)}
    assert len(traced.report.holdouts) == 3
    assert traced.report.fits == len(traced.names["scores"]) == 3
    assert not experiments.state()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_model_fitted_in_a_worker_is_known_at_home(trace, backend):
    with joblib.parallel_config(backend):
        traced = trace("""
            from joblib import Parallel, delayed
            from worker_experiments import fit
            p, q, r, s = train_test_split(X, y, random_state=0)
            sound, leaky = Parallel(2)([delayed(fit)(p, r), delayed(fit)(X, y)])
            sound.score(q, s), leaky.score(q, s)
        """)
    assert traced.found == {("TUN104", 12)}
    assert not traced.unobserved


def test_results_as_a_generator_and_exceptions(trace, experiments):
    traced = trace("""
        from joblib import Parallel, delayed
        lazy = Parallel(2, "threading", return_as="generator")
        squares = list(lazy(delayed(pow)(n, 2) for n in range(4)))
        try:
            Parallel(2, "threading")(delayed(int)(word) for word in ("1", "one"))
        except ValueError as error:
            caught = error
    """)
    assert traced.names["squares"] == [0, 1, 4, 9]
    assert "'one'" in str(traced.names["caught"])
    assert not experiments.state()


def test_threads_of_a_forest_are_one_fit(trace):
    assert trace("RandomForestClassifier(8, n_jobs=2).fit(X, y).predict(X)").report.fits == 1


def test_plain_threads(trace):
    traced = trace("""
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda n: cross_val_score(Tree(), X, y, cv=n), (2, 3, 4)))
    """)
    assert traced.report.fits == 9


@pytest.mark.filterwarnings("ignore")
def test_other_processes_are_listed_as_unobserved(trace, experiments):
    traced = trace("""
        import multiprocessing
        from worker_experiments import state
        with multiprocessing.get_context("fork").Pool(1) as pool:
            hooked = pool.apply(state)
    """)
    assert "only joblib's workers" in traced.unobserved
    assert not traced.names["hooked"]


def test_a_task_runs_on_a_cluster_worker_that_lacks_tuneaudit():
    cloudpickle = pytest.importorskip("cloudpickle")
    task = workers._portable(pow, workers.Dispatch(CallStack(()), None))
    worker = "import pickle, sys; sys.modules['tuneaudit'] = None\n"
    worker += "print(pickle.load(sys.stdin.buffer)(2, 5))"
    done = subprocess.run(
        [sys.executable, "-c", worker],
        input=cloudpickle.dumps(task),
        capture_output=True,
        check=True,
    )
    assert done.stdout.strip() == b"32"


def test_a_watched_search_in_workers(trace, experiments):
    traced = trace("""
        search = tuneaudit.watch(GridSearchCV(Tree(), {"max_depth": [1, 2, 3]}, cv=2))
        fitted = cross_validate(search, X, y, cv=2, n_jobs=2, return_estimator=True)["estimator"]
    """)
    assert [search.report.fits for search in traced.names["fitted"]] == [7, 7]
    assert traced.report.fits == 14


def test_a_thread_that_a_worker_starts_during_a_task_gets_no_hook():
    def task():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(sys.getprofile).result()

    with OBSERVER.within(TraceScope([].append)):
        assert task() is None
