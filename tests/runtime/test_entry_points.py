"""`tuneaudit run`, the IPython extension and the pytest fixture, each in a process of its own."""

import json
import signal
import subprocess
import sys

import pytest

IMPORTS = """\
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
X, y = load_wine(return_X_y=True)
"""
SCALE = "X = StandardScaler().fit_transform(X)\n"
SCORE = """\
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(GaussianNB().fit(X_train, y_train).score(X_test, y_test))
"""
RUN = [sys.executable, "-c", "from tuneaudit.cli import main; main()", "run"]


@pytest.fixture
def run(tmp_path):
    def start(*arguments, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        command = [*RUN, "--report", "audit.json", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        path = tmp_path / "audit.json"
        done.report = json.loads(path.read_text()) if path.exists() else None
        return done

    return start


def places(report):
    return [(f["code"], f["cell"], f["location"]["row"], f["origin"]) for f in report["findings"]]


def test_script_gives_one_finding_for_each_cause(run):
    by_hand = "Z = (X - X.mean(axis=0)) / X.std(axis=0)\n" + SCORE.replace("split(X,", "split(Z,")
    done = run("train.py", train_py=IMPORTS + by_hand + SCALE + SCORE)
    leaks = [place for place in places(done.report) if place[0] == "TUN101"]
    assert {(row, origin) for _, _, row, origin in leaks} >= {(6, "static"), (9, "both")}
    assert {row for _, _, row, _ in leaks} == {6, 9}
    assert done.returncode == 1
    assert "TUN101" in done.stderr
    assert "TUN101" not in done.stdout


def test_module_runs_as_under_python(run, tmp_path):
    (tmp_path / "kit").mkdir()
    source = (
        "import sys, os\nprint(__name__, sys.argv[1:], 'numpy' in sys.modules)\nos.chdir('kit')"
    )
    (tmp_path / "kit" / "__main__.py").write_text(source)
    done = run("-m", "kit", "--report", "-x")
    assert (done.returncode, done.stdout) == (0, "__main__ ['--report', '-x'] False\n")
    assert done.report["findings"] == []


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [
        ("raise SystemExit(7)", 7, ""),
        ("1 / 0", 1, 'Traceback (most recent call last):\n  File "'),
        ("import signal; signal.raise_signal(signal.SIGINT)", 130, "KeyboardInterrupt"),
        ("import signal; signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM, "SIGTERM"),
    ],
)
def test_status_is_kept_and_the_report_written(run, ending, status, said):
    done = run("train.py", train_py=ending)
    assert done.returncode == status
    assert said in done.stderr
    assert "runpy" not in done.stderr
    assert done.report["format"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.py"], "cannot run missing.py"),
        (["-m", "json.missing"], "no module `json.missing`"),
        (["--report", "audit.pdf", "train.py"], "must end in"),
    ],
)
def test_wrong_usage(run, arguments, said):
    done = run(*arguments, train_py="print('ran')")
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_notebook(run):
    cells = [
        ("markdown", "# Wine"),
        ("code", IMPORTS),
        ("code", "%%time\n\n" + SCALE),
        ("code", SCORE),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}
    done = run("wine.ipynb", wine_ipynb=json.dumps(notebook))
    assert places(done.report) == [("TUN101", 3, 3, "both")]
    assert done.report["findings"][0]["filename"].endswith("wine.ipynb")


def test_extension_in_a_real_kernel(tmp_path):
    from jupyter_client.manager import KernelManager

    manager = KernelManager(ip="127.0.0.1", connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()
    client.start_channels()

    def shown(code):
        outputs = []
        reply = client.execute_interactive(code, output_hook=outputs.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [output["content"]["data"] for output in outputs if "data" in output["content"]]

    try:
        client.wait_for_ready(timeout=120)
        assert shown("%load_ext tuneaudit") == shown(IMPORTS) == shown("\n" + SCALE) == []
        (finding,) = shown(SCORE)
        assert finding["text/plain"].count("warning[TUN101]") == 1
        assert "cell 3" in finding["text/plain"]
        assert "TUN101" in finding["text/html"]
        assert len(shown(SCORE)) == 1  # Running the cell again has wiped its output.
        (report,) = shown("%tuneaudit")
        assert "2 fits" in report["text/plain"]
        shown("%tuneaudit audit.json")
        assert places(json.loads((tmp_path / "audit.json").read_text())) == [
            ("TUN101", 3, 2, "both")
        ]
        ignored = SCALE.replace("\n", "  # tuneaudit: ignore[TUN101]\n")
        assert shown("%tuneaudit reset") == shown(IMPORTS + ignored + SCORE) == []
        assert "before the audit" not in shown("%tuneaudit")[0]["text/plain"]
        shown("X, y = X[9:] / X.std(), y[9:]")
        assert shown("%tuneaudit reset") == shown(SCORE) == []
        (report,) = shown("%tuneaudit")
        assert "`X` was made before the audit began" in report["text/plain"]
        assert "Can be trusted" not in report["text/plain"]
        assert shown("%unload_ext tuneaudit") == shown(IMPORTS + "\n\n" + SCALE + SCORE) == []
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_pytest_fixture(tmp_path):
    def indented(source):
        return "".join(f"    {line}\n" for line in source.splitlines())

    (tmp_path / "test_models.py").write_text(
        "import sys\n"
        "def test_unused():\n"
        "    assert not sys.getprofile() and 'tuneaudit.runtime.session' not in sys.modules\n"
        f"def test_leaky(tuneaudit_guard):\n{indented(IMPORTS + SCALE + SCORE)}"
        f"def test_sound(tuneaudit_guard):\n{indented(IMPORTS + SCORE)}"
        "    assert tuneaudit_guard.report.fits == 1\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 failed, 2 passed" in done.stdout
    assert "FAILED test_models.py::test_leaky" in done.stdout
    assert "warning[TUN101]" in done.stdout
