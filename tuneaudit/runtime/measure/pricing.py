"""Chooses the scores that each finding spoils, prices them, and shares the cost among leaks."""

import io
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from itertools import pairwise
from math import isclose, isfinite
from typing import NamedTuple, TypeVar, cast

from tuneaudit.checks import phrases
from tuneaudit.report.audit.descent import Descendants
from tuneaudit.report.audit.inputs import MEASURABLE, AuditFinding, Measured, Origin, Unmeasured
from tuneaudit.runtime.interpret.journal import KeptCall
from tuneaudit.runtime.measure import choices, noise, regrouping
from tuneaudit.runtime.measure.noise import Difference
from tuneaudit.runtime.measure.refusals import CannotReplay
from tuneaudit.runtime.measure.regrouping import RowGrouper
from tuneaudit.runtime.measure.replay import Leak, Removal, Replay, is_sampler
from tuneaudit.runtime.measure.tape import Tape, random_state_kept
from tuneaudit.runtime.observe.observer import OBSERVER
from tuneaudit.runtime.records import Searched
from tuneaudit.workflow.events import Event, Learn, Resample, Score, Step
from tuneaudit.workflow.inspections import Copies, Inspection, SharedEntity
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.rows import Role

T = TypeVar("T")
Replays = dict[Hashable, object]

_STEP_METHODS = {
    "TUN101": "each step fitted on the training rows alone",
    "TUN102": "each step fitted inside each fold",
    "TUN103": "the real rows split first, and only the training side resampled",
    "TUN105": "the test rows transformed by the training side's fit",
}
_GROUP_METHODS = {
    "TUN103": "each row and its copies on one side of the split, and no copy scored",
    "TUN108": "the rows of each entity on one side of the split",
    "TUN111": "each row and its copies on one side of the split",
}
_NESTED = "TUN202"
_CHOICE = "TUN203"
_SCORES_TRIED = 3


class _Spoiler(NamedTuple):
    """A finding that spoils scores, and what a replay can do about it."""

    item: AuditFinding
    spoiled: Descendants
    grouping: RowGrouper | None

    @property
    def key(self) -> Hashable:
        return self.item.code, self.item.span


def priced(
    workflow: Workflow,
    findings: Sequence[AuditFinding],
    kept: Sequence[KeptCall],
    originals: Mapping[Event, Event],
    known: Replays,
) -> list[AuditFinding]:
    """The findings with their prices. `known` saves replays when a report is made again."""
    pricing = _Pricing(workflow, findings, Tape(kept, originals), known)
    return [pricing.priced(item) for item in findings]


