"""Talks to a Tracewalk API."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote, urlencode

import typer

from tracewalk.errors import CommandError

if TYPE_CHECKING:
    from email.message import Message

DEFAULT_URL = "http://127.0.0.1:8080"

Url = Annotated[str, typer.Option("--url", envvar="TRACEWALK_URL", help="The API's address.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: "Message"
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def is_problem(self) -> bool:
        return self.headers.get_content_type() == "application/problem+json"

    def checked(self) -> "Reply":
        if self.is_problem():
            problem = self.json()
            where = f" at {problem['node_id']}" if "node_id" in problem else ""
            raise CommandError(f"{problem['code']}{where}: {problem['detail']}")
        if self.status >= 300 or self.headers.get_content_type() == "text/html":
            raise CommandError(f"That is not Tracewalk's answer (HTTP {self.status}). Check --url.")
        return self


class Client:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/") if "://" in url else f"http://{url.rstrip('/')}"

    def get(self, *path: str | int, **query: Any) -> Any:
        return self.send("GET", *path, query=query).checked().json()

    def send(
        self,
        method: str,
        *path: str | int,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
    ) -> Reply:
        """Each part of `path` is one segment below /v1."""
        import http.client
        import urllib.request

        url = f"{self._url}/v1/{'/'.join(quote(str(part), safe='') for part in path)}"
        if given := {name: value for name, value in (query or {}).items() if value is not None}:
            url += f"?{urlencode(given, doseq=True)}"
        # No handler for errors or redirects: a flow's own 404 or 302 is its answer.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.UnknownHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        if url.startswith("https:"):
            opener.add_handler(urllib.request.HTTPSHandler())
        sent = {"Content-Type": "application/json", **(headers or {})}
        try:
            with opener.open(urllib.request.Request(url, body, sent, method=method)) as reply:
                return Reply(reply.status, reply.headers, reply.read())
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            advice = "Start it with `tracewalk dev`, or give --url."
            raise CommandError(
                f"Cannot reach Tracewalk at {self._url}: {cause}. {advice}"
            ) from None
