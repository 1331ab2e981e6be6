"""The `tuneaudit_guard` fixture. Until a test asks for it, nothing else is imported or hooked."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tuneaudit.runtime.auditing import Audit


class _JudgingPlugin:
    """Judges at the end of the test's own call, so that a finding is a failure and not an error."""

    def __init__(self, run: Audit) -> None:
        self.run = run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        yield
        from tuneaudit.report.audit.report import FindingsView

        report, least = self.run.report, self.run.settings.fail_on
        if serious := tuple(found for found in report.findings if found.severity >= least):
            pytest.fail(repr(FindingsView(serious, report.code)), pytrace=False)


@pytest.fixture
def tuneaudit_guard(request: pytest.FixtureRequest) -> Iterator[Audit]:
    """Audit the test, and fail it on a finding. Gives the audit, whose `report` can be read."""
    from tuneaudit.runtime.auditing import Audit

    with Audit(request.path, ledger=False, show=False) as run:
        request.config.pluginmanager.register(verdict := _JudgingPlugin(run))
        try:
            yield run
        finally:
            request.config.pluginmanager.unregister(verdict)
