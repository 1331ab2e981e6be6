"""Joins what the linter read in the source with what the tracer saw."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tuneaudit.report.audit.descent import Descendants
from tuneaudit.report.audit.inputs import AuditFinding, Origin
from tuneaudit.workflow.events import Apply, Event, Fit, Report, Score, Select, Split
from tuneaudit.workflow.log import Workflow
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.searches import Search

_MATCHED = (Fit, Score, Apply, Select, Search, Split)


def share_a_line(first: Span, second: Span) -> bool:
    return first[:2] == second[:2] and first.row <= second.end_row and second.row <= first.end_row


class Counterparts:
    """Finds the traced events that the same code made as an event read from the source."""

    def __init__(self, traced: Workflow, read: Sequence[Workflow]) -> None:
        self._traced, self._read = traced, read

    @cached_property
    def _by_code(self) -> dict[type[Event], dict[tuple[Span, ...], list[Event]]]:
        """By type, and by the place followed by the calls that led to it."""
        index: dict[type[Event], dict[tuple[Span, ...], list[Event]]] = defaultdict(dict)
        for event in self._traced.events:
            if isinstance(event, _MATCHED) and not (isinstance(event, Score) and event.earlier):
                index[type(event)].setdefault(_trail(event), []).append(event)
        return index

    def of(self, event: Event) -> list[Event]:
        index = self._by_code[type(event)]
        if not index:
            return []
        site, *calls = _trail(event)
        near = [trail for trail in index if share_a_line(trail[0], site)]
        exact = [trail for trail in near if trail[0] == site] or near
        called = (
            trail
            for trail in exact
            if all(any(share_a_line(call, own) for own in trail[1:]) for call in calls)
        )
        return [twin for trail in called for twin in index[trail]]

    def ran(self, item: AuditFinding) -> bool:
        """Whether a finding from the source is about code that was traced."""
        events = list(_with_choices(item.evidence))
        uses = [event for event in events if isinstance(event, Score | Apply)]
        if item.code == "TUN204":  # Two tests of one file are two audits, and no second look.
            return bool(self.of(uses[0].model)) and any(self.of(use.model) for use in uses[1:])
        return any(map(self.of, (*events, *(use.model for use in uses))))

    def tied(self, item: AuditFinding) -> AuditFinding:
        """A finding from the source, with traced events for its evidence."""
        if not item.spoils_scores:
            return item._replace(evidence=())
        evidence = dict.fromkeys(
            t for event in _with_choices(item.evidence) for t in self.of(event)
        )
        scores = [s for s in self._traced.of(Score) if s.rows.held_out]
        if evidence:
            evidence |= dict.fromkeys(self._spoiled_by_choice(item))
            # Where the linter lost sight of a score, its silence about that score says nothing.
            uses = {e.rows.extent: e.rows for e in evidence if isinstance(e, Score | Apply)}
            unread = (s for s in scores if s not in self._read_scores)
            scores = [s for s in unread if any(map(s.rows.meets, uses.values()))]
        return item._replace(evidence=tuple(evidence), suspects=tuple(scores))

    def _spoiled_by_choice(self, item: AuditFinding) -> Iterator[Event]:
        """The twins of the scores that the linter knows a choice to spoil.

        The choice's own twin may be another choice that the same call makes, on other rows.
        """
        if choices := tuple(event for event in item.evidence if isinstance(event, Select)):
            spoiled = Descendants(item._replace(evidence=choices))
            for score in (s for each in self._read for s in each.of(Score) if s in spoiled):
                yield from self.of(score)

    @cached_property
    def _read_scores(self) -> set[Event]:
        uses = (use for each in self._read for use in (*each.of(Score), *each.of(Apply)))
        twins = {
            twin
            for use in {(type(u), _trail(u)): u for u in uses}.values()
            for twin in self.of(use)
        }
        predicted = {(t.model, t.rows.extent) for t in twins if isinstance(t, Score | Apply)}
        return {s for s in self._traced.of(Score) if (s.model, s.rows.extent) in predicted}


def _trail(event: Event) -> tuple[Span, ...]:
    return event.site.span(), *(call.span() for call in event.context.calls)


def _with_choices(evidence: Iterable[Event]) -> Iterator[Event]:
    """The two sides may place a loop's choice differently, but not the scores that it rests on."""
    for event in evidence:
        yield event
        if isinstance(event, Report):
            yield from event.selection.scores


