"""String literals and formatting, which matter for paths, column names and the labels of scores."""

import re
from collections.abc import Sequence
from string import Formatter

import libcst as cst

from tuneaudit.static.constants import computed, number, string
from tuneaudit.static.data import api
from tuneaudit.static.placeholders import text_of
from tuneaudit.static.python.machine import Machine, evaluates
from tuneaudit.static.state import Call, State
from tuneaudit.static.taints import BestScore, WinningScore, only, without
from tuneaudit.static.values import Const, Data, Dict, Rank, Scalar, Seq, Value, tuple_of
from tuneaudit.workflow.events import Resample
from tuneaudit.workflow.places import Site

MAX_TEXT = 1000
_PERCENT = r"%(?:\((\w+)\))?[-+ #0]*\d*(?:\.\d+)?[a-zA-Z]"
_PURE = {
    **dict.fromkeys(("lower", "upper", "title", "capitalize"), (0,)),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), (0, 1)),
    **dict.fromkeys(("startswith", "endswith", "removeprefix", "removesuffix"), (1,)),
    "replace": (2,),
}
"""Methods of strings that are carried out, with the numbers of arguments that they take."""


@evaluates(cst.SimpleString)
def _literal(machine: Machine, node: cst.SimpleString) -> Value:
    text = node.value
    if text[0] in "'\"" and text[1:3] != text[0] * 2 and "\\" not in text:
        return Const(text[1:-1])
    raw = node.raw_value
    if "r" in node.prefix or "\\" not in raw:
        return Const(raw)
    return Const(_unescaped(raw))


def _unescaped(raw: str) -> str:
    simple = {"n": "\n", "t": "\t", "\n": "", "\\": "\\", "'": "'", '"': '"'}
    return re.sub(r"\\(.)", lambda m: simple.get(m[1], m[0]), raw, flags=re.DOTALL)


@evaluates(cst.FormattedString, cst.ConcatenatedString)
def _formatted(machine: Machine, node: cst.BaseExpression) -> Value:
    return assembled(machine, _parts(machine, node), machine.site(node))


def _parts(machine: Machine, node: cst.BaseExpression) -> list[str | Value]:
    if isinstance(node, cst.ConcatenatedString):
        return _parts(machine, node.left) + _parts(machine, node.right)
    if not isinstance(node, cst.FormattedString):
        return [string(machine.evaluate(node)) or ""]
    parts: list[str | Value] = []
    for part in node.parts:
        if isinstance(part, cst.FormattedStringExpression):
            if part.equal and isinstance(part.expression, cst.Name):
                parts.append(f"{part.expression.value}=")
            parts.append(machine.evaluate(part.expression))
        elif isinstance(part, cst.FormattedStringText):
            parts.append(_unescaped(part.value) if "\\" in part.value else part.value)
    return parts


def assembled(state: State, parts: Sequence[str | Value], site: Site) -> Value:
    """The string that these pieces make."""
    values = [part for part in parts if not isinstance(part, str)]
    if any(isinstance(value, Data) and value.rank is Rank.SOLID for value in values):
        return api.mix(values)
    result = api.as_text(values)
    if any(value.taints and only(value.taints, WinningScore, BestScore) for value in values):
        api.shown(state, parts, site)
    text = "".join(part if isinstance(part, str) else text_of(part) for part in parts)[:MAX_TEXT]
    if all(isinstance(value, Const) for value in values):
        known = computed(text, text, *values)
        known.taints = result.taints
        return known
    result.text, result.element = text, True
    return result


def is_text(value: Value) -> bool:
    return string(value) is not None or (isinstance(value, Scalar) and value.text is not None)


def percent_parts(template: str, arguments: Value) -> list[str | Value]:
    """The pieces of `template % arguments`."""
    listed = isinstance(arguments, Seq) and arguments.is_tuple
    values = iter(arguments.members() if listed else [arguments])
    pieces = re.split(_PERCENT, template.replace("%%", " "))
    parts: list[str | Value] = [pieces[0]]
    for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
        named = arguments.entries.get(name) if isinstance(arguments, Dict) else None
        parts += [named or next(values, Scalar()), text]
    return parts


def _format_parts(template: str, call: Call) -> list[str | Value]:
    try:
        fields = list(Formatter().parse(template))
    except ValueError:
        return [template, *call.args]
    values = iter(call.args)
    parts: list[str | Value] = []
    for text, field, _, _ in fields:
        parts.append(text)
        if field is not None:
            found = call.get(int(field) if field.isdecimal() else None, field) if field else None
            parts.append(found or next(values, Scalar()))
    return parts


def call_method(state: State, receiver: Const, name: str, call: Call) -> Value:
    text = string(receiver)
    if text is None:
        return Scalar(receiver.taints)
    if name == "format":
        return assembled(state, _format_parts(text, call), call.site)
    pieces = call.get(0)
    if name == "join" and isinstance(pieces, Seq) and pieces.exact:
        parts: list[str | Value] = [part for piece in pieces.items for part in (text, piece)]
        if not any(isinstance(piece, Data) for piece in pieces.items):
            return assembled(state, parts[1:], call.site)
    if name in ("split", "rsplit") and len(call.args) == 2 and (separator := string(pieces)):
        words = getattr(text, name)(separator, int(number(call.args[1]) or 0))
        return Seq([computed(word, word, receiver) for word in words])
    known = [found for value in call.args if (found := string(value)) is not None]
    if len(known) == len(call.args):
        if name == "split" and len(known) < 2 and all(known):
            return Seq([computed(w, w, receiver) for w in text.split(known[0] if known else None)])
        if name in ("partition", "rpartition") and len(known) == 1 and known[0]:
            return tuple_of(*(computed(w, w, receiver) for w in getattr(text, name)(known[0])))
        if len(known) in _PURE.get(name, ()):
            result = getattr(text, name)(*known)
            result = result[:MAX_TEXT] if isinstance(result, str) else result
            return computed(result, name, receiver, *call.args)
    mixed = api.mix([receiver, *call.values()])
    if name == "join" and isinstance(mixed, Data) and only(mixed.taints, Resample):
        return Scalar(without(mixed.taints, Resample))  # Pieces drawn into one text are no rows.
    return mixed
