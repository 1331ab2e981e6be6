"""Makes a workflow of a journal, adding what can be told only with hindsight."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from tuneaudit.runtime.interpret import sweeps
from tuneaudit.runtime.interpret.journal import Journal, describe_site
from tuneaudit.runtime.rowsets import RowSet
from tuneaudit.workflow.events import Apply, Event, Fit, Score, Select, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role, Rows


class Conclusion(NamedTuple):
    workflow: Workflow
    notes: list[str]
    originals: Mapping[Event, Event]
    """The journal's event for each one that hindsight replaced."""


def conclude(journal: Journal, *, finished: bool) -> Conclusion:
    """The journal is left as it is, so an audit can go on afterwards."""
    originals: dict[Event, Event] = {}
    journal = _with_folds(journal, originals)
    scores = _held_out_scores(journal)
    inferred = [*sweeps.loops(scores, journal), *sweeps.studies(scores, journal)]
    following: defaultdict[Event | None, list[sweeps.Inferred]] = defaultdict(list)
    for found in inferred:
        after = found.after
        following[
            after if isinstance(after, Event) else journal.events[after - 1] if after else None
        ].append(found)
    steering = {s.model for f in inferred if f.search.selection for s in f.search.selection.scores}
    workflow = Workflow((found.search for found in following[None]), finished=finished)
    winners: defaultdict[str | None, list[Select]] = defaultdict(list)
    tuned: dict[Fit, Fit] = {}
    for event in journal.events:
        added = event
        if (
            isinstance(event, Fit)
            and winners
            and event not in steering
            and event in journal.fit_facts
        ):
            chosen = winners.get(journal.fit_facts[event].spec.settings, ())
            if mine := tuple(s for s in chosen if s.scores[0].model.rows.meets(event.rows)):
                added = tuned[event] = replace(event, tuned_by=event.tuned_by + mine)
        elif isinstance(event, Apply | Score) and event.model in tuned:
            added = replace(event, model=tuned[event.model])
        if added is not event:
            originals[added] = originals.get(event, event)
        workflow.add(added)
        for found in following.get(event, ()):
            if selection := found.search.selection:
                workflow.add(selection)
                for settings in found.winners:
                    winners[settings].append(selection)
            workflow.add(found.search)
    return Conclusion(workflow, _unscored(workflow, journal), originals)


def _held_out_scores(journal: Journal) -> list[Score]:
    scores = (event for event in journal.events if isinstance(event, Score))
    return [s for s in scores if s.rows.held_out and s.model in journal.fit_facts]


def _with_folds(journal: Journal, originals: dict[Event, Event]) -> Journal:
    """Recasts as folds the holdouts of a cross-validation that was written without a splitter."""
    folded: dict[Event, Score] = {}
    for group in sweeps.rotating(_held_out_scores(journal)):
        first = group[0]
        extents = [e for e in (first.model.rows.extent, first.rows.extent) if isinstance(e, RowSet)]
        whole = Rows(reduce(RowSet.union, extents), learned=first.rows.learned)
        split = Split(site=first.model.site, rows=whole, context=first.context, folds=True)
        for score in group:
            folded[score] = replace(score, rows=replace(score.rows, role=Role.FOLD, split=split))
            originals[folded[score]] = score
    if not folded:
        return journal
    facts = {folded.get(score, score): each for score, each in journal.score_facts.items()}
    return replace(journal, events=[folded.get(e, e) for e in journal.events], score_facts=facts)


def _unscored(workflow: Workflow, journal: Journal) -> list[str]:
    scored = {(score.model, score.rows.extent) for score in workflow.of(Score)}
    sites = dict.fromkeys(
        apply.site
        for apply in workflow.of(Apply)
        if apply.rows.held_out and (apply.model, apply.rows.extent) not in scored
    )
    return [
        f"The held-out predictions made at {describe_site(site.span())} were not seen being "
        "scored, so they count as no look."
        for site in sites
        if site not in journal.curves
    ]
