"""Commands for flow files."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from tracewalk.cli.client import DEFAULT_URL, Client, Url
from tracewalk.cli.output import printable
from tracewalk.cli.servers import AdaptersFile
from tracewalk.errors import CommandError
from tracewalk.files import flow_files, read_file

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Flow files, or folders of them.")]


@app.command()
def validate(files: Files, adapters: AdaptersFile = None) -> None:
    """Check flow files as a publish would, with no server."""
    from dagdefs.registry import REGISTRY
    from dagdefs.warnings import warnings_about
    from tracewalk.definitions import listed, load_adapters, problems_in, profiles

    configs = load_adapters(adapters)

    def check(path: Path) -> str:
        with problems_in(path):
            plan = REGISTRY.compile(read_file(path), profiles(configs) if adapters else None)
        _warn(listed(path, warnings_about(plan), "warning: "))
        return f"{path}: valid, {len(plan.definition.nodes)} nodes in {len(plan.layers)} layers"

    if adapters is None:
        _warn("Adapter names, args and retries are checked only with --adapters.")
    _for_each(files, check)


@app.command()
def publish(
    files: Files,
    name: Annotated[str | None, typer.Option(help="By default, the flow's or its file's.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Publish flow files as new versions."""
    from dagdefs.errors import InvalidDefinition, Problem
    from tracewalk.definitions import flow_name, listed, problems_in

    if name and len(list(flow_files(files))) > 1:
        raise CommandError("--name goes with one file.")

    def send(path: Path) -> str:
        source = read_file(path)
        with problems_in(path):
            reply = Client(url).send("PUT", "flows", flow_name(path, source, name), body=source)
            if reply.is_problem() and "problems" in reply.json():
                raise InvalidDefinition(map(Problem.model_validate, reply.json()["problems"]))
        flow = reply.record()
        _warn(listed(path, map(Problem.model_validate, flow["warnings"]), "warning: "))
        done = "published as" if reply.status == 201 else "unchanged at"
        return f"{flow['name']}: {done} version {flow['version']}"

    _for_each(files, send)


def _for_each(files: list[Path], act: Callable[[Path], str]) -> None:
    """One bad file does not keep the others from being tried."""
    faults = []
    for path in flow_files(files):
        try:
            print(printable(act(path)))
        except CommandError as error:
            faults.append(str(error))
    if faults:
        raise CommandError("\n".join(dict.fromkeys(faults)))


def _warn(lines: str) -> None:
    for line in lines.splitlines():
        print(printable(line), file=sys.stderr)
