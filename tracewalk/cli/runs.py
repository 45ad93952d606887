"""Commands for runs."""

import sys
import uuid
from pathlib import Path
from typing import Annotated

import typer

from dagdefs import limits
from tracewalk.cli.client import DEFAULT_URL, AsJson, Client, Reply, Url
from tracewalk.cli.output import print_json, printable
from tracewalk.errors import CommandError
from tracewalk.files import read_file

app = typer.Typer()

RequestId = Annotated[str, typer.Argument(help="As `run` and `runs` print it.")]


@app.command()
def run(
    flow: str,
    body: Annotated[str, typer.Argument(help="JSON, @FILE, or - for standard input.")] = "{}",
    header: Annotated[
        list[str] | None, typer.Option("--header", "-H", help="'Name: value'")
    ] = None,
    query: Annotated[list[str] | None, typer.Option("--query", "-q", help="name=value")] = None,
    version: Annotated[int | None, typer.Option(help="By default, the current one.")] = None,
    key: Annotated[str | None, typer.Option(help="An idempotency key.")] = None,
    wait: Annotated[bool, typer.Option(help="Otherwise print the request id at once.")] = True,
    url: Url = DEFAULT_URL,
) -> None:
    """Run a flow and print its answer. Exits with 1 if the run does not succeed."""
    path = ["flows", flow, *(["versions", str(version)] if version else []), "runs"]
    headers = {name: values[-1] for name, values in _pairs(header, ":", "--header").items()}
    # With a key, asking again goes on waiting for the same run.
    headers |= {"Idempotency-Key": key or str(uuid.uuid4())}
    headers |= {"Prefer": "wait=25" if wait else "respond-async"}
    sent = {name: value.encode().decode("latin-1") for name, value in headers.items()}
    data, parameters = _body(body), _pairs(query, "=", "--query")
    while True:
        reply = Client(url).send("POST", *path, query=parameters, headers=sent, body=data)
        if "X-Run-Status" not in reply.headers:
            reply.checked()
        if not wait:
            return print(reply.headers["X-Request-Id"])
        _print_status(reply)
        if reply.headers["X-Run-Status"] != "running":
            return _print_answer(reply)


def _body(argument: str) -> bytes:
    if argument == "-":
        data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1)
    elif argument.startswith("@"):
        data = read_file(Path(argument[1:]), limits.PAYLOAD_BYTES)
    else:
        data = argument.encode(errors="surrogateescape")
    if len(data) > limits.PAYLOAD_BYTES:
        raise CommandError(f"The body is over the limit of {limits.in_mib(limits.PAYLOAD_BYTES)}.")
    return data


def _pairs(given: list[str] | None, separator: str, flag: str) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for pair in given or ():
        name, found, value = pair.partition(separator)
        if not found:
            raise CommandError(f"{flag} takes name{separator}value, not {pair!r}.")
        pairs.setdefault(name.strip(), []).append(value.lstrip() if separator == ":" else value)
    return pairs


def _print_status(reply: Reply) -> None:
    status = f"run {reply.headers['X-Request-Id']}: {reply.headers['X-Run-Status']}"
    skipped = reply.headers["X-Skipped-Slots"]
    print(printable(f"{status}, without {skipped}" if skipped else status), file=sys.stderr)


def _print_answer(reply: Reply) -> None:
    if reply.headers["X-Run-Status"] not in ("ok", "partial"):
        reply.checked()
    elif reply.body and reply.headers.get_content_type().endswith("json"):
        print_json(reply.json())
    elif reply.body:
        text = reply.body.decode()
        print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text)


@app.command()
def trace(request_id: RequestId, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Draw a run as a waterfall, with why each node ran or did not."""
    if as_json:
        print_json(Client(url).get("runs", request_id, "trace"))
        return
    from tracewalk.cli.waterfall import print_waterfall

    overlay = Client(url).get("runs", request_id, "overlay")
    print_waterfall(overlay["trace"], overlay["explanations"])


@app.command()
def cancel(request_id: RequestId, url: Url = DEFAULT_URL) -> None:
    """Cancel a run. A write that has begun finishes and is recorded."""
    Client(url).send("POST", "runs", request_id, "cancel").checked()
    print(f"Asked {printable(request_id)} to stop.")
