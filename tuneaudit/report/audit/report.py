"""The report that users hold. Each format is imported only when it is asked for."""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from tuneaudit.report.audit.inputs import AuditFinding, worst_first
from tuneaudit.report.audit.model import AuditResults, QuotedFindings
from tuneaudit.report.excerpts import TextOf
from tuneaudit.report.files import write_atomically

_FORMATS = {".html": "to_html", ".json": "to_json", ".md": "to_markdown"}


def check_suffix(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise ValueError(
            f"cannot tell the report's format from {os.fspath(path)!r}: "
            "the name must end in .html, .json or .md"
        )


def _text(filename: str, cell: int | None, text_of: TextOf | None) -> str | None:
    """The code as the audit kept it or, for any other script, as Python has cached it."""
    kept = text_of(filename, cell) if text_of else None
    return kept or ("".join(linecache.getlines(filename)) if cell is None else None)


class FindingsView(QuotedFindings):
    """Findings as a notebook shows them under a cell, and as a failed test does."""

    @staticmethod
    def of(findings: Iterable[AuditFinding], text_of: TextOf | None = None) -> FindingsView:
        plain = (item._replace(evidence=(), suspects=(), prices=()) for item in findings)
        ranked = tuple(sorted(plain, key=worst_first))
        places = {
            (span.filename, span.cell)
            for item in ranked
            for span in (item.span, *(related.span for related in item.finding.related))
        }
        return FindingsView(ranked, {place: _text(*place, text_of) for place in places})

    def __repr__(self) -> str:
        from tuneaudit.report.audit.details import findings_in_full

        return findings_in_full(self)

    def _repr_html_(self) -> str:
        from tuneaudit.report.audit.html import render_findings

        return render_findings(self)


class AuditReport(AuditResults):
    """What an audited run did, and whether its scores can be trusted. It holds no data values."""

    def to_dict(self) -> dict[str, object]:
        from tuneaudit.report.audit.json import as_dict

        return as_dict(self)

    def to_json(self) -> str:
        from tuneaudit.report.audit.json import render

        return render(self)

    def to_markdown(self) -> str:
        from tuneaudit.report.audit.markdown import render

        return render(self)

    def to_html(self) -> str:
        from tuneaudit.report.audit.html import render

        return render(self, whole_page=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes HTML, JSON or Markdown, as the name's ending says."""
        check_suffix(path)
        target = Path(path)
        write_atomically(target, getattr(self, _FORMATS[target.suffix.lower()])())

    def show(self, file: TextIO | None = None, *, verbose: bool = False) -> None:
        """Prints the first screen, or everything if `verbose`, by default to standard error."""
        from tuneaudit.report.audit.terminal import show

        show(self, file or sys.stderr, verbose=verbose)

    def log_to_mlflow(self, run_id: str | None = None) -> None:
        """Logs the verdict and the report to that MLflow run, or to the active or the last one.

        Raises `RuntimeError` if there is no such run.
        """
        from tuneaudit.report.audit.adapters.mlflow import log_report

        log_report(self, run_id)

    def __repr__(self) -> str:
        from io import StringIO

        self.show(text := StringIO())
        return text.getvalue()

    def _repr_html_(self) -> str:
        from tuneaudit.report.audit.html import render

        return render(self, whole_page=False)
