"""The words and numbers that every format shares."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite

from tuneaudit.report import text
from tuneaudit.report.audit.inputs import (
    AuditFinding,
    Measured,
    Origin,
    SilencedFinding,
    Unmeasured,
)
from tuneaudit.report.audit.model import (
    AuditResults,
    Ground,
    Look,
    LookHistory,
    SearchSummary,
    Trust,
    Verdict,
)
from tuneaudit.report.text import counted
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.places import Span
from tuneaudit.workflow.searches import Setting

TRUST = {
    Trust.INVALID: "Do not trust",
    Trust.DOUBTFUL: "Doubtful",
    Trust.UNVERIFIED: "Not verified",
    Trust.SELECTION: "Selection score",
    Trust.TRAINING: "Training score",
    Trust.TRACED: "No leak seen",
    Trust.SOUND: "No leak found",
}
ORIGIN = {
    Origin.STATIC: "read from the source",
    Origin.RUNTIME: "seen at run time",
    Origin.BOTH: "read from the source and seen at run time",
}
ESTIMATES = (
    "Taking off the optimism removes only part of it when the labels are mostly noise, and "
    "repairs no leak. Nested cross-validation is the surer estimate."
)


def setting(value: Setting) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def settings(values: Mapping[str, Setting]) -> str:
    return ", ".join(f"{name}={setting(value)}" for name, value in values.items())


def place(span: Span) -> str:
    """Without the column, which says little about a whole step."""
    return text.place(span).rpartition(":")[0]


def short_place(span: Span, title: str) -> str:
    """A place in the audited program goes without the program's name."""
    if os.path.basename(span.filename) != title:
        return place(span)
    return f"line {span.row}" if span.cell is None else f"cell {span.cell}:{span.row}"


def by_cause(findings: Iterable[AuditFinding]) -> list[list[AuditFinding]]:
    """The errors and warnings, with those that tell of one mistake together.

    A step that leaks into both a holdout and folds is one mistake. Other rules that point to the
    same call, as they often do to a `fit`, each have their own cause and remedy.
    """
    grouped: dict[tuple[Span, str], list[AuditFinding]] = {}
    for item in findings:
        if item.severity > Severity.NOTE:
            mistake = "TUN101" if item.code == "TUN102" else item.code
            grouped.setdefault((item.span, mistake), []).append(item)
    return list(grouped.values())


def totals(report: AuditResults) -> str:
    levels = Counter(item.severity for item in report.findings)
    found = ", ".join(counted(levels[level], str(level)) for level in sorted(levels, reverse=True))
    parts = [found or "no findings", counted(report.fits, "fit")]
    if report.searches:
        parts.append(f"{len(report.searches):,} search{'es' * (len(report.searches) > 1)}")
    if report.silenced:
        parts.append(f"{len(report.silenced):,} silenced")
    if report.seconds is not None:
        parts.append(f"{report.seconds:,.1f} s")
    if report.ended:
        parts.append(f"stopped early by {report.ended}")
    return "; ".join(parts)


def score(verdict: Verdict) -> str:
    values = [value for value in verdict.values if isfinite(value)] or verdict.values
    if len(set(map(number, values))) > 1:
        return f"{number(min(values))} to {number(max(values))}"
    return number(values[0] if values else None)


def metric(verdict: Verdict) -> str:
    best = "best " if verdict.ground is Ground.SEARCH else ""
    return best + (verdict.metric or "score")


def figure(verdict: Verdict) -> str:
    """`accuracy 0.796 -> 0.486`, the second number being the score with its leaks taken out."""
    if not verdict.values:
        return verdict.metric or "scored by hand"
    corrected = f" -> {number(verdict.price.corrected)}" if verdict.price else ""
    return f"{metric(verdict)} {score(verdict)}{corrected}"


def model(verdict: Verdict, *, short: bool = False) -> str:
    if short:
        return verdict.model.rpartition("(")[2].removesuffix(")") or "a model"
    times = f", {len(verdict.values):,} times" if len(verdict.values) > 1 else ""
    return (verdict.model or "a model") + times


def within_noise(evaluation: Sequence[Verdict]) -> bool:
    """Whether every known leak of these scores was measured, and they cost nothing to speak of."""
    prices = [verdict.price for verdict in evaluation if verdict.price]
    return bool(prices) and all(p.stands_out is False and not p.remaining for p in prices)


def faults(evaluation: Sequence[Verdict], most: int | None = None) -> str:
    """The codes that spoil the scores, the worst first."""
    codes = evaluation[0].codes
    more = f" +{len(codes) - most}" if most and codes[most:] else ""
    noise = ", within noise" if within_noise(evaluation) else ""
    return " ".join(codes[:most]) + more + noise


def taken_on(verdict: Verdict) -> str:
    named = verdict.ground in (Ground.TEST, Ground.VALIDATION, Ground.TRAINING)
    noun = f"{verdict.ground} row" if named else "row"
    rows = f"{noun}s" if verdict.rows is None else counted(verdict.rows, noun)
    return f"{rows} in {verdict.folds} folds" if (verdict.folds or 0) > 1 else rows


def after(verdict: Verdict) -> str:
    tried = counted(verdict.candidates, "candidate")
    return tried if verdict.looks is None else f"{tried}, {counted(verdict.looks, 'look')}"


