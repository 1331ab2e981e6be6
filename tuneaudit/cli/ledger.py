"""`tuneaudit ledger`: shows the recorded looks at test sets, and forgets them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from pathlib import Path

import click

from tuneaudit.cli.errors import Failure
from tuneaudit.report.text import counted, printable
from tuneaudit.runtime.ledger.memory import local_time
from tuneaudit.runtime.ledger.store import LedgerEntry, LedgerError, LedgerFile
from tuneaudit.workflow.figures import number

_DIGEST_SHOWN = 8
_JSON_FORMAT = 1

_output_format = click.option(
    "--output-format", type=click.Choice(["text", "json"]), default="text", show_default=True
)


@click.group(invoke_without_command=True)
@_output_format
@click.pass_context
def ledger(context: click.Context, output_format: str) -> None:
    """Show or forget this project's looks at test sets."""
    if context.invoked_subcommand is None:
        context.invoke(show, output_format=output_format)


@ledger.command()
@_output_format
def show(output_format: str) -> None:
    """List the looks at each test set. This is the default."""
    with _store() as store:
        entries = store.entries()
    if output_format == "json":
        click.echo(
            json.dumps({"format": _JSON_FORMAT, "looks": list(map(_as_dict, entries))}, indent=2)
        )
    elif entries:
        _print(entries)
    else:
        click.echo(printable(f"No looks are recorded in {store.path}."))


@ledger.command()
@click.argument("looks", nargs=-1, type=int)
@click.option("--test-set", metavar="DIGEST", help="Forget every look at this test set.")
@click.option("--all", "everything", is_flag=True, help="Forget every look.")
def forget(looks: tuple[int, ...], test_set: str | None, everything: bool) -> None:
    """Forget the LOOKS with these numbers, so that they no longer count."""
    if [bool(looks), bool(test_set), everything].count(True) != 1:
        raise click.UsageError("give the numbers of looks, or --test-set, or --all")
    with _store() as store:
        entries = store.entries()
        if missing := sorted(set(looks) - {entry.id for entry in entries}):
            raise Failure(f"the ledger has no look {missing[0]}, so nothing was forgotten")
        if test_set:
            entries = [entry for entry in entries if entry.look.test_set.startswith(test_set)]
            if (matches := len({entry.look.test_set for entry in entries})) != 1:
                raise Failure(f"{matches or 'no'} test sets start with {test_set!r}")
        if chosen := set(looks) or {entry.id for entry in entries}:
            store.forget(chosen)
    click.echo(f"Forgot {counted(len(chosen), 'look')}.")


@contextmanager
def _store() -> Iterator[LedgerFile]:
    try:
        yield LedgerFile.for_project(Path.cwd())
    except LedgerError as error:
        raise Failure(str(error)) from error


def _as_dict(entry: LedgerEntry) -> dict[str, object]:
    scores = {k: v if v is not None and isfinite(v) else None for k, v in entry.scores.items()}
    return {
        "id": entry.id,
        **entry.look._asdict(),
        "scores": scores,
        "leaks": entry.leaks,
        "repaired": entry.repaired,
    }


def _print(entries: list[LedgerEntry]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    test_sets: dict[str, list[LedgerEntry]] = {}
    for entry in entries:
        test_sets.setdefault(entry.look.test_set, []).append(entry)
    for position, (digest, looks) in enumerate(test_sets.items()):
        rows = looks[0].look.test_rows
        size = f"{counted(rows, 'row')}, " if rows else ""
        counting = sum(not entry.repaired for entry in looks)
        title = f"Test set {digest[:_DIGEST_SHOWN]}: {size}{counted(counting, 'look')}"
        console.print("\n" * bool(position) + printable(title), style="bold")
        headers = ("Look", "When", "Model", "Scores", "Where")
        table = Table(*(Column(h, overflow="fold") for h in headers), box=None, header_style="dim")
        for id_, look, scores, _, repaired in looks:
            shown = ", ".join(f"{metric} {number(value)}" for metric, value in scores.items())
            shown += " (not counted: its leak was repaired)" if repaired else ""
            cells = (str(id_), local_time(look.taken), look.kind or look.name, shown, look.place)
            table.add_row(*map(printable, cells))
        console.print(table)
