"""The `sarif` format: SARIF 2.1.0, with the properties that GitHub code scanning requires."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from tuneaudit import __version__
from tuneaudit.report.hosted import InFile, Tracked, in_cell, repository_path
from tuneaudit.report.json import dumped
from tuneaudit.report.pages import page, summary
from tuneaudit.report.text import printable
from tuneaudit.workflow.catalogue import RULES
from tuneaudit.workflow.findings import Related

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub computes `primaryLocationLineHash` itself, and warns of any other value under that key.
_FINGERPRINT = "tuneauditCause/v1"
_MAX_STEPS = 100  # GitHub shows no more locations than this for one result.

# In a message, brackets make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
_AS_TEXT = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})

Json = dict[str, object]


def render(findings: Sequence[Tracked], in_file: InFile) -> str:
    codes = sorted({tracked.finding.code for tracked in findings})
    driver = {"name": "tuneaudit", "semanticVersion": __version__, "rules": [*map(_rule, codes)]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(tracked, codes, in_file) for tracked in findings],
    }
    return dumped({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(code: str) -> Json:
    rule = RULES[code]
    return {
        "id": code,
        "name": rule.name,
        "shortDescription": {"text": rule.name.replace("-", " ").capitalize()},
        "fullDescription": {"text": summary(code)},
        "help": {"text": page(code), "markdown": page(code)},
        "defaultConfiguration": {"level": str(rule.severity)},
        "properties": {"tags": ["correctness", "machine-learning"]},
    }


def _result(tracked: Tracked, codes: list[str], in_file: InFile) -> Json:
    finding = tracked.finding
    cause = Related(finding.span, finding.label)
    text = in_cell(finding.span, finding.message)
    result: Json = {
        "ruleId": finding.code,
        "ruleIndex": codes.index(finding.code),
        "level": str(finding.severity),
        "message": _message(f"{text.rstrip('.')}. {finding.help}".rstrip()),
        "locations": [_location(cause, in_file)],
        "partialFingerprints": {_FINGERPRINT: tracked.fingerprint},
    }
    if story := [_location(mark, in_file) for mark in finding.related[: _MAX_STEPS - 1]]:
        steps = [{"location": step} for step in (_location(cause, in_file), *story)]
        result["relatedLocations"] = [{"id": n, **step} for n, step in enumerate(story, 1)]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(mark: Related, in_file: InFile) -> Json:
    span = in_file(mark.span)
    path = repository_path(span.filename)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
    region = {
        "startLine": span.row,
        "startColumn": span.column,
        "endLine": span.end_row,
        "endColumn": span.end_column,
    }
    location: Json = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    return location | ({"message": _message(in_cell(mark.span, mark.label))} if mark.label else {})


def _message(text: str) -> Json:
    return {"text": printable(text).translate(_AS_TEXT)}
