from datetime import datetime
from typing import Literal

from pydantic import Field

from api.callbacks.tables import CallbackState
from api.parameters import Term
from dagdefs.model import Model, Omittable
from dagdefs.trace import CompensationStatus, Failure, RunStatus
from dagdefs.values import Json


class Notice(Model):
    """The body of a callback."""

    type: Literal["run.ended"] = "run.ended"
    id: str
    request_id: str
    flow: str
    version: int
    caller: str | None
    status: RunStatus
    started_at: datetime
    total_ms: int
    business_key: Omittable[str] = None
    resumed_from: Omittable[str] = None
    first_request_id: Omittable[str] = None
    error: Omittable[Failure] = None
    compensation: Omittable[CompensationStatus] = None
    skipped_slots: tuple[str, ...] = ()
    response_status: Omittable[int] = None
    result: Json = None
    result_omitted: Omittable[Literal["erased", "too_large"]] = None


class CallbackChoice(Model):
    """With no field, all of them."""

    request_id: Term | None = None
    flow: Term | None = None
    adapter: Term | None = None


class CallbackFilters(CallbackChoice):
    state: CallbackState | None = None
    limit: int = Field(50, ge=1, le=1000)


class CallbackDelivery(Model):
    id: str
    """The `webhook-id` of every attempt."""
    request_id: str
    flow: str
    version: int
    adapter: str
    path: str
    state: CallbackState
    created_at: datetime
    attempts: int
    last_attempt_at: Omittable[datetime] = None
    due_at: Omittable[datetime] = None
    """When it will be tried next."""
    code: Omittable[str] = None
    """Why the last attempt failed."""
    detail: Omittable[str] = None


class CallbackList(Model):
    callbacks: list[CallbackDelivery]
    """Newest first."""
    total: int
    """How many pass the filters."""


class CallbackCount(Model):
    count: int
