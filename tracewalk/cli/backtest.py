"""The `backtest` command."""

import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AsJson, GivenName, Url, When, period
from tracewalk.cli.output import print_json, printable, show_in_place
from tracewalk.errors import CommandError
from tracewalk.files import read_file

app = typer.Typer()

Report = dict[str, Any]

_IDS_SHOWN = 3


class Gate(StrEnum):
    CHANGED = "changed"
    UNKNOWN = "unknown"


@app.command()
def backtest(
    draft: Annotated[Path, typer.Argument(help="A flow file.")],
    name: GivenName = None,
    version: Annotated[int | None, typer.Option(help="Only the runs of this version.")] = None,
    status: Annotated[str | None, typer.Option(help="Such as ok or failed.")] = None,
    since: When = None,
    until: When = None,
    limit: Annotated[int, typer.Option(min=1, help="The newest so many runs.")] = 10_000,
    fail_on: Annotated[
        Gate | None, typer.Option(help="Exit with 1 if a run is `changed`, or `unknown` too.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Feed a flow's archived runs through a draft, with no side effects, and see what changes."""
    from tracewalk.definitions import flow_name, problems_in

    source = read_file(draft)
    query = {"version": version, "status": status, "limit": limit}
    query |= period(since, until)
    progress = _Progress()
    with problems_in(draft):
        name = flow_name(draft, source, name)
        path = "flows", name, "backtest"
        reply = Client(url).send("POST", *path, query=query, body=source, on_line=progress.show)
        report = reply.about_a_flow()
    show_in_place("")
    if not report.get("is_finished"):
        raise CommandError(report.get("error", "The server stopped before the back-test ended."))
    print_json(report) if as_json else _print_report(report, name)
    if fail_on:
        _check(report, fail_on)


class _Progress:
    """A terminal has one line that changes. A log gets a line for each tenth."""

    def __init__(self) -> None:
        self._tenth = 0

    def show(self, line: bytes) -> None:
        report = json.loads(line)
        done, total = report["same"] + report["changed"] + report["unknown"], report["total"]
        told = f"{done} of {total} runs: {report['changed']} changed, {report['unknown']} unknown"
        if sys.stderr.isatty():
            show_in_place(told)
        elif done < total and self._tenth != (tenth := 10 * done // total):
            self._tenth = tenth
            print(told, file=sys.stderr)


def _print_report(report: Report, flow: str) -> None:
    total = report["total"]
    for finding in report["findings"]:
        for line in _lines(finding, total):
            print(printable(line))
    counts = f"{report['same']} same, {report['changed']} changed, {report['unknown']} unknown"
    none = f"No archived run of `{flow}` matches. If the flow has another name, give --name."
    print(f"Of {total} archived runs: {counts}." if total else printable(none))


def _lines(finding: Report, total: int) -> Iterable[str]:
    where = f" at {finding['node_id']}" if "node_id" in finding else ""
    yield f"{finding['count']} of {total} {finding['verdict']}{where}: {finding['message']}."
    if "example" in finding:
        yield f"    In the newest: {finding['example']}"
    more = " ... (--json lists all)" if finding["count"] > _IDS_SHOWN else ""
    yield f"    {' '.join(finding['request_ids'][:_IDS_SHOWN])}{more}"


def _check(report: Report, gate: Gate) -> None:
    """An unknown run counts as changed if it surely takes another branch."""
    if report["same"] + report["changed"] == 0:
        raise CommandError("No run could be compared.")
    if any("change" in finding for finding in report["findings"]):
        raise CommandError("Some runs would change.")
    if gate is Gate.UNKNOWN and report["unknown"]:
        raise CommandError("Some runs are unknown.")
