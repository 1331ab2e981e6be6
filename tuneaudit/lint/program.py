"""Checks one file as a program. This is the unit of work that is cached and run in parallel."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tuneaudit.fixes import FIXABLE
from tuneaudit.lint.comments import Ignore, Silencer, find_ignores
from tuneaudit.lint.scores import ScoreCount, count_scores
from tuneaudit.lint.settings import Settings
from tuneaudit.static.sources.outline import MATTERS, Outline, is_plain_python, outline
from tuneaudit.static.sources.problems import Unreadable
from tuneaudit.static.sources.project import Project, Question
from tuneaudit.static.sources.reading import Cell
from tuneaudit.workflow.declarations import UNDECLARED, Declarations
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.log import Workflow


class Task(NamedTuple):
    path: Path
    max_fits: int
    functions: Mapping[str, str]
    insist: bool = False
    """Analyse the file although its own text shows no model, since what it imports does."""
    declared: Declarations = UNDECLARED

    @classmethod
    def under(cls, settings: Settings, path: Path, *, insist: bool) -> "Task":
        return cls(path, settings.max_fits, settings.functions, insist, settings.declared_for(path))


class Result(NamedTuple):
    """Before `select` and its like, so that changing those leaves the cache good."""

    findings: tuple[Finding, ...] = ()
    silenced: int = 0
    ignores: tuple[Ignore, ...] = ()
    """The file's own comments, unless part of it could not be checked."""
    used: tuple[Ignore, ...] = ()
    """The comments, in any file, that silenced something."""
    outline: Outline | None = None
    scores: ScoreCount = ScoreCount()
    asked: tuple[tuple[Question, str], ...] = ()
    crash: str = ""
    """A traceback, if tuneaudit itself failed."""


def check_program(task: Task, project: Project, workflows: list[Workflow] | None = None) -> Result:
    """Adds the program's workflow to `workflows`, if there is a list and a workflow."""
    project.begin(task.path)
    try:
        result = _check(task, project, workflows)
    except Unreadable as problem:
        result = Result((problem.finding(str(task.path)),))
    except RecursionError:
        too_deep = Unreadable("it nests too deeply to follow", "Split up its longest expression.")
        result = Result((too_deep.finding(str(task.path)),))
    except Exception:  # One file must not cost the others their results.
        import traceback

        return Result(crash=traceback.format_exc(limit=-8))
    project.asked["load", str(task.path)] = project.digest(task.path)
    return result._replace(asked=tuple(project.asked.items()))


def cells_on_disk(project: Project, filename: str) -> tuple[Cell, ...]:
    try:
        return project.read(Path(filename)).cells
    except Unreadable:
        return ()


def _check(task: Task, project: Project, workflows: list[Workflow] | None) -> Result:
    source = project.read(task.path)
    shape = outline(source, task.functions)
    silencer = Silencer(lambda filename, cell: cells_on_disk(project, filename))
    problems: list[Finding] = []
    findings: list[Finding] = []
    silenced, scores = 0, ScoreCount()
    wanted = task.insist or shape.activities == MATTERS
    if (wanted or not is_plain_python(source)) and (file := project.load(task.path)):
        problems += file.problems
        if wanted:
            from tuneaudit.lint.faults import remaining_faults
            from tuneaudit.static.analysis import analyse

            analysis = analyse(file, project, task.functions, task.declared)
            if workflows is not None:
                workflows.append(analysis.workflow)
            problems += analysis.problems
            scores = count_scores(analysis.scores, task.path)
            faults, silenced = remaining_faults(analysis.workflow, task.max_fits, silencer)
            if any(fault.code in FIXABLE for fault in faults):
                from tuneaudit.fixes.planner import findings_of
                from tuneaudit.fixes.reading.facts import Facts

                findings = findings_of(Facts(file, project, analysis), faults)
            else:
                findings = [fault.finding() for fault in faults]
    shown = [problem for problem in problems if not silencer.silences_finding(problem)]
    return Result(
        (*shown, *findings),
        silenced + len(problems) - len(shown),
        () if problems else tuple(find_ignores(str(task.path), source.cells)),
        tuple(silencer.used),
        shape,
        scores,
    )
