"""The `tracewalk` command. Each subcommand imports what it needs, so that all start quickly."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from tracewalk.cli import (
    audit,
    backtest,
    callbacks,
    flows,
    keys,
    listing,
    resuming,
    runs,
    schedules,
    servers,
    signals,
    temporal,
    testing,
)
from tracewalk.cli.output import printable_lines
from tracewalk.errors import CommandError

# By default a few runs, or a few nodes of a file, set off a collection that may walk every module.
GC_THRESHOLDS = (20_000, 10, 20)


class _Commands(TyperGroup):
    """Typer's help would show each switch as if it took a `<bool>`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _unlabel_switches(self)


def _unlabel_switches(command: Any) -> None:
    for parameter in command.get_params(typer.Context(command)):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    for below in getattr(command, "commands", {}).values():
        _unlabel_switches(below)


app = typer.Typer(
    cls=_Commands,
    help="Durable DAG workflows on Temporal, with a trace of why every node ran.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (
    servers,
    flows,
    testing,
    backtest,
    runs,
    listing,
    resuming,
    signals,
    schedules,
    callbacks,
    audit,
    keys,
    temporal,
):
    app.add_typer(commands.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"tracewalk {version('tracewalk')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    assert isinstance(sys.stdout, io.TextIOWrapper)
    # Flushed by line, a closed pipe shows while Typer can still end the command quietly.
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    try:
        app()
    except CommandError as error:
        sys.exit(printable_lines(str(error)))
    finally:
        gc.freeze()  # Or Python would walk every module again as it exits.
