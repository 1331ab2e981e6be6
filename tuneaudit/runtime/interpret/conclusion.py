"""Makes a workflow of a journal, adding what can be told only with hindsight."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from tuneaudit.runtime.interpret import rotation, sweeps
from tuneaudit.runtime.interpret.journal import Journal, describe_site
from tuneaudit.workflow.declarations import Declarations
from tuneaudit.workflow.events import Apply, Choice, Event, Fit, Learn, Score, Select, Step
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role


class Conclusion(NamedTuple):
    workflow: Workflow
    notes: list[str]
    originals: Mapping[Event, Event]
    """The journal's event for each one that hindsight replaced."""


def conclude(journal: Journal, declared: Declarations, *, finished: bool) -> Conclusion:
    """The journal is left as it is, so an audit can go on afterwards."""
    originals: dict[Event, Event] = {}
    logged, journal = journal.events, _with_scores_by_hand(journal)
    journal = _replaced(journal, rotation.as_folds(_held_out_scores(journal), journal), originals)
    journal = _replaced(journal, dict(_past_lost_steps(journal)), originals)
    scores = _held_out_scores(journal)
    stops = _stops_on_test_rows(journal, scores)
    inferred = [*sweeps.loops(scores, journal), *sweeps.studies(scores, journal)]
    following: defaultdict[Event | None, list[sweeps.Inferred]] = defaultdict(list)
    current = {old: new for new, old in originals.items()}
    for found in inferred:
        after = found.after
        anchor = after if isinstance(after, Event) else logged[after - 1] if after else None
        following[anchor and current.get(anchor, anchor)].append(found)
    steering = {s.model for f in inferred if f.search.selection for s in f.search.selection.scores}
    first = (found.search for found in following[None])
    workflow = Workflow(first, finished=finished, declared=declared)
    workflow.headers, workflow.headers_complete = list(journal.headers), True
    winners: defaultdict[str | None, list[Select]] = defaultdict(list)
    tuned: dict[Fit, Fit] = {}
    for event in journal.events:
        added = stops.get(event, event) if stops else event
        if (
            winners
            and isinstance(event, Fit)
            and event not in steering
            and event in journal.fit_facts
        ):
            chosen = winners.get(journal.fit_facts[event].spec.settings, ())
            if mine := tuple(s for s in chosen if s.scores[0].model.rows.meets(event.rows)):
                added = tuned[event] = replace(event, tuned_by=event.tuned_by + mine)
        elif tuned and isinstance(event, Apply | Score) and event.model in tuned:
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
    blind_spots = dict.fromkeys(text for score in workflow.of(Score) for text in score.blind_spots)
    return Conclusion(workflow, [*blind_spots, *_unscored(workflow, journal)], originals)


def _held_out_scores(journal: Journal) -> list[Score]:
    scores = (event for event in journal.events if isinstance(event, Score))
    return [s for s in scores if s.rows.held_out and s.model in journal.fit_facts]


def _replaced(
    journal: Journal, new: Mapping[Score, Score], originals: dict[Event, Event]
) -> Journal:
    if not new:
        return journal
    for old, score in new.items():
        originals[score] = originals.pop(old, old)
    events = [
        new.get(event, event) if isinstance(event, Score) else event for event in journal.events
    ]
    facts = {new.get(score, score): each for score, each in journal.score_facts.items()}
    return replace(journal, events=events, score_facts=facts)


def _with_scores_by_hand(journal: Journal) -> Journal:
    by_hand = journal.scores_by_hand()
    if not by_hand:
        return journal
    events: list[Event] = []
    for event in journal.events:
        events.append(event)
        if isinstance(event, Apply) and (found := by_hand.get(event)) and not found.later:
            events.append(found.score)
    events += (found.score for found in by_hand.values() if found.later)
    facts = journal.score_facts | {found.score: found.facts for found in by_hand.values()}
    return replace(journal, events=events, score_facts=facts)


def _stops_on_test_rows(journal: Journal, scores: list[Score]) -> dict[Event, Event]:
    """Rows that stop a fit are taken for validation rows, until they are scored as the test set."""
    stops = [e for e in journal.events if isinstance(e, Select) and e.choice is Choice.STOPPING]
    watched = [s for s in stops if s.rows.role is Role.VALIDATION]
    tests = {s.rows.extent: s.rows for s in scores if watched and s.rows.role is Role.TEST}
    return {
        stop: replace(stop, rows=replace(stop.rows, role=Role.TEST))
        for stop in watched
        if any(map(stop.rows.meets, tests.values()))
    }


def _past_lost_steps(journal: Journal) -> Iterator[tuple[Score, Score]]:
    """Adds a blind spot to each score that the result of an unfollowed step may have reached."""
    steps = [e for e in journal.events if isinstance(e, Learn) and e.step is Step.TRANSFORMER]
    if not steps:
        return
    uses = (e for e in journal.events if isinstance(e, Fit | Apply | Score))
    followed = {step.site for use in uses for step in use.rows.learned}
    lost = [step for step in steps if step.site not in followed]
    order = {event: number for number, event in enumerate(journal.events)} if lost else {}
    for score in _held_out_scores(journal) if lost else ():
        earlier = (step for step in lost if order[step] < order.get(score.model, -1))
        if step := next((s for s in earlier if _may_reach(s, score, journal)), None):
            text = (
                f"`{step.name or step.kind}` at {describe_site(step.site.span())} may have learned "
                "from the scored rows, and its result was changed by code that is not followed."
            )
            yield score, replace(score, blind_spots=(*score.blind_spots, text))


def _may_reach(step: Learn, score: Score, journal: Journal) -> bool:
    """Whether the model's table is of unknown making, and could be the step's result."""
    training = score.model.rows
    if step.rows.meets(score.rows):
        return journal.fit_facts[score.model].known_by_labels
    whole = training.split.rows if training.split else None
    while whole and whole.split:
        whole = whole.split.rows
    size = (
        whole.extent.size if whole else (training.extent.size or 0) + (score.rows.extent.size or 0)
    )
    return step.rows.extent.size == size and not step.rows.meets(training)


def _unscored(workflow: Workflow, journal: Journal) -> list[str]:
    applies = [
        a
        for a in journal.unscored
        if a.rows.held_out and a.site not in journal.curves and a.rows.extent.size != 1
    ]
    scored = {(score.model.site, score.rows.extent) for score in workflow.of(Score) if applies}
    sites = dict.fromkeys(a.site for a in applies if (a.model.site, a.rows.extent) not in scored)
    return [
        f"The held-out predictions made at {describe_site(site.span())} were not seen being "
        "scored, so they count as no look."
        for site in sites
    ]
