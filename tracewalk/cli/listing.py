"""The `runs` command."""

import re
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import typer

from tracewalk.cli.client import DEFAULT_URL, AsJson, Client, Url
from tracewalk.cli.output import duration, print_json, printable

app = typer.Typer()

_PAGE = 1000
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_HEADINGS = ("REQUEST ID", "FLOW", "STATUS", "STARTED", "TOOK", "KEY", "ERROR")

When = Annotated[str | None, typer.Option(help="An ISO 8601 time, or how long ago: 15m, 2h, 7d.")]


@app.command()
def runs(
    flow: str | None = None,
    version: int | None = None,
    status: Annotated[str | None, typer.Option(help="Such as running, ok or failed.")] = None,
    since: When = None,
    until: When = None,
    failed_node: str | None = None,
    error_code: str | None = None,
    branch: Annotated[str | None, typer.Option(help="A branch taken, such as d1:no.")] = None,
    business_key: str | None = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List runs, newest first."""
    filters = {"flow": flow, "version": version, "status": status, "branch": branch}
    filters |= {"failed_node": failed_node, "error_code": error_code, "business_key": business_key}
    found = _fetch(Client(url), limit, filters | {"since": _time(since), "until": _time(until)})
    if as_json:
        print_json(found)
    elif found["runs"]:
        _print_table(found["runs"])
        if found["next_cursor"]:
            print("There are more: raise --limit, or filter.", file=sys.stderr)
    else:
        print("No runs match.", file=sys.stderr)


def _time(given: str | None) -> str | None:
    if ago := re.fullmatch(r"([0-9]{1,5})([smhd])", given or ""):
        return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat()
    return given


def _fetch(client: Client, limit: int, filters: dict[str, Any]) -> dict[str, Any]:
    found: list[Any] = []
    cursor = None
    while True:
        page = client.get("runs", **filters, limit=min(limit - len(found), _PAGE), cursor=cursor)
        found += page["runs"]
        if (cursor := page["next_cursor"]) is None or len(found) == limit:
            return {"runs": found, "next_cursor": cursor}


def _print_table(found: list[dict[str, Any]]) -> None:
    from rich.cells import cell_len, set_cell_size

    from tracewalk.cli.waterfall import coloured

    rows = [_HEADINGS, *(tuple(map(printable, _cells(run))) for run in found)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = list(map(set_cell_size, row, widths))
        cells[2] = cells[2] if row is _HEADINGS else coloured(cells[2], row[2])
        typer.echo("  ".join(cells).rstrip())


def _cells(run: dict[str, Any]) -> tuple[str, ...]:
    return (
        run["request_id"],
        f"{run['flow']} v{run['version']}",
        run["status"],
        f"{datetime.fromisoformat(run['started_at']):%Y-%m-%d %H:%M:%S}Z",
        "" if run["status"] == "running" else duration(run["total_ms"]),
        run["business_key"] or "",
        " at ".join(filter(None, (run["error_code"], run["failed_node"]))),
    )
