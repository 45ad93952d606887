from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from api.schedules.tables import FiringOutcome, Overlap
from api.schedules.timing import check_cron, check_time_zone
from dagdefs import limits
from dagdefs.definition import FlowName
from dagdefs.errors import FlowError
from dagdefs.model import Model, Omittable
from dagdefs.trace import RunStatus
from dagdefs.values import Json, dump_json, weigh

BODY_BYTES = 64 * limits.KIB


def _check_body(body: Json) -> Json:
    """FastAPI's parser lets through what a run's request cannot hold."""
    try:
        weigh(body)
        size = len(dump_json(body))
    except (TypeError, FlowError) as error:
        raise ValueError(str(error)) from None
    if size > BODY_BYTES:
        raise ValueError(f"is over the limit of {BODY_BYTES // limits.KIB} KiB")
    return body


class ScheduleSettings(Model):
    flow: FlowName = Field(examples=["customer-360"])
    cron: Annotated[str, Field(max_length=200), AfterValidator(check_cron)] = Field(
        examples=["30 6 * * MON-FRI"]
    )
    time_zone: Annotated[str, AfterValidator(check_time_zone)] = Field(
        "UTC", examples=["Europe/Berlin"]
    )
    overlap: Overlap = Overlap.SKIP
    """What a firing does while the run of the last one is open."""
    catch_up_ms: int = Field(300_000, ge=10_000, le=86_400_000, strict=True)
    """How late a firing may be, after an outage, and still start its run."""
    body: Annotated[Json, AfterValidator(_check_body)] = Field(None, examples=[{"id": "c-1"}])
    """The request of every run."""
    paused: bool | None = Field(None, strict=True)
    """By default, a new schedule is not, and another stays as it is."""


class Obstacle(Model):
    code: str = Field(examples=["invalid_input"])
    detail: str


class Firing(Model):
    due_at: datetime
    outcome: FiringOutcome
    triggered_by: Omittable[str] = None
    code: Omittable[str] = None
    """Why it started no run."""
    detail: Omittable[str] = None
    request_id: Omittable[str] = None
    status: Omittable[RunStatus] = None
    """Of its run."""


class Schedule(Model):
    name: str = Field(examples=["morning-report"])
    flow: str
    cron: str
    in_words: str = Field(examples=["At 06:30 on Monday through Friday"])
    time_zone: str
    overlap: Overlap
    catch_up_ms: int
    body: Json
    body_withheld: Omittable[bool] = None
    """The flow has `sensitive` values, so only those who may change the body see it."""
    paused: bool
    changed_at: datetime
    changed_by: str | None
    next_times: list[datetime]
    """Empty while it is paused."""
    problem: Omittable[Obstacle] = None
    """Why a firing would start no run now."""
    last_firing: Omittable[Firing] = None


class ScheduleList(Model):
    schedules: list[Schedule]


class FiringList(Model):
    firings: list[Firing]
    """Newest first."""
