"""Where a run's large payloads live, until Temporal has forgotten the run."""

import asyncio
import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote


class BlobStore(Protocol):
    """Every worker and API process must see the same one."""

    async def put(self, request_id: str, digest: str, data: bytes) -> None:
        """Durable on return, and harmless to repeat."""

    async def get(self, request_id: str, digest: str) -> bytes: ...

    async def owners(self, written_before: datetime) -> list[str]:
        """The request ids that have blobs, none of them newer than this."""

    async def delete(self, request_id: str) -> None: ...


class DirectoryBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root

    async def put(self, request_id: str, digest: str, data: bytes) -> None:
        await asyncio.to_thread(self._write, self._folder(request_id) / digest, data)

    async def get(self, request_id: str, digest: str) -> bytes:
        return await asyncio.to_thread((self._folder(request_id) / _file_name(digest)).read_bytes)

    async def owners(self, written_before: datetime) -> list[str]:
        def scan() -> list[str]:
            cutoff = written_before.timestamp()
            return [unquote(it.name) for it in self._root.glob("*") if it.stat().st_mtime < cutoff]

        return await asyncio.to_thread(scan)

    async def delete(self, request_id: str) -> None:
        await asyncio.to_thread(shutil.rmtree, self._folder(request_id), ignore_errors=True)

    def _folder(self, request_id: str) -> Path:
        return self._root / _file_name(request_id)

    def _write(self, path: Path, data: bytes) -> None:
        if path.exists():
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(data)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)


def _file_name(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")
