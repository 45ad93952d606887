"""Commands for an incident: `resume`, `pause` and `unpause`."""

import json
import sys
import time
from typing import Annotated, Any

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AsJson, Reason, Url, period
from tracewalk.cli.output import print_json, printable
from tracewalk.cli.resume_progress import follow_job, print_report
from tracewalk.errors import CommandError

app = typer.Typer()

_POLL_S = 0.3


def _in(panel: str, text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **options)


@app.command()
def resume(
    request_id: Annotated[
        str | None, typer.Argument(help="One run. For many, give --flow.")
    ] = None,
    version: Annotated[int | None, typer.Option(min=1, help="Move to this version.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and start nothing.")] = False,
    wait: Annotated[bool, typer.Option(help="Until the new runs have ended.")] = True,
    happened: Annotated[
        list[str] | None, _in("Settling", "It acted, with this result.", metavar="NODE=JSON")
    ] = None,
    did_not_happen: Annotated[
        list[str] | None, _in("Settling", "It did not act: send it.", metavar="NODE")
    ] = None,
    reason: Annotated[str | None, _in("Settling", "How you know, for the audit log.")] = None,
    flow: Annotated[str | None, _in("In bulk", "Resume this flow's runs.")] = None,
    from_version: Annotated[int | None, _in("In bulk", "Only runs of this version.")] = None,
    status: Annotated[str | None, _in("In bulk", "By default, failed and timed_out.")] = None,
    failed_node: Annotated[str | None, _in("In bulk", "The node that failed the run.")] = None,
    error_code: Annotated[str | None, _in("In bulk", "Such as http_401.")] = None,
    since: Annotated[
        str | None,
        _in(
            "In bulk", "When they ended: ISO 8601, or 15m, 2h, 7d. By default, 24h before --until."
        ),
    ] = None,
    until: Annotated[str | None, _in("In bulk", "As --since. By default, now.")] = None,
    rate: Annotated[float, _in("In bulk", "Runs to start a second.")] = 10,
    job: Annotated[str | None, _in("In bulk", "Follow one that was begun earlier.")] = None,
    stop: Annotated[str | None, _in("In bulk", "Stop one.", metavar="JOB")] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Finish runs that ended early, without repeating what they did. It is safe to issue twice."""
    client = Client(url)
    filters = {"flow": flow, "version": from_version, "status": status, "failed_node": failed_node}
    filters |= {"error_code": error_code} | period(since, until)
    settlements = _settlements(happened or [], did_not_happen or [], reason)
    order = {"version": version, "dry_run": dry_run}
    _check_usage([request_id, flow, job, stop], filters, settlements)
    if request_id:
        _resume_one(client, request_id, order | {"settlements": settlements}, wait, as_json)
    elif stop:
        print_report(client.post("resumes", stop, "stop"), as_json)
    else:
        bulk = order | {"filter": filters, "rate": rate}
        begun = client.get("resumes", job) if job else client.post("resumes", **bulk)
        follow_job(client, begun, wait, as_json)


def _check_usage(
    subjects: list[str | None], filters: dict[str, Any], settlements: dict[str, Any]
) -> None:
    if sum(map(bool, subjects)) != 1:
        raise typer.BadParameter("Give one of a request id, --flow, --job and --stop.")
    if not filters["flow"] and any(value is not None for value in filters.values()):
        raise typer.BadParameter("Filters go with --flow.")
    if settlements and not subjects[0]:
        raise typer.BadParameter("Calls are settled one run at a time. Give its request id.")


def _settlements(happened: list[str], unsent: list[str], reason: str | None) -> dict[str, Any]:
    if bool(happened or unsent) != bool(reason):
        raise typer.BadParameter("--reason goes with --happened or --did-not-happen.")
    settled = {node: {"outcome": "did_not_happen", "reason": reason} for node in unsent}
    for pair in happened:
        node, _, text = pair.partition("=")
        if node in settled:
            raise typer.BadParameter(f"{node!r} is settled twice.")
        try:
            settled[node] = {"outcome": "happened", "reason": reason, "result": json.loads(text)}
        except (ValueError, RecursionError):
            raise typer.BadParameter(f"--happened takes NODE=JSON, not {pair!r}.") from None
    return settled


def _resume_one(
    client: Client, request_id: str, order: dict[str, Any], wait: bool, as_json: bool
) -> None:
    resumed = client.post("runs", request_id, "resume", **order)
    if as_json:
        print_json(resumed)
    elif resumed["was_resumed_before"]:
        print(f"It was resumed before, as {resumed['request_id']}. Nothing has changed.")
    else:
        verb = "Would resume" if order["dry_run"] else "Resumed"
        reused = printable(", ".join(resumed["reused"]) or "nothing")
        print(f"{verb} on v{resumed['version']} as {resumed['request_id']}, reusing {reused}.")
    if wait and not order["dry_run"]:
        _await_success(client, resumed["request_id"])


def _await_success(client: Client, request_id: str) -> None:
    while (run := client.get("runs", request_id))["status"] == "running":
        time.sleep(_POLL_S)
    print(f"run {request_id}: {run['status']}", file=sys.stderr)
    if error := run.get("error"):
        where = f" at {error['node_id']}" if "node_id" in error else ""
        raise CommandError(f"{error['code']}{where}: {error['message']}")


@app.command()
def pause(flow: str, reason: Reason = None, url: Url = DEFAULT_URL) -> None:
    """Refuse new starts of a flow. Runs in flight and resumes go on."""
    Client(url).post("flows", flow, "pause", reason=reason)
    print(f"{printable(flow)} is paused.")


@app.command()
def unpause(flow: str, url: Url = DEFAULT_URL) -> None:
    """Accept new starts of a flow again."""
    Client(url).post("flows", flow, "unpause")
    print(f"{printable(flow)} is no longer paused.")
