"""The `tracewalk` command. Each subcommand imports what it needs, so that all start quickly."""

import sys

import typer

from tracewalk.cli import flows, runs, servers
from tracewalk.cli.output import printable
from tracewalk.errors import CommandError

app = typer.Typer(
    help="Durable DAG workflows on Temporal, with a trace of why every node ran.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (servers, flows, runs):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except CommandError as error:
        sys.exit("\n".join(map(printable, str(error).split("\n"))))