def _causes(item: AuditFinding) -> list[Span]:
    return [each.span for each in item.finding.by_cause()]


def _same_cause(traced: AuditFinding, read: AuditFinding) -> bool:
    return any(share_a_line(one, other) for one in _causes(traced) for other in _causes(read))


def _same_story(traced: AuditFinding, read: AuditFinding) -> bool:
    """The two sides may blame a call or the helper in it, a loop or the score in it."""
    places = [read.span, *(related.span for related in read.finding.related)]
    told = [traced.span, *(call.span() for e in traced.evidence[:1] for call in e.context.calls)]
    if traced.code not in ("TUN101", "TUN102", "TUN105"):  # One score may have several of those.
        told += (related.span for related in traced.finding.related)
    return any(share_a_line(one, other) for one in told for other in places)


def _joined(traced: AuditFinding, read: AuditFinding, *, same_cause: bool) -> AuditFinding:
    """The tracer knows more of results and of earlier runs; the linter, of causes."""
    knows_more = same_cause or not traced.code.startswith("TUN1")
    knows_more &= len(_causes(traced)) >= len(_causes(read))
    finding = traced.finding._replace(fixable=read.finding.fixable) if knows_more else read.finding
    finding = finding._replace(severity=max(traced.severity, read.severity))
    evidence = tuple(dict.fromkeys((*traced.evidence, *read.evidence)))
    return AuditFinding(finding, Origin.BOTH, evidence)


def _copies_are_explained(item: AuditFinding, resampled: Sequence[Descendants]) -> bool:
    """Copies that show in the data are no second cause where the code is known to make them."""
    scores = [event for event in item.evidence if isinstance(event, Score)]
    return item.code == "TUN111" and any(all(s in each for s in scores) for each in resampled)


def merge(traced: Iterable[AuditFinding], read: Iterable[AuditFinding]) -> list[AuditFinding]:
    """One finding for each cause, in the order of the code."""
    merged, unmatched = list(traced), []
    for item in read:
        twins = [f for f in merged if f.code == item.code and _same_cause(f, item)]
        if not item.finding.further_causes:
            several = [f for f in twins if f.finding.further_causes]
            alone = sorted(
                (f for f in twins if f.origin is Origin.RUNTIME), key=lambda f: f.span != item.span
            )
            twins = (alone or several)[:1]
        if not twins:
            unmatched.append(item)
            continue
        # A finding about several statistics takes in the tracer's findings about each.
        evidence = tuple(event for twin in twins for event in twin.evidence)
        merged = [f for f in merged if not any(f is twin for twin in twins)]
        merged.append(_joined(twins[0]._replace(evidence=evidence), item, same_cause=True))
    for item in unmatched:
        traced_only = (n for n, f in enumerate(merged) if f.origin is Origin.RUNTIME)
        alike = (
            n for n in traced_only if merged[n].code == item.code and _same_story(merged[n], item)
        )
        if (twin := next(alike, None)) is None:
            merged.append(item)
        else:
            merged[twin] = _joined(merged[twin], item, same_cause=False)
    resampled = [
        Descendants(item) for item in merged if item.code == "TUN103" and item.spoils_scores
    ]
    merged = [item for item in merged if not _copies_are_explained(item, resampled)]
    return sorted(merged, key=lambda f: (f.span.filename, f.span.cell or 0, f.span.row, f.code))
