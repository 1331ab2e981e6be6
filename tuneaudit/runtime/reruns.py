"""Cells of a live notebook that were run again, and what that does to their scores."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from tuneaudit.workflow.events import Event, Score
from tuneaudit.workflow.log import Workflow

_ALIKE = 0.6
"""Where the front end gives cells no id, the share of words that makes one an edit of another."""


class Reruns:
    """Executions go by their `In[n]` numbers. Outside a live notebook there are none."""

    def __init__(self, notebook: str = "") -> None:
        self._notebook = notebook
        self.replaced: dict[int, int] = {}
        """For each execution whose cell ran again, the execution that took its place."""
        self._current: dict[int, tuple[str, str | None]] = {}

    def add(self, execution: int, code: str, cell_id: str | None) -> None:
        if cell_id is None:
            likeness = {n: _likeness(old, code) for n, (old, _) in self._current.items()}
            same = [n for n in likeness if likeness[n] >= max(_ALIKE, *likeness.values())]
        else:
            same = [n for n, (_, id_) in self._current.items() if id_ == cell_id]
        for earlier in same[-1:]:
            self.replaced[earlier] = execution
            del self._current[earlier]
        self._current[execution] = code, cell_id

    def execution_of(self, event: Event) -> int | None:
        """The execution during which the event happened, wherever its code was defined."""
        spans = (site.span() for site in (*event.context.calls, event.site))
        return next((span.cell for span in spans if span.filename == self._notebook), None)

    def old(self, workflow: Workflow) -> set[Event]:
        """The events of executions whose output the notebook no longer shows."""
        events = workflow.events if self.replaced else ()
        return {event for event in events if self.execution_of(event) in self.replaced}

    def repaired(self, workflow: Workflow, leaks: Mapping[Score, Sequence[str]]) -> set[Event]:
        """The events of executions whose scores had a leak that the next one lacks.

        Earlier executions that scored only the same models go with them.
        """
        codes: defaultdict[int | None, Counter[str]] = defaultdict(Counter)
        models: defaultdict[int | None, set[object]] = defaultdict(set)
        for score in workflow.of(Score) if self.replaced else ():
            execution = self.execution_of(score)
            codes[execution] |= Counter(leaks.get(score, ()))
            models[execution].add(score.model.identity)
        repaired: set[int] = set()
        for old, new in sorted(self.replaced.items(), reverse=True):
            repeated = new in repaired and codes[old] and models[old] <= models[new]
            if codes[old] - codes[new] or repeated:
                repaired.add(old)
        events = workflow.events if repaired else ()
        return {event for event in events if self.execution_of(event) in repaired}


def _likeness(first: str, second: str) -> float:
    matcher = SequenceMatcher(None, first.split(), second.split(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
