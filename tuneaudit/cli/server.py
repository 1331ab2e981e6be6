"""`tuneaudit server`."""

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, help="Some clients always pass this.")
def server(stdio: bool) -> None:
    """Run the language server on standard input and output.

    An editor starts this. It shows the findings of `check` as the code is typed.
    """
    from tuneaudit.server.protocol import serve

    serve()
