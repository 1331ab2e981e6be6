"""Decides, for each evaluation of the program, whether its scores can be trusted."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from math import isclose
from statistics import fmean
from typing import NamedTuple

from tuneaudit.report.audit.descent import Descendants
from tuneaudit.report.audit.evaluations import (
    Series,
    evaluations,
    passes,
    reported_searches,
    scores_in,
)
from tuneaudit.report.audit.inputs import AuditFinding, Measured, worst_first
from tuneaudit.report.audit.looks import HOLDOUT_GROUNDS, rows_key, subject
from tuneaudit.report.audit.model import Ground, LookHistory, Trust, Verdict
from tuneaudit.report.audit.tallies import best_score, candidates_on
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Event, Fit, Score, Select, tuned_variant
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.inspections import Inspection
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Site, Span
from tuneaudit.workflow.rows import Answer, Role
from tuneaudit.workflow.searches import Search

_UNTIED = "A fault found in the source could not be tied to one score, and may spoil this one."
_NO_LEAK = "No step, model or choice was seen to learn from these rows."


class _Standing(NamedTuple):
    trust: Trust
    reason: str
    codes: tuple[str, ...] = ()


class Judge:
    """`gaps` are sentences about parts of the run that were not checked at all."""

    def __init__(
        self,
        workflow: Workflow,
        findings: Sequence[AuditFinding],
        holdouts: Mapping[Hashable, LookHistory],
        *,
        gaps: Sequence[str],
        linted: bool,
    ) -> None:
        self._workflow, self._holdouts = workflow, holdouts
        self._gaps, self._linted = gaps, linted
        self._faults = [(f, Descendants(f)) for f in findings if f.spoils_scores]
        self._choosing = {score for choice in workflow.of(Select) for score in choice.scores}
        self._winners: dict[Hashable, list[Fit]] = {}
        for fit in (fit for fit in workflow.of(Fit) if fit.tuned_by):
            self._winners.setdefault((fit.kind, fit.variant), []).append(fit)
        self._calls: defaultdict[Site, set[tuple[Site, ...]]] = defaultdict(set)
        for score in workflow.of(Score):
            self._calls[score.site].add(score.context.calls)

    def verdicts(self, hidden: Container[Event]) -> tuple[Verdict, ...]:
        """One for each metric of each evaluation, those on the most independent rows first."""
        judged = [list(self._of_scores(each)) for each in evaluations(self._workflow, hidden)]
        searches = (runs for runs in reported_searches(self._workflow) if runs[-1] not in hidden)
        judged += [[self._of_searches(runs)] for runs in searches]
        judged.sort(key=lambda verdicts: list(Ground).index(verdicts[0].ground))
        return tuple(v._replace(evaluation=n) for n, each in enumerate(judged) for v in each)

    def _of_searches(self, runs: list[Search]) -> Verdict:
        last = runs[-1]
        reason = "This score chose the winner, so it is optimistic."
        if last.estimate and len(runs) == 1:
            score, low, high = map(number, last.estimate[:3])
            reason += f" Corrected for that: {score} (95% interval {low} to {high})."
        values = tuple(best for search in runs if (best := best_score(search)) is not None)
        faults = self._touching(runs, scores_in(last))
        standing = _spoiled(faults) if faults else _Standing(Trust.SELECTION, reason)
        holdout = self._holdouts.get(rows_key(last.rows))
        return Verdict(
            model=subject(last),
            metric=last.metric,
            values=values,
            baseline=_mean(score.baseline for score in scores_in(last)),
            ground=Ground.SEARCH,
            rows=last.rows.extent.size,
            folds=last.folds,
            candidates=self._candidates(last, last),
            looks=len(holdout.looks) if holdout else None,
            span=last.site.span(),
            price=_price(faults, scores_in(last), values),
            cause=faults[0].finding if faults else None,
            **standing._asdict(),
        )

    def _of_scores(self, evaluation: list[Series]) -> Iterator[Verdict]:
        scores, last = [s for series in evaluation for s in series], evaluation[0][-1]
        ground = _ground(last)
        rows = last.rows.split.rows if last.rows.split and ground is Ground.FOLDS else last.rows
        held_out = ground in HOLDOUT_GROUNDS.values()
        holdout = self._holdouts.get(rows_key(rows)) if held_out else None
        looks = len(holdout.looks) if holdout else None
        faults = self._touching(scores, scores)
        standing = _spoiled(faults) if faults else self._unspoiled(evaluation, ground, looks or 1)
        candidates = self._candidates(last.model, last)
        inspections = self._workflow.of(Inspection)
        examined = any(each.complete and each.is_of(rows) for each in inspections)
        valued = [series for series in evaluation if series[-1].value is not None]
        for series in valued or evaluation[:1]:
            runs = passes(series)
            means = (_mean(score.value for score in run) for run in runs)
            values = tuple(mean for mean in means if mean is not None)
            yield Verdict(
                model=subject(last.model),
                metric=series[-1].metric,
                values=values,
                baseline=_mean(score.baseline for score in runs[-1]),
                ground=ground,
                rows=rows.extent.size,
                folds=len(runs[-1]) if ground is Ground.FOLDS else None,
                candidates=candidates,
                looks=looks,
                span=series[-1].site.span(),
                caller=self._caller(series[-1]),
                examined=examined,
                price=_price(faults, series, values),
                cause=faults[0].finding if faults else None,
                **standing._asdict(),
            )

    def _touching(self, events: Sequence[Event], priced: Sequence[Score]) -> list[AuditFinding]:
        """The faults that spoil any of the events, worst first by their cost to `priced`."""
        own = set(priced)
        faults = (
            item._replace(measured=next((p for e, p in item.prices if e in own), None))
            for item, spoiled in self._faults
            if any(event in spoiled for event in events)
        )
        return sorted(faults, key=worst_first)

    def _caller(self, score: Score) -> Span | None:
        """The innermost call that sets this use of a helper apart from its other uses."""
        others = self._calls[score.site] - {score.context.calls}
        own = (c for c in reversed(score.context.calls) if any(c not in o for o in others))
        return next((call.span() for call in own), None)

    def _candidates(self, event: Event, before: Event) -> int:
        order = self._workflow.order
        searches = (s for s in self._workflow.of(Search) if order(s) <= order(before))
        return max(1, candidates_on(event.rows, searches))

    def _unspoiled(self, evaluation: list[Series], ground: Ground, looks: int) -> _Standing:
        """What scores that no fault touches are worth, as far as the run could be seen."""
        if ground is Ground.TRAINING:
            return _Standing(Trust.TRAINING, "The model was trained on these rows.")
        scores = [score for series in evaluation for score in series]
        overlaps = {s.model.rows.extent.overlaps(s.rows.extent) for s in evaluation[0]}
        if Answer.YES in overlaps:
            return _Standing(Trust.DOUBTFUL, "The model was trained on some of these rows.")
        if any(s in self._choosing for s in scores) or self._had_a_say(evaluation[0][-1]):
            return _Standing(Trust.SELECTION, "These rows had a say in the choice of the model.")
        if blind_spot := next((text for s in scores for text in s.blind_spots), ""):
            return _Standing(Trust.UNVERIFIED, blind_spot)
        if ground is Ground.OTHER or Answer.UNKNOWN in overlaps:
            return _Standing(Trust.UNVERIFIED, "These rows could not be shown to be held out.")
        own = set(scores)
        if codes := {f.code for f, _ in self._faults if not own.isdisjoint(f.suspects)}:
            return _Standing(Trust.UNVERIFIED, _UNTIED, tuple(sorted(codes)))
        if self._gaps:
            return _Standing(Trust.UNVERIFIED, self._gaps[0])
        reason = _NO_LEAK
        if looks > 1:
            reason += f" The best of the {looks} models scored on them would be optimistic."
        if not self._linted:
            return _Standing(Trust.TRACED, f"{reason} Not all of the source was read.")
        return _Standing(Trust.SOUND, reason)

    def _had_a_say(self, score: Score) -> bool:
        holdout = score.rows.role in HOLDOUT_GROUNDS
        choices = [*score.model.tuned_by, *(self._workflow.of(Select) if holdout else ())]
        # An earlier search may have confirmed the very settings that it started from.
        order, model = self._workflow.order, score.model
        for winner in self._winners.get((model.kind, tuned_variant(model.variant)), ()):
            choices += winner.tuned_by if order(winner) < order(model) else ()
        return any(choice.rows.meets(score.rows) for choice in choices)


def _spoiled(faults: list[AuditFinding]) -> _Standing:
    message = faults[0].message
    reason = f"{message[:1].upper()}{message[1:]}."
    prices = [item.measured for item in faults]
    if all(isinstance(price, Measured) and price.stands_out is False for price in prices):
        reason += " Its measured cost is within noise."
    error = any(item.severity is Severity.ERROR for item in faults)
    codes = tuple(dict.fromkeys(item.code for item in faults))
    return _Standing(Trust.INVALID if error else Trust.DOUBTFUL, reason, codes)


def _price(
    faults: list[AuditFinding], scores: Sequence[Score], values: Sequence[float]
) -> Measured | None:
    """The replay of this very number that took out its worst fault."""
    own = set(scores)
    prices = (price for item in faults for event, price in item.prices if event in own)
    return next((p for p in prices if any(isclose(p.reported, v) for v in values)), None)


def _ground(score: Score) -> Ground:
    if score.rows.role is Role.FOLD:
        return Ground.FOLDS
    if score.rows.role in HOLDOUT_GROUNDS:
        return HOLDOUT_GROUNDS[score.rows.role]
    return Ground.TRAINING if score.rows.within(score.model.rows) else Ground.OTHER


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
