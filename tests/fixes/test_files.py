"""Every byte outside an edit is kept, and a file is replaced whole or not at all."""

import json
import os
import stat
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tuneaudit.cli import fixing

HEAD = """\
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
X, y = load( 'café' )   # naïve\t
scaler = StandardScaler()
"""
SCALE = "X = scaler.fit_transform(X)  # déjà\n"
SPLIT = "é = 1; a = 2\nX_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
MOVED = "X_train = scaler.fit_transform(X_train)  # déjà\nX_test = scaler.transform(X_test)\n"
TAIL = "print(SVC().fit(X_train, y_train).score(X_test, y_test))"
LEAKY, FIXED = HEAD + SCALE + SPLIT + TAIL, HEAD + SPLIT + MOVED + TAIL

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


@pytest.mark.parametrize(
    "encoding, newline",
    [("utf-8", "\r"), *product(["utf-8", "utf-8-sig", "latin-1"], ["\n", "\r\n"])],
)
@pytest.mark.parametrize("end", ["", "\n", "\n\n\f\n"])
def test_a_script_keeps_its_encoding_and_line_ends(folder, newline, encoding, end):
    def stored(code):
        cookie = "# coding: latin-1\n" * (encoding == "latin-1")
        return (cookie + code + end).replace("\n", newline).encode(encoding)

    assert folder.fixed(stored(LEAKY)) == stored(FIXED)


def test_mixed_line_ends_stay_mixed(folder):
    def stored(code):
        return code.replace("SVC\n", "SVC\r\n").encode()

    assert folder.fixed(stored(LEAKY)) == stored(FIXED)


def test_tabs_and_a_moved_comment(folder):
    def nested(code):
        return HEAD + "if True:\n" + "".join(f"\t{line}\n" for line in code.splitlines())

    before, after = "# Scale.\n" + SCALE + SPLIT + TAIL, SPLIT + "# Scale.\n" + MOVED + TAIL
    assert folder.fixed(nested(before)) == nested(after)


def test_a_deleted_line_leaves_its_comment(folder):
    head = HEAD.replace("import train_test_split", "import cross_val_score")
    folds = "print(cross_val_score(SVC(), X, y))\n"
    assert "scaler = StandardScaler()\n# déjà\nprint(" in folder.fixed(head + SCALE + folds)


def notebook(cells, *, joined, text, **layout):
    stored = [{"cell_type": "markdown", "metadata": {}, "source": ["X = scaler\n", text]}]
    for cell in cells:
        source = cell.removesuffix("\n")
        outputs = [{"output_type": "stream", "text": [text], "data": {"source": [SCALE]}}]
        stored.append(
            {
                "cell_type": "code",
                "source": source if joined else source.splitlines(True),
                "outputs": outputs,
                "metadata": {"scrolled": 1.50, "tags": [text]},
            }
        )
    return json.dumps({"cells": stored, "metadata": {}, "nbformat": 4}, **layout).encode()


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    joined=st.booleans(),
    text=st.text(st.characters(codec="utf-8"), max_size=12),
    indent=st.sampled_from([None, 1, 2, "\t"]),
    ensure_ascii=st.booleans(),
    newline=st.sampled_from([b"\n", b"\r\n"]),
)
def test_a_notebook_keeps_its_layout(folder, newline, **layout):
    head = "%matplotlib inline\n" + HEAD
    before = notebook([head, SCALE, "%%time\n" + SPLIT + "!ls", TAIL], **layout)
    after = notebook([head, "", "%%time\n" + SPLIT + MOVED + "!ls", TAIL], **layout)
    fixed = folder.fixed(before.replace(b"\n", newline), name="train.ipynb")
    assert fixed == after.replace(b"\n", newline)


@pytest.mark.parametrize("joined", [False, True])
def test_a_notebook_keeps_its_escapes(folder, joined):
    def stored(code):
        data = notebook([code], joined=joined, text="</b>", indent=1)
        return data.replace(b"'", b"\\u0027").replace(b"/", b"\\/").replace(b"1.5", b"1.50")

    assert folder.fixed(stored(LEAKY), name="train.ipynb") == stored(FIXED)


def test_a_format_that_wraps_its_cells_is_not_edited(folder):
    quarto = f"Some prose.\n\n```{{python}}\n{LEAKY}\n```\n"
    assert folder.fixed(quarto, name="train.qmd") == quarto
    assert [(f["code"], f["fixable"]) for f in folder.findings()] == [("TUN101", False)]


@posix
def test_the_mode_and_a_link_are_kept(folder):
    real = folder.write(LEAKY, "real.txt")
    real.chmod(0o750)
    link = real.with_name("train.py")
    link.symlink_to(real)
    folder.check("--fix")
    assert link.is_symlink() and real.read_text() == FIXED
    assert stat.S_IMODE(real.stat().st_mode) == 0o750


def test_extended_attributes_are_kept_and_the_time_is_new(folder):
    path = folder.write(LEAKY)
    try:
        os.setxattr(path, "user.origin", b"laptop")
    except (AttributeError, OSError):
        pytest.skip("needs extended attributes")
    os.utime(path, (0, 0))
    folder.check("--fix")
    assert path.read_text() == FIXED and os.getxattr(path, "user.origin") == b"laptop"
    assert path.stat().st_mtime > 0


@posix
def test_a_read_only_file_is_left_alone(folder):
    path = folder.write(LEAKY)
    path.chmod(0o444)
    result = folder.check("--fix")
    assert "train.py was left alone: it is read-only" in result.stderr
    assert result.exit_code == 1 and path.read_text() == LEAKY


@posix
def test_a_file_with_another_hard_link_is_left_alone(folder):
    path = folder.write(LEAKY)
    os.link(path, "copy.txt")
    assert "its other hard links" in folder.check("--fix").stderr
    assert path.read_text() == LEAKY


def test_a_file_that_changed_since_it_was_read_is_left_alone(folder, monkeypatch):
    path, fix_file = folder.write(LEAKY), fixing.fix_file

    def while_the_user_saves(*arguments):
        path.write_text(LEAKY + "\n# newer")
        return fix_file(*arguments)

    monkeypatch.setattr(fixing, "fix_file", while_the_user_saves)
    assert "it changed while it was being fixed" in folder.check("--fix").stderr
    assert path.read_text() == LEAKY + "\n# newer"


def test_a_failed_write_loses_nothing(folder, monkeypatch):
    def full(handle):
        raise OSError(28, "No space left on device")

    path = folder.write(LEAKY)
    listed = set(os.listdir())
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left on device" in folder.check("--fix").stderr
    assert path.read_text() == LEAKY and set(os.listdir()) == listed
