"""Faults that the linter found in a branch which this run did not take."""

import sys

from tuneaudit.libraries.table import names_of
from tuneaudit.libraries.verbs import Does
from tuneaudit.report.audit.inputs import AuditFinding
from tuneaudit.runtime.merging import share_a_line
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.events import Fit, Learn, Resample
from tuneaudit.workflow.log import Workflow


def unless_untaken(item: AuditFinding, traced: Workflow) -> AuditFinding:
    """A finding from the source, as a note if the tracer can tell that its step never ran."""
    cause = item.evidence[0] if item.evidence else None
    if not (isinstance(cause, Learn | Resample) and cause.context.branches):
        return item
    spans = (event.site.span() for event in (*traced.of(Learn), *traced.of(Resample)))
    ran = any(share_a_line(span, cause.site.span()) for span in spans)
    if ran or not traced.of(Fit) or not _always_observed(cause.kind):
        return item
    message = f"in a branch that did not run, {item.message}"
    return item._replace(finding=item.finding._replace(severity=Severity.NOTE, message=message))


def _always_observed(kind: str) -> bool:
    """Whether it is a listed estimator class, or belongs to a package that was never imported."""
    names = names_of(Does.TRANSFORMER, Does.SAMPLER)
    listed = [name for name in names if name.endswith(f".{kind}")]
    return bool(listed) and all(
        name.partition(".")[0] not in sys.modules
        or hasattr(getattr(sys.modules.get(name.rpartition(".")[0]), kind, None), "get_params")
        for name in listed
    )
