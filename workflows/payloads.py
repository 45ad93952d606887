"""How values cross Temporal: as plain JSON, or as a claim on the blob store when they are large."""

import asyncio
import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import pydantic_core
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.common import RawValue
from temporalio.converter import (
    CompositePayloadConverter,
    DataConverter,
    DefaultFailureConverter,
    DefaultPayloadConverter,
    EncodingPayloadConverter,
    PayloadCodec,
    PayloadConverter,
)

from dagdefs import limits
from dagdefs.calls import RunData
from dagdefs.plan import Plan
from dagdefs.values import dump_json
from workflows.blobs import BlobStore

JSON = b"json/plain"
_OWNER = "tracewalk-blob-of"


def inline_bytes(plan: Plan) -> int:
    """The largest payload that stays in history. The more calls, the less room for each."""
    return max(limits.KIB, min(128 * limits.KIB, 2 * limits.MIB // max(plan.waits, 1)))


def json_payload(data: bytes, run: RunData | None = None) -> Payload:
    """With `run`, a large payload is labelled for the codec to store."""
    payload = Payload(metadata={"encoding": JSON}, data=data)
    if run and len(data) > run.inline_bytes:
        payload.metadata[_OWNER] = run.request_id.encode()
    return payload


def pack(value: RunData) -> Payload:
    return json_payload(value.model_dump_json(exclude_defaults=True).encode(), value)


@functools.lru_cache(maxsize=64)
def unpack_plan(packed: bytes) -> Plan:
    return Plan.model_validate_json(packed)


def data_converter(blobs: BlobStore) -> DataConverter:
    return DataConverter(_Converter, _BlobCodec(blobs), _Failures)


class _RunDataConverter(EncodingPayloadConverter):
    """Unlike the SDK's own JSON converter, this keeps the order of keys."""

    @property
    def encoding(self) -> str:
        return JSON.decode()

    def to_payload(self, value: Any) -> Payload:
        return pack(value) if isinstance(value, RunData) else json_payload(dump_json(value))

    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        if isinstance(type_hint, type) and issubclass(type_hint, RunData):
            return type_hint.model_validate_json(payload.data)
        return pydantic_core.from_json(payload.data)


class _Converter(CompositePayloadConverter):
    def __init__(self) -> None:
        defaults = DefaultPayloadConverter.default_encoding_payload_converters
        others = [it for it in defaults if it.encoding != JSON.decode()]
        super().__init__(*others, _RunDataConverter())


class _Unopened(DefaultPayloadConverter):
    def from_payloads(self, payloads: Sequence[Payload], type_hints: Any = None) -> list[Any]:
        return [RawValue(payload) for payload in payloads]


class _Failures(DefaultFailureConverter):
    """Leaves an error's details raw. Another team's activity may put anything there, and one that
    failed to decode would fail the workflow task for ever.
    """

    def from_failure(self, failure: Failure, payload_converter: PayloadConverter) -> BaseException:
        return super().from_failure(failure, _Unopened())


class _BlobCodec(PayloadCodec):
    """Swaps a labelled payload's data for its digest."""

    def __init__(self, blobs: BlobStore) -> None:
        self._blobs = blobs

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._store(it) if _OWNER in it.metadata else it for it in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await self._fetch(it) if _OWNER in it.metadata else it for it in payloads]

    async def _store(self, payload: Payload) -> Payload:
        data = payload.data
        digest = await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())
        await self._blobs.put(payload.metadata[_OWNER].decode(), digest, data)
        return Payload(
            metadata=payload.metadata, data=dump_json({"blob": digest, "bytes": len(data)})
        )

    async def _fetch(self, claim: Payload) -> Payload:
        digest = pydantic_core.from_json(claim.data)["blob"]
        return json_payload(await self._blobs.get(claim.metadata[_OWNER].decode(), digest))