def price(measured: Measured | Unmeasured) -> str:
    if isinstance(measured, Unmeasured):
        return f"Not measured: {measured.reason}."
    noise = {
        True: "The difference stands out from noise",
        False: "The difference is within noise",
        None: "Whether the difference is noise could not be estimated",
    }[measured.stands_out]
    if measured.standard_error is not None:
        noise += f" (standard error {measured.standard_error:.2g})"
    opening = "Reported"
    if measured.share is not None:
        opening = f"{short_price(measured)} For the {measured.leaks} leaks together: reported"
    free = "" if measured.remaining else "leak-free "
    left = f" That figure still has {', '.join(measured.remaining)}." * bool(measured.remaining)
    return (
        f"{opening} {measured.metric or 'score'} {number(measured.reported)}, and {free}"
        f"{number(measured.corrected)} with {measured.method}.{left} {noise}."
    )


def short_price(measured: Measured | Unmeasured) -> str:
    if isinstance(measured, Unmeasured):
        return price(measured)
    together = f" with {counted(measured.leaks - 1, 'other leak')}"
    together *= measured.leaks > 1 and measured.share is None
    noise = {True: "beyond noise", False: "within noise", None: "which may be noise"}
    return (
        f"Moves {measured.metric or 'the score'} by {_cost(measured)}{together}, "
        f"{noise[measured.matters]}."
    )


def _cost(price: Measured) -> str:
    """With its sign, and no finer than the score."""
    if 0.01 <= abs(price.reported) < 10:
        return f"{price.cost:+z.3f}"
    return "+" * (price.cost > 0) + number(price.cost)


def silenced(item: SilencedFinding) -> str:
    by = "an ignore comment" if item.by == "comment" else "the settings"
    reason = f": {item.reason}" if item.reason else ", with no reason given"
    return f"{item.finding.code} at {place(item.finding.span)}, by {by}{reason}"


def environment(report: AuditResults) -> dict[str, str]:
    commit, dirty, python, libraries = report.environment
    facts = {
        "Commit": commit and commit + (", with uncommitted changes" if dirty else ""),
        "Python": python,
        "Libraries": ", ".join(f"{name} {version}" for name, version in libraries.items()),
    }
    return {label: fact for label, fact in facts.items() if fact}


def holdout(held: LookHistory) -> str:
    rows = f"{held.role} rows" if held.rows is None else counted(held.rows, f"{held.role} row")
    name = f"{held.name}: " if held.name else ""
    return f"{name}{rows}, {counted(len(held.looks), 'look')}"


def numbered(held: LookHistory) -> list[tuple[int, Look]]:
    return list(enumerate(held.looks, 1))


def look_scores(look: Look) -> str:
    return ", ".join(f"{metric} {number(value)}" for metric, value in look.scores.items())


def look_place(look: Look) -> str:
    return f"earlier run, {look.earlier}" if look.earlier else place(look.span)


def by_place(searches: Iterable[SearchSummary]) -> list[list[SearchSummary]]:
    """The runs of each search, such as the outer folds of a nested cross-validation."""
    runs: dict[tuple[Span, str], list[SearchSummary]] = {}
    for search in searches:
        runs.setdefault((search.span, search.kind), []).append(search)
    return list(runs.values())


def search_title(runs: list[SearchSummary]) -> str:
    last = runs[-1]
    title = f"{last.name} ({last.kind})" if last.name else last.kind
    return title if len(runs) == 1 else f"{title}, last of {len(runs):,} runs"


def search_facts(runs: list[SearchSummary]) -> dict[str, str]:
    search = runs[-1]
    folds = search.folds if search.folds != 1 else None
    counts = {"candidate": search.candidates, "fold": folds, "row": search.rows}
    facts = {"Size": ", ".join(counted(n, noun) for noun, n in counts.items() if n is not None)}
    if search.fits is not None:
        cost = counted(search.fits, "fit")
        cost += f" with {counted(search.refits, 'refit')}" if search.refits else ""
        cost += f", {search.failed:,} failed" if search.failed else ""
        cost += f", {search.seconds:,.1f} s" if search.seconds is not None else ""
        if len(runs) > 1:
            cost += f"; {counted(sum(run.fits or 0 for run in runs), 'fit')} in all runs"
        facts["Cost"] = cost
    if search.best_settings:
        facts["Winner"] = settings(search.best_settings)
    if search.best_score is not None:
        facts["Best score"] = f"{number(search.best_score)} {search.metric}".strip()
    if search.estimate:
        value, low, high, _, method = search.estimate
        interval = f"95% interval {number(low)} to {number(high)}"
        facts["Less optimism"] = f"{number(value)} ({interval}, {method})"
    elif search.no_estimate:
        facts["No estimate"] = search.no_estimate
    if search.candidates_on_rows > (search.candidates or 0):
        tried = counted(search.candidates_on_rows, "distinct candidate")
        facts["On these rows"] = f"{tried} across all searches"
    return facts


def ranked(search: SearchSummary) -> list[int]:
    """Indices of the candidates: the winner, then the rest from best to failed."""
    sign = -1 if search.maximise else 1

    def standing(index: int) -> tuple[bool, bool, int, float]:
        candidate = search.results[index]
        failed = not isfinite(candidate.mean)
        return (
            index != search.winner,
            failed,
            -candidate.round,
            0 if failed else sign * candidate.mean,
        )

    return sorted(range(len(search.results)), key=standing)
