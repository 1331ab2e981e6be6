"""Where a node is in its code, found without rendering more of the tree than it takes.

libcst keeps no positions, and its provider works them out for every node of a module. Most
reported nodes have a text that occurs once, so rendering that node and searching for it is enough.
"""

import sys
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import libcst as cst
from libcst._nodes.internal import CodegenState

from tuneaudit.static.sources.lexing import logical_line_end
from tuneaudit.static.sources.limits import MAX_CHAIN

_FRAMES_PER_LEVEL = 4


class _TokenRanges(CodegenState):
    """Notes each node's first and last token. It is its own context manager, which is cheapest."""

    def __init__(self, module: cst.Module) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.open: list[tuple[int, int]] = []
        self.extents: dict[int, tuple[int, int]] = {}

    def record_syntactic_position(self, node: cst.CSTNode, **_: object) -> "_TokenRanges":  # type: ignore[override]
        self.open.append((id(node), len(self.tokens)))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        node, first = self.open.pop()
        self.extents[node] = first, len(self.tokens)


class _Rendering(NamedTuple):
    text: str
    token_offsets: list[int]
    extents: dict[int, tuple[int, int]]

    def offsets(self, node: cst.CSTNode) -> tuple[int, int] | None:
        if extent := self.extents.get(id(node)):
            return self.token_offsets[extent[0]], self.token_offsets[extent[1]]
        return None


class Locator:
    def __init__(self, module: cst.Module, code: str) -> None:
        self._module = module
        self._code = code if code.endswith("\n") else code + "\n"
        self._renderings: dict[cst.CSTNode, _Rendering] = {}
        self._starts: dict[cst.CSTNode, int] = {}

    def locate(self, node: cst.CSTNode, statement: cst.CSTNode) -> tuple[int, int, int, int]:
        """Row, column, end row and end column. A compound statement stands for its header."""
        start, end = self._by_own_text(node) or self._within(node, statement)
        if hasattr(node, "body") and not isinstance(
            node, cst.BaseExpression | cst.SimpleStatementLine
        ):
            end = start + len(self._code[start : logical_line_end(self._code, start)].rstrip())
        return *self._row_and_column(start), *self._row_and_column(end)

    def _by_own_text(self, node: cst.CSTNode) -> tuple[int, int] | None:
        if not isinstance(node, cst.BaseExpression | cst.BaseSmallStatement):
            return None
        rendering = self._render(node)
        text = rendering.text[slice(*rendering.offsets(node) or (0, 0))]
        # Away from its statement, a node of several lines is rendered with the wrong indent.
        start = None if "\n" in text else self._only(text)
        return None if start is None else (start, start + len(text))

    def _within(self, node: cst.CSTNode, statement: cst.CSTNode) -> tuple[int, int]:
        rendering = self._statement(statement)
        start, end = rendering.offsets(node) or rendering.offsets(statement) or (0, 0)
        offset = self._start(statement)
        return offset + start, offset + end

    def _start(self, statement: cst.CSTNode) -> int:
        """Counts on from the nearest earlier statement whose place is certain."""
        pending: list[cst.CSTNode] = []
        while (start := self._starts.get(statement)) is None:
            if (start := self._only(self._statement(statement).text)) is not None:
                break
            if statement not in self._previous:
                start = sum(len(self._render(line).text) for line in self._module.header)
                break
            pending.append(statement)
            statement = self._previous[statement]
        self._starts[statement] = start
        for following in reversed(pending):
            start += len(self._statement(statement).text)
            statement, self._starts[following] = following, start
        return start

    def _only(self, text: str) -> int | None:
        start = self._code.find(text)
        return start if start >= 0 and self._code.find(text, start + 1) < 0 else None

    def _statement(self, statement: cst.CSTNode) -> _Rendering:
        if statement not in self._renderings:
            self._renderings[statement] = self._render(statement)
        return self._renderings[statement]

    def _render(self, node: cst.CSTNode) -> _Rendering:
        state = _TokenRanges(self._module)
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 2 * _FRAMES_PER_LEVEL * MAX_CHAIN)
        try:
            node._codegen(state)
        finally:
            sys.setrecursionlimit(limit)
        offsets = list(accumulate(map(len, state.tokens), initial=0))
        return _Rendering("".join(state.tokens), offsets, state.extents)

    def _row_and_column(self, offset: int) -> tuple[int, int]:
        row = bisect_right(self._line_starts, offset)
        return row, offset - self._line_starts[row - 1] + 1

    @cached_property
    def _previous(self) -> dict[cst.CSTNode, cst.CSTNode]:
        return dict(zip(self._module.body[1:], self._module.body, strict=False))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self._code.split("\n")), initial=0))
