"""The first screen of every format: which number is wrong, by how much, and what to do first."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tuneaudit.report.audit import wording
from tuneaudit.report.audit.inputs import MEASURABLE, AuditFinding, Measured
from tuneaudit.report.audit.model import AuditResults, Ground, Trust, Verdict
from tuneaudit.report.text import counted
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.figures import number

Evaluation = Sequence[Verdict]

_IN_DOUBT = (Trust.DOUBTFUL, Trust.UNVERIFIED, Trust.SELECTION, Trust.TRACED)
_OF_THE_CODE = "held-out rows in training, steps and choices that learned from them, look-ahead"
_OF_THE_DATA = "copies, shared entities and columns that give the answer away"
_BEYOND_US = (
    "Cannot be checked: what was done to the data before it was read, and choices made by eye."
)


class Overview(NamedTuple):
    trust: Trust
    headline: str
    worst: str
    """The number that the worst finding spoils, and by how much."""
    advice: str
    scope: tuple[str, ...]
    """What a clean result covers."""
    shown: list[Evaluation]
    """The worst first."""
    folded: list[Evaluation]
    """Training and search scores, where there are held-out ones."""

    @property
    def reasons(self) -> list[str]:
        """For the verdicts of doubt that no finding explains."""
        firsts = (evaluation[0] for evaluation in self.shown)
        # Beside a clean test score, a validation score is doing its job and needs no remark.
        doubts = () if self.trust is Trust.SOUND else _IN_DOUBT
        unexplained = (v for v in firsts if v.trust in doubts and v.cause is None)
        return list(dict.fromkeys(f"{wording.TRUST[v.trust]}: {v.reason}" for v in unexplained))

    @property
    def folded_kinds(self) -> list[str]:
        grounds = Counter(evaluation[0].ground for evaluation in self.folded)
        return [counted(count, f"{ground} score") for ground, count in grounds.items()]


def overview(report: AuditResults) -> Overview:
    shown, folded = _partition(report.evaluations)
    ranks = {item.finding: rank for rank, item in enumerate(report.findings)}
    trusts = list(Trust)
    trusts.append(trusts.pop(trusts.index(Trust.SELECTION)))

    def standing(evaluation: Evaluation) -> tuple[int, int, bool]:
        first, priced = evaluation[0], any(verdict.price for verdict in evaluation)
        return trusts.index(first.trust), ranks[first.cause] if first.cause else 0, not priced

    shown.sort(key=standing)
    trust, headline = _headline(report, Counter(evaluation[0].trust for evaluation in shown))
    worst = advice = ""
    if report.findings and (first := report.findings[0]).severity > Severity.NOTE:
        worst = _worst_number(first, shown, report.title)
        where = wording.short_place(first.span, report.title)
        advice = f"Do first, at {where}: {first.finding.help or first.message}"
    scope = _scope(shown) if trust is Trust.SOUND else ()
    return Overview(trust, headline, worst, advice, scope, shown, folded)


def _scope(shown: Sequence[Evaluation]) -> tuple[str, ...]:
    if all(each[0].examined for each in shown if each[0].trust is Trust.SOUND):
        return f"Checked: {_OF_THE_CODE}, {_OF_THE_DATA}.", _BEYOND_US
    skipped = f"Not checked, as some rows were too few or out of reach: {_OF_THE_DATA}."
    return f"Checked: {_OF_THE_CODE}.", skipped, _BEYOND_US


def _partition(evaluations: Sequence[Evaluation]) -> tuple[list[Evaluation], list[Evaluation]]:
    """A search's score is shown if it has a fault that no held-out score shows."""
    minor = (Ground.TRAINING, Ground.SEARCH)
    held_out = [each for each in evaluations if each[0].ground not in minor]
    told = {each[0].cause for each in held_out} | {None}
    shown: list[Evaluation] = []
    folded: list[Evaluation] = []
    for each in evaluations:
        ground, cause = each[0].ground, each[0].cause
        wanted = ground not in minor or cause not in told or not held_out
        (shown if wanted else folded).append(each)
    return (shown, folded) if shown else (folded, [])


def _headline(report: AuditResults, tally: Counter[Trust]) -> tuple[Trust, str]:
    total = tally.total()

    def some(trust: Trust) -> str:
        if tally[trust] == total:
            return {1: "The score", 2: "Both scores"}.get(total, f"All {total} scores")
        return f"{tally[trust]} of {total} scores"

    if tally[Trust.INVALID] == total > 1:
        none = "Neither score" if total == 2 else f"None of the {total} scores"
        return Trust.INVALID, f"{none} can be trusted"
    if tally[Trust.INVALID]:
        return Trust.INVALID, f"{some(Trust.INVALID)} cannot be trusted"
    if tally[Trust.DOUBTFUL]:
        return Trust.DOUBTFUL, f"{some(Trust.DOUBTFUL)} may be optimistic"
    if spoilers := [item.severity for item in report.findings if item.spoils_scores]:
        trust = Trust.INVALID if Severity.ERROR in spoilers else Trust.DOUBTFUL
        return trust, f"The procedure has {counted(len(spoilers), 'fault')}"
    if not total:
        return Trust.UNVERIFIED, "No score was observed"
    if tally[Trust.UNVERIFIED]:
        verb = "is" if tally[Trust.UNVERIFIED] == 1 else "are"
        return Trust.UNVERIFIED, f"{some(Trust.UNVERIFIED)} {verb} not verified"
    if tally[Trust.TRACED]:
        return Trust.TRACED, "No leak was seen in the traced calls"
    if tally[Trust.SOUND]:
        return Trust.SOUND, wording.TRUST[Trust.SOUND]
    return Trust.SELECTION, "No score was taken on untouched rows"


def _worst_number(first: AuditFinding, shown: list[Evaluation], title: str) -> str:
    """The score that shows the finding's cost most clearly, or else the last that it spoils."""
    scores = [verdict for each in shown for verdict in each if verdict.values]
    spoiled = [verdict for verdict in scores if verdict.cause == first.finding]
    if not spoiled:
        return ""
    price = first.measured if isinstance(first.measured, Measured) else None
    priced = (v for v in scores if price and v.price and v.price[:3] == price[:3])
    if (verdict := next(priced, None)) is None or price is None:
        latest = [v for v in spoiled if v.ground is spoiled[0].ground][-1].evaluation
        verdict = next(v for v in spoiled if v.evaluation == latest)
        what = f"The {wording.metric(verdict)} of {wording.score(verdict)}"
        where = wording.short_place(verdict.place, title)
        hint = " `--measure` says by how much." * (first.code in MEASURABLE and not first.measured)
        return f"{what} at {where} is spoiled by {first.code}.{hint}"
    what = f"The {wording.metric(verdict)} of {number(price.reported)}"
    what += f" at {wording.short_place(verdict.place, title)} is {number(price.corrected)}"
    noise = ", a difference within noise" if price.stands_out is False else ""
    if not price.remaining:
        return f"{what} leak-free{noise}."
    others = f" and {counted(price.leaks - 1, 'other leak')}" if price.leaks > 1 else ""
    return f"{what} without {first.code}{others}{noise}; it still has {', '.join(price.remaining)}."
