"""Commands that keep running, and the one that prepares their database."""

from pathlib import Path
from typing import Annotated

import typer

from tracewalk.cli.options import AdaptersFile, DataDir

app = typer.Typer()


@app.command()
def dev(
    port: Annotated[int, typer.Option(help="For the API and the canvas.")] = 8080,
    temporal_port: Annotated[int, typer.Option(help="For Temporal's clients.")] = 7233,
    ui_port: Annotated[int, typer.Option(help="For the Temporal UI.")] = 8233,
    data_dir: DataDir = None,
    adapters: AdaptersFile = None,
    flows: Annotated[
        Path | None, typer.Option(help="A folder of flows to publish, now and on each save.")
    ] = None,
    worker: Annotated[bool, typer.Option(help="Run a worker in this process.")] = True,
) -> None:
    """Run Temporal, the API and a worker on loopback. Without --adapters, serve the examples."""
    from tracewalk.dev.command import DevOptions, run_dev
    from tracewalk.process import run_until_stopped
    from tracewalk.settings import read_settings

    settings = read_settings(data_dir=data_dir, adapters=adapters)
    options = DevOptions(port, temporal_port, ui_port, flows, worker)
    run_until_stopped(run_dev(settings, options), settings.log_format or "text")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="For the API and the canvas.")] = 8080,
    adapters: AdaptersFile = None,
) -> None:
    """Run the API with sign-in, on PostgreSQL, with a worker inside."""
    from tracewalk.process import run_until_stopped
    from tracewalk.serve import run_server
    from tracewalk.settings import read_settings

    settings = read_settings(adapters=adapters)
    run_until_stopped(run_server(settings, host, port), settings.log_format or "json")


@app.command()
def migrate() -> None:
    """Bring the schema in TRACEWALK_DATABASE_URL up to date. It is safe to run again."""
    from api.store.migrate import migrate
    from tracewalk.database import on_database

    on_database(migrate)
    print("The database is up to date.")


@app.command()
def worker(data_dir: DataDir = None, adapters: AdaptersFile = None) -> None:
    """Run flows and their calls for the Temporal server at TRACEWALK_TEMPORAL_ADDRESS."""
    from tracewalk.process import run_until_stopped
    from tracewalk.settings import read_settings
    from tracewalk.worker import run_worker

    settings = read_settings(data_dir=data_dir, adapters=adapters)
    run_until_stopped(run_worker(settings), settings.log_format or "json")
