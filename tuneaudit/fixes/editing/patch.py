"""A fix while it is put together: its edits, and the names and imports that they need."""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import count, takewhile
from typing import NamedTuple

import libcst as cst

from tuneaudit.fixes import require
from tuneaudit.fixes.reading.defuse import DefUse, Statement
from tuneaudit.fixes.reading.syntax import Node, comments_in, keywords, text


class Placement(Enum):
    """What an edit does at its node. Where several meet, their texts come in this order."""

    IMPORT_AFTER = auto()
    AFTER = auto()
    ABOVE = auto()
    """Before the statement and the comments that lead up to it."""
    BEFORE = auto()
    APPEND = auto()
    PREPEND = auto()
    REPLACE = auto()
    TAKE = auto()
    """Remove the statement together with its comments, which go elsewhere."""
    DELETE = auto()


class NodeEdit(NamedTuple):
    """Its position in the text is worked out only if the fix is made."""

    placement: Placement
    statement: Statement
    node: Node
    text: str = ""


class Patch:
    def __init__(self, flow: DefUse) -> None:
        self.flow = flow
        self.edits: dict[NodeEdit, None] = {}
        self._names: set[str] = set()

    def quoted(self, word: str, near: Statement) -> str:
        code = near.unit.code
        return f"'{word}'" if code.count("'") > code.count('"') else f'"{word}"'

    def standalone(self, node: Node) -> str:
        """The node's text, in parentheses if it is only valid inside some."""
        code = text(node, indent=self.flow.at(node).indent)
        head = node.func if type(node) is cst.Call else node
        return f"({code})" if "\n" in code and "\n" in text(head) else code

    def require_comments_kept(self) -> None:
        gone = (Placement.REPLACE, Placement.TAKE, Placement.DELETE)
        nodes = (e.node for e in self.edits if e.placement in gone and type(e.node) is not cst.Name)
        for comment in (comment for node in nodes for comment in comments_in(node)):
            require(any(comment in edit.text for edit in self.edits), "a comment would be lost")

    def replace(self, node: Node, new: str) -> None:
        """The node's own parentheses stay."""
        self._add(Placement.REPLACE, self.flow.at(node), node, new)

    def prepend(self, node: Node, new: str) -> None:
        self._add(Placement.PREPEND, self.flow.at(node), node, new)

    def append(self, node: Node, new: str) -> None:
        self._add(Placement.APPEND, self.flow.at(node), node, new)

    def add_keyword(self, call: cst.Call, name: str, value: str) -> None:
        if old := keywords(call).get(name):
            self.replace(old, value)
        else:
            require(call.args and not call.args[-1].value.lpar, "the keyword cannot be placed")
            last, gap = call.args[-1].value, " "
            if len(call.args) > 1 and isinstance(comma := call.args[-2].comma, cst.Comma):
                layout = text(comma.whitespace_after, indent=self.flow.at(call).indent)
                gap = "\n" + layout.rpartition("\n")[2] if "\n" in layout else gap
            self.append(last, f",{gap}{name}={value}")

    def insert(self, placement: Placement, statement: Statement, lines: Iterable[str]) -> None:
        require(statement.line, "the statement shares its line with another")
        new = "".join(f"{statement.indent}{line}\n" for line in lines)
        self._add(placement, statement, statement.node, new)

    def delete(self, statement: Statement) -> None:
        """The comments above it and after it stay."""
        self._remove(statement, Placement.DELETE)

    def take(self, statement: Statement, new: str) -> list[str]:
        """Removes a statement. Gives the lines that stand for it elsewhere, with its comments."""
        self._remove(statement, Placement.TAKE)
        assert isinstance(statement.line, cst.SimpleStatementLine)
        end = statement.line.trailing_whitespace
        remark = end.whitespace.value + end.comment.value if end.comment else ""
        return [*comments_above(statement), new + remark]

    def _remove(self, statement: Statement, placement: Placement) -> None:
        alone = isinstance(statement.line, cst.SimpleStatementLine)
        require(alone, "the statement shares its line with another")
        self._add(placement, statement, statement.node, "")
        if statement.around or statement.unit.rewritten:  # A cell magic needs a body too.
            removals = (Placement.TAKE, Placement.DELETE)
            gone = {edit.statement for edit in self.edits if edit.placement in removals}
            near = (s for s in statement.scope.statements if s.unit is statement.unit)
            block = {s for s in near if s.around == statement.around}
            require(block - gone, "a block would be left empty")

    def fresh(self, stem: str) -> str:
        """A name that the file does not use."""
        names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        name = next(n for n in names if n not in self._names and not self._is_taken(n))
        self._names.add(name)
        return name

    def _is_taken(self, name: str) -> bool:
        mentioned = (name in scope.mentions or name in scope.deferred for scope in self.flow.scopes)
        return name in self.flow.hidden or any(mentioned)

    def imported(self, path: str, at: Statement) -> str:
        """The name of a library's object at `at`, with an import if one is needed."""
        module, _, name = path.rpartition(".")
        bindings = [m for scope in self.flow.scopes for m in scope.bindings.get(name, ())]
        own = {self.flow.imported.get(id(mention.node)) for mention in bindings} == {path}
        if own and self.flow.binding(name, at):
            return name
        local = name if own or not self._is_taken(name) else f"{module.replace('.', '_')}_{name}"
        line = f"from {module} import {name}" + (f" as {local}" if local != name else "")
        top = next(s for s in self.flow.module.statements if s.top is at.top)
        earlier = [s for s in self.flow.module.statements[: top.index] if _is_plain_import(s)]
        if earlier:
            self.insert(Placement.IMPORT_AFTER, earlier[-1], [line])
        else:
            self.insert(Placement.ABOVE, top, [line])
        return local

    def _add(self, placement: Placement, statement: Statement, node: Node, new: str) -> None:
        require(statement.unit.editable, "this notebook format cannot be edited")
        require(not any(statement.unit.shifts.values()), "the cell is indented or times a line")
        self.edits[NodeEdit(placement, statement, node, new)] = None


def _is_plain_import(statement: Statement) -> bool:
    is_import = type(statement.node) in (cst.Import, cst.ImportFrom) and bool(statement.line)
    return is_import and not statement.around and not any(statement.unit.shifts.values())


def comments_above(statement: Statement) -> list[str]:
    """The comments that touch the statement, short of any marker of an exported cell."""
    lines = getattr(statement.line, "leading_lines", ())
    comments = (line.comment.value if line.comment else "" for line in reversed(lines))
    markers = ("# %%", "#%%", "# In[", "# In [")
    return list(takewhile(lambda line: line and not line.startswith(markers), comments))[::-1]
