"""Commands for what runs are waiting for."""

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import (
    DEFAULT_URL,
    AsJson,
    OnlyFlow,
    Request,
    RequestId,
    Url,
    read_request,
)
from tracewalk.cli.output import print_json, printable
from tracewalk.cli.tables import moment, print_table

app = typer.Typer()

_HEADINGS = ("REQUEST ID", "SIGNAL", "FLOW", "KEY", "EXPIRES", "MESSAGE")


@app.command()
def signal(
    request_id: RequestId, name: str, payload: Request = "null", url: Url = DEFAULT_URL
) -> None:
    """Send a run an event, or answer its approval with '{"approved": true}'."""
    body = read_request(payload)
    Client(url).send("POST", "runs", request_id, "signals", name, body=body).record()
    print(printable(f"The run {request_id} took {name}."))


@app.command()
def approvals(
    flow: OnlyFlow = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List what runs are waiting for a person to answer."""
    page = Client(url).get("approvals", flow=flow)
    pending = page["approvals"]
    while page["next_before"]:
        page = Client(url).get("approvals", flow=flow, before=page["next_before"])
        pending += page["approvals"]
    if as_json:
        print_json(pending)
    elif pending:
        print_table(_HEADINGS, map(_row, pending))
    else:
        print("No approval is pending.")


def _row(approval: dict[str, str]) -> list[str]:
    names = [approval.get(field, "") for field in ("request_id", "name", "flow", "business_key")]
    return [*names, moment(approval["expires_at"]), approval.get("message", "")]
