"""Findings as the protocol's diagnostics."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from tuneaudit.report.excerpts import split_lines
from tuneaudit.report.pages import page_path
from tuneaudit.server.analyser import Diagnosis
from tuneaudit.server.documents import Text, range_of
from tuneaudit.workflow.catalogue import Severity
from tuneaudit.workflow.findings import Finding
from tuneaudit.workflow.places import Span

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


class Shown(NamedTuple):
    """A finding, at one place of its story."""

    finding: Finding
    span: Span
    diagnostic: types.Diagnostic


class Diagnostics:
    def __init__(self, diagnosis: Diagnosis, codec: PositionCodec) -> None:
        self.diagnosis, self._codec = diagnosis, codec
        self.by_uri: defaultdict[str, list[Shown]] = defaultdict(list)
        for finding in diagnosis.findings:
            self._add(finding, finding.span, _SEVERITIES[finding.severity], finding.message)
            # An open file that the story passes through gets a pointer to the cause.
            for place in {p.span.filename: p for p in finding.related}.values():
                if place.span.filename != finding.span.filename and self.text(place.span):
                    cause = f"{Path(finding.span.filename).name}:{finding.span.row}"
                    message = f"In {cause}, {finding.message}"
                    self._add(finding, place.span, types.DiagnosticSeverity.Information, message)

    def text(self, span: Span) -> Text | None:
        """The open script or cell that holds a span."""
        return self.diagnosis.documents.get(Path(span.filename), {}).get(span.cell)

    def location(self, span: Span) -> types.Location:
        text = self.text(span)
        uri = text.uri if text else Path(span.filename).as_uri()
        if text is None and span.cell:  # The cells of a closed notebook have no address.
            return types.Location(uri, types.Range(types.Position(0, 0), types.Position(0, 0)))
        lines = split_lines(self.diagnosis.text_of(span.filename, span.cell))
        return types.Location(uri, range_of(span, lines, self._codec))

    def at(self, uri: str, start: types.Position, end: types.Position) -> list[Shown]:
        return [
            shown
            for shown in (() if uri in self.diagnosis.unparsed else self.by_uri.get(uri, ()))
            if shown.diagnostic.range.start <= end and start <= shown.diagnostic.range.end
        ]

    def _add(
        self, finding: Finding, span: Span, severity: types.DiagnosticSeverity, message: str
    ) -> None:
        location = self.location(span)
        story = [(finding.span, finding.label), *finding.related]
        diagnostic = types.Diagnostic(
            location.range,
            f"{message}\n{finding.help}".rstrip(),
            severity,
            finding.code,
            types.CodeDescription(page_path(finding.code).as_uri()),
            "tuneaudit",
            related_information=[
                types.DiagnosticRelatedInformation(self.location(place), label)
                for place, label in story
                if place != span and label
            ],
        )
        self.by_uri[location.uri].append(Shown(finding, span, diagnostic))
