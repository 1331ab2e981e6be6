"""Making constants, and reading them out of values. A reader gives None for what is not known."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from tuneaudit.static.values import Const, Dict, Formula, Numbers, Seq, Value

if TYPE_CHECKING:
    pass


def default(value: Value, option: Hashable) -> Value:
    """`value` as the default of a setting."""
    if not isinstance(value, Const):
        return value
    result = Const(value.value).tainted(value.taints)
    result.option = option
    return result


def computed(result: str | float | bool | None, operator: str, *operands: Value) -> Const:
    """A constant that is computed from others. It is a default if one of them is."""
    found = Const(result)
    for operand in operands:
        found.taints |= operand.taints
        if type(operand) is Const and operand.option is not None:
            found.option = Formula.of(operator, *operands)
    return found


def certain(value: Value) -> bool:
    """Whether the value is the same constant in every run."""
    return type(value) is Const and value.option is None


def literal(value: Value | None) -> str | float | bool | None:
    return value.value if type(value) is Const else None


def string(value: Value | None) -> str | None:
    return value.value if type(value) is Const and type(value.value) is str else None


def number(value: Value | None) -> float | None:
    found = literal(value)
    return found if isinstance(found, int | float) and not isinstance(found, bool) else None


def absent(value: Value | None) -> bool:
    """Whether an argument was left out, or passed as None."""
    return value is None or (type(value) is Const and value.value is None)


def given(value: Value | None) -> bool:
    """Whether an argument was passed, as anything but None, False or zero."""
    return value is not None and (type(value) is not Const or bool(value.value))


def strings(value: Value | None) -> list[str] | None:
    """The string, or all the strings of a list, if they are known."""
    items = value.items if isinstance(value, Seq) and value.exact else [value]
    found = [text for item in items if (text := string(item)) is not None]
    return found if len(found) == len(items) else None


def length(value: Value) -> int | None:
    match value:
        case Seq():
            return len(value.items) if value.exact else value.size
        case Dict() if not value.others:
            return len(value.entries)
        case Numbers() if value.values is not None:
            return len(value.values)
    return None
