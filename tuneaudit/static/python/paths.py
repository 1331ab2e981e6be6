"""Paths, which are held as their text, with a placeholder for each unknown part."""

import posixpath
import re
from collections.abc import Sequence

from tuneaudit.static.constants import computed, string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import path_of, text_of
from tuneaudit.static.python import strings
from tuneaudit.static.python.handlers import CONSTANTS, handles
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call, State
from tuneaudit.static.values import (
    Const,
    Data,
    Scalar,
    Seq,
    Table,
    Unknown,
    Value,
    taints_of,
    tuple_of,
)
from tuneaudit.workflow.places import Site

CONSTANTS.update({f"{module}.sep": lambda _: Const("/") for module in ("os", "os.path")})
CONSTANTS.update({f"{module}.pardir": lambda _: Const("..") for module in ("os", "os.path")})

_UNCHANGED = frozenset({"resolve", "absolute", "expanduser", "as_posix", "open", "__str__"})
_CONTENT = frozenset({"read", "read_text", "read_bytes", "getvalue", "decode"})
"""An open file and its content stand for its path, which is what a loader is asked about."""
_DERIVED = frozenset({"joinpath", "with_suffix", "with_name", "with_stem"})
METHODS = _UNCHANGED | _CONTENT | _DERIVED | {"is_absolute"}


def like(text: str, *sources: Value) -> Value:
    """A text that was made from those of `sources`."""
    if "\0" not in text:
        return computed(text, text, *sources)
    result = Scalar(taints_of(sources))
    result.text, result.element = text, True
    return result


def joined(state: State, pieces: Sequence[Value], site: Site) -> Value:
    """`a / b`, or `os.path.join(a, b)`."""
    start = max((n for n, piece in enumerate(pieces) if text_of(piece)[:1] == "/"), default=0)
    pieces = [piece for piece in pieces[start:] if string(piece) != ""] or [Const(".")]
    parts: list[str | Value] = [part for piece in pieces for part in ("/", piece)]
    return strings.assembled(state, parts[1:], site)


def _parent(path: Value) -> Value:
    text = posixpath.normpath(text_of(path).replace("\\", "/"))
    folder, name = posixpath.split(text)
    return like(f"{text}/.." if name in (".", "..") else folder or _above(name), path)


def _above(name: str) -> str:
    """The folder of a path of one part, which may be a placeholder for several."""
    return f"{name[:-1]}^\0" if re.fullmatch("\0[^\0]*\0", name) else "."


def attribute(path: Value, name: str) -> Value:
    if isinstance(path, Const) and not string(path):
        return Scalar(path.taints)
    if name == "parent":
        return _parent(path)
    if name == "parents":
        parents = [_parent(path)]
        while len(parents) < 8:
            parents.append(_parent(parents[-1]))
        return Seq(parents)
    last = posixpath.basename(text_of(path))
    stem, suffix = posixpath.splitext(last)
    part = {"name": last, "stem": stem, "suffix": suffix}.get(name)
    return Scalar(path.taints) if part is None else like(part, path)


def call_method(state: State, path: Value, name: str, call: Call) -> Value:
    """One of `METHODS`."""
    if name == "joinpath":
        return joined(state, [path, *call.args], call.site)
    if name == "is_absolute":
        return _starts_at_top(path)
    if name in _CONTENT and isinstance(path, Const):
        content = Scalar(path.taints)  # not a constant, or splitting it would split the path
        content.text = text_of(path)
        return content
    if not name.startswith("with_"):
        return path
    text, new = text_of(path), text_of(call.get(0) or Scalar())
    stem, suffix = posixpath.splitext(text)
    if name == "with_suffix":
        return like(stem + new, path)
    return like(posixpath.join(posixpath.dirname(text), new + suffix * (name == "with_stem")), path)


@handles("os.path", "join abspath realpath normpath expanduser expandvars relpath")
@handles("os", "fspath")
@handles("pathlib", "Path PurePath PosixPath WindowsPath")
def _path(machine: Machine, name: str, call: Call) -> Value:
    pieces = call.args[:1] if name == "relpath" else call.args
    if len(pieces) == 1 and isinstance(pieces[0], Data) and name.islower():
        return pieces[0]
    return joined(machine, pieces, call.site)


def _starts_at_top(path: Value | None) -> Value:
    if path is None or not (text := string(path)):
        return Scalar()
    return computed(text[0] == "/" or text[1:2] == ":", "is_absolute", path)


@handles("os.path", "isabs")
def _is_absolute(machine: Machine, name: str, call: Call) -> Value:
    return _starts_at_top(call.get(0))


@handles("glob", "glob iglob")
def _glob(machine: Machine, name: str, call: Call) -> Value:
    return matches(machine, call.get(0, "pathname")) or api.call_library(
        machine, f"glob.{name}", call
    )


def matches(machine: Machine, pattern: Value | None) -> Value | None:
    """What `clean_*.csv` or `clean/*.csv` finds, if a stage writes such a file."""
    text = path_of(pattern) or ""
    if not (pattern and re.fullmatch(r"[^*]*\w{3}[_/-]?\*\.\w+", text)):
        return None
    path = like(text.replace("*", text_of(Scalar())), pattern)
    return Seq([path], exact=False) if api.saved_at(machine, path) else None


@handles("os", "getcwd")
@handles("pathlib.Path", "cwd")
def _working_folder(machine: Machine, name: str, call: Call) -> Value:
    return Const(".")


@handles("os.path", "dirname basename split splitext")
def _part(machine: Machine, name: str, call: Call) -> Value:
    path = call.get(0) or Scalar()
    if isinstance(path, Table):
        return api.mix([path])
    if name == "splitext":
        return tuple_of(*(like(part, path) for part in posixpath.splitext(text_of(path))))
    folder, last = _parent(path), attribute(path, "name")
    return {"dirname": folder, "basename": last}.get(name) or tuple_of(folder, last)


@handles("shutil", "copy copy2 copyfile move")
@handles("os", "rename replace")
def copy(machine: Machine, name: str, call: Call) -> Value:
    return api.save(machine, call.get(1, "dst"), content_of(machine, call.get(0, "src")))


def edited(text: Value, call: Call) -> Value | None:
    """`text.replace(".csv", "_clean.csv")`, where the text is partly or wholly unknown."""
    old, new = string(call.get(0)), string(call.get(1))
    if len(call.args) != 2 or not old or new is None or not re.fullmatch(r"[\w-]*\.\w{1,7}", old):
        return None
    known = text_of(text)
    return like(known.replace(old, new) if old in known else known + new, text)


@handles("os.path", "exists isfile")
def exists(machine: Machine, name: str, call: Call) -> Value:
    """Known only for a file that the program has written."""
    return Const(True) if path_of(call.get(0, "path")) in machine.files else Scalar()


def content_of(machine: Machine, value: Value | None) -> Value:
    """What a buffer or a file holds, or the value itself if it stands for its own bytes."""
    if isinstance(value, Const | Scalar):
        return api.saved_at(machine, value) or Unknown()
    return value or Unknown()
