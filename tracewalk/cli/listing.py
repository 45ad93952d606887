"""The `runs` command."""

import sys
from typing import Annotated, Any

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AsJson, OnlyFlow, Url, When, period
from tracewalk.cli.output import duration, print_json
from tracewalk.cli.tables import moment, print_table
from tracewalk.cli.triage import print_failures, print_stalls

app = typer.Typer()

_PAGE = 1000
_HEADINGS = ("REQUEST ID", "FLOW", "STATUS", "STARTED", "TOOK", "KEY", "ERROR")


@app.command()
def runs(
    flow: OnlyFlow = None,
    version: Annotated[int | None, typer.Option(help="Only runs of this version.")] = None,
    status: Annotated[str | None, typer.Option(help="Such as running, ok or failed.")] = None,
    since: When = None,
    until: When = None,
    failed_node: Annotated[str | None, typer.Option(help="The node that failed the run.")] = None,
    error_code: Annotated[str | None, typer.Option(help="Such as http_401.")] = None,
    branch: Annotated[str | None, typer.Option(help="A branch taken, such as d1:no.")] = None,
    business_key: Annotated[str | None, typer.Option(help="What the flow's template gave.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The newest so many.")] = 20,
    failures: Annotated[
        bool, typer.Option("--failures", help="Group those left to resume, by cause.")
    ] = False,
    stuck: Annotated[
        bool, typer.Option("--stuck", help="Show stuck runs, and each queue's workers.")
    ] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List runs, newest first, or see what is wrong with them."""
    if failures and stuck:
        raise typer.BadParameter("Give --failures or --stuck, not both.")
    if branch is not None and ":" not in branch:
        raise typer.BadParameter("--branch takes a router's id and its port, such as d1:no.")
    filters = {"flow": flow, "version": version, "status": status, "branch": branch}
    filters |= {"failed_node": failed_node, "error_code": error_code, "business_key": business_key}
    filters |= period(since, until)
    if failures:
        _refuse_filters("--failures", filters, {"branch", "business_key"})
        found, show = Client(url).get("triage", "failures", **filters), print_failures
    elif stuck:
        _refuse_filters("--stuck", filters, filters.keys() - {"flow"})
        found, show = Client(url).get("triage", "stalls", flow=flow), print_stalls
    else:
        found, show = _fetch(Client(url), limit, filters), _print_runs
    (print_json if as_json else show)(found)


def _refuse_filters(view: str, filters: dict[str, Any], unusable: set[str]) -> None:
    if given := sorted(name for name in unusable if filters[name] is not None):
        raise typer.BadParameter(f"{view} does not take --{given[0].replace('_', '-')}.")


def _print_runs(found: dict[str, Any]) -> None:
    if found["runs"]:
        print_table(_HEADINGS, map(_cells, found["runs"]))
        if found["next_cursor"]:
            print("There are more: raise --limit, or filter.", file=sys.stderr)
    else:
        print("No runs match.", file=sys.stderr)


def _fetch(client: Client, limit: int, filters: dict[str, Any]) -> dict[str, Any]:
    found: list[Any] = []
    cursor = None
    while True:
        page = client.get("runs", **filters, limit=min(limit - len(found), _PAGE), cursor=cursor)
        found += page["runs"]
        if (cursor := page["next_cursor"]) is None or len(found) == limit:
            return {"runs": found, "next_cursor": cursor}


def _cells(run: dict[str, Any]) -> tuple[str, ...]:
    return (
        run["request_id"],
        f"{run['flow']} v{run['version']}",
        run["status"],
        moment(run["started_at"]),
        "" if run["status"] == "running" else duration(run["total_ms"]),
        run["business_key"] or "",
        " at ".join(filter(None, (run["error_code"], run["failed_node"])))
        + (" (resumed)" if "resumed_by" in run else ""),
    )
