import json
from datetime import datetime

from pydantic import Field, field_validator

from api.audit.events import Kind
from dagdefs.model import Model
from dagdefs.trace import RunStatus
from dagdefs.values import Json


class AuditEvent(Model):
    """A run that closed, or something that somebody did. A run's overlay has its trace."""

    id: int
    position: int | None
    """Its place in the sealed log, from 1. Null in the moment before it is sealed."""
    kind: Kind
    at: datetime
    actor: str | None = Field(examples=["local"])
    request_id: str | None
    execution_id: str | None
    """Temporal's run id. A run that was reset has an event for each."""
    flow: str | None
    version: int | None
    digest: str | None
    """Of the definition."""
    status: RunStatus | None
    business_key: str | None
    failed_node: str | None
    error_code: str | None
    detail: dict[str, Json] | None

    @field_validator("detail", mode="before")
    @classmethod
    def _from_stored_text(cls, detail: Json) -> Json:
        return json.loads(detail) if isinstance(detail, str) else detail


class EventList(Model):
    events: list[AuditEvent]
    next_cursor: str | None
    """Null on the last page."""


class Erasure(Model):
    reason: str | None = Field(None, max_length=500, examples=["Ticket 4711"])
    """It is sealed for ever, so it should not name the person."""


class Erased(Model):
    request_id: str
    was_erased_before: bool
