"""Parameters and their roles, and the one binder that reads a call's arguments by role.

A signature is written like Python's: `(a|x: data, size, replace=True, *, seed)`. Bars separate the
names that one parameter has had, and the word after a colon is its role.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

V = TypeVar("V")

UNKNOWN = object()
"""What a value reads as when it is no constant. It is true, as a passed option usually is."""

_PARAMETER = re.compile(r"(\w+(?:\|\w+)*)\s*(?::\s*(\w+))?\s*(?:=\s*(.+))?")


class Reader(Generic[V]):
    """How to look into a value. This one reads real objects; the interpreter has its own."""

    def constant(self, value: V) -> object:
        """A string, number, boolean or None, or else `UNKNOWN`."""
        return value if value is None or isinstance(value, str | int | float) else UNKNOWN

    def items(self, value: V) -> Sequence[V] | None:
        """The members of a list or tuple."""
        return value if isinstance(value, list | tuple) else None

    def is_tuple(self, value: V) -> bool:
        return isinstance(value, tuple)

    def entries(self, value: V) -> Mapping[Any, V]:
        """The members of a dictionary; none for anything else."""
        return value if isinstance(value, dict) else {}


REAL: Reader[Any] = Reader()


class FormalParameter(NamedTuple):
    names: tuple[str, ...]
    position: int | None
    """None if it can only be passed by name."""
    default: object = None


class Signature(NamedTuple):
    roles: Mapping[str, FormalParameter]
    """A parameter that plays no listed role is filed under its first name."""

    def bind(
        self, args: Sequence[V], kwargs: Mapping[str, V], reader: Reader[V] = REAL
    ) -> Arguments[V]:
        """`args` leave out `self`. A frame's variables, all by name, will do as `kwargs`."""
        return Arguments(self, args, kwargs, reader)


class Arguments(Generic[V]):
    """The arguments of one call. Passing None counts as leaving an argument out."""

    __slots__ = ("args", "kwargs", "reader", "signature")

    def __init__(
        self, signature: Signature, args: Sequence[V], kwargs: Mapping[str, V], reader: Reader[V]
    ) -> None:
        self.signature, self.args, self.kwargs, self.reader = signature, args, kwargs, reader

    def get(self, role: str) -> V | None:
        """What was passed in this role. A word that is no role is taken as a parameter's name."""
        names, position, _ = self.signature.roles.get(role) or ((role,), None, None)
        if position is not None and position < len(self.args):
            if self.reader.constant(value := self.args[position]) is not None:
                return value
        for name in names:
            if name in self.kwargs and self.reader.constant(self.kwargs[name]) is not None:
                return self.kwargs[name]
        return None

    def constant(self, role: str) -> object:
        """The constant that was passed, the default if nothing was, or `UNKNOWN`."""
        if (value := self.get(role)) is not None:
            return self.reader.constant(value)
        parameter = self.signature.roles.get(role)
        return parameter.default if parameter else None

    def by_name(self) -> dict[str, V]:
        """Every argument whose name is known, including those passed by position."""
        named = {
            parameter.names[0]: self.args[parameter.position]
            for parameter in self.signature.roles.values()
            if parameter.position is not None and parameter.position < len(self.args)
        }
        return {**named, **self.kwargs}


@cache
def parse_signature(text: str, usual: str = "") -> Signature:
    """Read what stands between the brackets. Raises ValueError if it is malformed.

    `usual` is the signature that such calls have as a rule. It lends its roles to parameters of
    the same name, and its other roles can still be passed by name.
    """
    inherited = parse_signature(usual).roles if usual else {}
    role_named = {name: role for role, parameter in inherited.items() for name in parameter.names}
    roles = {role: parameter._replace(position=None) for role, parameter in inherited.items()}
    positional = True
    for position, piece in enumerate(filter(None, map(str.strip, text.split(",")))):
        if piece.startswith("*"):
            positional = False
            continue
        if not (match := _PARAMETER.fullmatch(piece)):
            raise ValueError(
                f"`{piece}` is not a parameter; write `name`, `name: role` or `name=1`"
            )
        names = tuple(match[1].split("|"))
        role = match[2] or role_named.get(names[0], names[0])
        earlier = inherited.get(role) or FormalParameter((), None)
        roles[role] = FormalParameter(
            tuple(dict.fromkeys(names + earlier.names)),
            position if positional else None,
            parse_constant(match[3]) if match[3] else earlier.default,
        )
    return Signature(roles)


def parse_constant(text: str) -> object:
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError) as error:
        raise ValueError(f"`{text}` is not a number, a quoted string, True or False") from error
