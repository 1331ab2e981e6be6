"""The report as JSON. docs/report.md describes each key."""

from collections.abc import Mapping
from math import isfinite

from tuneaudit import __version__
from tuneaudit.report import json as findings_json
from tuneaudit.report.audit.inputs import AuditFinding, Measured, Unmeasured
from tuneaudit.report.audit.model import AuditResults, LookHistory, SearchSummary, Verdict
from tuneaudit.report.audit.overview import overview
from tuneaudit.workflow.searches import Candidate

FORMAT = 1
"""Goes up when a key is removed or changes its meaning."""
_UNLISTED = ("span", "cause", "price", "caller")


def render(report: AuditResults) -> str:
    return findings_json.dumped(as_dict(report))


def as_dict(report: AuditResults) -> dict[str, object]:
    first = overview(report)
    document = {
        "format": FORMAT,
        "version": __version__,
        "title": report.title,
        "verdict": first.headline,
        "trust": first.trust,
        "ended": report.ended or None,
        "seconds": report.seconds,
        "fits": report.fits,
        "scores": [_score(verdict) for verdict in report.scores],
        "findings": [_finding(item) for item in report.findings],
        "searches": [_search(search) for search in report.searches],
        "holdouts": [_holdout(holdout) for holdout in report.holdouts],
        "unobserved": report.unobserved,
        "silenced": [
            {**findings_json.as_dict(item.finding), "by": item.by, "reason": item.reason or None}
            for item in report.silenced
        ],
        "data": [rows._asdict() for rows in report.data],
        "environment": report.environment._asdict(),
    }
    return {key: _plain(value) for key, value in document.items()}


def _plain(value: object) -> object:
    """Lists for tuples, and null for NaN and infinity, which JSON lacks."""
    match value:
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float():
            return float(value) if isfinite(value) else None
        case str():
            return str(value)
        case _:
            return value


def _fields(record: Verdict | SearchSummary) -> dict[str, object]:
    fields = {k: v for k, v in record._asdict().items() if k not in _UNLISTED}
    return fields | findings_json.place_dict(record.span)


def _score(verdict: Verdict) -> dict[str, object]:
    return {
        "value": verdict.values[-1] if verdict.values else None,
        **_fields(verdict),
        "leak_free": verdict.leak_free,
        "corrected": verdict.price.corrected if verdict.price else None,
    }


def _finding(item: AuditFinding) -> dict[str, object]:
    entry: dict[str, object] = {**findings_json.as_dict(item.finding), "origin": item.origin}
    match item.measured:
        case Measured():
            entry["measured"] = item.measured._asdict() | {"leak_free": item.measured.leak_free}
        case Unmeasured(reason):
            entry["not_measured"] = reason
    return entry


def _search(search: SearchSummary) -> dict[str, object]:
    return _fields(search) | {
        "estimate": search.estimate._asdict() if search.estimate else None,
        "no_estimate": search.no_estimate or None,
        "results": [_candidate(candidate) for candidate in search.results],
    }


def _candidate(candidate: Candidate) -> dict[str, object]:
    # Format 1 has the key `identity`, but its value means something only within one process.
    return {"mean": candidate.mean, **candidate._asdict(), "identity": None}


def _holdout(holdout: LookHistory) -> dict[str, object]:
    return {
        **holdout._asdict(),
        "looks": len(holdout.looks),
        "timeline": [
            {
                "model": look.model,
                "scores": look.scores,
                "earlier": look.earlier or None,
                **({} if look.earlier else findings_json.place_dict(look.span)),
            }
            for look in holdout.looks
        ],
    }
