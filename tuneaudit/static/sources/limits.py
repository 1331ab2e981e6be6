"""The limits on size and nesting.

libcst's parser recurses on the native stack, so code that is too deep kills the process instead
of raising. Depth is therefore bounded from the text, before parsing.
"""

import re
from collections import Counter

from tuneaudit.static.sources.lexing import STRING_OR_COMMENT
from tuneaudit.static.sources.problems import Unreadable

MAX_CODE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 500_000_000
MAX_SETTINGS_BYTES = 500_000
MAX_SETTINGS_VALUES = 20_000
MAX_SETTINGS_DEPTH = 50
MAX_BRACKETS = 200  # CPython's own limit.
MAX_CHAIN = 2_000
MAX_PROJECT_FILES = 20_000

_SPLIT_IT = "Split it up, or exclude the file if it is generated."

# Code is boiled down to brackets, separators, links of a chain (+), and links that hold across
# commas (@). Keywords are also counted inside names, which can only overstate the depth.
_WORDS = {b"lambda": b"\0", b"for": b"\0"} | dict.fromkeys(
    (b"and", b"or", b"not", b"if", b"await"), b"+"
)
_KEPT = b'([{)]},;\n\0+-*/%@&|^~<>."'
_SYMBOLS = bytes.maketrans(_KEPT, b"((())),,\n@".ljust(len(_KEPT), b"+"))
_DROPPED = bytes(set(range(256)) - set(_KEPT))
_OPEN, _CLOSE, _COMMA, _NEWLINE, _LINK = b"(),\n+"


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Unreadable(f"{what} is larger than the limit of {limit // 10**6} MB", _SPLIT_IT)


def check_depth(code: str) -> None:
    if len(code) <= MAX_BRACKETS:
        return
    _check_expressions(STRING_OR_COMMENT.sub(_stand_in, code))
    if code.count("elif") > MAX_CHAIN:
        _check_branches(code)


def _stand_in(match: re.Match[str]) -> str:
    text, start = match[0], match.start()
    if text[0] == "#":
        return ""
    if len(text) > MAX_BRACKETS and set(match.string[max(start - 2, 0) : start]) & set("fFtT"):
        _check_expressions(text[text.find("{") : text.rfind("}")].replace("\n", ""))
    return '"'


def _check_expressions(code: str) -> None:
    text = code.encode(errors="replace").replace(b"\\\n", b"")
    for word, symbol in _WORDS.items():
        text = text.replace(word, symbol)
    outer: list[tuple[int, int, int]] = []
    links = held = deepest = 0
    for code_point in text.translate(_SYMBOLS, _DROPPED):
        if code_point == _LINK:
            links += 1
        elif code_point == _OPEN:
            outer.append((links, held, deepest))
            links = held = deepest = 0
            if len(outer) > MAX_BRACKETS:
                raise Unreadable(f"brackets nest past the limit of {MAX_BRACKETS}", _SPLIT_IT)
        elif code_point == _CLOSE:
            inside = max(links, deepest) + held
            links, held, deepest = outer.pop() if outer else (0, 0, 0)
            links += inside + 1
        elif code_point == _COMMA:
            links, deepest = 0, max(links, deepest)
        elif code_point != _NEWLINE:
            held += 1
        elif not outer:
            links = held = deepest = 0
        if links + held > MAX_CHAIN:
            raise Unreadable(
                f"an expression chains more operators than the limit of {MAX_CHAIN:,}", _SPLIT_IT
            )


def _check_branches(code: str) -> None:
    run: Counter[str] = Counter()
    for indent, keyword in re.findall(r"(?m)^([ \t]*)(if|elif)\b", code):
        run[indent] = run[indent] + 1 if keyword == "elif" else 0
        if run.total() > MAX_CHAIN:
            raise Unreadable(
                f"an `if` has more branches than the limit of {MAX_CHAIN:,}", _SPLIT_IT
            )
