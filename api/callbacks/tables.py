from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, SQLModel


class CallbackState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    GIVEN_UP = "given_up"
    DISMISSED = "dismissed"


class CallbackRow(SQLModel, table=True):
    """It holds no run data. Each attempt reads the archive, and so honours an erasure."""

    __tablename__ = "callbacks"
    __table_args__ = (sa.Index("ix_callbacks_state", "state", "adapter", "due_at"),)

    id: str = Field(primary_key=True)
    """That of the execution which ended."""
    request_id: str = Field(index=True)
    caller: str | None
    flow: str
    version: int
    adapter: str
    path: str
    created_at: datetime = Field(index=True)
    state: str = CallbackState.PENDING.value
    due_at: datetime | None
    """During an attempt, when another process may take over."""
    attempts: int = 0
    tried_since: datetime | None = None
    """A retry by hand starts this anew."""
    last_attempt_at: datetime | None = None
    code: str | None = None
    detail: str | None = None
