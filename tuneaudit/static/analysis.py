"""From one entry file to its workflow."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from tuneaudit.libraries.table import Entry, parse_entry
from tuneaudit.static.placeholders import forget_computations
from tuneaudit.static.python import modules, subclasses, wiring
from tuneaudit.static.python.definitions import Class, Function, Instance, Module
from tuneaudit.static.python.interpreter import Interpreter
from tuneaudit.static.python.joins import new_branching
from tuneaudit.static.sources.parsing import ParsedFile
from tuneaudit.static.sources.project import Project
from tuneaudit.static.stages import Pipeline
from tuneaudit.static.taints import Loop
from tuneaudit.static.tracing import ScoreTrace, trace_scores
from tuneaudit.static.values import Const, Value
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.declarations import UNDECLARED, Declarations, Header
from tuneaudit.workflow.events import Context, Fit
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow

RECURSION_LIMIT = 12_000
"""Room for the deepest tree that the parser lets through."""


class Analysis(NamedTuple):
    workflow: Workflow
    problems: list[Finding]
    """Where analysis was cut short."""
    evaluated: list[tuple[cst.CSTNode, Value]]
    """Each expression with its value, once for every time that it was read."""
    scores: list[ScoreTrace]


def analyse(
    file: ParsedFile,
    project: Project,
    taught: Mapping[str, str],
    declared: Declarations = UNDECLARED,
) -> Analysis:
    evaluated: list[tuple[cst.CSTNode, Value]] = []
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        entries = {name: parse_entry(text) for name, text in taught.items()}
        program = ProgramReader(file, project, entries, Pipeline())
        program.evaluated = evaluated
        _read_on_one_stack(program)
        # The reader is part of cycles, so what it keeps would wait for the collector.
        program.evaluated = None
    finally:
        sys.setrecursionlimit(limit)
        forget_computations()
    program.workflow.declared = declared
    if any(declared):
        program.read_headers()
    # Where nothing is ever fitted, there is no score that the unread code could spoil.
    stops = program.cut_short if program.workflow.of(Fit) else {}
    problems = [
        Finding(
            "TUN001",
            Severity.WARNING,
            f"analysis was cut short: {reason}",
            site.span(),
            "not followed from here",
            help="Faults behind this call may be missed. Checking its module by itself covers it.",
        )
        for reason, site in stops.items()
    ]
    return Analysis(program.workflow, problems, evaluated, trace_scores(program))


def _read_on_one_stack(program: ProgramReader) -> None:
    """CPython keeps frames in small blocks, and maps and unmaps one at each call across an edge.

    Deep recursion crosses edges all the time. A frame of 1 MB gets a block with as much to spare.
    """
    program.read()


_read_on_one_stack.__code__ = _read_on_one_stack.__code__.replace(co_stacksize=2**17)


class ProgramReader(Interpreter):
    """Reads one file as a program. Without a `pipeline`, files that it loads are not traced."""

    def __init__(
        self,
        file: ParsedFile,
        project: Project,
        taught: Mapping[str, Entry],
        pipeline: Pipeline | None,
    ) -> None:
        super().__init__(file.path, project, taught)
        self.file, self.pipeline, self.thorough = file, pipeline, pipeline is not None
        self.entry = ""
        """The function or class that nothing calls and that is being read, if any."""
        self.written: dict[str, str] = {}
        """For each path that is written, the first entry to do so."""
        self.read_first: set[tuple[str, str]] = set()
        """Each entry with the paths that it read without having written them."""
        self._found: dict[tuple[str, str], Value | None] = {}

    def read(self, only: str | None = None) -> None:
        """Read the script, then each function or class that nothing calls, or `only` that one."""
        self.modules[self.path] = Module(self.scope)
        self.scope.names["__name__"] = Const("__main__")
        entry_points = new_branching()
        self.context = Context(branches=((entry_points, 0),))
        modules.run_file(self, self.file)
        self._end_entry()
        files = self.files
        # Callers tend to follow their helpers, and reading a caller reads the helpers too.
        for arm, unused in enumerate(reversed(self.defined), 1):
            if self.path.name.startswith("test_") and unused.name.lower().startswith("test"):
                continue  # a unit test reports no score
            if only not in (None, unused.name) or (isinstance(unused, Function) and unused.owner):
                continue
            self.context = Context(branches=((entry_points, arm),))
            self.entry, self.files = unused.name, dict(files)
            if isinstance(unused, Class):
                self._read_class(unused)
            else:
                self._read_function(unused, unused)
            self._end_entry()
        self.workflow.finished = True

    def _end_entry(self) -> None:
        wiring.run_nodes(self)
        for path in self.files:
            self.written.setdefault(path, self.entry)

    def _read_function(self, function: Function, callee: Value) -> None:
        if function.node not in self.calls:
            self.cursor = function.cursor
            self.invoke_with(callee, self.site(function.node), self.unknown)

    def _read_class(self, cls: Class) -> None:
        """Methods that nothing calls run in turn on one instance, as steps or as alternatives."""
        methods = [m for m in cls.names.values() if isinstance(m, Function) and m.owner is cls]
        unused = [m for m in methods if m.node not in self.calls and not m.name.startswith("__")]
        # A network that nothing uses writes no file that another stage reads.
        if not unused or not (self.thorough or cls.find("forward") is None):
            return
        self.cursor = unused[0].cursor
        outer, choice = self.context, new_branching()
        for arm, concrete in enumerate(subclasses.completing(self, cls) or [cls]):
            self.context = outer._replace(branches=(*outer.branches, (choice, arm)))
            for method in unused:
                self.calls.pop(method.node, None)
            self._read_methods(concrete, unused)

    def _read_methods(self, cls: Class, methods: list[Function]) -> None:
        self.cursor = methods[0].cursor
        site = self.site(methods[0].node)
        instance = self.invoke_with(cls, site, self.unknown)
        if isinstance(instance, Instance):
            with self.looping(Loop(site, once=False, folds=True)):
                for method in sorted(methods, key=lambda method: method.name.startswith("_")):
                    self._read_function(method, instance.bound(method))

    def read_headers(self) -> None:
        """Learn the columns of the CSV files that were loaded, which the code need not name."""
        for (path, separator), (site, region) in self.csv_files.items():
            headers = (self.project.header(file, separator) for file in self.places_of(path))
            if names := next(filter(None, headers), None):
                region.note_columns(names)
                self.workflow.headers.append(Header(site, region.columns))

    def written_elsewhere(self, path: str) -> Value | None:
        self.read_first.add((self.entry, path))
        if self.pipeline and (self.entry, path) not in self._found:
            self._found[self.entry, path] = self.pipeline.written(self, path)
        return self._found.get((self.entry, path))

    def other(self, path: Path, pipeline: Pipeline | None) -> ProgramReader | None:
        """A reader of another program. Stages of one pipeline agree on the rows of a file."""
        if (file := self.project.load(path)) is None:
            return None
        program = ProgramReader(file, self.project, self.taught, pipeline)
        if pipeline:
            program.sources, program.cuts, program.trained = self.sources, self.cuts, self.trained
            program.seeded_splits = self.seeded_splits
        return program
