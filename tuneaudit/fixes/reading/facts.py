"""What the interpreter made of each expression. No other module of the fixes reads its values."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from tuneaudit.fixes import Refusal, require
from tuneaudit.fixes.reading.defuse import DefUse, Mention
from tuneaudit.fixes.reading.syntax import Node, receiver
from tuneaudit.libraries import rewrites
from tuneaudit.libraries.entry import Entry
from tuneaudit.libraries.signatures import UNKNOWN
from tuneaudit.libraries.table import Does, is_library, look_up
from tuneaudit.static import values as abstract
from tuneaudit.static.analysis import Analysis
from tuneaudit.static.constants import string
from tuneaudit.static.python.definitions import Module
from tuneaudit.static.sources.outline import outline
from tuneaudit.static.sources.parsing import NodeSite, ParsedFile
from tuneaudit.static.sources.project import Project
from tuneaudit.static.values import Const, Data, Dict, Estimator, Scalar, Seq, Value, leaves
from tuneaudit.workflow.events import Apply, Event, Score, Split
from tuneaudit.workflow.places import Site


class LibraryObject(NamedTuple):
    """A library's estimator, as it was constructed."""

    kind: str
    package: str
    entry: Entry
    maker: cst.Call
    settings: dict[str, object]
    """Each is a constant, a list for any collection, a library's name, or `UNKNOWN`."""

    @property
    def is_listed_step(self) -> bool:
        return self.kind in rewrites.STEPS and self.package in rewrites.STEP_PACKAGES

    def involves(self, names: frozenset[str]) -> bool:
        """Whether it is one of these classes, or is given one of these classes or functions."""
        given = (value for value in self.settings.values() if isinstance(value, str))
        return not names.isdisjoint((self.kind, *given))


