"""`tuneaudit run`: runs a program under the guard, and reports on it."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tuneaudit.cli.errors import Failure

if TYPE_CHECKING:
    from tuneaudit.lint.api import LintedSource


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--report",
    "reports",
    metavar="FILE",
    multiple=True,
    help="Also write the report to a .html, .json or .md file. May be repeated.",
)
@click.option("--measure", is_flag=True, help="Replay each leak without its fault, to price it.")
@click.option("--no-ledger", is_flag=True, help="Neither recall nor record looks at test sets.")
@click.option("-v", "--verbose", is_flag=True, help="Show the whole report, not its first screen.")
@click.option(
    "--require-verified",
    is_flag=True,
    help="Also fail if a score is not verified, or no held-out score was seen.",
)
@click.option(
    "--mlflow", is_flag=True, help="Log the verdict and report to the program's MLflow run."
)
@click.option("-m", "is_module", is_flag=True, help="PROGRAM is a module, as in `python -m`.")
@click.argument("program")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(
    reports: tuple[str, ...],
    measure: bool,
    no_ledger: bool,
    verbose: bool,
    require_verified: bool,
    mlflow: bool,
    is_module: bool,
    program: str,
    args: tuple[str, ...],
) -> None:
    """Run a script, notebook or module, and audit its splits, fits and scores.

    Everything after PROGRAM is passed to it. The report goes to standard error. The exit status
    is the program's own if that is not 0, and otherwise 1 if there are findings.
    """
    from tuneaudit.lint.settings import SettingsError, settings_for
    from tuneaudit.report.text import printable
    from tuneaudit.runtime import programs
    from tuneaudit.runtime.auditing import destination, ending, log_to_mlflow, save
    from tuneaudit.runtime.session import Session
    from tuneaudit.runtime.shadowing import own_imports

    try:
        targets = [destination(report) for report in reports]
        code = (programs.from_module if is_module else programs.from_file)(program, args)
        home = Path.cwd() if is_module else code.path.parent
        settings = settings_for(home)
    except (ValueError, programs.CannotRun, SettingsError) as error:
        raise Failure(str(error)) from error
    ledger = False if no_ledger else None
    session = Session(
        home, settings, program=code.path, title=code.path.name, ledger=ledger, measure=measure
    )
    session.texts.update({(str(code.path), cell.number): cell.code for cell in code.cells})
    parent, stderr, folder = os.getpid(), sys.stderr, os.getcwd()

    def lint() -> list["LintedSource"]:
        from tuneaudit.lint.api import lint_source

        return [lint_source(code.path, code.cells, settings)]

    def conclude(ended: str) -> int:
        session.stop()
        for stream in (sys.stdout, sys.__stdout__):
            with suppress(Exception):  # The program may have closed it, or put anything there.
                stream.flush()  # type: ignore[union-attr]
        with suppress(OSError):
            os.chdir(folder)  # Its own may be gone, and the report names files from here.
        with own_imports():
            return write_report(ended)

    def write_report(ended: str) -> int:
        report = session.report(ended=ended, lint=lint)
        saved = [save(report, target) for target in targets]
        report.show(file=stderr, verbose=verbose)
        saved += [log_to_mlflow(report)] if mlflow else []
        if unverified := require_verified and report.why_unverified:
            print(printable(f"tuneaudit: --require-verified: {unverified}"), file=stderr)
        serious = report.worst is not None and report.worst >= settings.fail_on
        return int(serious or bool(unverified)) if all(saved) else 2

    def terminated(number: int, frame: object) -> None:
        """A scheduler's time limit should not lose the report either."""
        signal.signal(number, signal.SIG_DFL)
        if os.getpid() == parent:
            conclude("SIGTERM")
        signal.raise_signal(number)

    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminated)
    session.start()
    status, stopped_by = programs.finish(code)
    if os.getpid() == parent:  # A child that the program forked also ends here.
        verdict = conclude(ending(stopped_by))
        status = status or verdict
    sys.exit(status)
