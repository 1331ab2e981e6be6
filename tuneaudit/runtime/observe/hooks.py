"""Finds the functions to watch: in the modules and classes that exist, and in those made later.

Nothing is watched until the program has imported numpy, which the adapters need. A program that
sets `OMP_NUM_THREADS` before that import must still get what it asked for.
"""

import builtins
import inspect
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from itertools import chain
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Protocol

from tuneaudit.runtime.adapters import ADAPTERS
from tuneaudit.runtime.observe.frames import is_users
from tuneaudit.runtime.observe.targets import HotTarget, Target, Targets, WatchedFunction
from tuneaudit.runtime.observe.trampoline import PREFIX, Enter, Trampoline, parameter_names
from tuneaudit.runtime.shadowing import own_imports

_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_METHODS = frozenset(
    {"fit", "partial_fit", "fit_transform", "fit_resample", "transform", "score", "split"}
    | {"predict", "predict_proba"}
)


class Listener(Protocol):
    def entry(self, target: Target | HotTarget, function: WatchedFunction) -> Enter: ...
    def imported(self, name: str) -> None: ...
    def failed(self, error: Exception) -> None: ...


class Hooks:
    """`start` and `stop` are called in pairs. Between audits, no function is changed."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.users = 0
        self.lock = threading.RLock()
        self.starting = threading.RLock()
        self._importer = Trampoline(
            import_module("importlib._bootstrap")._load_unlocked, lambda _: self
        )
        self._builder = _ClassBuilder(self._examine_safely)
        self._trampolines: dict[FunctionType, Trampoline] = {}
        self._classes: dict[int, weakref.ref[type]] = {}
        """Those that have been examined, by address."""
        self._own_classes: set[int] = set()
        """The addresses of those with methods of the user's, which each audit watches anew."""
        self._passing: list[FunctionType] = []
        """The watched functions that are the user's, or that a setting names. None is kept."""
        self._waiting: defaultdict[str, dict[str, Target | HotTarget]] = defaultdict(dict)
        """Targets by the module that is yet to be imported."""
        self._adapters: dict[str, ModuleType] = {}
        self._taught: dict[str, str] = {}
        self._taught_paths: set[tuple[str, str]] = set()
        self._ready = False

    def start(self, functions: Mapping[str, str] = {}) -> None:
        """`functions` is the setting of that name."""
        with self.starting:  # A second thread must wait until the first has found every target.
            self._start(functions)

    def _start(self, functions: Mapping[str, str]) -> None:
        with self.lock:
            self.users += 1
            self._taught |= functions
            if self.users == 1:
                for trampoline in (self._importer, *self._trampolines.values()):
                    trampoline.install()
                self._builder.install()
            if self.users > 1 and not functions:
                return
        self._catch_up()

    def stop(self) -> None:
        with self.lock:
            self.users -= 1
            if self.users:
                return
            self._builder.remove()
            for trampoline in (self._importer, *self._trampolines.values()):
                trampoline.remove()
            while self._passing:
                self._trampolines.pop(self._passing.pop(), None)
            while self._own_classes:
                self._classes.pop(self._own_classes.pop(), None)
            while self._taught_paths:
                module, path = self._taught_paths.pop()
                self._waiting.get(module, {}).pop(path, None)
            self._taught, self._ready = {}, False

    def returned(self, module: Any) -> Any:
        """A module has been imported."""
        name = getattr(module, "__name__", "") if type(module) is ModuleType else ""
        if not self._ready:
            if name == "numpy":
                self._catch_up()
        elif name and name.partition(".")[0] not in sys.stdlib_module_names:
            try:
                self._adapt(name)
                for value in list(vars(module).values()):
                    if issubclass(type(value), type):
                        self._examine(value)
            except Exception as error:
                self.listener.failed(error)
        self.listener.imported(name)
        return module

    def unwound(self) -> None:
        """An import has failed."""

    def _catch_up(self) -> None:
        if not hasattr(sys.modules.get("numpy"), "ndarray"):
            return
        try:
            general = self._adapter("general")
            self._ready = True
            for name in list(self._waiting.keys() | ADAPTERS):
                if _is_imported(name):
                    self._adapt(name)
            self._expect(general.taught(self._taught), passing=True)
            classes = _all_classes()
            for address in classes.keys() - self._classes.keys():
                self._examine(classes[address])
        except Exception as error:
            self.listener.failed(error)

    def _adapter(self, name: str) -> ModuleType:
        if name not in self._adapters:
            with own_imports():
                adapter = import_module(f"tuneaudit.runtime.adapters.{name}")
            if self._adapters.setdefault(name, adapter) is adapter:
                self._expect(adapter.TARGETS)
        return self._adapters[name]

    def _adapt(self, module: str) -> None:
        if module in ADAPTERS:
            self._adapter(module)
        for path, target in self._waiting.pop(module, {}).items():
            self._watch_path(module, path, target)

    def _expect(self, targets: Targets, *, passing: bool = False) -> None:
        for name, target in targets.items():
            module, _, path = name.partition(":")
            if passing:
                self._taught_paths.add((module, path))
            if _is_imported(module):
                self._watch_path(module, path, target)
            else:
                self._waiting[module][path] = target

    def _watch_path(self, module: str, path: str, target: Target | HotTarget) -> None:
        owner: object = sys.modules[module]
        *owners, last = path.split(".")
        for name in owners:
            owner = inspect.getattr_static(owner, name, None)
        if last == "*":
            found = list(vars(owner).values())
        else:
            found = [inspect.getattr_static(owner, last, None)]
        for exported in found:
            self._watch(exported, target, passing=(module, path) in self._taught_paths)

    def _examine_safely(self, kind: object) -> None:
        try:
            if self._ready and isinstance(kind, type):
                self._examine(kind)
        except Exception as error:
            self.listener.failed(error)

    def _examine(self, kind: type) -> None:
        if id(kind) in self._classes:
            return
        self._classes[id(kind)] = weakref.ref(kind, partial(self._classes.pop, id(kind)))
        package = str(vars(kind).get("__module__")).partition(".")[0]
        adapter = self._adapter(package if package in ADAPTERS else "general")
        methods = getattr(adapter, "methods_of", self._adapters["general"].methods_of)(kind)
        for base in kind.__mro__ if methods else ():
            for name in methods.keys() & vars(base).keys():
                if self._watch(vars(base)[name], methods[name]):
                    self._own_classes.add(id(kind))

    def _watch(self, exported: Any, target: Target | HotTarget, *, passing: bool = False) -> bool:
        """Gives whether the function is watched for this audit only."""
        function = _function_of(exported, isinstance(target, Target) and target.outermost)
        if function is None:
            return False
        with self.lock:
            if function in self._trampolines or not self.users:
                return function in self._passing
            code = function.__code__
            accepts = target.accepts if isinstance(target, Target) else None
            names = parameter_names(code)
            if code.co_flags & _ASYNC or code.co_filename.startswith(PREFIX):
                return False
            if accepts and not accepts(code):
                return False
            enter = self.listener.entry(
                target, WatchedFunction(exported, function.__name__, code, names)
            )
            self._trampolines[function] = trampoline = Trampoline(function, enter)
            trampoline.install()
            if passing := passing or is_users[code.co_filename]:
                self._passing.append(function)
            return passing


