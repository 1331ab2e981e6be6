"""The one exception that the guard raises into a program."""

from collections.abc import Iterable

from tuneaudit.workflow.findings import Finding


class AuditError(Exception):
    """Raised under `strict=True`, by the first call that makes a fault certain.

    Under `require_verified=True` it has no findings, and `reason` says what was not verified.
    """

    def __init__(self, findings: Iterable[Finding], reason: str = "") -> None:
        self.findings, self.reason = tuple(findings), reason
        super().__init__(self.findings, reason)

    def __str__(self) -> str:
        return self.reason or "\n".join(
            f"{f.span.filename}:{f.span.row}: {f.code} {f.message}. {f.help}" for f in self.findings
        )
