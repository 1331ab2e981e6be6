"""Tells the user's frames from those of libraries, and where each of them stands."""

import os
import sys
import sysconfig
from itertools import islice
from types import CodeType, FrameType

from tuneaudit.libraries.objects import CALLERS, SELF_CONTAINED
from tuneaudit.runtime.observe.trampoline import PREFIX
from tuneaudit.runtime.recent import Memo, Recent
from tuneaudit.runtime.records import CodePosition

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_LIBRARY_ROOTS = (
    "<frozen ",
    PREFIX,
    _PACKAGE + os.sep,
    os.path.dirname(os.__file__) + os.sep,
    os.path.join(sysconfig.get_path("scripts"), ""),
)
_WRAPPERS = frozenset({"wrapper", "wrapped", "inner_f", "__call__", "split", "_split"})
_DECORATORS = frozenset({"wrapper", "inner_f"})


_claimed: list[str] = []


@Memo
def is_users(filename: str) -> bool:
    installed = filename.startswith(_LIBRARY_ROOTS) or any(p in filename for p in _INSTALLED)
    # A library may also be built from a checkout, or lie on PYTHONPATH.
    homes = (home for name in CALLERS for home in getattr(sys.modules.get(name), "__path__", ()))
    installed = installed or filename.startswith(tuple(os.path.join(home, "") for home in homes))
    return not installed or filename.startswith(tuple(_claimed))


_places: Recent[tuple[int, int], tuple[CodeType, CodePosition]] = Recent(4096)


def claim(path: str) -> None:
    """Count files under `path` as the user's, even if they are installed."""
    _claimed.append(path)
    is_users.clear()


def claim_package_of(frame: FrameType) -> None:
    """Code that starts an audit is the user's, even if it is installed."""
    if not is_users[frame.f_code.co_filename]:
        package = sys.modules.get(module_of(frame).partition(".")[0])
        homes = [os.path.join(home, "") for home in getattr(package, "__path__", ())]
        for path in homes or [frame.f_code.co_filename]:
            claim(path)


def _place(frame: FrameType) -> CodePosition:
    code = frame.f_code
    # Code objects compare by value, so the key is the address, and the entry keeps it taken.
    key = id(code), frame.f_lasti
    row, end_row, column, end_column = next(islice(code.co_positions(), frame.f_lasti // 2, None))
    row = row or frame.f_lineno or 1
    place = CodePosition(code.co_filename, row, column or 0, end_row or row, end_column or 0)
    return _places.put(key, (code, place))[1]


def user_places(frame: FrameType | None, stop: FrameType | None = None) -> tuple[CodePosition, ...]:
    """Where the user's frames stand, from the outermost after `stop` down to `frame`."""
    places: tuple[CodePosition, ...] = ()
    while frame is not None and frame is not stop:
        code = frame.f_code
        if is_users[code.co_filename]:
            known = _places.get((id(code), frame.f_lasti))
            places = (known[1] if known else _place(frame), *places)
        frame = frame.f_back
    return places


def here() -> tuple[CodePosition, ...]:
    return user_places(sys._getframe())


def user_variables() -> dict[str, object]:
    """The variables of the user's running code. Of two with one name, the inner one."""
    found: dict[str, object] = {}
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if is_users[frame.f_code.co_filename]:
            for name, value in (*frame.f_locals.items(), *frame.f_globals.items()):
                if isinstance(name, str) and not name.startswith("_"):
                    found.setdefault(name, value)
        frame = frame.f_back
    return found


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def called_by_user(frame: FrameType) -> bool:
    """Whether nothing but decorators lies between the user's code and this frame."""
    caller = frame.f_back
    while caller is not None and caller.f_code.co_name in _DECORATORS:
        caller = caller.f_back
    return caller is not None and is_users[caller.f_code.co_filename]


def is_users_call() -> bool:
    """In a hot target's `enter`: whether the user's own code called the watched function."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return called_by_user(frame)


def is_library_internal(frame: FrameType) -> bool:
    """Whether a library makes this call for its own ends, as when a plot fits an encoder."""
    caller, name = frame.f_back, frame.f_code.co_name
    while caller is not None and not is_users[caller.f_code.co_filename]:
        code = caller.f_code
        forwards = (
            code.co_name in _WRAPPERS or name in code.co_name or "Pipeline." in code.co_qualname
        )
        if not forwards and module_of(caller).startswith(SELF_CONTAINED):
            return True
        caller = caller.f_back
    return False
