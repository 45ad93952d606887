from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from api.access.roles import Permission, needs
from api.errors import problems
from api.parameters import Term
from api.services import Using
from api.triage.failures import group_failures
from api.triage.schemas import FailureFilters, Failures, Stalls
from api.triage.stalls import find_stalls

router = APIRouter(
    prefix="/v1/triage",
    tags=["triage"],
    dependencies=[needs(Permission.READ_RUNS)],
    responses=problems(422, 503),
)


@router.get("/failures")
async def list_failures(filters: Annotated[FailureFilters, Query()], using: Using) -> Failures:
    """Runs that ended early and are not resumed, by cause. By default, of the last 24 hours."""
    recent = filters.windowed()
    assert recent.since
    await using.recent.flush()
    groups = await using.database.read(lambda session: group_failures(session, recent))
    return Failures(since=recent.since, groups=groups)


@router.get("/stalls")
async def list_stalls(
    using: Using,
    flow: Term | None = None,
    after_s: Annotated[
        int, Query(ge=0, le=86_400, description="How long work may wait for a worker.")
    ] = 30,
) -> Stalls:
    """Open runs that cannot go on, and the workers on each task queue."""
    await using.recent.flush()
    return await using.temporal.watch(find_stalls(using, flow, timedelta(seconds=after_s)))
