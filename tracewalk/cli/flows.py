"""Commands for flow files."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AdaptersFile, GivenName, Url
from tracewalk.cli.output import print_json, printable
from tracewalk.errors import CommandError
from tracewalk.files import flow_files, read_file

app = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Flow files, or folders of them.")]


@app.command()
def validate(files: Files, adapters: AdaptersFile = None) -> None:
    """Check flow files as a publish would, with no server."""
    _leave_fields_undescribed()
    from dagdefs.registry import REGISTRY
    from dagdefs.warnings import warnings_about
    from tracewalk.definitions import listed, load_adapters, problems_in, profiles

    configs = load_adapters(adapters)

    def check(path: Path) -> str:
        source = read_file(path)
        with problems_in(path):
            plan = REGISTRY.compile(source, profiles(configs) if adapters else None)
        _warn(listed(path, warnings_about(plan, source), "warning: "))
        return f"{path}: valid, {len(plan.definition.nodes)} nodes in {len(plan.layers)} layers"

    if adapters is None:
        _warn("Adapter names, args, retries and writes are checked only with --adapters.")
    _for_each(files, check)


@app.command()
def publish(
    files: Files,
    name: GivenName = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Publish flow files as new versions."""
    from dagdefs.checks.choices import FlowWarning
    from tracewalk.definitions import flow_name, listed, problems_in

    if name and len(list(flow_files(files))) > 1:
        raise CommandError("--name goes with one file.")

    def send(path: Path) -> str:
        source = read_file(path)
        with problems_in(path):
            reply = Client(url).send("PUT", "flows", flow_name(path, source, name), body=source)
            flow = reply.about_a_flow()
        _warn(listed(path, map(FlowWarning.model_validate, flow["warnings"]), "warning: "))
        done = "published as" if reply.status == 201 else "unchanged at"
        return f"{flow['name']}: {done} version {flow['version']}"

    _for_each(files, send)


@app.command()
def schema(adapters: AdaptersFile = None) -> None:
    """Print a JSON Schema for flow files, for completion in an editor."""
    from dagdefs.file_schema import flow_file_schema
    from dagdefs.registry import REGISTRY
    from tracewalk.definitions import load_adapters, profiles

    configs = load_adapters(adapters)
    print_json(flow_file_schema(REGISTRY, profiles(configs) if adapters else None))


@app.command()
def openapi(
    flow: str,
    version: Annotated[int | None, typer.Option(help="Describe runs pinned to this one.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Print a published flow's own OpenAPI document."""
    pin: list[str | int] = [] if version is None else ["versions", version]
    print_json(Client(url).get("flows", flow, *pin, "openapi.json"))


def _for_each(files: list[Path], act: Callable[[Path], str]) -> None:
    from tracewalk.definitions import Rounds

    rounds = Rounds(flow_files(files))
    for path in rounds:
        with rounds.trying(path):
            print(printable(act(path)))
    rounds.raise_faults()


def _leave_fields_undescribed() -> None:
    """Only a JSON Schema shows descriptions, and pydantic parses each model's source for them."""
    from dagdefs.model import Model

    Model.model_config["use_attribute_docstrings"] = False


def _warn(lines: str) -> None:
    for line in lines.splitlines():
        print(printable(line), file=sys.stderr)
