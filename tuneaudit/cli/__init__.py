"""The `tuneaudit` command. Each subcommand is imported only when it is used."""

from importlib import import_module

import click

from tuneaudit import __version__

COMMANDS = ("check", "run", "rule", "budget", "ledger", "server")
"""Each is a module of this package that holds a command of the same name."""


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Lazy, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="tuneaudit %(version)s")
def main() -> None:
    """Find data leakage and dishonest tuning in machine-learning code."""
