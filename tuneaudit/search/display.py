"""Shows a result as text or as HTML."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from io import StringIO
from shutil import get_terminal_size

import numpy as np

from tuneaudit.report.text import printable
from tuneaudit.search.aliases import Params
from tuneaudit.workflow.searches import Estimate


@dataclass(frozen=True)
class Layout:
    title: str
    lines: Sequence[str] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def text(self) -> str:
        from rich.console import Console
        from rich.table import Table

        width = get_terminal_size((100, 0)).columns
        console = Console(
            file=(page := StringIO()),
            width=width,
            markup=False,
            emoji=False,
            color_system=None,
            force_jupyter=False,
        )
        for line in (self.title, *self.lines):
            console.print(printable(line))
        if self.rows:
            table = Table(box=None, pad_edge=False)
            for column in self.columns:
                table.add_column(printable(column), overflow="fold")
            for row in self.rows:
                table.add_row(*map(printable, row))
            console.print("", table, *[""] * bool(self.notes))
        for note in self.notes:
            console.print(printable(note))
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    def html(self) -> str:
        def tags(name: str, texts: Sequence[str]) -> str:
            style = "text-align:left;padding-right:1em"
            return "".join(f'<{name} style="{style}">{escape(t)}</{name}>' for t in texts)

        body = "".join(f"<tr>{tags('td', row)}</tr>" for row in self.rows)
        header = f"<thead><tr>{tags('th', self.columns)}</tr></thead>"
        table = f"<table>{header}<tbody>{body}</tbody></table>"
        head = tags("strong", [self.title]) + tags("p", self.lines)
        # The classes stop a notebook from reading dollar signs as mathematics.
        content = head + table * bool(self.rows) + tags("p", self.notes)
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


class Displayable(ABC):
    """Shows itself when printed, at a prompt and in a notebook."""

    @abstractmethod
    def layout(self) -> Layout: ...

    def __repr__(self) -> str:
        return self.layout().text()

    def _repr_html_(self) -> str:
        return self.layout().html()


def number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.1f}"
    return f"{value:.4f}" if value == 0 or abs(value) >= 0.001 else f"{value:.2g}"


def interval(score: float, low: float, high: float) -> str:
    return f"{number(score)} (95% interval {number(low)} to {number(high)})"


def describe(params: Params) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in params.items()) or "as given"


def _value(value: object) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    # A rounded float keeps its point, since `max_features=1` is not `max_features=1.0`.
    text = " ".join(repr(float(f"{value:.4g}") if isinstance(value, float) else value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def estimate_lines(
    metric: str, winning: float, estimate: Estimate | None, why_not: str
) -> list[str]:
    """The lines that set a winning score beside its correction."""
    if estimate is None:
        return [f"No estimate: {why_not}."]
    return [
        f"Expected {metric}: {interval(estimate.score, estimate.low, estimate.high)}",
        f"The winning score, {number(winning)}, holds about {number(estimate.optimism)} of "
        f"optimism from selection ({estimate.method}).",
    ]
