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


def as_instant(given: str | None) -> str | None:
    if ago := re.fullmatch(r"([0-9]{1,5})([smhd])", given or ""):
        return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat()
    return given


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