class _Pricing:
    def __init__(
        self, workflow: Workflow, findings: Iterable[AuditFinding], tape: Tape, known: Replays
    ) -> None:
        self._scores, self._tape, self._known = workflow.of(Score), tape, known
        self._faults = [
            _Spoiler(item, Descendants(item), _grouping(item, workflow, tape))
            for item in findings
            if item.spoils_scores
        ]

    def priced(self, item: AuditFinding) -> AuditFinding:
        fault = next((fault for fault in self._faults if fault.item is item), None)
        if fault is None or item.code not in MEASURABLE:
            return item
        spoiled = [score for score in self._scores if score in fault.spoiled]
        try:
            prices = list(
                self._choice(fault, spoiled)
                if item.code == _CHOICE
                else self._replayed(fault, spoiled)
            )
        except CannotReplay as refusal:
            return item._replace(measured=Unmeasured(str(refusal)))
        # A model that only guesses gains nothing from a leak, and must not make it look harmless.
        clearest = max((price for _, price in prices), key=_clarity)
        return item._replace(measured=clearest, prices=tuple(prices))

    def _choice(self, fault: _Spoiler, spoiled: list[Score]) -> Iterator[tuple[Score, Measured]]:
        rivals = choices.candidates(e for e in fault.item.evidence if isinstance(e, Score))
        key = tuple(map(self._tape.made_at.get, rivals))
        winner, luck = self._remembered(key, lambda: choices.optimism(self._tape, rivals))
        best = winner.value or 0.0
        method = f"the best of {len(rivals)} chosen on some test rows, and scored on the others"
        for score in spoiled:  # The winner may be fitted and scored again.
            alike = (score.metric, score.model.kind) == (winner.metric, winner.model.kind)
            if alike and isclose(score.value or 0.0, best):
                others = (f for f in self._faults if f is not fault)
                remaining = _codes(f for f in others if score in f.spoiled)
                figures = best, best - luck.value, luck.standard_error, luck.stands_out
                yield score, Measured(score.metric, *figures, method, remaining)

    def _replayed(self, fault: _Spoiler, spoiled: list[Score]) -> list[tuple[Score, Measured]]:
        if not fault.grouping and fault.item.code != _NESTED:
            _check_replayable(fault.item)
        refusals: list[CannotReplay] = []
        prices: list[tuple[Score, Measured]] = []
        for scores in _in_order_of_interest(spoiled, self._tape):
            last = scores[-1]
            if _SCORES_TRIED in (len(prices), len(refusals)):
                break
            if any(last.site == done.site or last.model is done.model for done, _ in prices):
                continue
            faults = [each for each in self._faults if last in each.spoiled]
            key = self._tape.made_at.get(last), last.metric, *(each.key for each in faults)
            try:
                by_fault = self._remembered(key, lambda: self._measure(scores, faults))  # noqa: B023
                if fault.key in by_fault:
                    prices.append((last, by_fault[fault.key]))
            except CannotReplay as refusal:
                refusals.append(refusal)
        if not prices:
            raise next(iter(refusals), CannotReplay("no score that it spoils could be replayed"))
        return prices

    def _measure(self, scores: list[Score], faults: list[_Spoiler]) -> dict[Hashable, Measured]:
        """Takes the faults out one by one, the last first. Each has the change that it makes."""
        replay = Replay(self._tape, scores)
        stages = _stages(replay.leaks(), faults)
        if not stages:
            return {}
        reported, clean = replay.reported(), replay.without(stages[-1][1])
        gap = noise.difference(reported, clean)
        if not isfinite(gap.value):
            raise CannotReplay("a fold has no score")
        removed = dict.fromkeys(fault.key for fault, _ in stages)
        shares: dict[Hashable, Difference] = {}
        if len(removed) > 1:
            try:
                between = [replay.without(removal) for _, removal in stages[:-1]]
            except CannotReplay:
                pass  # The leaks can be priced together, but not apart.
            else:
                steps = pairwise([reported, *between, clean])
                for (fault, _), pair in zip(stages, steps, strict=True):
                    share, earlier = noise.difference(*pair), shares.get(fault.key)
                    shares[fault.key] = _sum(earlier, share) if earlier else share
        method = ", and ".join(dict.fromkeys(_method(fault) for fault, _ in reversed(stages)))
        if replay.kept_columns:
            method += ", and the columns that no step made as they were"
        remaining = _codes(fault for fault in faults if fault.key not in removed)
        figures = reported.value, clean.value, gap.standard_error, gap.stands_out
        whole = Measured(scores[-1].metric, *figures, method, remaining, len(removed))
        return {
            key: whole._replace(share=shares[key].value, share_stands_out=shares[key].stands_out)
            if shares
            else whole
            for key in removed
        }

    def _remembered(self, key: Hashable, measure: Callable[[], T]) -> T:
        """Runs it once, out of the tracer's sight, without output or a change of random state."""
        if key not in self._known:
            muted, unwarned = (
                redirect_stdout(io.StringIO()),
                warnings.catch_warnings(action="ignore"),
            )
            with OBSERVER.paused(), random_state_kept(), muted, unwarned:
                try:
                    self._known[key] = measure()
                except CannotReplay as refusal:
                    self._known[key] = CannotReplay(str(refusal))
                except Exception as error:  # Its message is left out, since it may quote data.
                    self._known[key] = CannotReplay(f"the replay raised `{type(error).__name__}`")
        if isinstance(result := self._known[key], CannotReplay):
            raise CannotReplay(str(result))
        return cast(T, result)


