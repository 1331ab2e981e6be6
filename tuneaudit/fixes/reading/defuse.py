"""Def-use analysis of one file: which binding each read sees, and which reads see each binding.

The interpreter follows the paths that it takes to be live. Moving code must be safe on all of them,
so this reads every statement, once.
"""

from __future__ import annotations

import builtins
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import libcst as cst
from libcst import Call, Name

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.reading.syntax import Expression, Node, children, dotted, names_in, text, walk
from tuneaudit.static.sources.parsing import ParsedFile, Unit
from tuneaudit.static.sources.reading import Source

_INNER_SCOPES = {cst.Lambda, cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp}
_REFLECTION = {"eval", "exec", "globals", "locals", "sys._getframe", "inspect.currentframe"}
_position = attrgetter("statement.index")
_IDENTIFIER = re.compile(r"\w+")


@dataclass(eq=False, slots=True)
class Statement:
    """A small statement, or the header of a compound statement or of one of its clauses."""

    node: Node
    line: Node | None
    """What starts a line with this statement and holds no other. None after `;` or `:`."""
    index: int
    unit: Unit
    top: Node
    scope: Namespace
    around: tuple[Statement, ...]
    """The compound statements and clauses that hold it, outermost first."""
    indent: str

    def always_before(self, other: Statement) -> bool:
        around = self.around
        while around and type(around[-1].node) is cst.With:
            around = around[:-1]
        return self.index < other.index and other.around[: len(around)] == around

    @property
    def loops(self) -> list[Statement]:
        """Those that repeat it, outermost first. A `while` repeats its own test."""
        around = [s for s in self.around if type(s.node) in (cst.For, cst.While)]
        return [*around, self] if type(self.node) is cst.While else around


class Mention(NamedTuple):
    node: cst.Name
    statement: Statement
    binds: bool = False


@dataclass(eq=False)
class Namespace:
    header: Statement | None = None
    """The `def` or `class`. None for the module."""
    statements: list[Statement] = field(default_factory=list)
    mentions: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    bindings: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    deferred: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    """Reads by inner functions, which may run at any time."""


