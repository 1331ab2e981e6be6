"""Colour, progress and printing."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

T = TypeVar("T")

_PATIENCE = 0.5  # Seconds before a progress bar appears.


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    )


def show(text: str, *, err: bool = False) -> None:
    """Prints text that the terminal's encoding may not hold."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, nl=False, err=err, color=True)


def with_progress(work: Iterable[T], total: int) -> Iterator[T]:
    items = iter(work)
    deadline = time.monotonic() + _PATIENCE
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() > deadline and sys.stderr.isatty():
            yield from _with_bar(items, done, total)


def _with_bar(items: Iterator[T], done: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = ("Checking", BarColumn(), MofNCompleteColumn(), "files")
    console = Console(stderr=True)
    # The bar has no thread of its own, since workers may yet be forked.
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as progress:
        bar = progress.add_task("", total=total, completed=done)
        due = 0.0
        for item in items:
            progress.advance(bar)
            if (now := time.monotonic()) > due:
                progress.refresh()
                due = now + 0.1
            yield item
