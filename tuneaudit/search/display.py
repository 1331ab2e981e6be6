"""Shows a result as text or as HTML."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from inspect import signature
from io import StringIO
from operator import is_
from shutil import get_terminal_size
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from tuneaudit.report.text import printable
from tuneaudit.search.aliases import Params
from tuneaudit.workflow.figures import number
from tuneaudit.workflow.searches import Estimate
from tuneaudit.workflow.secrets import mask_setting, mask_text

_HOLD_SETTINGS = (
    *("best_estimator_", "best_params_", "cv_results_", "all_cv_results_", "history_"),
    "transformers_",
)


@dataclass(frozen=True)
class SummaryTable:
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
    def layout(self) -> SummaryTable: ...

    def __repr__(self) -> str:
        return self.layout().text()

    def _repr_html_(self) -> str:
        return self.layout().html()


def spread(value: float) -> str:
    """A deviation or an amount of optimism, which deserves two digits."""
    return number(float(f"{value:.2g}"))


def interval(score: float, low: float, high: float) -> str:
    return f"{number(score)} (95% interval {number(low)} to {number(high)})"


def describe(params: Params) -> str:
    return (
        ", ".join(f"{name}={_value(mask_setting(name, value))}" for name, value in params.items())
        or "as given"
    )


def without_secrets(value: Any, name: str = "") -> Any:
    """A search, model or setting to show: itself, or a copy in which secrets are masked."""
    if isinstance(value, dict):
        masked = {key: without_secrets(item, str(key)) for key, item in value.items()}
        return value if all(masked[key] is item for key, item in value.items()) else masked
    if type(value) in (list, tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        items = list(value.flat if isinstance(value, np.ndarray) else value)
        shown = [without_secrets(item, name) for item in items]
        if all(map(is_, shown, items)):
            return value
        return tuple(shown) if isinstance(value, tuple) else shown
    if isinstance(value, BaseEstimator):
        names = {*signature(type(value)).parameters, *_HOLD_SETTINGS}
        settings = {key: item for key, item in vars(value).items() if key in names}
        if (changed := without_secrets(settings)) is not settings:
            value, state = object.__new__(type(value)), vars(value)
            vars(value).update(state | changed)
        return value
    if isinstance(value, str) and (text := mask_setting(name, value)) != value:
        return text
    return value


def _value(value: object) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    # A rounded float keeps its point, since `max_features=1` is not `max_features=1.0`.
    text = " ".join(repr(float(f"{value:.4g}") if isinstance(value, float) else value).split())
    text = mask_text(text)
    return text if len(text) <= 60 else text[:57] + "..."


def estimate_lines(
    metric: str, winning: float, estimate: Estimate | None, why_not: str, *, maximise: bool = True
) -> list[str]:
    """The lines that set a winning score beside its correction."""
    if estimate is None:
        return [f"No estimate: {why_not}."]
    lines = [f"Expected {metric}: {interval(estimate.score, estimate.low, estimate.high)}"]
    # Optimism raises a score and lowers a loss.
    pooled = estimate.score + estimate.optimism * (1 if maximise else -1)
    optimism = f"about {spread(estimate.optimism)} of optimism from selection ({estimate.method})."
    if abs(pooled - winning) < (estimate.high - estimate.low) / 20 or number(pooled) == number(
        winning
    ):
        return [*lines, f"The winning score, {number(winning)}, holds {optimism}"]
    return [
        *lines,
        f"The winning score, {number(winning)}, is a mean over small folds. Over all their rows "
        f"it is {number(pooled)}, which holds {optimism}",
    ]