class DefUse:
    def __init__(self, file: ParsedFile, source: Source) -> None:
        self.module = Namespace()
        self.scopes = [self.module]
        self.calls: list[cst.Call] = []
        self.parents: dict[int, Node] = {}
        self.imported: dict[int, str] = {}
        """For each name node that an import binds, what it stands for."""
        self.hidden = set(_unparsed_names(file, source))
        """Names that may be read or bound where no statement shows it."""
        self.reflects = False
        """Whether any name may be, as through `exec` or `globals()`."""
        self._statements: dict[int, Statement] = {}
        self._inner: set[int] = set()
        """Name nodes in lambdas, and the variables of comprehensions."""
        for unit in file.units:
            for top in unit.body:
                self._list(top, Statement(top, None, 0, unit, top, self.module, (), ""))

    # Nodes have an abstract base, which makes `isinstance` and `match` slow for this hot path.
    def _list(self, node: Node, like: Statement, *, clause: bool = False) -> None:
        """Adds the statements in a node. They are in the same block as `like`."""
        step = getattr(node, "indent", None) or like.unit.module.default_indent
        if type(node) is cst.IndentedBlock:
            indented = replace(like, indent=like.indent + step)
            for inner in node.body:
                self._list(inner, indented)
        elif type(node) is cst.SimpleStatementLine or type(node) is cst.SimpleStatementSuite:
            alone = len(node.body) == 1 and type(node) is cst.SimpleStatementLine
            for small in node.body:
                self._add(small, node if alone else None, like)
        elif type(node) is cst.FunctionDef or type(node) is cst.ClassDef:
            self.scopes.append(own := Namespace(self._add(node, node, like)))
            own.statements.append(entry := replace(like, node=node, index=0, scope=own, around=()))
            for parameter in children(node.params) if type(node) is cst.FunctionDef else ():
                if type(parameter) is cst.Param:
                    self._bind(parameter.name, node, entry)
            self._list(node.body, entry)
            for name, mentions in (*own.mentions.items(), *own.deferred.items()):
                if type(node) is cst.ClassDef or name not in own.bindings:
                    like.scope.deferred[name] += [m for m in mentions if not m.binds]
        else:
            header = self._add(node, None if clause else node, like)
            if body := getattr(node, "body", None):
                self._list(body, replace(like, around=(*like.around, header)))
            for case in getattr(node, "cases", ()):
                self._list(case, replace(like, indent=like.indent + step), clause=True)
            rest = getattr(node, "orelse", None), getattr(node, "finalbody", None)
            for other in filter(None, (*getattr(node, "handlers", ()), *rest)):
                self._list(other, like, clause=True)

    def _add(self, node: Node, line: Node | None, like: Statement) -> Statement:
        index = len(like.scope.statements)
        at = Statement(node, line, index, like.unit, like.top, like.scope, like.around, like.indent)
        self._statements[id(node)] = at
        at.scope.statements.append(at)
        if type(node) is cst.Import or type(node) is cst.ImportFrom:
            for alias in node.names if isinstance(node.names, Sequence) else ():
                name = alias.asname.name if alias.asname else names_in(alias.name)[0]
                meaning = dotted(alias.name if alias.asname else name)
                if type(node) is cst.ImportFrom:
                    meaning = f"{'.' * len(node.relative)}{dotted(node.module)}.{meaning}"
                self.imported[id(name)] = meaning
                self._bind(name, node, at)
        elif type(node) in (cst.Global, cst.Nonlocal, cst.MatchCase):
            self.hidden.update(_IDENTIFIER.findall(text(getattr(node, "pattern", node))))
        for part in operands(node):
            self._read(part, node, at)
        annotates = type(node) is cst.AnnAssign and node.value is None
        for target in () if annotates else targets_of(node):
            if type(node) is cst.AugAssign or type(node) is cst.Del or type(target) is not Name:
                self._read(target, node, at)
            if type(target) is Name:
                self._bind(target, node, at)
        return at

    def _bind(self, name: Node, parent: Node, at: Statement) -> None:
        assert type(name) is Name
        self.parents[id(name)] = parent
        at.scope.mentions[name.value].append(mention := Mention(name, at, True))
        at.scope.bindings[name.value].append(mention)

    def _read(self, node: Node, parent: Node, at: Statement) -> None:
        """To be safe, a lambda's or comprehension's variable counts as a read of its namesake."""
        parents, pending = self.parents, [node]
        parents[id(node)] = parent
        for part in pending:  # It grows as it is read.
            if type(part) is Name:
                mentions = at.scope.deferred if id(part) in self._inner else at.scope.mentions
                mentions[part.value].append(Mention(part, at))
                continue
            if type(part) is Call:
                self.calls.append(part)
                name = dotted(part.func)
                self.reflects |= name in _REFLECTION or (name == "vars" and not part.args)
                if name == "get_ipython":  # An exported magic: its strings are code.
                    self.hidden.update(_IDENTIFIER.findall(text(node).replace("\\n", " ")))
            elif type(part) is cst.NamedExpr:
                self.hidden.add(text(part.target))
            elif type(part) in _INNER_SCOPES:
                loops = (each.target for each in walk(part) if type(each) is cst.CompFor)
                own = {each.value for target in loops for each in names_in(target)}
                inner = (n for n in names_in(part) if type(part) is cst.Lambda or n.value in own)
                self._inner.update(map(id, inner))
            for child in children(part):
                parents[id(child)] = part
                pending.append(child)

    def parent(self, node: Node | None) -> Node | None:
        return self.parents.get(id(node))

    def at(self, node: Node) -> Statement:
        """The statement that holds a node."""
        while id(node) not in self._statements:
            if (parent := self.parents.get(id(node))) is None:
                raise Refusal("part of the code is in another file, or in a string")
            node = parent
        return self._statements[id(node)]

    def call_of(self, node: Node) -> cst.Call | None:
        """The call to which a node is an argument."""
        arg = self.parent(node)
        call = self.parent(arg) if type(arg) is cst.Arg else None
        return call if type(call) is Call else None

    def member(self, node: Node) -> tuple[str, Expression]:
        """For the `a` of `a.b` or `a.b()`: "b", and the whole expression. Otherwise "" and `a`."""
        if type(attribute := self.parent(node)) is not cst.Attribute:
            assert isinstance(node, Expression)
            return "", node
        call = self.parent(attribute)
        return attribute.attr.value, call if type(call) is Call else attribute

    def binding(self, name: str, at: Statement) -> Mention | None:
        """The only binding that a read at this statement can see, if there is just one."""
        if name in self.hidden:
            return None
        bindings = at.scope.bindings.get(name, [])
        if not bindings and (header := at.scope.header):
            outer = header.scope.bindings.get(name)
            if not outer:
                return self.binding(name, header)
            once = len(outer) == 1 and not outer[0].statement.around
            return outer[-1] if once or outer[-1].statement.always_before(header) else None
        count = bisect_left(bindings, at.index, key=_position)
        if not count or not (last := bindings[count - 1]).statement.always_before(at):
            return None
        if type(last.statement.node) is cst.For and last.statement not in at.around:
            return None  # The loop may not have run.
        # A loop around the read may come back to it after the next binding.
        following = bindings[count].statement.loops if count < len(bindings) else ()
        for loop in at.loops if following else ():
            if loop in following and loop not in (last.statement, *last.statement.around):
                return None
        return last

    def binding_of(self, node: Node | None) -> Mention | None:
        if type(node) is not Name or id(node) in self._inner:
            return None
        return self.binding(node.value, self.at(node))

    def value_of(self, binding: Mention | None) -> Expression | None:
        """The right side of `name = value`, or the name's part of `a, b = c, d`."""
        node = binding and binding.statement.node
        if binding is None or type(node) is not cst.Assign or len(node.targets) > 1:
            return None
        target, value = node.targets[0].target, node.value
        if type(value) is cst.Tuple and binding in (names := self.targets(value)):
            if [type(element) for element in value.elements] == [cst.Element] * len(names):
                return value.elements[names.index(binding)].value
        return value if target is binding.node else None

    def resolved(self, node: Expression) -> Expression:
        """The expression that a name was given, through any other names."""
        while value := self.value_of(self.binding_of(node)):
            node = value
        return node

    def targets(self, value: Node) -> list[Mention]:
        """The bindings of `a = value` or `a, b = value`. Empty for any other use of the value."""
        if type(node := self.parent(value)) is not cst.Assign or node.value is not value:
            return []
        target, names = node.targets[0].target, targets_of(node)
        parts = [e.value for e in getattr(target, "elements", ()) if type(e) is cst.Element]
        found = [Mention(n, self.at(node), True) for n in parts or [target] if type(n) is Name]
        return found if [mention.node for mention in found] == names else []

    def function(self, call: Node | None) -> str:
        """The dotted name of what is called, with imports spelled out. Empty for the file's own."""
        name, dot, rest = dotted(call.func).partition(".") if type(call) is Call else ("", "", "")
        meaning = self.meaning(name, self.at(call)) if call and name else ""
        return meaning and meaning + dot + rest

    def meaning(self, name: str, at: Statement) -> str:
        """The dotted name of the import or built-in. A name that nothing binds means itself."""
        if binding := self.binding(name, at):
            return self.imported.get(id(binding.node), "")
        bindings = [*at.scope.bindings.get(name, ()), *self.module.bindings.get(name, ())]
        meanings = {self.imported.get(id(mention.node), "") for mention in bindings}
        if not meanings:
            return f"builtins.{name}" if hasattr(builtins, name) else name
        return meanings.pop() if len(meanings) == 1 else ""

    def same_at(self, node: Node, at: Statement, but: Statement | None = None) -> bool:
        """Whether each name in the expression has the same binding at another statement.

        `but` is a statement whose bindings are to be taken away.
        """
        here = self.at(node)
        for name in (each.value for each in names_in(node)):
            there = self.binding(name, at)
            if there and there.statement is but:
                there = self.binding(name, there.statement)
            if there and there == self.binding(name, here):
                continue
            meaning = self.meaning(name, here)
            defined = there or not self.bound(name)
            if not (meaning and meaning == self.meaning(name, at) and defined):
                return False
        return True

    def bound(self, name: str) -> bool:
        return name in self.hidden or any(name in scope.bindings for scope in self.scopes)

    def reads(self, binding: Mention) -> list[cst.Name]:
        """Every read in this file that may see the binding. Refuses if some may be out of sight."""
        name, start = binding.node.value, binding.statement
        attribute = start.scope.header and type(start.scope.header.node) is cst.ClassDef
        visible = not (name in self.hidden or self.reflects or attribute)
        require(visible, f"`{name}` may be used by code that cannot be followed")
        found = [mention.node for mention in start.scope.deferred.get(name, ())]
        mentions = start.scope.mentions[name]
        first = start.loops[0].index if start.loops else start.index + 1
        later: list[Statement] = []  # Bindings that hide this one on some paths.
        for node, where, binds in mentions[bisect_left(mentions, first, key=_position) :]:
            if binds and where.index > start.index and type(where.node) is not cst.For:
                later.append(where)
            elif not binds and (seen := self.binding(name, where)) in (binding, None):
                if seen or not any(other.always_before(where) for other in later):
                    found.append(node)
        return found

    def between(self, start: Statement, end: Statement) -> list[Statement]:
        """The statements that may run from `start` to `end`, both included."""
        statements = start.scope.statements
        if end.scope is not start.scope:  # A function may be called at any later time.
            return [*statements[start.index :], *end.scope.statements]
        first, last = start.index, end.index
        if loop := next((loop for loop in start.loops if loop not in end.loops), None):
            first = loop.index
        if loop := next((loop for loop in end.loops if loop not in start.loops), None):
            while last + 1 < len(statements) and loop in statements[last + 1].around:
                last += 1
        return statements[first : last + 1]

    def body_of(self, binding: Mention | None) -> list[Statement]:
        """The statements, at any depth, of the function or class that the binding defines."""
        if binding is None or getattr(binding.statement.node, "name", None) is not binding.node:
            return []
        headers = {binding.statement}
        found: list[Statement] = []
        for scope in self.scopes:
            if scope.header in headers:
                found += scope.statements
                headers.update(scope.statements)
        return found

    def undefined_names(self) -> set[str]:
        """Those read before anything can have bound them, star imports' names among them."""
        found = {name for name in self.module.deferred if name not in self.module.bindings}
        for scope in self.scopes:
            for name, mentions in scope.mentions.items():
                if (scope.header is None or name in scope.bindings) and not mentions[0].binds:
                    found.add(name)
        return {name for name in found if not hasattr(builtins, name)}


