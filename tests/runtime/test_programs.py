"""A program gives the same output, files and exit status under `tuneaudit run` as under Python."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.matrix

PICKLES = "import pickle\nclass Result: pass\ndef save(): print(len(pickle.dumps(Result())))\n"
PROGRAMS = {
    "an exit hook": PICKLES + "import atexit\natexit.register(save)",
    "a late thread": PICKLES + "import threading\nthreading.Timer(0.1, save).start()",
    "an idle pool": "from concurrent.futures import ThreadPoolExecutor\n"
    "pool = ThreadPoolExecutor()\npool.submit(print, 'done')",
    "a deleted working folder": "import os, tempfile\n"
    "with tempfile.TemporaryDirectory() as folder:\n    os.chdir(folder)",
    "its own standard output": """
import sys
class Tee:
    log = open("run.log", "w")
    def write(self, text): return self.log.write(text), sys.__stdout__.write(text)
    def flush(self): self.log.flush()
sys.stdout = Tee()
print("both")
""",
    "deep recursion": "def depth(n): return n and depth(n - 1) + 1\nprint(depth(995))",
    "its own `statistics` and `rich`": "import statistics, rich\nprint(statistics.OWN, rich.OWN)",
    "its globals": "print(sorted({*globals()} - {'__annotations__', '__cached__'}), __package__)",
    "a crash": "def divide(): return 1 / 0\ndivide()",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_as_under_python(name, tmp_path):
    (tmp_path / "train.py").write_text(PROGRAMS[name])
    for module in ("statistics", "rich"):
        (tmp_path / f"{module}.py").write_text("OWN = True")

    def outcome(*command):
        done = subprocess.run(
            [sys.executable, *command, "train.py"], cwd=tmp_path, capture_output=True, text=True
        )
        logs = [log.read_text() for log in tmp_path.glob("*.log")]
        errors, heading, _ = done.stderr.partition("tuneaudit: train.py")
        return (done.returncode, done.stdout, logs, errors.strip()), heading

    plain, _ = outcome()
    guarded, heading = outcome("-P", "-m", "tuneaudit", "run", "--no-ledger")
    assert guarded == plain
    assert heading
