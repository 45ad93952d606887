from datetime import UTC, datetime, timedelta
from enum import StrEnum

from sqlmodel import Field, SQLModel

from api.schedules.timing import Timing


class Overlap(StrEnum):
    SKIP = "skip"
    QUEUE = "queue"
    REPLACE = "replace"
    ALLOW = "allow"


class FiringOutcome(StrEnum):
    WAITING = "waiting"
    STARTING = "starting"
    STARTED = "started"
    SKIPPED = "skipped"
    MISSED = "missed"
    REFUSED = "refused"


UNSETTLED = (FiringOutcome.WAITING, FiringOutcome.STARTING)


class ScheduleRow(SQLModel, table=True):
    """Temporal has a copy of its times, and of nothing else."""

    __tablename__ = "schedules"

    name: str = Field(primary_key=True)
    flow: str = Field(foreign_key="flows.name")
    cron: str
    time_zone: str
    overlap: str
    catch_up_ms: int
    body: bytes
    paused: bool
    changed_at: datetime
    changed_by: str | None
    is_applied: bool = False
    """Whether Temporal has been told of the last change."""
    turn: str | None = None
    """The request id of the firing that was last let through."""
    turn_at: datetime | None = None
    watched_until: datetime | None = None
    """Each earlier time has been looked for among the firings."""

    @property
    def caller(self) -> str:
        return f"schedule:{self.name}"

    @property
    def timing(self) -> Timing:
        return Timing(self.cron, self.time_zone)

    def is_too_late_for(self, due_at: datetime) -> bool:
        return datetime.now(UTC) - due_at > timedelta(milliseconds=self.catch_up_ms)


class FiringRow(SQLModel, table=True):
    """One time at which a schedule was due. Its request id is fixed before anything starts."""

    __tablename__ = "schedule_firings"

    schedule: str = Field(primary_key=True, foreign_key="schedules.name")
    due_at: datetime = Field(primary_key=True)
    request_id: str
    triggered_by: str | None
    outcome: str
    code: str | None = None
    detail: str | None = None
