from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from api.audit.tables import search_indexes


class RunRow(SQLModel, table=True):
    """What the run list shows of a request's latest execution."""

    __tablename__ = "runs"
    __table_args__ = (
        *search_indexes("runs", "started_at"),
        sa.Index("ix_runs_caller", "caller", "started_at"),
    )

    request_id: str = Field(primary_key=True)
    execution_id: str | None = Field(index=True)
    """None until its history has been read. Until then, its times are the API's."""
    caller: str | None
    parent_id: str | None = None
    """Of a sub-run."""
    flow: str
    version: int
    status: str
    started_at: datetime
    closed_at: datetime | None
    """Of the latest execution to have been archived."""
    total_ms: int = Field(sa_type=sa.BigInteger)
    business_key: str | None
    failed_node: str | None
    error_code: str | None
    is_compensated: bool = False
    is_erased: bool = False


class BranchRow(SQLModel, table=True):
    """One way that an execution went, with the times by which runs and events are listed."""

    __tablename__ = "run_branches"
    __table_args__ = (
        sa.Index("ix_run_branches_started_at", "branch", "started_at"),
        sa.Index("ix_run_branches_closed_at", "branch", "closed_at"),
    )

    execution_id: str = Field(primary_key=True)
    branch: str = Field(primary_key=True)
    """Such as `d1:no`."""
    started_at: datetime
    closed_at: datetime


class PlanRow(SQLModel, table=True):
    __tablename__ = "plans"

    hash: str = Field(primary_key=True)
    data: bytes


class PartRow(SQLModel, table=True):
    """Data that can be erased. Its salt goes with it, so the sealed hash confirms no guess."""

    __tablename__ = "run_parts"

    event_id: int = Field(primary_key=True, sa_type=sa.BigInteger, foreign_key="audit_events.id")
    name: str = Field(primary_key=True)
    salt: bytes
    data: bytes


class WatermarkRow(SQLModel, table=True):
    __tablename__ = "archive_watermarks"

    sweep: str = Field(primary_key=True)
    swept_until: datetime


class UnreadRow(SQLModel, table=True):
    """An execution that could not be archived, and will be tried again."""

    __tablename__ = "archive_backlog"

    execution_id: str = Field(primary_key=True)
    request_id: str
    task_queue: str
    since: datetime
    retry_at: datetime
    error: str
