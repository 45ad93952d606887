"""What passes between a run and a backend: one attempt at a call, and its result."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from dagdefs import limits
from dagdefs.errors import shorten
from dagdefs.model import NOT_BOOLEAN, Model, Omittable
from dagdefs.values import Json

CALL_ACTIVITY = "call"
READ_ACTIVITY = "read"


class Effect(StrEnum):
    READ = "read"
    IDEMPOTENT = "idempotent"
    """Changes something, but is safe to repeat."""
    UNSAFE = "unsafe"
    """Is sent at most once."""


class Delivery(StrEnum):
    """What a failed attempt tells of whether the backend acted."""

    REFUSED = "refused"
    """It surely did not: the call was never sent, or was turned down."""
    ANSWERED = "answered"
    """It answered with an error, and may have acted first."""
    UNKNOWN = "unknown"
    """Its answer was lost or late."""


class AdapterProfile(Model):
    """The facts about an adapter that a plan may hold. Hosts and secrets are not among them."""

    kind: str
    read_only: bool = False
    """The adapter itself prevents writes, so every call through it is a read."""
    task_queue: Omittable[str] = None
    """Set where the backend is a Temporal activity, which the workflow schedules itself."""
    wait_ms: Omittable[int] = None
    """How long such an activity may wait for a worker."""
    calls_back: Omittable[bool] = None
    """It has a secret to sign completion callbacks with."""


class RunData(Model):
    """Data that crosses Temporal. Past `inline_bytes` it is kept in its run's blob store."""

    request_id: str
    inline_bytes: int

    @property
    def blob_owner(self) -> str:
        return self.request_id


class Call(Model):
    """One attempt, with its templates filled in."""

    node_id: str
    adapter: str
    args: dict[str, Json]
    effect: Effect
    timeout_ms: int
    idempotency_key: str
    fallback: int = 0
    """0 for the node's own adapter, then 1, 2, ... for its fallbacks."""


class Retry(Model):
    attempts: Annotated[int, Field(ge=1, le=limits.ATTEMPTS), NOT_BOOLEAN] = 1
    """In all, the first included."""
    backoff_ms: Annotated[int, Field(ge=0, le=limits.RETRY_WAIT_MS), NOT_BOOLEAN] = 200
    """The wait before the second attempt. It doubles for each one after, up to 32 times this."""


class CallFailure(Model):
    code: str
    message: str
    """Reaches the flow's caller, so it holds no URL, secret or error body."""
    delivery: Delivery
    retryable: bool = False
    retry_after_ms: Omittable[int] = None


class CallError(Exception):
    """Raised by an adapter to fail an attempt."""

    def __init__(
        self,
        code: str,
        message: str,
        delivery: Delivery,
        *,
        retryable: bool = False,
        retry_after_ms: int | None = None,
    ) -> None:
        super().__init__(message)
        self.failure = CallFailure(
            code=code,
            message=shorten(message),
            delivery=delivery,
            retryable=retryable,
            retry_after_ms=retry_after_ms,
        )


UNUSABLE_SUCCESS = ("invalid_response", "too_large")
"""Codes of an attempt whose backend acted, and gave an answer that could not be used."""

WORKER_LOST = CallFailure(
    code="worker_lost",
    message="The worker stopped before the call was answered.",
    delivery=Delivery.UNKNOWN,
)
KEY_MISSING = CallFailure(
    code="missing_key",
    message="A worker could not decrypt the call, and did not send it.",
    delivery=Delivery.REFUSED,
)
DECLINED = CallFailure(
    code="declined", message="The worker had no room to read locally.", delivery=Delivery.REFUSED
)
WITHDRAWN = CallFailure(
    code="cancelled", message="The call was cancelled.", delivery=Delivery.REFUSED
)


class Order(RunData):
    flow: str = ""
    """For metrics and spans."""
    trace_context: dict[str, str] = {}
    """The W3C headers of the span that started the run, if it is traced."""


class CallOrder(Order):
    """The input of the `call` activity."""

    call: Call


class CallReport(RunData):
    """The result of the `call` activity or, with a `failure`, the detail of its error."""

    started_at: datetime
    duration_ms: int
    value: Json = None
    failure: Omittable[CallFailure] = None


class ReadOrder(Order):
    """The input of the local `read` activity: reads to make at once, each by its attempt's id."""

    calls: dict[str, Call]
    within_ms: int | None = None
    """Those that have not ended by then are withdrawn, since their run's time is up."""


class ReadReport(RunData):
    reports: dict[str, CallReport]
    """Empty if the worker declined them."""
