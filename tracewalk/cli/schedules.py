"""Commands for schedules."""

import json
import sys
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import (
    DEFAULT_URL,
    AsJson,
    OnlyFlow,
    Reason,
    Request,
    Url,
    read_request,
)
from tracewalk.cli.output import print_json, printable
from tracewalk.cli.tables import moment, print_table
from tracewalk.errors import CommandError

app = typer.Typer(name="schedules", help="Run flows by the clock.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The schedule's own, such as `morning-report`.")]


@app.command("set")
def set_schedule(
    name: Name,
    flow: Annotated[str, typer.Option(help="The flow to run.")],
    cron: Annotated[str, typer.Option(help="Such as '30 6 * * MON-FRI', or @hourly.")],
    body: Request = "{}",
    time_zone: Annotated[str, typer.Option(help="Such as Europe/Berlin.")] = "UTC",
    overlap: Annotated[
        Literal["skip", "queue", "replace", "allow"],
        typer.Option(help="What to do while the last run is open."),
    ] = "skip",
    catch_up_ms: Annotated[
        int | None, typer.Option(help="How late a firing may be. By default, five minutes.")
    ] = None,
    paused: Annotated[bool, typer.Option("--paused", help="Do not fire yet.")] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Create a schedule, or replace all its settings."""
    settings = {"flow": flow, "cron": cron, "time_zone": time_zone, "overlap": overlap}
    optional = {"catch_up_ms": catch_up_ms, "body": _parsed(body), "paused": paused or None}
    sent = settings | {key: value for key, value in optional.items() if value is not None}
    schedule = Client(url).send("PUT", "schedules", name, body=json.dumps(sent).encode()).record()
    (print_json if as_json else _describe)(schedule)


@app.command("list")
def list_schedules(flow: OnlyFlow = None, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """List schedules, each with its next time and its last firing."""
    found = Client(url).get("schedules", flow=flow)
    if as_json:
        print_json(found)
    elif found["schedules"]:
        headings = ("NAME", "FLOW", "CRON", "TIME ZONE", "NEXT", "LAST", "PROBLEM")
        print_table(headings, map(_schedule_cells, found["schedules"]))
    else:
        print("There are no schedules.", file=sys.stderr)


@app.command()
def show(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Of firings.")] = 10,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Show a schedule, its next times and its latest firings."""
    client = Client(url)
    found = client.get("schedules", name) | client.get("schedules", name, "firings", limit=limit)
    if as_json:
        print_json(found)
        return
    _describe(found)
    if found["firings"]:
        print()
        headings = ("DUE", "OUTCOME", "STATUS", "RUN OR CAUSE", "TRIGGERED BY")
        print_table(headings, map(_firing_cells, found["firings"]))


@app.command()
def pause(name: Name, reason: Reason = None, url: Url = DEFAULT_URL) -> None:
    """Stop firing. Open runs go on."""
    _describe(Client(url).post("schedules", name, "pause", reason=reason))


@app.command()
def unpause(name: Name, url: Url = DEFAULT_URL) -> None:
    """Fire again, from its next time."""
    _describe(Client(url).post("schedules", name, "unpause"))


@app.command()
def trigger(name: Name, url: Url = DEFAULT_URL) -> None:
    """Fire now, and print the run's request id."""
    firing = Client(url).post("schedules", name, "trigger")
    if "code" in firing:
        raise CommandError(f"No run was started. {firing['code']}: {firing['detail']}")
    if "request_id" in firing:
        print(firing["request_id"])
    else:
        print("It waits for its turn. `tracewalk schedules show` follows it.", file=sys.stderr)


@app.command()
def delete(name: Name, url: Url = DEFAULT_URL) -> None:
    """Delete a schedule. Its runs stay."""
    Client(url).send("DELETE", "schedules", name).checked()
    print(printable(f"{name}: deleted"))


def _parsed(body: str) -> Any:
    from dagdefs.errors import FlowError
    from dagdefs.values import parse_json

    try:
        return parse_json(read_request(body))
    except FlowError as error:
        raise CommandError(f"The body: {error.message}") from None


def _describe(schedule: dict[str, Any]) -> None:
    from zoneinfo import ZoneInfo

    zone = ZoneInfo(schedule["time_zone"])
    times = (datetime.fromisoformat(it).astimezone(zone) for it in schedule["next_times"])
    lines = [
        f"{schedule['name']}: runs {schedule['flow']}",
        f"When:     {schedule['in_words']} ({schedule['time_zone']})",
        f"Overlap:  {schedule['overlap']}",
        *(f"{'' if n else 'Next:':10}{it:%a %F %T %Z}" for n, it in enumerate(times)),
        *(["Next:     none, while it is paused"] if schedule["paused"] else []),
        *([f"Problem:  {schedule['problem']['detail']}"] if "problem" in schedule else []),
    ]
    print("\n".join(map(printable, lines)))


def _schedule_cells(schedule: dict[str, Any]) -> tuple[str, ...]:
    last = schedule.get("last_firing", {})
    return (
        *(schedule[key] for key in ("name", "flow", "cron", "time_zone")),
        moment(schedule["next_times"][0]) if schedule["next_times"] else "paused",
        last.get("status") or last.get("outcome", ""),
        schedule.get("problem", {}).get("code", ""),
    )


def _firing_cells(firing: dict[str, Any]) -> tuple[str, ...]:
    return (
        moment(firing["due_at"]),
        firing["outcome"],
        firing.get("status", ""),
        firing.get("request_id") or firing.get("detail", ""),
        firing.get("triggered_by", ""),
    )