class Facts:
    def __init__(self, file: ParsedFile, project: Project, analysis: Analysis) -> None:
        self.file, self.workflow = file, analysis.workflow
        self._project, self._evaluated = project, analysis.evaluated
        self.table_types: dict[int, object] = {}
        """By the id of the expression: the answers of `tables.table_type` so far."""

    @cached_property
    def flow(self) -> DefUse:
        return DefUse(self.file, self._project.read(self.file.path))

    @cached_property
    def _values(self) -> dict[int, list[Value]]:
        values = defaultdict(list)
        for node, value in self._evaluated:
            values[id(node)].append(value)
        return values

    @cached_property
    def calls(self) -> list[Node]:
        """Those of this file, and those that the interpreter reached in others."""
        return [*self.flow.calls, *(node for node, _ in self._evaluated if type(node) is cst.Call)]

    @property
    def predictions(self) -> list[Apply | Score]:
        return [*self.workflow.of(Apply), *self.workflow.of(Score)]

    def _of(self, node: Node | None) -> list[Value]:
        return self._values.get(id(node), [])

    def _leaves(self, node: Node | None) -> list[Value]:
        return [leaf for value in self._of(node) for leaf in leaves(value)]

    def _may_be(self, node: Node | None, *kinds: type[Value]) -> bool:
        return any(isinstance(value, kinds) for value in self._of(node))

    def evaluations(self, node: Node) -> int:
        """How often the interpreter reached the expression. One pass may stand for a whole loop."""
        return len(self._of(node))

    def call_at(self, site: Site) -> cst.Call:
        if not isinstance(site, NodeSite) or type(site.node) is not cst.Call:
            raise Refusal("the cause is not a call")
        self.flow.at(site.node)
        return site.node

    def entry(self, call: Node | None) -> Entry | None:
        name = self.flow.function(call)
        return look_up(name) if name else None

    def does(self, call: Node | None, *verbs: Does) -> bool:
        entry = self.entry(call)
        return entry is not None and entry.does in verbs

    def constant(self, node: Node | None, *, default: bool = False) -> object:
        """The one constant that it always is, or `UNKNOWN`. With `default`, an option's will do."""
        found = {
            v.value if type(v) is Const and (default or not v.option) else UNKNOWN
            for v in self._of(node)
        }
        return found.pop() if len(found) == 1 else UNKNOWN

    def is_constant(self, node: Node | None) -> bool:
        """Whether it is built of constants and libraries' objects, with no function or table."""
        return bool(kinds := {type(v) for v in self._leaves(node)}) and kinds <= {Const, Estimator}

    def is_table(self, node: Node | None) -> bool:
        values = self._of(node)
        if not values and type(node) is cst.BinaryOperation:  # Inside a chain of operators.
            return self.is_table(node.left) or self.is_table(node.right)
        return bool(values) and all(isinstance(value, Data) and value.rank for value in values)

    def is_estimator(self, node: Node | None) -> bool:
        return self._may_be(node, Estimator)

    def column_names(self, key: Node) -> set[str] | None:
        """The strings that a subscript's key stands for, if they are all known."""
        exact = all(value.exact for value in self._of(key) if isinstance(value, Seq))
        found = {string(leaf) or "" for leaf in self._leaves(key)}
        return found if exact and found and all(found) else None

    def names_columns(self, key: cst.BaseExpression) -> bool:
        """Whether a key picks columns, as opposed to a mask, a slice or positions."""
        names = [string(v) or (type(v) is Scalar and not v.number) for v in self._leaves(key)]
        computed = not isinstance(getattr(self.flow.resolved(key), "elt", None), cst.Name | None)
        return bool(names) and all(names) and (not computed or bool(self.column_names(key)))

    def split_made_by(self, call: cst.Call) -> Split | None:
        """Seeded splits of the same rows share one event."""
        cuts = [side.region.last.cut for side in self._leaves(call) if isinstance(side, Data)]
        return cuts[0].split if cuts and cuts[0] else None

    def objects(self, node: Node | None) -> list[LibraryObject]:
        """Every estimator that the expression may be, then those inside. All are libraries' own."""
        pending, found = list(dict.fromkeys(self._of(node))), []
        require(pending, "the estimator is made out of sight")
        for value in pending:  # It grows as it is read.
            if type(value) is not Estimator or not value.kind or value.made.open:
                raise Refusal("the estimator or its settings are not known")
            whole = value.steps or value.entry.does not in (Does.PIPELINE, Does.UNION)
            require(whole, f"the steps of `{value.kind}` are not known")
            pending += (step for step in value.steps if step not in pending)
            maker = self.call_at(value.made.site)
            given = {str(n): each for n, each in enumerate(value.made.args)} | value.settings
            settings = {name: _setting(setting) for name, setting in given.items()}
            package = self.flow.function(maker).partition(".")[0]
            found.append(LibraryObject(value.kind, package, value.entry, maker, settings))
        return found

    def aliases(self, node: Node) -> list[cst.Name]:
        """The reads of the same estimator under any name, or of something that holds it."""
        return [read for value in set(self._of(node)) for read in self._reads_of.get(value, ())]

    @cached_property
    def _reads_of(self) -> dict[Value, list[cst.Name]]:
        reads = defaultdict(list)
        for node, value in self._evaluated:
            if type(node) is cst.Name:
                for held in (value, *abstract.contents(value)):
                    reads[held].append(node)
        return reads

    def calls_library(self, call: cst.Call) -> bool:
        """Whether the call runs a library's code or a built-in, as opposed to the user's."""
        if name := self.flow.function(call):
            known = is_library(name) or ("." not in name and bool(look_up(name)))
            return known and not self.calls_own_code(call)
        return bool(owner := receiver(call)) and not self._may_be(owner, abstract.Object, Module)

    def calls_own_code(self, call: cst.Call) -> bool:
        """Whether the interpreter followed the call into a function of the user's."""
        return self._may_be(call.func, abstract.UserCode)

    def holding(self, causes: Collection[Event], *, results: bool = False) -> list[Node]:
        """The expressions computed from the steps; predictions and scores only with `results`."""
        wanted = set(causes)
        if results:
            rows = ((use, use.model.rows) for use in self.predictions)
            wanted.update(use for use, r in rows if not wanted.isdisjoint(r.learned | r.copied))
        found = {}
        for node, value in self._evaluated:
            if isinstance(value, Data | Seq | Dict | Scalar):
                if not wanted.isdisjoint(taints := value.all_taints()):
                    if results or not any(isinstance(t, Apply | Score) for t in taints):
                        found[id(node)] = node
        return list(found.values())

    def reads(self, binding: Mention) -> list[cst.Name]:
        """Every read of the binding. Refuses if some may be out of sight."""
        shared = binding.statement.scope.header is None and self._is_imported
        require(not shared, f"another file may use `{binding.node.value}`")
        return self.flow.reads(binding)

    @cached_property
    def _is_imported(self) -> bool:
        """By the module's last name alone, since the importer may have changed `sys.path`."""
        path, project = self.file.path, self._project
        stem = path.parent.name if path.stem == "__init__" else path.stem
        for other in project.possible_importers(path) if path.name != "-" else ():
            shape = outline(project.read(other), ())
            own = (module for module, level in shape.imports if level or not is_library(module))
            modules = (part for module in own for part in module.split("."))
            if stem in (*modules, *(Path(target).stem for target in shape.runs)):
                return True
        return False


def _setting(value: Value) -> object:
    if isinstance(value, Const | abstract.External):
        return value.value if isinstance(value, Const) else value.dotted.rpartition(".")[2]
    if isinstance(value, Seq | Dict):
        return [_setting(leaf) for leaf in leaves(value)]
    return value.kind if type(value) is Estimator and value.kind else UNKNOWN
