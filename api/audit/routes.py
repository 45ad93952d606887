from typing import Annotated

from fastapi import APIRouter, Query

from api.archive.search import EventFilters, find_events
from api.audit.schemas import EventList
from api.errors import problems
from api.services import Using

router = APIRouter(prefix="/v1/audit", tags=["audit"], responses=problems(422, 503))


@router.get("/events")
async def list_events(filters: Annotated[EventFilters, Query()], using: Using) -> EventList:
    """Closed runs and who did what, newest first."""
    await using.recent.flush()
    return await using.database.read(lambda session: find_events(session, filters))
