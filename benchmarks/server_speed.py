"""Times the language server from an edit to its new diagnostics, and watches its memory.

    python benchmarks/server_speed.py [--edits 2000]

Each edit changes a constant, so nothing is answered from a cache. Memory needs Linux.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IMPORTS = """\
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
"""
STEP = """
def step_{n}(table, limit={n}):
    table = table.copy()
    for column in ("amount", "fee"):
        table[f"{{column}}_{n}"] = np.log1p(table[column].clip(0, limit))
    if limit > 20:
        table["ratio_{n}"] = table["amount"] / (table["fee"] + 1)
    return table

"""
EXPERIMENT = """
table = pd.read_csv("loans.csv")
{calls}
X, y = table.drop(columns="late"), table["late"]
X = StandardScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = RandomForestClassifier().fit(X_train, y_train)
print("Test F1:", f1_score(y_test, model.predict(X_test)))
"""


def steps(count):
    return IMPORTS + "".join(STEP.format(n=n) for n in range(count))


def calls(count, indent=""):
    return "\n".join(f"{indent}table = step_{n}(table)" for n in range(count))


def script(root):
    (root / "train.py").write_text(steps(29) + EXPERIMENT.format(calls=calls(29)))
    return root / "train.py"


def project(root):
    """Fifty modules of 100 lines, all used by one program. The edits are in one of them."""
    module = f"{steps(9)}def apply(table):\n{calls(9, '    ')}\n    return table\n"
    for n in range(49):
        (root / f"part_{n}.py").write_text(module)
    uses = "\n".join(f"import part_{n}\ntable = part_{n}.apply(table)" for n in range(49))
    (root / "train.py").write_text(IMPORTS + EXPERIMENT.format(calls=uses))
    return root / "part_7.py"


class Client:
    def __init__(self, root):
        command = [sys.executable, "-m", "tuneaudit", "server"]
        self.process = subprocess.Popen(
            command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.send("initialize", {"rootUri": root.as_uri(), "capabilities": {}}, id=0)
        self.receive()

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        headers = iter(self.process.stdout.readline, b"\r\n")
        length = dict(header.split(b": ") for header in headers)[b"Content-Length"]
        return json.loads(self.process.stdout.read(int(length)))

    def wait_for(self, uri, version):
        """Gives the diagnostics of that version."""
        while True:
            params = self.receive().get("params", {})
            if (params.get("uri"), params.get("version")) == (uri, version):
                return params["diagnostics"]

    def megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def measure(make, edits):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / ".git").mkdir()
        files = dict.fromkeys([make(root), root / "train.py"])
        client, edited = Client(root), next(iter(files))
        for file in files:
            item = {"uri": file.as_uri(), "languageId": "python", "version": 0}
            client.send("textDocument/didOpen", {"textDocument": item | {"text": file.read_text()}})
        assert client.wait_for((root / "train.py").as_uri(), 0), "the planted leak was not found"
        seconds, memory, text = [], [], edited.read_text()
        for version in range(1, edits + 1):
            change = {
                "textDocument": {"uri": edited.as_uri(), "version": version},
                "contentChanges": [{"text": text.replace("limit=3", f"limit={version + 3}")}],
            }
            start = time.perf_counter()
            client.send("textDocument/didChange", change)
            client.wait_for(edited.as_uri(), version)
            seconds.append(time.perf_counter() - start)
            if version % (edits // 4) == 0 and sys.platform == "linux":
                memory.append(f"{client.megabytes():.0f}")
        client.process.kill()
        lines = sum(file.read_text().count("\n") for file in root.glob("*.py"))
    print(
        f"{make.__name__}, {lines} lines, {edits} edits: median "
        f"{statistics.median(seconds) * 1000:.0f} ms, 95th percentile "
        f"{statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms; "
        f"MB after each quarter: {', '.join(memory)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=2000)
    count = parser.parse_args().edits
    measure(script, count)
    measure(project, max(count // 20, 8))
