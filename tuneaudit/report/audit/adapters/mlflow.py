"""Logs an audit to an MLflow run."""

import re
from importlib import import_module
from math import isfinite

from tuneaudit.report.audit import html, json
from tuneaudit.report.audit.model import AuditResults
from tuneaudit.report.audit.overview import overview
from tuneaudit.workflow.catalogue import Severity


def log_report(report: AuditResults, run_id: str | None) -> None:
    """Adds tags, metrics and the HTML and JSON reports, all under `tuneaudit`."""
    try:
        mlflow = import_module("mlflow")
    except ModuleNotFoundError:
        raise RuntimeError("MLflow is not installed.") from None
    if run_id is None:
        if (run := mlflow.last_active_run()) is None:
            raise RuntimeError("The program started no MLflow run.")
        run_id = run.info.run_id
    client, first = mlflow.MlflowClient(), overview(report)
    serious = (item.code for item in report.findings if item.severity > Severity.NOTE)
    tags = {
        "verdict": first.headline,
        "trust": first.trust,
        "findings": " ".join(dict.fromkeys(serious)),
    }
    for name, value in tags.items():
        client.set_tag(run_id, f"tuneaudit.{name}", str(value))
    for name, figure in _metrics(report).items():
        client.log_metric(run_id, f"tuneaudit.{name}", figure)
    client.log_text(run_id, html.render(report, whole_page=True), "tuneaudit/audit.html")
    client.log_text(run_id, json.render(report), "tuneaudit/audit.json")


def _metrics(report: AuditResults) -> dict[str, float]:
    levels = [item.severity for item in report.findings]
    metrics: dict[str, float] = {
        "errors": levels.count(Severity.ERROR),
        "warnings": levels.count(Severity.WARNING),
    }
    for score in report.scores:
        if score.leak_free is not None and isfinite(score.leak_free):
            name = re.sub(r"\W", "_", score.metric) or "score"
            metrics.setdefault(f"leak_free.{name}", score.leak_free)
    return metrics
