"""`tuneaudit check`: its options. `checking` does the work."""

from pathlib import Path
from typing import Any

import click

from tuneaudit.cli.checking import Request, run_check
from tuneaudit.cli.errors import Failure
from tuneaudit.cli.rule import complete_code
from tuneaudit.lint.options import FORMATS, LEVELS, SettingsError, checked

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_CODES: dict[str, Any] = {"multiple": True, "metavar": "CODES", "shell_complete": complete_code}
_PATTERNS: dict[str, Any] = {"multiple": True, "metavar": "PATTERNS"}
_SWITCH: dict[str, Any] = {"is_flag": True, "default": None}


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False, allow_dash=True, path_type=Path))
@click.option("--select", **_CODES, help="Only these rules: codes or prefixes, with commas.")
@click.option("--extend-select", **_CODES, help="These rules as well.")
@click.option("--ignore", **_CODES, help="Not these rules.")
@click.option("--exclude", **_PATTERNS, help="Skip these files, in place of the setting.")
@click.option("--extend-exclude", **_PATTERNS, help="Skip these files as well.")
@click.option("--force-exclude", **_SWITCH, help="Skip excluded files even if they are named.")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the settings from this file.",
)
@click.option("--isolated", is_flag=True, help="Use no settings file.")
@click.option(
    "--output-format",
    type=click.Choice(FORMATS),
    envvar="TUNEAUDIT_OUTPUT_FORMAT",
    help="The default is full.",
)
@click.option("-o", "--output-file", type=_FILE, help="Write the findings to this file.")
@click.option("--notes", **_SWITCH, help="Show notes as well as warnings and errors.")
@click.option("--statistics", is_flag=True, help="Show only a count for each rule.")
@click.option(
    "--show-untraced",
    is_flag=True,
    help="List the scores that were not traced back to a split, and where the rows were lost.",
)
@click.option(
    "--fail-on",
    type=click.Choice(list(LEVELS)),
    help="The least severe finding that gives exit status 1. The default is warning.",
)
@click.option("--exit-zero", is_flag=True, help="Exit with status 0 even if there are findings.")
@click.option(
    "--fix", is_flag=True, help="Rewrite the code where that is safe. Scores will change."
)
@click.option("--diff", is_flag=True, help="Show what --fix would change, and write nothing.")
@click.option("--stdin-filename", type=_FILE, help="Check standard input as this file.")
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False),
    help="Report only findings that are not in this file.",
)
@click.option("--write-baseline", is_flag=True, help="Accept today's findings into the baseline.")
@click.option(
    "--no-cache",
    is_flag=True,
    envvar="TUNEAUDIT_NO_CACHE",
    help="Neither read nor write the cache.",
)
@click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    envvar="TUNEAUDIT_CACHE_DIR",
    help="The default is .tuneaudit_cache at the top of the project.",
)
def check(**given: Any) -> None:
    """Check scripts and notebooks, without running them.

    PATHS are files or folders (by default, the current one), or - for standard input.

    The exit status is 0 if clean, 1 if there are findings, and 2 after any other error.
    """
    request = Request(**{name: given.pop(name) for name in Request._fields})
    if request.config and request.isolated:
        raise click.UsageError("--config and --isolated exclude each other.")
    if request.write_baseline and (request.fix or request.diff):
        raise click.UsageError("--write-baseline cannot be combined with --fix or --diff.")
    # What is left are settings, under the names they have in a file.
    table = {
        name.replace("_", "-"): _listed(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value not in (None, ())
    }
    try:
        raise SystemExit(run_check(request, checked(table, Path.cwd(), "--{}")))
    except SettingsError as error:
        raise Failure(str(error)) from error


def _listed(values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
