"""Commands for completion callbacks."""

import sys
from typing import Annotated, Any, Literal

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AsJson, OnlyFlow, Url
from tracewalk.cli.output import print_json
from tracewalk.cli.tables import moment, print_table

app = typer.Typer(
    name="callbacks", help="See and retry completion callbacks.", no_args_is_help=True
)

OnlyRun = Annotated[str | None, typer.Option(help="Of one run.")]
OnlyAdapter = Annotated[str | None, typer.Option(help="Only those sent through this adapter.")]
Everything = Annotated[bool, typer.Option("--all", help="Instead of a filter.")]


@app.command("list")
def list_callbacks(
    state: Literal["pending", "delivered", "given_up", "dismissed"] | None = None,
    request_id: OnlyRun = None,
    flow: OnlyFlow = None,
    adapter: OnlyAdapter = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The newest so many.")] = 20,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List callbacks, newest first."""
    filters = {"state": state, "request_id": request_id, "flow": flow, "adapter": adapter}
    found = Client(url).get("callbacks", **filters, limit=limit)
    if as_json:
        print_json(found)
    elif shown := found["callbacks"]:
        headings = ("REQUEST ID", "FLOW", "ADAPTER", "STATE", "ATTEMPTS", "NEXT", "ERROR")
        print_table(headings, map(_cells, shown))
        if found["total"] > len(shown):
            print(f"These are {len(shown)} of {found['total']}.", file=sys.stderr)
    else:
        print("No callbacks match.", file=sys.stderr)


@app.command()
def retry(
    request_id: OnlyRun = None,
    flow: OnlyFlow = None,
    adapter: OnlyAdapter = None,
    everything: Everything = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Send those that were given up on again."""
    count = _change(url, "retry", everything, request_id=request_id, flow=flow, adapter=adapter)
    print(f"To be sent again: {count}.")


@app.command()
def dismiss(
    request_id: OnlyRun = None,
    flow: OnlyFlow = None,
    adapter: OnlyAdapter = None,
    everything: Everything = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Accept that those which were given up on will never be delivered."""
    count = _change(url, "dismiss", everything, request_id=request_id, flow=flow, adapter=adapter)
    print(f"Dismissed: {count}.")


def _change(url: str, verb: str, everything: bool, **choice: str | None) -> int:
    if everything == any(it is not None for it in choice.values()):
        raise typer.BadParameter("Give --request-id, --flow or --adapter, or else --all.")
    return int(Client(url).post("callbacks", verb, **choice)["count"])


def _cells(callback: dict[str, Any]) -> tuple[str, ...]:
    return (
        callback["request_id"],
        f"{callback['flow']} v{callback['version']}",
        callback["adapter"],
        callback["state"],
        str(callback["attempts"]),
        moment(callback["due_at"]) if "due_at" in callback else "",
        callback.get("code", ""),
    )
