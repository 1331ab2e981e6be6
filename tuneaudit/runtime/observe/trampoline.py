"""Reports the calls of one Python function, by giving it other code for a while.

The function object stays the same, so names that were imported earlier see the change, pickles
refer to it as before, and its signature is kept. Code that is not watched pays nothing.
"""

import ast
import linecache
from collections.abc import Callable
from functools import cache
from inspect import CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import CodeType, FunctionType
from typing import Any, Protocol

PREFIX = "<importlib._bootstrap: tuneaudit>"
"""Starts the file name of a trampoline. `warnings` and `logging` step over the frames of a file
that is named so, as they do over those of an import, and coverage.py leaves it alone."""

_STARS = CO_VARARGS | CO_VARKEYWORDS
_CALLS = """
result = "ORIGINAL".__call__({passed})
"""
_YIELDS = """
for result in "ORIGINAL".__call__({passed}):
    if call:
        call.yielded(result)
    yield result
result = None
"""
_TEMPLATE = """
def outer({free}):
    def trampoline({parameters}):
        if 0:
            ({free})
        call = "LISTENER".enter(({parameters}))
        try:
            {body}
        except BaseException as error:
            error.__traceback__ = error.__traceback__.tb_next
            if call:
                call.unwound()
            raise
        return call.returned(result) if call else result
"""


class PendingCall(Protocol):
    """Is told how a call ends. That of a generator also needs `yielded(value)`."""

    def returned(self, result: Any) -> Any:
        """Gives the value that the caller gets."""

    def unwound(self) -> None: ...


Enter = Callable[[tuple[Any, ...]], PendingCall | None]
"""Is given the value of each parameter, with `*args` and `**kwargs` last."""


class _EntryHook:
    __slots__ = ("enter",)

    def __init__(self, enter: Enter) -> None:
        self.enter = enter

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle copies the code of a script's classes. The copy must not need tuneaudit."""
        return type, ("Unwatched", (), {"enter": callable})


def parameter_names(code: CodeType) -> tuple[str, ...]:
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & _STARS).bit_count()
    return code.co_varnames[:count]


@cache
def _template(parameters: int, free: int, generator: bool) -> CodeType:
    names = [f"p{n}," for n in range(parameters)]
    # The first argument is handed over, not shared: pandas counts the references to `self`.
    passed = " ".join(["(p0, p0 := None)[0],", *names[1:]] if names else [])
    body = (_YIELDS if generator else _CALLS).strip().replace("\n", "\n" + " " * 12)
    text = _TEMPLATE.format(
        free=" ".join(f"f{n}," for n in range(free)),
        parameters=" ".join(names),
        body=body.format(passed=passed),
    )
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "__call__":
            # The compiler objects to a call of a constant, but not to one that it folds away.
            constant = node.func.value  # type: ignore[attr-defined]
            node.func = ast.BoolOp(ast.Or(), [ast.Constant(None), constant])
    code = compile(ast.fix_missing_locations(tree), PREFIX, "exec", dont_inherit=True)
    while inner := [each for each in code.co_consts if isinstance(each, CodeType)]:
        code = inner[0]
    return code


class Trampoline:
    """Stands between one function and its callers, from `install` until `remove`.

    The function must not be asynchronous.
    """

    def __init__(self, function: FunctionType, enter: Enter) -> None:
        self.function, self.original = function, function.__code__
        code, names = self.original, parameter_names(self.original)
        # The copy takes every parameter by position, so one template serves any signature.
        flat = code.replace(
            co_argcount=len(names),
            co_posonlyargcount=0,
            co_kwonlyargcount=0,
            co_flags=code.co_flags & ~_STARS,
        )
        copy = FunctionType(flat, function.__globals__, None, None, function.__closure__)
        constants = {"ORIGINAL": copy, "LISTENER": _EntryHook(enter)}
        template = _template(len(names), len(code.co_freevars), bool(code.co_flags & CO_GENERATOR))
        self.code = template.replace(
            co_argcount=code.co_argcount,
            co_posonlyargcount=code.co_posonlyargcount,
            co_kwonlyargcount=code.co_kwonlyargcount,
            co_flags=template.co_flags | code.co_flags & _STARS,
            co_varnames=(*names, *(f".{name}" for name in template.co_varnames[len(names) :])),
            co_freevars=code.co_freevars,
            co_consts=tuple(constants.get(each, each) for each in template.co_consts),
            co_name=code.co_name,
            co_qualname=code.co_qualname,
            co_filename=PREFIX + code.co_filename,
            co_firstlineno=code.co_firstlineno,
        )
        # `inspect.getsource` asks the module's loader, and a notebook's cell has none.
        if lines := linecache.cache.get(code.co_filename, ())[2:3]:
            linecache.cache[self.code.co_filename] = 0, None, lines[0], self.code.co_filename

    def install(self) -> None:
        if self.function.__code__ is self.original:
            self.function.__code__ = self.code

    def remove(self) -> None:
        if self.function.__code__ is self.code:
            self.function.__code__ = self.original
