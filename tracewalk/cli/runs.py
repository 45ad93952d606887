"""Commands for runs."""

import os
import re
import shlex
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated
from urllib.parse import unquote

import typer

from tracewalk.cli.client import AnswerLost, Client, Reply
from tracewalk.cli.options import DEFAULT_URL, AsJson, Request, RequestId, Url, read_request
from tracewalk.cli.output import print_json, printable, printable_lines
from tracewalk.errors import CommandError

app = typer.Typer()


@app.command()
def run(
    flow: str,
    body: Request = "{}",
    header: Annotated[
        list[str] | None, typer.Option("--header", "-H", help="A header, as 'Name: value'.")
    ] = None,
    query: Annotated[
        list[str] | None, typer.Option("--query", "-q", help="A parameter, as name=value.")
    ] = None,
    version: Annotated[int | None, typer.Option(min=1, help="By default, the current one.")] = None,
    key: Annotated[
        str | None, typer.Option(help="An idempotency key. By default, a new one.")
    ] = None,
    wait: Annotated[
        bool, typer.Option(help="Wait for the answer, or print the request id at once.")
    ] = True,
    url: Url = DEFAULT_URL,
) -> None:
    """Run a flow and print its answer. Exits with 1 if the run does not succeed."""
    path = ["flows", flow, *(["versions", str(version)] if version else []), "runs"]
    headers = _headers(header, key)
    data, parameters = read_request(body), _pairs(query, "=", "--query")

    def ask(prefer: str) -> Reply:
        """The key makes every request after the first wait for the same run."""
        sent = headers | {"prefer": prefer}
        return _of_a_run(Client(url).send("POST", *path, query=parameters, headers=sent, body=data))

    with _offering_to_resume(headers["idempotency-key"]):
        if wait:
            _print_answer(_awaited(ask))
        else:
            print(printable(ask("respond-async").headers["X-Request-Id"]))


def _awaited(ask: Callable[[str], Reply]) -> Reply:
    """Tells the id of a slow run early, so that it can be traced or cancelled meanwhile."""
    reply = ask("wait=1")
    _print_status(reply)
    while reply.headers["X-Run-Status"] == "running":
        reply = ask("wait=25")
        if reply.headers["X-Run-Status"] != "running":
            _print_status(reply)
    return reply


def _of_a_run(reply: Reply) -> Reply:
    if "X-Run-Status" in reply.headers:
        return reply
    if "X-Request-Id" in reply.headers and reply.status == 503 and reply.is_problem():
        raise AnswerLost(f"unavailable: {reply.json()['detail']}")
    raise reply.checked().foreign()


@contextmanager
def _offering_to_resume(key: str) -> Iterator[None]:
    """Typing the command again would start a second run."""
    key = shlex.quote(key.encode("latin-1").decode(errors="replace"))
    advice = f"To take up the same run, repeat the command with --key {key}"
    try:
        yield
    except AnswerLost as error:
        raise CommandError(f"{error}\n{advice}") from None
    except KeyboardInterrupt:
        print(printable(f"The run goes on. {advice}"), file=sys.stderr)
        raise


def _headers(given: list[str] | None, key: str | None) -> dict[str, str]:
    """By lower-case name, and in Latin-1 that spells their UTF-8, as http.client needs."""
    headers = {name: ", ".join(values) for name, values in _pairs(given, ":", "--header").items()}
    if key is not None:
        headers["idempotency-key"] = key
    headers.setdefault("idempotency-key", str(uuid.uuid4()))
    for name, value in headers.items():
        if not re.fullmatch(r"[!-~]+", name) or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
            raise CommandError(f"The header {name!r} holds a character that HTTP does not allow.")
    return {name: os.fsencode(value).decode("latin-1") for name, value in headers.items()}


def _pairs(given: list[str] | None, separator: str, flag: str) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for pair in given or ():
        name, found, value = pair.partition(separator)
        if not found:
            raise CommandError(f"{flag} takes name{separator}value, not {pair!r}.")
        if separator == ":":
            name, value = name.strip().lower(), value.strip()
        pairs.setdefault(name, []).append(value)
    return pairs


def _print_status(reply: Reply) -> None:
    status = f"run {reply.headers['X-Request-Id']}: {reply.headers['X-Run-Status']}"
    skipped = reply.headers["X-Skipped-Slots"]
    print(
        printable(f"{status}, without {unquote(skipped)}" if skipped else status), file=sys.stderr
    )


def _print_answer(reply: Reply) -> None:
    if reply.headers["X-Run-Status"] not in ("ok", "partial"):
        reply.checked()
    elif reply.body and reply.headers.get_content_type().endswith("json"):
        print_json(reply.json())
    elif reply.body and sys.stdout.isatty():
        print(printable_lines(reply.body.decode()))
    else:
        print(reply.body.decode(), end="", flush=True)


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
    Client(url).post("runs", request_id, "cancel")
    print(f"Asked {printable(request_id)} to stop.")
