"""Runs a script, a module or a notebook in this process, as Python or Jupyter would."""

import atexit
import builtins
import importlib.machinery
import importlib.util
import inspect
import os
import runpy
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tuneaudit.runtime import cells
from tuneaudit.runtime.observe.frames import claim, is_users
from tuneaudit.runtime.shadowing import put_first_on_path
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.reading import Cell, decode, read_bytes


class CannotRun(Exception):
    pass


class CellFailed(Exception):
    """A notebook's cell raised `error`, and IPython has shown it."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Runnable(NamedTuple):
    path: Path
    cells: tuple[Cell, ...]
    """As they were at the start, since a long run can outlast an edit."""
    start: Callable[[], object]


def from_file(given: str, arguments: Sequence[str]) -> Runnable:
    path = Path(os.path.abspath(given))
    if path.is_dir() and (path / "__main__.py").is_file():
        path /= "__main__.py"
    code = _read(path)
    sys.argv[:] = [given, *arguments]
    put_first_on_path(str(path.resolve().parent))
    claim(str(path))
    if path.suffix != ".ipynb":
        return Runnable(path, code, partial(_run_script, path))
    if not code:
        raise CannotRun(f"{given} has no Python code to run")
    if importlib.util.find_spec("IPython") is None:
        raise CannotRun("running a notebook needs IPython: pip install ipython")
    return Runnable(path, code, partial(_run_notebook, path, code))


def from_module(name: str, arguments: Sequence[str]) -> Runnable:
    sys.argv[:] = ["-m", *arguments]
    put_first_on_path(os.getcwd())
    path = _find(name)
    claim(f"{path.parent}{os.sep}" if "." in name or path.stem == "__main__" else str(path))
    return Runnable(path, _read(path), partial(_run_module, name))


def _find(name: str) -> Path:
    """Without importing the packages around it, whose code must run under the guard."""
    top, *rest = name.split(".")
    spec = None
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(top)
    for part in (*rest, "__main__"):
        if spec and spec.submodule_search_locations:
            spec = importlib.machinery.PathFinder.find_spec(
                part, list(spec.submodule_search_locations)
            )
        elif part != "__main__":
            spec = None
    if spec is None or not spec.origin or not spec.origin.endswith(".py"):
        raise CannotRun(f"there is no module `{name}` with source code to run")
    return Path(spec.origin)


def _read(path: Path) -> tuple[Cell, ...]:
    try:
        return decode(path, read_bytes(path)).cells
    except Unreadable as problem:
        raise CannotRun(f"cannot run {path.name}: {problem.cause}") from None


def _new_main() -> dict[str, Any]:
    """A `__main__` that outlives the last line, for the threads and exit hooks that pickle."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    # The frames of this command must not count against the program's depth.
    sys.setrecursionlimit(sys.getrecursionlimit() + len(inspect.stack(0)))
    vars(main).update(__builtins__=builtins, __annotations__={})
    return vars(main)


def _run_script(path: Path) -> None:
    names, loader = _new_main(), importlib.machinery.SourceFileLoader("__main__", str(path))
    names.update(__file__=str(path), __cached__=None, __loader__=loader)
    exec(loader.source_to_code(path.read_bytes(), str(path)), names)


def _run_module(name: str) -> None:
    _new_main()
    runpy._run_module_as_main(name)  # type: ignore[attr-defined]


def _run_notebook(path: Path, code: tuple[Cell, ...]) -> None:
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    class Headless(InteractiveShell):
        def enable_gui(self, gui: object = None) -> None:
            """`%matplotlib inline` asks for an event loop, and there is nothing to show."""

    os.chdir(path.parent)  # Jupyter starts a kernel in its notebook's folder.
    os.environ.setdefault("MPLBACKEND", "Agg")
    config = Config({"HistoryManager": {"enabled": False}})
    if not sys.stdout.isatty():
        config.InteractiveShell.colors = "nocolor"
    shell: Any = Headless.instance(config=config)
    atexit.unregister(shell.atexit_operations)  # It would drop the cells before the report.
    cells.name_cells(shell, str(path), [cell.number for cell in code])
    for cell in code:
        result = shell.run_cell(cell.code if cell.code.strip() else "pass", store_history=True)
        if error := result.error_before_exec or result.error_in_exec:
            raise CellFailed(error)


def finish(program: Runnable) -> tuple[int, BaseException | None]:
    """Runs it to its very end, as Python would. Gives the exit status, and what ended it."""
    outcome = _run(program)
    with suppress(KeyboardInterrupt):
        threading._shutdown()  # type: ignore[attr-defined]  # Waits for the program's threads.
    atexit._run_exitfuncs()
    # The report may import modules that register for this.
    threading._SHUTTING_DOWN = False  # type: ignore[attr-defined]
    return outcome


def _run(program: Runnable) -> tuple[int, BaseException | None]:
    try:
        program.start()
    except CellFailed as failure:
        return _status(failure.error), failure.error
    except SystemExit as stop:
        if stop.code is not None and not isinstance(stop.code, int):
            print(stop.code, file=sys.stderr)
        return _status(stop), stop
    except BaseException as error:
        trace = error.__traceback__
        while trace and not is_users[trace.tb_frame.f_code.co_filename]:
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return _status(error), error
    return 0, None


def _status(error: BaseException) -> int:
    match error:
        case SystemExit(code=None | int() as code):
            return code or 0
        case KeyboardInterrupt():
            return 130
    return 1
