"""The register of library calls and constants that the semantics of Python carry out themselves."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TypeVar

from tuneaudit.libraries.frameworks import ADAPTERS
from tuneaudit.static.python.definitions import Function
from tuneaudit.static.python.machine import Machine
from tuneaudit.static.state import Call
from tuneaudit.static.values import External, Seq, Value

Handler = Callable[[Machine, str, Call], Value]
"""Takes the last part of the called name."""
Decorator = Callable[[Machine, Call, Function], None]
"""Takes the decorator's own arguments, and changes the function in place."""

HANDLERS: dict[str, Handler] = {}
DECORATORS: dict[str, Decorator] = {}
CONSTANTS: dict[str, Callable[[Machine], Value]] = {}
H = TypeVar("H")


def _registrar(table: dict[str, H], module: str, names: str) -> Callable[[H], H]:
    def register(handler: H) -> H:
        table.update({f"{module}.{name}": handler for name in names.split()})
        return handler

    return register


def handles(module: str, names: str) -> Callable[[Handler], Handler]:
    return _registrar(HANDLERS, module, names)


def decorates(module: str, names: str) -> Callable[[Decorator], Decorator]:
    return _registrar(DECORATORS, module, names)


def registered(table: Mapping[str, H], dotted: str) -> H | None:
    """The handler of a name. An adapter is loaded when its library is first used.

    Frameworks export one thing from several modules, so for them `package.name` also matches.
    """
    package = dotted.partition(".")[0]
    if package not in ADAPTERS:
        return table.get(dotted)
    import_module(f"tuneaudit.static.python.adapters.{ADAPTERS[package]}")
    return table.get(dotted) or table.get(f"{package}.{dotted.rpartition('.')[2]}")


def adapted_names(module: str) -> list[str]:
    """The names that an adapter handles, which `from module import *` may bind."""
    package = module.partition(".")[0]
    if package not in ADAPTERS:
        return []
    registered(HANDLERS, module)
    return [name for owner, _, name in (d.partition(".") for d in HANDLERS) if owner == package]


def external(machine: Machine, dotted: str) -> Value:
    """A name in a library."""
    constant = registered(CONSTANTS, dotted)
    return constant(machine) if constant else External(dotted)


def first_argument(call: Call) -> Value:
    return call.get(0, "iterable") or Seq([])
