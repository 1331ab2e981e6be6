"""Files as users save them, and files that are broken."""

import json
import os
import subprocess
import sys

import pytest

from tuneaudit.static.sources import limits, reading

SAME_FINDING = {
    "crlf": lambda code: code.replace("\n", "\r\n").encode(),
    "cr": lambda code: code.replace("\n", "\r").encode(),
    "bom": lambda code: code.encode("utf-8-sig"),
    "latin-1": lambda code: ("# coding: latin-1\n" + code.replace("\n\n", " # é\n")).encode("l1"),
    "tabs": lambda code: code.replace("print(", "if model:\n\tif True:\n\t\tprint("),
    "non-ascii names": lambda code: code.replace("model =", "模型 =").replace("model.", "模型."),
    "no final newline": str.rstrip,
    "form feed": lambda code: code.replace("\n\n", "\n\f\n"),
    "percent format": lambda code: code.replace("\n\n", "\n# %%\n") + "# %% [markdown]\n# Done",
    "exported": lambda code: code.replace("\n\n", "\n%matplotlib inline\n"),
    "python 2": lambda code: code.replace("print(", "print ").replace("y_test))", "y_test)"),
    "newer syntax": lambda code: (
        code
        + "type Pair[T] = tuple[T, T]\ndef f[T = int](a: T): return f'{a['x']}', t'{a}'\n"
        + "try: pass\nexcept A, B: pass\n"
    ),
}


@pytest.mark.parametrize("form", SAME_FINDING)
def test_a_script_in_any_form_gives_the_same_finding(checkout, form):
    checkout.write("données.py", SAME_FINDING[form](checkout.leaky))
    assert checkout.found() == ["données.py:8 TUN101"]
    assert "StandardScaler().fit_transform(X)" in checkout.check().stdout


def test_cell_source_may_be_a_string_or_a_list(checkout):
    heading = {"cell_type": "markdown", "source": "# Loans"}
    checkout.notebook("list.ipynb", heading, checkout.leaky)
    text = checkout.leaky.replace("\n", "\r\n")
    checkout.notebook("text.ipynb", heading, {"cell_type": "code", "source": text})
    assert checkout.found() == ["list.ipynb:2:8 TUN101", "text.ipynb:2:8 TUN101"]


def test_nbformat_3_is_read(checkout):
    cell = {"cell_type": "code", "input": checkout.leaky.splitlines(True), "language": "python"}
    checkout.write("OLD.IPYNB", json.dumps({"nbformat": 3, "worksheets": [{"cells": [cell]}]}))
    assert checkout.found() == ["OLD.IPYNB:1:8 TUN101"]


def test_100_mb_of_outputs_change_nothing(checkout):
    image = {"output_type": "display_data", "data": {"image/png": "A" * 1_000_000}}
    plots = {"cell_type": "code", "source": "show()", "outputs": [image] * 100}
    path = checkout.notebook("big.ipynb", plots, checkout.leaky)
    assert checkout.found() == ["big.ipynb:2:8 TUN101"]
    path.unlink()


def test_other_kernels_are_skipped(checkout):
    checkout.notebook("r.ipynb", "x <- c(1, 2) %>% f", kernelspec={"name": "ir", "language": "R"})
    assert checkout.found() == []


def test_a_broken_cell_costs_only_itself(checkout):
    checkout.notebook("n.ipynb", "a = 1\nb = (", "%%time\n" + checkout.leaky)
    checkout.write("s.py", "# In[1]:\nb = (\n# In[2]:\n" + checkout.leaky)
    assert checkout.found() == [
        "n.ipynb:1:2 TUN001",
        "n.ipynb:2:9 TUN101",
        "s.py:2 TUN001",
        "s.py:11 TUN101",
    ]


CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> topic\n"
BROKEN = {
    "truncated.ipynb": ('{"cells": [{"cell_type": "co', "truncated"),
    "deep.ipynb": ("[" * 100_000, "not valid JSON"),
    "list.ipynb": ("[1]", "not a notebook"),
    "cell.ipynb": ('{"cells": [7]}', "cell 1 is not in the notebook format"),
    "surrogate.ipynb": ('{"cells": [{"cell_type": "code", "source": "\\ud800"}]}', "not parse"),
    "lfs.ipynb": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
    "merge.ipynb": ('{"cells": [\n' + CONFLICT, "merge conflict"),
    "renamed.py": ('{"cells": [], "nbformat": 4}', "does not end in .ipynb"),
    "merge.py": (CONFLICT, "merge conflict"),
    "old.py": ("try:\n    pass\nexcept E, e:\n    raise E, 'why'\n", "Python 2"),
    "binary.py": (bytes(range(256)), "binary data"),
    "utf16.py": ("a = 1".encode("utf-16"), "UTF-16"),
    "undeclared.py": ("a = 1\nb = 2\nc = 'é'".encode("latin-1"), "encoding it declares"),
    "codec.py": ("# coding: klingon\n", "unknown encoding"),
    "syntax.py": ("def f(:\n", "does not parse"),
    "huge.py": ("#" * (limits.MAX_CODE_BYTES + 1), "limit of 2 MB"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_its_cause(checkout, name):
    content, cause = BROKEN[name]
    checkout.write(name, content)
    checkout.write("z.py", checkout.leaky)
    problem, leak = checkout.findings()
    assert (problem["code"], leak["code"]) == ("TUN001", "TUN101")
    assert problem["filename"].endswith(name)
    assert cause in problem["message"]
    assert name in checkout.check().stdout


def test_an_unreadable_file_is_named(checkout, monkeypatch):
    read = reading.Path.read_bytes

    def guarded(path):  # Permissions do not bind root, as whom CI often runs.
        if path.name == "secret.py":
            raise PermissionError(13, "Permission denied")
        return read(path)

    checkout.write("secret.py", "")
    checkout.write("z.py", checkout.leaky)
    monkeypatch.setattr(reading.Path, "read_bytes", guarded)
    assert checkout.found() == ["secret.py:1 TUN001", "z.py:8 TUN101"]
    assert "Permission denied" in checkout.check().stdout


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_link_loops_and_pipes_do_not_hang(checkout):
    os.symlink("loop.py", "loop.py")
    os.symlink(".", "again")
    os.mkfifo("pipe.py")
    checkout.write("z.py", checkout.leaky)
    assert checkout.found() == ["loop.py:1 TUN001", "pipe.py:1 TUN001", "z.py:8 TUN101"]
    assert checkout.found("loop.py") == ["loop.py:1 TUN001"]


DEEP = {
    "sum": lambda n: "a = 1" + " + 1" * n,
    "words": lambda n: "a = b" + " and b" * n,
    "calls": lambda n: "a = b" + ".c()" * (n // 2),
    "subscripts": lambda n: "a = b" + "[0]" * n,
    "signs": lambda n: "a = " + "-" * n + "1",
    "lambdas": lambda n: "a = " + "lambda b, c: " * n + "1",
    "choices": lambda n: "a = " + "b if b else " * n + "1",
    "strings": lambda n: "a = (" + "'b'\n" * n + ")",
    "continued": lambda n: "a = 1" + " + 1 \\\n" * n + " + 1",
    "field": lambda n: "a = f'{1" + "+1" * n + "}'",
    "loops": lambda n: "a = [b" + " for b, c in d" * n + "]",
    "branches": lambda n: "if a: pass\n" + "elif a: pass\n" * n,
    "brackets": lambda n: "a = " + "[" * (n // 10) + "]" * (n // 10),
    "grouped": lambda n: "a = " + "(" * 100 + "1" + (" + 1" * (n // 110) + ")") * 100,
}


def capped(checkout):
    """Findings from a process with 600 MB of memory and 20 seconds of CPU."""
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "tuneaudit", "check", "--output-format", "json"]
    done = subprocess.run(command, capture_output=True, preexec_fn=cap, timeout=120)
    assert done.returncode == 1, done.stderr
    found = {}
    for finding in json.loads(done.stdout):
        found.setdefault(os.path.basename(finding["filename"]), []).append(finding)
    return found


def test_input_past_a_limit_is_refused_under_a_cap(checkout):
    for name, make in DEEP.items():
        checkout.write(f"{name}.py", f"import sklearn\n{make(30_000)}\n")
    for name in ("sparse.py", "sparse.ipynb"):
        os.truncate(checkout.write(name, ""), 8 * 2**30)
    checkout.write("z.py", checkout.leaky)
    found = capped(checkout)
    assert [finding["code"] for finding in found.pop("z.py")] == ["TUN101"]
    assert len(found) == len(DEEP) + 2
    assert all("the limit of" in finding["message"] for [finding] in found.values())


def test_input_just_inside_the_limits_keeps_its_findings(checkout):
    for name, make in DEEP.items():
        checkout.write(f"{name}.py", f"{checkout.leaky}{make(limits.MAX_CHAIN - 20)}\n")
    found = capped(checkout)
    assert {name: found[f"{name}.py"][0]["code"] for name in DEEP} == dict.fromkeys(DEEP, "TUN101")


def test_long_flat_code_is_not_deep():
    limits.check_depth("a = [\n" + "(-1.5, 'b' + c.d), # ((\n" * 10_000 + "]\n" + "a.b()\n" * 5000)
    limits.check_depth("if a: pass\nelif b: pass\n" * 5000)
