"""What happens to a payload on its way to Temporal, and back.

A large one is swapped for a claim on the blob store. With keys, the payload or its claim is then
encrypted, as is the blob.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import Self

import pydantic_core
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec, SerializationContext, WithSerializationContext

from dagdefs.values import dump_json
from workflows.blobs import BlobStore
from workflows.keys import Keyring

JSON = b"json/plain"
BLOB_OF = "tracewalk-blob-of"
"""Labels a payload that is to be stored, and then its claim, with its run."""
CLEAR = "tracewalk-clear"
"""Labels a payload for a reader that has no key."""
_KEY = "tracewalk-key"
_RUN = "tracewalk-run"
_CURRENT_DETAILS = b"temporal.api.sdk.v1.WorkflowMetadata"


def owner_of(payload: Payload) -> str | None:
    """The request id on a claim or an encrypted payload. Neither opens under another."""
    owner = payload.metadata.get(_RUN if _KEY in payload.metadata else BLOB_OF)
    return None if owner is None else owner.decode(errors="replace")


class Codec(PayloadCodec):
    """Reads whatever its keys can, and writes in the clear."""

    def __init__(self, blobs: BlobStore, keys: Keyring) -> None:
        self._blobs = blobs
        self._keys = keys

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._store(it) if BLOB_OF in it.metadata else it for it in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        opened = [self._decrypt(it) if _KEY in it.metadata else it for it in payloads]
        return [await self._fetch(it) if BLOB_OF in it.metadata else it for it in opened]

    def _decrypt(self, payload: Payload) -> Payload:
        key_id = payload.metadata[_KEY].decode(errors="replace")
        owner = payload.metadata.get(_RUN, b"")
        return Payload.FromString(self._keys.decrypt(key_id, payload.data, owner))

    async def _store(self, payload: Payload) -> Payload:
        data, owner = payload.data, payload.metadata[BLOB_OF]
        name, stored = await asyncio.to_thread(self._as_blob, data, owner)
        await self._blobs.put(owner.decode(), name, stored)
        key = {"key": self._keys.current} if self._keys else {}
        claim = {"blob": name, "bytes": len(data), **key}
        return Payload(metadata=payload.metadata, data=dump_json(claim))

    def _as_blob(self, data: bytes, owner: bytes) -> tuple[str, bytes]:
        """A replay stores it again, so its name must follow from its content."""
        if self._keys:
            return self._keys.name_for(data, owner), self._keys.encrypt(data, owner)
        return hashlib.sha256(data).hexdigest(), data

    async def _fetch(self, payload: Payload) -> Payload:
        claim, owner = pydantic_core.from_json(payload.data), payload.metadata[BLOB_OF]
        data = await self._blobs.get(owner.decode(), claim["blob"])
        if "key" in claim:
            data = await asyncio.to_thread(self._keys.decrypt, claim["key"], data, owner)
        return Payload(metadata={"encoding": JSON}, data=data)


class EncryptingCodec(Codec, WithSerializationContext):
    def __init__(self, blobs: BlobStore, keys: Keyring, request_id: str = "") -> None:
        super().__init__(blobs, keys)
        self._owner = request_id.encode()

    def with_context(self, context: SerializationContext) -> Self:
        return type(self)(self._blobs, self._keys, getattr(context, "workflow_id", None) or "")

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [it if _is_clear(it) else self._encrypt(it) for it in await super().encode(payloads)]

    def _encrypt(self, payload: Payload) -> Payload:
        key_id = self._keys.current.encode()
        return Payload(
            metadata={"encoding": b"binary/encrypted", _KEY: key_id, _RUN: self._owner},
            data=self._keys.encrypt(payload.SerializeToString(), self._owner),
        )


def _is_clear(payload: Payload) -> bool:
    return CLEAR in payload.metadata or payload.metadata.get("messageType") == _CURRENT_DETAILS
