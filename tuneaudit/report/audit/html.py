"""The report as one HTML page that loads nothing and runs no script."""

import re
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuneaudit import __version__
from tuneaudit.report.audit import charts, wording
from tuneaudit.report.audit.inputs import AuditFinding, Measured
from tuneaudit.report.audit.model import AuditResults, QuotedFindings, RowFlow
from tuneaudit.report.audit.overview import overview
from tuneaudit.report.excerpts import Excerpt, excerpts
from tuneaudit.report.text import counted
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.findings import Related

_NARROWEST_LANE = 0.16


class Band(NamedTuple):
    """Where a lane lies, in percent of the picture's width."""

    left: float
    width: float


def render(report: AuditResults, *, whole_page: bool) -> str:
    name = "page.html" if whole_page else "report.html"
    return _templates().get_template(name).render(report=report)


def render_findings(view: QuotedFindings) -> str:
    return _templates().get_template("cell.html").render(view=view)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        say=wording,
        counted=counted,
        number=number,
        overview=overview,
        charts=charts,
        excerpts=_excerpts,
        bands=_bands,
        version=__version__,
    )
    templates.filters["prose"] = _prose
    templates.tests["priced"] = lambda measured: isinstance(measured, Measured)
    return templates


def _prose(text: str) -> Markup:
    """Sets the names that a message quotes in backticks as code."""
    parts = re.split(r"`([^`]*)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def _excerpts(items: list[AuditFinding], view: QuotedFindings) -> list[Excerpt]:
    """The code of findings that share a cause."""
    story = (related for item in items for related in item.finding.related)
    return excerpts(story, Related(items[0].span, items[0].finding.label), view.text_of)


def _bands(flow: RowFlow) -> list[Band]:
    """To scale, except that every lane keeps room for its name."""
    sizes = [lane.rows or 0 for lane in flow.lanes]
    shares = [max(_NARROWEST_LANE, size / (sum(sizes) or 1)) for size in sizes]
    gap = 1.0
    widths = [share / sum(shares) * (100 - gap * (len(shares) - 1)) for share in shares]
    return [Band(sum(widths[:n]) + gap * n, width) for n, width in enumerate(widths)]
