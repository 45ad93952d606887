"""The arguments and flags that several commands take."""

import os
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from dagdefs import limits
from tracewalk.errors import CommandError
from tracewalk.files import read_file

DEFAULT_URL = "http://127.0.0.1:8080"
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}

Url = Annotated[str, typer.Option("--url", envvar="TRACEWALK_URL", help="The API's address.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
AdaptersFile = Annotated[
    Path | None, typer.Option("--adapters", envvar="TRACEWALK_ADAPTERS", help="The adapters file.")
]
DataDir = Annotated[
    Path | None, typer.Option(help="Where state is kept.", show_default=".tracewalk")
]
GivenName = Annotated[str | None, typer.Option(help="By default, the flow's or its file's.")]
OnlyFlow = Annotated[str | None, typer.Option(help="Only this flow's.")]
Reason = Annotated[str | None, typer.Option(help="For the audit log.")]
When = Annotated[str | None, typer.Option(help="An ISO 8601 time, or how long ago: 15m, 2h, 7d.")]
RequestId = Annotated[str, typer.Argument(help="As `run` and `runs` print it.")]
Request = Annotated[str, typer.Argument(help="JSON, @FILE, or - for standard input.")]


def read_time(given: str, flag: str, other_forms: str = "") -> datetime:
    """Without a zone, it is in UTC."""
    try:
        at = datetime.fromisoformat(given)
    except ValueError:
        advice = f"{flag} takes a time, such as 2026-03-01T09:30:00Z{other_forms}."
        raise typer.BadParameter(advice) from None
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def period(since: str | None, until: str | None) -> dict[str, str | None]:
    """Those flags as the API's filters."""
    return {"since": _instant(since, "--since"), "until": _instant(until, "--until")}


def _instant(given: str | None, flag: str) -> str | None:
    if given is None:
        return None
    if ago := re.fullmatch(r"([0-9]{1,5})([smhd])", given):
        return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat()
    return read_time(given, flag, ", or how long ago: 15m, 2h, 7d").isoformat()


def read_request(argument: str) -> bytes:
    if argument == "-":
        data = sys.stdin.buffer.read(limits.PAYLOAD_BYTES + 1)
    elif argument.startswith("@"):
        data = read_file(Path(argument[1:]), limits.PAYLOAD_BYTES)
    else:
        data = os.fsencode(argument)
    if len(data) > limits.PAYLOAD_BYTES:
        raise CommandError(f"The body is over the limit of {limits.in_mib(limits.PAYLOAD_BYTES)}.")
    return data
