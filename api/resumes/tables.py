from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, SQLModel


class LinkRow(SQLModel, table=True):
    """A run is resumed once. This outlives both histories."""

    __tablename__ = "resumes"

    resumed_from: str = Field(primary_key=True)
    resumed_by: str = Field(index=True, unique=True)
    version: int
    moves: bool = False
    """The version was asked for, so sub-flows are pinned anew."""
    has_started: bool = False
    """Until then, whoever asks again starts the run on the terms that were audited."""
    settlements: bytes | None = None
    """Kept only until then, since their results are the run's data."""


class JobRow(SQLModel, table=True):
    __tablename__ = "resume_jobs"

    id: str = Field(primary_key=True)
    actor: str
    order: str
    """A `BulkResume`, as JSON."""
    created_at: datetime
    due_at: datetime | None = Field(index=True)
    """When its rate lets the next runs go. None once it is done."""


class TaskState(StrEnum):
    WAITING = "waiting"
    ACCEPTED = "accepted"
    REFUSED = "refused"
    STOPPED = "stopped"


class TaskRow(SQLModel, table=True):
    """One run of a job."""

    __tablename__ = "resume_tasks"
    __table_args__ = (sa.Index("ix_resume_tasks_state", "job_id", "state", "request_id"),)

    job_id: str = Field(primary_key=True, foreign_key="resume_jobs.id")
    request_id: str = Field(primary_key=True)
    state: str
    held_until: datetime | None = None
    """A process is at work on it. If that one dies, another takes over then."""
    code: str | None = None
    node_id: str | None = None
    detail: str | None = None
