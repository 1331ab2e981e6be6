"""From one entry file to its workflow."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Mapping
from typing import NamedTuple

import libcst as cst

from tuneaudit.libraries.table import Entry, parse_entry
from tuneaudit.static.python import modules
from tuneaudit.static.python.definitions import Class, Function, Instance, Module
from tuneaudit.static.python.interpreter import Interpreter
from tuneaudit.static.python.joins import new_branching
from tuneaudit.static.sources.parsing import ParsedFile
from tuneaudit.static.sources.project import Project
from tuneaudit.static.taints import Loop
from tuneaudit.static.values import Const, Value
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Context, Fit
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow

RECURSION_LIMIT = 12_000
"""Room for the deepest tree that the parser lets through."""
MAX_WRITERS = 3
MAX_STAGES = 4


class Analysis(NamedTuple):
    workflow: Workflow
    problems: list[Finding]
    """Where analysis was cut short."""
    evaluated: list[tuple[cst.CSTNode, Value]]
    """Each expression with its value, once for every time that it was read."""


def analyse(file: ParsedFile, project: Project, taught: Mapping[str, str]) -> Analysis:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        program = ProgramReader(
            file, project, {name: parse_entry(text) for name, text in taught.items()}
        )
        program.read()
    finally:
        sys.setrecursionlimit(limit)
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
    return Analysis(program.workflow, problems, program.evaluated)


class ProgramReader(Interpreter):
    def __init__(
        self,
        file: ParsedFile,
        project: Project,
        taught: Mapping[str, Entry],
        reader: ProgramReader | None = None,
    ) -> None:
        super().__init__(file.path, project, taught)
        self.file = file
        self.readers: tuple[ProgramReader, ...] = (*reader.readers, reader) if reader else ()
        """The later stages that are waiting for a file from this program."""
        self._writers: dict[str, Value | None] = {}

    def read(self) -> None:
        self.modules[self.path] = Module(self.scope)
        self.scope.names["__name__"] = Const("__main__")
        entry_points = new_branching()
        self.context = Context(branches=((entry_points, 0),))
        modules.run_file(self, self.file)
        # Callers tend to follow their helpers, and reading a caller reads the helpers too.
        for arm, unused in enumerate(reversed(self.defined), 1):
            self.context = Context(branches=((entry_points, arm),))
            if self.path.name.startswith("test_") and unused.name.lower().startswith("test"):
                continue  # a unit test reports no score
            if isinstance(unused, Class):
                self._read_class(unused)
            elif unused.owner is None:
                self._read_function(unused, unused)
        self.workflow.finished = True

    def _read_function(self, function: Function, callee: Value) -> None:
        if function.node not in self.calls:
            self.cursor = function.cursor
            self.invoke_with(callee, self.site(function.node), self.unknown)

    def _read_class(self, cls: Class) -> None:
        """Methods that nothing calls run in turn on one instance, as steps or as alternatives."""
        methods = [m for m in cls.names.values() if isinstance(m, Function) and m.owner is cls]
        unused = [m for m in methods if m.node not in self.calls and not m.name.startswith("__")]
        if not unused:
            return
        self.cursor = unused[0].cursor
        site = self.site(unused[0].node)
        instance = self.invoke_with(cls, site, self.unknown)
        if isinstance(instance, Instance):
            with self.looping(Loop(site, once=False, folds=True)):
                for method in sorted(unused, key=lambda method: method.name.startswith("_")):
                    self._read_function(method, instance.bound(method))

    def written_elsewhere(self, path: str) -> Value | None:
        if path not in self._writers:
            self._writers[path] = None
            written = [files[path] for files in self._files_of_writers(path) if path in files]
            self._writers[path] = written[0] if len(written) == 1 else None
        return self._writers[path]

    def _files_of_writers(self, path: str) -> list[dict[str, Value]]:
        name = posixpath.basename(path)
        if "\0" in name or "." not in name or len(self.readers) >= MAX_STAGES:
            return []
        name = self.constants.get(path, path)
        waiting = {reader.path for reader in self.readers}
        others = [p for p in self.project.possible_writers(self.path, name) if p not in waiting]
        files = (self.project.load(other) for other in others if len(others) <= MAX_WRITERS)
        programs = [ProgramReader(file, self.project, self.taught, self) for file in files if file]
        for program in programs:
            program.read()
        return [program.files for program in programs]
