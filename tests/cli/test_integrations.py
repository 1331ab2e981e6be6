"""The pre-commit hook and the GitHub Action, run as their hosts run them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not shutil.which("git") or os.name == "nt", reason="needs git and bash"
)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def test_the_hook_through_pre_commit(checkout, tmp_path):
    """This also builds and installs the wheel, with only the required dependencies."""
    remote = tmp_path / "remote"
    for name in ("tuneaudit", "rules"):
        shutil.copytree(ROOT / name, remote / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, remote)
    for command in ("init -q", "add .", "commit -qm hook"):
        git(remote, *command.split())
    hook = {
        "repo": remote.as_uri(),
        "rev": git(remote, "rev-parse", "HEAD"),
        "hooks": [{"id": "tuneaudit"}],
    }
    checkout.write(".pre-commit-config.yaml", json.dumps({"repos": [hook]}))
    checkout.write("tuneaudit.toml", "exclude = ['old']")
    checkout.write("train.py", checkout.leaky)
    checkout.write("old/skipped.py", checkout.leaky)
    checkout.notebook("study.ipynb", checkout.leaky)
    git(checkout.root, "init", "-q")

    def pre_commit():
        git(checkout.root, "add", ".")
        environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home"), "PIP_COMPILE": "0"}
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    done = pre_commit()
    assert "train.py:8:5" in done.stdout, done.stdout
    assert "study.ipynb:cell 1:8:5" in done.stdout
    assert (done.returncode, "skipped.py" in done.stdout) == (1, False)

    checkout.write("train.py", checkout.honest)
    checkout.notebook("study.ipynb", checkout.honest)
    assert pre_commit().returncode == 0

    [command] = (tmp_path / "home").glob("repo*/py_env*/bin/tuneaudit")
    assert "## Why it matters" in subprocess.check_output([command, "rule", "TUN101"], text=True)
    installed = {path.name for path in command.parent.parent.glob("lib/*/site-packages/*")}
    assert installed & {"tuneaudit", "rules", "numpy", "sklearn"} == {"tuneaudit"}


def test_the_actions_check_step(checkout, tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    checkout.write("my models/a.py", checkout.leaky)
    checkout.write("$(touch ran).py", "a = (")
    checkout.write("other.py", checkout.leaky)
    (tmp_path / "tuneaudit").symlink_to(sys.prefix)
    inputs = {
        "PATHS": "my models\n$(touch ran).py\n",
        "ARGS": "--ignore TUN001",
        "SARIF_FILE": "a.sarif",
    }
    assert inputs.keys() == step["env"].keys()
    environment = os.environ | inputs | {"RUNNER_TEMP": str(tmp_path)}
    command = ["bash", "-e", "-o", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    [annotation] = done.stdout.splitlines()
    assert done.returncode == 1
    assert annotation.startswith("::warning ") and "file=my models/a.py,line=8" in annotation
    assert len(json.loads(Path("a.sarif").read_text())["runs"][0]["results"]) == 1
    assert not Path("ran").exists()