def _is_imported(name: str) -> bool:
    module = sys.modules.get(name)
    spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
    return isinstance(module, ModuleType) and not getattr(spec, "_initializing", False)


def _function_of(exported: Any, outermost: bool) -> FunctionType | None:
    """The Python function behind a method, a property or a decorated function."""
    found = None
    layer = exported.fget if isinstance(exported, property) else exported
    while layer is not None and not isinstance(layer, type | ModuleType):
        if isinstance(layer, FunctionType):
            found = layer
            if outermost:
                break
        if isinstance(layer, classmethod | staticmethod):
            layer = layer.__func__
        else:
            layer = inspect.getattr_static(layer, "__wrapped__", None)
    return found


def _all_classes() -> dict[int, type]:
    """By address."""
    found: dict[int, type] = {}
    level: list[type] = [object]
    while level:
        below: list[type] = list(chain.from_iterable(map(type.__subclasses__, level)))
        by_address = dict(zip(map(id, below), below, strict=True))
        level = list(map(by_address.__getitem__, by_address.keys() - found.keys()))
        found |= by_address
    return found


class _ClassBuilder:
    """Stands in for `__build_class__`, to see the estimators that the user's code defines.

    For any other class it steps aside before the call, because metaclasses look at the frame
    that calls them.
    """

    def __init__(self, examine: Callable[[object], None]) -> None:
        self.examine = examine
        self.original: Any = None

    def install(self) -> None:
        if builtins.__build_class__ is not self:
            self.original, builtins.__build_class__ = builtins.__build_class__, self

    def remove(self) -> None:
        if builtins.__build_class__ is self:
            builtins.__build_class__ = self.original

    @property
    def __call__(self) -> Any:
        return self._build if _defines_estimator(sys._getframe(1)) else self.original

    def _build(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            kind = self.original(*args, **kwargs)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        self.examine(kind)
        return kind


def _defines_estimator(frame: FrameType) -> bool:
    """Whether the class statement that the frame is running has an estimator's methods."""
    if not is_users[frame.f_code.co_filename]:
        return False
    line = frame.f_lineno
    bodies = (c for c in frame.f_code.co_consts if isinstance(c, CodeType))
    begun = [body for body in bodies if body.co_firstlineno <= line]
    return bool(begun) and not _METHODS.isdisjoint(begun[-1].co_names)
