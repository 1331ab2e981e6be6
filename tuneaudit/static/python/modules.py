"""Imports, and magics that run other code. Only first-party modules are read."""

from fnmatch import fnmatchcase
from pathlib import Path

import libcst as cst

from tuneaudit.libraries.frameworks import PYTHON_MAGICS
from tuneaudit.libraries.table import is_library
from tuneaudit.static.constants import string
from tuneaudit.static.placeholders import text_of, wildcards
from tuneaudit.static.python.definitions import Cursor, Module
from tuneaudit.static.python.handlers import adapted_names, external
from tuneaudit.static.python.joins import MAX_ALTERNATIVES, join_all
from tuneaudit.static.python.machine import Jump, Machine, executes
from tuneaudit.static.python.scopes import Frame, Scope
from tuneaudit.static.sources.parsing import ParsedFile, parse_snippet
from tuneaudit.static.state import Call
from tuneaudit.static.values import Const, External, Scalar, Unknown, Value

MAX_IMPORT_DEPTH = 100


def run_file(machine: Machine, file: ParsedFile) -> None:
    """Read a file's statements in the current scope."""
    machine.scope.names["__file__"] = Const(str(file.path))
    for unit in file.units:
        for statement in unit.body:
            machine.cursor = Cursor(unit, statement)
            machine.execute([statement])


def module_at(machine: Machine, path: Path) -> Module:
    if path not in machine.modules:
        machine.modules[path] = module = Module(Scope(path))
        module.scope.names["__name__"] = Const(path.stem)
        if machine.importing >= MAX_IMPORT_DEPTH:
            reason = f"imports are nested more than {MAX_IMPORT_DEPTH} deep"
            machine.cut_short.setdefault(reason, machine.site(machine.cursor.statement))
        elif path.suffix and (file := machine.project.load(path)):
            machine.importing += 1
            with machine.inside(module.scope, Frame()):
                machine.context = machine.context._replace(loops=(), calls=())
                run_file(machine, file)
            machine.importing -= 1
    return machine.modules[path]


def _import(machine: Machine, name: str, level: int = 0) -> Value:
    if level or not is_library(name):
        path = machine.project.resolve(machine.scope.path, name, level)
        for folder in () if level else machine.import_path:
            path = path or machine.project.resolve(folder / "__main__.py", name, 1)
        if path and (path != machine.scope.path or level):
            return module_at(machine, path)
    return External(name)


def named(machine: Machine, text: str) -> Value:
    """The module that a string names. If part of its last name is unknown, each one that fits."""
    name = text.lstrip(".")
    level = len(text) - len(name)
    if "\0" not in name:
        return _import(machine, name, level)
    package, _, last = name.rpartition(".")
    pattern = wildcards(last)
    parent = _import(machine, package, level) if package and "\0" not in package else None
    if isinstance(parent, Module):
        folder = parent.scope.path.parent if parent.scope.path.suffix else parent.scope.path
    elif not package and pattern != "*":
        folder = machine.scope.path.parent
    else:
        return Unknown()
    paths = [p for p in machine.project.listing(folder) if p.suffix == ".py" and p.name[0] != "_"]
    fitting = [path for path in paths if fnmatchcase(path.stem, pattern)][:MAX_ALTERNATIVES]
    return join_all([module_at(machine, path) for path in fitting])


def loaded(machine: Machine, name: Value) -> Value:
    """`sys.modules[name]`."""
    own = machine.scope.module
    return Module(own) if name is own.names.get("__name__") else named(machine, text_of(name))


def located(machine: Machine, dotted: str) -> Value:
    """What a string such as `package.module.Class` names."""
    module, _, name = dotted.replace(":", ".").rpartition(".")
    found = named(machine, module or "builtins")
    return member(machine, found, name) if isinstance(found, Module) else External(dotted)


def member(machine: Machine, module: Module, name: str) -> Value:
    if found := module.scope.names.get(name):
        return found
    path = module.scope.path
    package = path / "__init__.py" if not path.suffix else path
    if package.name == "__init__.py" and (child := machine.project.resolve(package, name, 1)):
        return module_at(machine, child)
    return Unknown()


def _dotted(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


@executes(cst.Import)
def _plain(machine: Machine, node: cst.Import) -> Jump | None:
    for alias in node.names:
        name = _dotted(alias.name)
        if alias.asname:
            machine.scope.bind(_dotted(alias.asname.name), _import(machine, name))
        else:
            package = name.partition(".")[0]
            machine.scope.bind(package, _import(machine, package))
    return None


@executes(cst.ImportFrom)
def _from(machine: Machine, node: cst.ImportFrom) -> Jump | None:
    module = _import(machine, _dotted(node.module), len(node.relative))
    if isinstance(node.names, cst.ImportStar):
        for name in adapted_names(module.dotted) if isinstance(module, External) else ():
            machine.scope.bind(name, External(f"{_dotted(node.module)}.{name}"))
        for name, value in list(module.scope.names.items()) if isinstance(module, Module) else ():
            if not name.startswith("_"):
                machine.scope.bind(name, value)
        return None
    for alias in node.names:
        name = _dotted(alias.name)
        if isinstance(module, Module):
            value = member(machine, module, name)
        else:
            value = external(machine, f"{_dotted(node.module) or '.'}.{name}")
        machine.scope.bind(_dotted(alias.asname.name) if alias.asname else name, value)
    return None


def _run(machine: Machine, argument: str) -> None:
    """`%run other.ipynb` reads the other file into this one's names."""
    words = argument.replace('"', " ").replace("'", " ").split()
    base = machine.scope.path.parent
    for path in (base / f"{words[0]}{suffix}" for suffix in ("", ".py", ".ipynb") if words):
        if path.suffix in (".py", ".ipynb") and (file := machine.project.load(path)):
            if file.path != machine.path and file.path not in machine.modules:
                machine.modules[file.path] = Module(machine.scope)
                with machine.inside(machine.scope):
                    run_file(machine, file)
            return


def magic(machine: Machine, name: str, call: Call) -> Value:
    """`get_ipython().run_cell_magic(...)` and its like, in a script exported from a notebook."""
    command, *rest = [string(value) or "" for value in call.args] or [""]
    if name == "magic":
        command, _, line = command.partition(" ")
        rest = [line]
    if command == "run" and rest:
        _run(machine, rest[0])
    elif command in PYTHON_MAGICS and rest and (statements := parse_snippet(rest[-1])):
        cursor = machine.cursor
        machine.cursor = cursor._replace(pinned=call.site)
        machine.execute(statements)
        machine.cursor = cursor
    return Scalar()
