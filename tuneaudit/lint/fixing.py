"""Fixes one file. Each fix is kept only if a fresh analysis of its result bears it out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from tuneaudit.fixes import FIXABLE, Refusal, require
from tuneaudit.fixes.editing.patch import Patch
from tuneaudit.fixes.editing.splice import LINE
from tuneaudit.fixes.editing.storage import edited_file, edited_source
from tuneaudit.fixes.planner import patches, variant
from tuneaudit.fixes.reading.facts import Facts
from tuneaudit.lint.comments import Silencer
from tuneaudit.lint.faults import remaining_faults
from tuneaudit.lint.program import cells_on_disk
from tuneaudit.lint.settings import Settings
from tuneaudit.report.excerpts import TextOf
from tuneaudit.static.analysis import analyse
from tuneaudit.static.sources.project import Project
from tuneaudit.static.sources.reading import Source
from tuneaudit.workflow.events import Fit
from tuneaudit.workflow.faults import Fault
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

Chooser = Callable[[Sequence[Finding], TextOf], Sequence[Finding]]
"""Picks the findings that the user is to be shown, and so wants fixed."""

MAX_FIXES = 100
"""For one file in one run, since the file is analysed again after each."""

Content = bytes | Source


class FixedFile(NamedTuple):
    data: bytes
    removed: Counter[str]
    """How many findings of each code are gone."""
    withdrawn: list[tuple[Finding, str]]
    """Fixes that were offered but failed their check, each with the reason."""
    finished: bool


class TextEdit(NamedTuple):
    span: Span
    """What is replaced: whole lines of one cell, or none, in the text before any of the edits."""
    text: str
    """Its lines end with a line feed."""


class _Revision:
    """The file with some fixes applied, and what the analysis makes of it."""

    def __init__(self, path: Path, content: Content, settings: Settings, project: Project) -> None:
        self.path, self.content, self.settings = path, content, settings
        self.project = project = project.with_file(path, content)
        project.begin(path)
        if (file := project.load(path)) is None:
            raise Refusal("the file could not be read")
        analysis = analyse(file, project, settings.functions, settings.declared_for(path))
        silencer = Silencer(lambda filename, cell: cells_on_disk(project, filename))
        self.faults, _ = remaining_faults(analysis.workflow, settings.max_fits, silencer)
        self.codes = Counter(fault.code for fault in self.faults)
        self.codes.update(problem.code for problem in (*file.problems, *analysis.problems))
        self.causes = Counter(_kind(f) for f in self.faults for _ in (f.cause, *f.further_causes))
        self.facts = Facts(file, project, analysis)

    def fixed(self, fault: Fault, patch: Patch) -> "_Revision":
        """Raises `Refusal` unless the fault is gone and nothing is worse."""
        content: Content
        if isinstance(self.content, bytes):
            content = edited_file(self.path, self.content, patch.edits)
        else:
            content = edited_source(self.content, patch.edits)
        result = _Revision(self.path, content, self.settings, self.project)
        new = ", ".join(sorted(result.codes - self.codes))
        require(not new, f"it would bring a new finding ({new})")
        require(result.causes[_kind(fault)] < self.causes[_kind(fault)], "the finding would stay")
        trains = result.facts.workflow.of(Fit) or not self.facts.workflow.of(Fit)
        require(trains, "the analysis would lose sight of the model")
        names = result.facts.flow.undefined_names() - self.facts.flow.undefined_names()
        require(not names, f"`{min(names, default='')}` would be undefined")
        return result


def _kind(fault: Fault) -> tuple[str, str]:
    """Edits move places, so this is all that tells one fault from another afterwards."""
    return variant(fault), getattr(fault.evidence[0], "kind", "")


def fix_file(
    path: Path, data: bytes, settings: Settings, project: Project, choose: Chooser
) -> FixedFile:
    """Goes on until no fix is left, so that a second run changes nothing."""
    first = current = _Revision(path, data, settings, project)
    withdrawn, finished = list[tuple[Finding, str]](), False
    for _ in range(MAX_FIXES):
        withdrawn.clear()
        for fault, patch in patches(current.facts, _chosen(current, choose), []):
            try:
                current = current.fixed(fault, patch)
            except Refusal as refusal:
                withdrawn.append((fault.finding(), str(refusal)))
            else:
                break
        else:
            finished = True
            break
    assert isinstance(current.content, bytes)
    return FixedFile(current.content, first.codes - current.codes, withdrawn, finished)


def _chosen(revision: _Revision, choose: Chooser) -> list[Fault]:
    enabled = {code for code in FIXABLE if revision.settings.enabled(code, str(revision.path))}
    findings = {fault: fault.finding() for fault in revision.faults if fault.code in enabled}
    chosen = set(choose(list(findings.values()), revision.project.text))
    return [fault for fault, finding in findings.items() if finding in chosen]


def edits_for(
    source: Source, finding: Finding, settings: Settings, project: Project | None = None
) -> list[TextEdit]:
    """The edits that fix one finding of code in memory, checked as `--fix` checks its own.

    Nothing is written. `source.path` is absolute, and `project` supplies the other files. Raises
    `Refusal`, whose text is the reason, if there is no fix.
    """
    before = _Revision(source.path, source, settings, project or Project())
    same = (
        f for f in before.faults if (f.code, f.cause.site.span()) == (finding.code, finding.span)
    )
    if (fault := next(same, None)) is None:
        raise Refusal("the code no longer has this finding")
    reasons: list[str] = []
    if (found := next(patches(before.facts, [fault], reasons), None)) is None:
        raise Refusal("; ".join(dict.fromkeys(reasons)) or "no fix has this shape")
    after = before.fixed(*found).content
    assert isinstance(after, Source)
    return [
        edit
        for old, new in zip(source.cells, after.cells, strict=True)
        if old.code != new.code
        for edit in _line_edits(str(source.path), old.number, old.code, new.code)
    ]


def _line_edits(filename: str, cell: int | None, old: str, new: str) -> Iterator[TextEdit]:
    before, after = LINE.findall(old), LINE.findall(new)
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            open_ended = end == len(before) > start and not old.endswith("\n")
            stop = (end, len(before[-1]) + 1) if open_ended else (end + 1, 1)
            yield TextEdit(Span(filename, cell, start + 1, 1, *stop), "".join(after[first:last]))
