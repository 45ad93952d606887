"""How values cross Temporal: as JSON, labelled for the codec to store or to leave readable."""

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
    PayloadConverter,
)
from temporalio.exceptions import ApplicationError

from dagdefs import limits
from dagdefs.calls import RunData
from dagdefs.plan import Plan
from dagdefs.values import dump_json, load_model
from workflows.blobs import BlobStore
from workflows.captions import Caption
from workflows.codec import BLOB_OF, CLEAR, JSON, Codec, EncryptingCodec
from workflows.keys import Keyring, MissingKey


def inline_bytes(plan: Plan) -> int:
    """The largest payload that stays in history. The more calls, the less room for each."""
    return max(limits.KIB, min(128 * limits.KIB, 2 * limits.MIB // max(plan.waits, 1)))


def json_payload(data: bytes, run: RunData | None = None) -> Payload:
    """With `run`, a large payload is labelled for the codec to store."""
    payload = Payload(metadata={"encoding": JSON}, data=data)
    if run and len(data) > run.inline_bytes:
        payload.metadata[BLOB_OF] = run.blob_owner.encode()
    return payload


def clear_payload(data: bytes) -> Payload:
    """It is never encrypted."""
    return Payload(metadata={"encoding": JSON, CLEAR: b""}, data=data)


def pack(value: RunData) -> Payload:
    return json_payload(value.model_dump_json(exclude_defaults=True).encode(), value)


def data_converter(blobs: BlobStore, keys: Keyring | None = None) -> DataConverter:
    if keys:
        return DataConverter(_Converter, EncryptingCodec(blobs, keys), _EncryptedFailures)
    return DataConverter(_Converter, Codec(blobs, Keyring()), _Failures)


class _RunDataConverter(EncodingPayloadConverter):
    """Unlike the SDK's own JSON converter, this keeps the order of keys."""

    @property
    def encoding(self) -> str:
        return JSON.decode()

    def to_payload(self, value: Any) -> Payload:
        if isinstance(value, Caption):
            return clear_payload(dump_json(str(value)))
        return pack(value) if isinstance(value, RunData) else json_payload(dump_json(value))

    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        if isinstance(type_hint, type) and issubclass(type_hint, RunData):
            return load_model(type_hint, payload.data)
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

    def to_failure(
        self, exception: BaseException, payload_converter: PayloadConverter, failure: Failure
    ) -> None:
        if isinstance(exception, ApplicationError) and exception.details:
            exception.__traceback__ = None  # A failed call or run is no fault in our code.
        super().to_failure(exception, payload_converter, failure)

    def from_failure(self, failure: Failure, payload_converter: PayloadConverter) -> BaseException:
        return super().from_failure(failure, _Unopened())


class _EncryptedFailures(_Failures):
    """Moves messages and stack traces into a payload, where the codec finds them."""

    def __init__(self) -> None:
        super().__init__(encode_common_attributes=True)

    def to_failure(
        self, exception: BaseException, payload_converter: PayloadConverter, failure: Failure
    ) -> None:
        # This worker's own key may be one that no other has.
        if isinstance(exception, MissingKey) or isinstance(exception.__cause__, MissingKey):
            _Failures().to_failure(exception, payload_converter, failure)
        else:
            super().to_failure(exception, payload_converter, failure)
