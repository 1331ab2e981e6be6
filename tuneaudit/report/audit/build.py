"""Sums up a traced workflow as a report."""

from collections.abc import Container, Iterable

from tuneaudit.report.audit.flow import flows
from tuneaudit.report.audit.inputs import AuditFinding, SilencedFinding
from tuneaudit.report.audit.looks import holdouts
from tuneaudit.report.audit.model import Environment
from tuneaudit.report.audit.report import AuditReport, FindingsView
from tuneaudit.report.audit.tallies import count_fits, data_digests, summarise
from tuneaudit.report.audit.verdicts import Judge
from tuneaudit.report.excerpts import TextOf
from tuneaudit.workflow.events import Event, Score
from tuneaudit.workflow.log import Workflow


def build_report(
    workflow: Workflow,
    findings: Iterable[AuditFinding],
    unobserved: Iterable[str] = (),
    *,
    title: str = "",
    seconds: float | None = None,
    ended: str = "",
    fits: int | None = None,
    linted: bool = False,
    gaps: Iterable[str] = (),
    silenced: Iterable[SilencedFinding] = (),
    environment: Environment | None = None,
    hidden: Container[Event] = (),
    text_of: TextOf | None = None,
) -> AuditReport:
    """`ended` names the exception that stopped the program, if one did.

    `linted` says that the findings include those read from the source. `unobserved` is only
    listed, while `gaps` leave every score unverified. `hidden` scores get no verdict.
    """
    found, gaps = tuple(findings), tuple(gaps)
    held = holdouts(workflow.of(Score))
    verdicts = Judge(workflow, found, held, gaps=gaps, linted=linted).verdicts(hidden)
    view = FindingsView.of(found, text_of)
    return AuditReport(
        title=title,
        seconds=seconds,
        ended=ended,
        fits=count_fits(workflow) if fits is None else fits,
        scores=verdicts,
        findings=view.findings,
        code=view.code,
        flows=flows(workflow, found),
        holdouts=tuple(held.values()),
        searches=summarise(workflow),
        unobserved=tuple(dict.fromkeys((*unobserved, *gaps))),
        silenced=tuple(silenced),
        data=data_digests(workflow),
        environment=environment or Environment(),
    )
