"""Talks to a Tracewalk API."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from tracewalk.errors import CommandError

if TYPE_CHECKING:
    from email.message import Message
    from http.client import HTTPResponse

_AS_TYPED = "surrogateescape"
_SILENCE_S = 120  # Far longer than any command asks the server to wait.
_DOWNLOAD_SILENCE_S = 600
_CHUNK_BYTES = 1 << 20


class AnswerLost(CommandError):
    """The request was sent, so the server may have acted on it."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: "Message"
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise self.foreign() from None

    def is_problem(self) -> bool:
        return self.headers.get_content_type() == "application/problem+json"

    def checked(self) -> "Reply":
        if self.is_problem():
            problem = self.json()
            where = f" at {problem['node_id']}" if "node_id" in problem else ""
            advice = " The command sends TRACEWALK_TOKEN." if self.status == 401 else ""
            raise CommandError(f"{problem['code']}{where}: {problem['detail']}{advice}")
        if self.status >= 300 or self.headers.get_content_maintype() == "text":
            raise self.foreign()
        return self

    def record(self) -> Any:
        """The object that every route gives, but for a run's own answer."""
        if isinstance(found := self.checked().json(), dict):
            return found
        raise self.foreign()

    def about_a_flow(self) -> Any:
        """As `record`, but a flow file's problems are raised with their lines."""
        from dagdefs.errors import InvalidDefinition, Problem

        if self.is_problem() and "problems" in self.json():
            raise InvalidDefinition(map(Problem.model_validate, self.json()["problems"]))
        return self.record()

    def foreign(self) -> CommandError:
        return CommandError(f"That is not Tracewalk's answer (HTTP {self.status}). Check --url.")


def _authorization() -> dict[str, str]:
    """Only from the environment, since other users can read a command's flags."""
    token = os.environ.get("TRACEWALK_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise CommandError("TRACEWALK_TOKEN should be one API key or token, and nothing else.")
    return {"Authorization": f"Bearer {token}"} if token else {}


class Client:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/") if "://" in url else f"http://{url.rstrip('/')}"

    def get(self, *path: str | int, **query: Any) -> Any:
        return self.send("GET", *path, query=query).record()

    def post(self, *path: str, **fields: Any) -> Any:
        body = json.dumps(fields).encode() if fields else None
        return self.send("POST", *path, body=body).record()

    def send(
        self,
        method: str,
        *path: str | int,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        on_line: Callable[[bytes], None] | None = None,
    ) -> Reply:
        """Each part of `path` is one segment below /v1.

        `on_line` is given each line of a JSON Lines answer as it comes. The body is then the last.
        """
        with self._open(method, path, query, headers, body) as reply:
            if not (on_line and reply.headers.get_content_type() == "application/jsonl"):
                return Reply(reply.status, reply.headers, reply.read())
            line = b""
            for line in reply:
                on_line(line)
            return Reply(reply.status, reply.headers, line)

    def download(self, *path: str, **query: Any) -> Iterator[bytes]:
        """An answer that is too large to hold."""
        with self._open("GET", path, query, silence_s=_DOWNLOAD_SILENCE_S) as reply:
            Reply(
                reply.status, reply.headers, reply.read() if reply.status >= 300 else b""
            ).checked()
            while chunk := reply.read(_CHUNK_BYTES):
                yield chunk

    @contextlib.contextmanager
    def _open(
        self,
        method: str,
        path: tuple[str | int, ...],
        query: Mapping[str, Any] | None,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        silence_s: int = _SILENCE_S,
    ) -> Iterator["HTTPResponse"]:
        import http.client
        import urllib.request

        segments = (quote(str(part), safe="", errors=_AS_TYPED) for part in path)
        url = f"{self._url}/v1/{'/'.join(segments)}"
        if given := {name: value for name, value in (query or {}).items() if value is not None}:
            url += f"?{urlencode(given, doseq=True, errors=_AS_TYPED)}"
        # No handler for errors or redirects: a flow's own 404 or 302 is its answer.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.UnknownHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        if url.startswith("https:"):
            opener.add_handler(urllib.request.HTTPSHandler())
        sent = {"Content-Type": "application/json", **_authorization(), **(headers or {})}
        try:
            request = urllib.request.Request(url, body, sent, method=method)
            with opener.open(request, timeout=silence_s) as reply:
                yield reply
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self._unanswered(error) from None

    def _unanswered(self, error: Exception) -> CommandError:
        cause = getattr(error, "reason", None)
        if cause is None and not isinstance(error, ValueError):
            return AnswerLost(f"Tracewalk at {self._url} did not answer: {error}.")
        advice = "Start it with `tracewalk dev`, or give --url."
        return CommandError(f"Cannot reach Tracewalk at {self._url}: {cause or error}. {advice}")