def _unparsed_names(file: ParsedFile, source: Source) -> Iterator[str]:
    """The identifiers of what has no tree: magics, and cells with a syntax error."""
    cells = dict(source.cells)
    for problem in file.problems:
        yield from _IDENTIFIER.findall(cells.get(problem.span.cell, ""))
    for unit in (unit for unit in file.units if unit.rewritten):
        written = cells[unit.cell].split("\n")[unit.rows_before :]
        for line, parsed in zip(written, unit.code.split("\n"), strict=False):
            if line.lstrip().startswith("!"):
                line = " ".join(re.findall(r"\$\w+|\{.*\}", line))
            if line != parsed:
                yield from {*_IDENTIFIER.findall(line)} - {*_IDENTIFIER.findall(parsed)}


def operands(statement: Node) -> list[Node]:
    """The expressions that a statement evaluates, without the statements inside it."""
    inner = getattr(statement, "body", None), getattr(statement, "orelse", None)
    return [part for part in children(statement) if part is not inner[0] and part is not inner[1]]


def targets_of(node: Node) -> list[Node]:
    """The names, attributes and items that a statement assigns to or deletes."""
    if type(node) is cst.Tuple or type(node) is cst.List:
        parts: list[Node] = [element.value for element in node.elements]
    elif type(node) is cst.Assign:
        parts = [each.target for each in node.targets]
    elif type(node) is cst.With:
        parts = [item.asname.name for item in node.items if item.asname]
    else:
        named = getattr(node, "target", None) or getattr(node, "name", None)
        parts = [named.name if type(named) is cst.AsName else named] if named else []
    return [t for p in parts for t in (targets_of(p) if hasattr(p, "elements") else [p])]