def _stages(leaks: list[Leak], faults: list[_Spoiler]) -> list[tuple[_Spoiler, Removal]]:
    """Each fault that can be taken out, with the removal of it and of all that were before."""
    stages, removal = [], Removal(leaks)
    for fault in [fault for fault in faults if fault.item.code == _NESTED][:1]:
        stages.append((fault, removal := removal._replace(nested=True)))
    for kept in reversed(range(len(leaks))):
        site = leaks[kept].site
        causes = (f for f in faults if any(_is_leak(e) and e.site == site for e in f.item.evidence))
        if cause := next(causes, None):  # A silenced leak has no finding, and gets no share.
            if stages and stages[-1][0] is cause:
                stages.pop()
            stages.append((cause, removal := removal._replace(left_in=leaks[:kept])))
    # One replay keeps one kind of tie. Copies share their entity, so they come last.
    grouped = sorted((f for f in faults if f.grouping), key=lambda f: f.item.code == "TUN111")
    for fault in grouped[:1]:
        stages.append((fault, removal._replace(left_in=(), grouping=fault.grouping)))
    return stages


def _is_leak(event: Event) -> bool:
    return isinstance(event, Learn | Resample)


def _grouping(item: AuditFinding, workflow: Workflow, tape: Tape) -> RowGrouper | None:
    if item.code == "TUN103":
        causes = (event for event in item.evidence if isinstance(event, Resample))
        by_hand = not any(is_sampler(tape, cause) for cause in causes)
        return RowGrouper(regrouping.added_copies, added=True) if by_hand else None
    sites = {event.model.site for event in item.evidence if isinstance(event, Score)}
    inspections = (each for each in workflow.of(Inspection) if each.model.site in sites)
    seen = [seen for each in inspections for seen in each.observations]
    if item.code == "TUN111" and any(isinstance(s, Copies) and s.exact for s in seen):
        return RowGrouper(regrouping.equal_rows)
    entities = [s.entity_of for s in seen if isinstance(s, SharedEntity) and s.entity_of]
    if item.code == "TUN108" and entities:
        return RowGrouper(partial(regrouping.same_entity, entities))
    return None


def _method(fault: _Spoiler) -> str:
    if fault.item.code == _NESTED:
        return "the search repeated inside each fold"
    return (_GROUP_METHODS if fault.grouping else _STEP_METHODS)[fault.item.code]


def _check_replayable(item: AuditFinding) -> None:
    if item.code not in _STEP_METHODS:
        raise CannotReplay("which rows belong together is not known for certain")
    if item.origin is Origin.STATIC:
        raise CannotReplay(
            "the step is the program's own code, or one that the tracer did not see run"
        )
    steps = [event for event in item.evidence if isinstance(event, Learn)]
    if steps and all(step.step is not Step.TRANSFORMER for step in steps):
        raise CannotReplay(f"{phrases.step(steps[0])} is the program's own code, not an estimator")


def _codes(faults: Iterable[_Spoiler]) -> tuple[str, ...]:
    return tuple(sorted({fault.item.code for fault in faults}))


def _sum(first: Difference, second: Difference) -> Difference:
    return Difference(first.value + second.value, None, first.stands_out or second.stands_out)


def _clarity(price: Measured) -> tuple[bool, float]:
    """The cost in standard errors, so that metrics can be compared."""
    return bool(price.matters), abs(price.cost) / (price.standard_error or 1)


def _in_order_of_interest(spoiled: Iterable[Score], tape: Tape) -> list[list[Score]]:
    """Each score, or the folds of one. Test scores come first, then the latest model's."""
    groups: dict[object, list[Score]] = {}
    for score in spoiled:
        searched = isinstance(tape.record_of(score), Searched)
        if not score.earlier and (score.value is not None or searched):
            folded = score.rows.role is Role.FOLD
            key = (score.rows.split, score.site, score.metric) if folded else score
            groups.setdefault(key, []).append(score)
    models = {group[0].model: None for group in groups.values()}
    recency = {model: -n for n, model in enumerate(models)}
    return sorted(
        groups.values(), key=lambda g: (g[0].rows.role is not Role.TEST, recency[g[0].model])
    )
