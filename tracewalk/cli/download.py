"""Saves an answer that is too large to hold."""

import contextlib
import http.client
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.error import HTTPError
from urllib.parse import urlencode

from tracewalk.cli.client import Client, Reply, authorization
from tracewalk.errors import CommandError

_SILENCE_S = 600
_CHUNK_BYTES = 1 << 20


class Downloader(Client):
    def copy(self, file: IO[bytes], path: str, **query: str | None) -> None:
        for chunk in self._chunks(path, {name: it for name, it in query.items() if it is not None}):
            file.write(chunk)

    def _chunks(self, path: str, query: dict[str, str]) -> Iterator[bytes]:
        url = f"{self._url}/v1/{path}?{urlencode(query, errors='surrogateescape')}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            request = urllib.request.Request(url)
            for name, value in authorization().items():
                request.add_unredirected_header(name, value)
            with opener.open(request, timeout=_SILENCE_S) as reply:
                Reply(reply.status, reply.headers, b"").checked()
                while chunk := reply.read(_CHUNK_BYTES):
                    yield chunk
        except HTTPError as error:
            Reply(error.code, error.headers, error.read()).checked()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self._unanswered(error) from None


@contextlib.contextmanager
def replacing(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a private file that takes the place of `path` only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():  # A pipe or a device is written, not replaced.
            with path.open("wb") as file:
                yield file
            return
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                yield draft
            Path(draft.name).replace(path.resolve())
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
