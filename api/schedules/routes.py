import contextlib
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Response
from sqlmodel import Session

from api.access.roles import Calling, Permission, Principal, needs
from api.errors import ApiError, problems
from api.flows import store as flows
from api.flows.runnable import Runnable
from api.flows.schemas import Pause
from api.parameters import Term
from api.schedules import clock, firings, launching, store, triggers
from api.schedules.schemas import (
    Firing,
    FiringList,
    Obstacle,
    Schedule,
    ScheduleList,
    ScheduleSettings,
)
from api.schedules.tables import ScheduleRow
from api.services import Actor, Services, Using
from dagdefs.definition import FlowName
from dagdefs.values import parse_json
from workflows.runs import TemporalUnavailable

router = APIRouter(prefix="/v1/schedules", tags=["schedules"], responses=problems(404, 422, 503))

Name = Annotated[FlowName, Path(examples=["morning-report"])]

_READ = needs(Permission.READ_FLOWS)
_STEER = needs(Permission.PUBLISH, Permission.OPERATE)
_NEXT_TIMES = 5
_NOT_APPLIED = Obstacle(
    code="not_applied", detail="Temporal has not taken the last change yet. It is being retried."
)


@router.put(
    "/{schedule}",
    dependencies=[needs(Permission.PUBLISH)],
    status_code=201,
    responses={200: {"model": Schedule, "description": "Replaced"}} | problems(412),
)
async def set_schedule(
    schedule: Name,
    settings: ScheduleSettings,
    response: Response,
    using: Using,
    who: Calling,
    if_none_match: Annotated[str | None, Header(description="`*` for a new schedule.")] = None,
) -> Schedule:
    """Run a flow's current version at the times of a cron expression."""
    if schema := (await _current(using, settings.flow)).input_schema:
        schema.check(settings.body)
    row, is_new = await using.database.write(
        lambda session: store.save(session, schedule, settings, who.actor, if_none_match == "*")
    )
    response.status_code = 201 if is_new else 200
    return await _applied(using, row, who)


@router.get("", dependencies=[_READ])
async def list_schedules(using: Using, who: Calling, flow: Term | None = None) -> ScheduleList:
    """Every schedule by name, or those of one flow."""
    only = {"flow": flow} if flow else {}
    rows = await using.database.read(lambda session: store.matching(session, **only))
    return ScheduleList(schedules=[await _shown(using, row, who) for row in rows])


@router.get("/{schedule}", dependencies=[_READ])
async def get_schedule(schedule: Name, using: Using, who: Calling) -> Schedule:
    return await _shown(using, await using.database.read(lambda it: store.find(it, schedule)), who)


@router.get("/{schedule}/firings", dependencies=[_READ])
async def list_firings(
    schedule: Name, using: Using, limit: Annotated[int, Query(ge=1, le=1000)] = firings.KEPT
) -> FiringList:
    """The latest times at which it was due, and what became of each."""

    def fetch(session: Session) -> list[Firing]:
        return firings.latest(session, store.find(session, schedule).name, limit)

    await using.recent.flush()
    return FiringList(firings=await using.database.read(fetch))


@router.delete("/{schedule}", dependencies=[needs(Permission.PUBLISH)], status_code=204)
async def delete_schedule(schedule: Name, using: Using, actor: Actor) -> None:
    """Start no more. Its runs stay, and those that are open go on."""
    await using.database.write(lambda session: store.remove(session, schedule, actor))
    with contextlib.suppress(TemporalUnavailable):  # Then its next firing withdraws it.
        await using.temporal.watch(clock.withdraw(using.runs, schedule))


@router.post("/{schedule}/pause", dependencies=[_STEER])
async def pause_schedule(
    schedule: Name, using: Using, who: Calling, pause: Pause | None = None
) -> Schedule:
    """The times that pass while it is paused are not made up for."""
    terms = (schedule, True, who.actor, pause.reason if pause else None)
    row = await using.database.write(lambda session: store.set_paused(session, *terms))
    return await _applied(using, row, who)


@router.post("/{schedule}/unpause", dependencies=[_STEER])
async def unpause_schedule(schedule: Name, using: Using, who: Calling) -> Schedule:
    row = await using.database.write(lambda it: store.set_paused(it, schedule, False, who.actor))
    return await _applied(using, row, who)


@router.post("/{schedule}/trigger", dependencies=[_STEER])
async def trigger_schedule(schedule: Name, using: Using, actor: Actor) -> Firing:
    """Fire now, even if it is paused. Its overlap policy holds, so read the `outcome`."""
    at = await triggers.trigger(using, schedule, actor)
    return await using.database.read(lambda session: firings.find(session, schedule, at))


async def _current(using: Services, flow: str) -> Runnable:
    """Even of a flow that is paused or retired."""
    summary = await using.database.read(lambda session: flows.summary(session, flow))
    return await using.runnables.get(flow, summary.version)


async def _reaches_sensitive(using: Services, flow: str) -> bool:
    """A flow that it calls can mark a part of the body too."""
    runnable = await _current(using, flow)
    try:
        return (await using.runnables.linked(runnable)).plan.reaches_sensitive
    except ApiError:  # One of them is retired, and may have.
        return True


async def _applied(using: Services, row: ScheduleRow, who: Principal) -> Schedule:
    """The change is stored, so an outage only puts it off."""
    if not row.is_applied:
        with contextlib.suppress(TemporalUnavailable):
            await using.temporal.watch(clock.apply(using, row))
            row.is_applied = True
    return await _shown(using, row, who)


async def _shown(using: Services, row: ScheduleRow, who: Principal) -> Schedule:
    admitted = await launching.admit(using, row)
    delay = None if row.is_applied else _NOT_APPLIED
    last = await using.database.read(lambda session: firings.latest(session, row.name, 1))
    may_see = who.may(Permission.PUBLISH) or not await _reaches_sensitive(using, row.flow)
    times = row.timing.after(datetime.now(UTC))
    return Schedule(
        **row.model_dump(include=Schedule.model_fields.keys() - {"body"}),
        in_words=row.timing.in_words(),
        body=parse_json(row.body) if may_see else None,
        body_withheld=None if may_see else True,
        next_times=[] if row.paused else list(islice(times, _NEXT_TIMES)),
        problem=admitted if isinstance(admitted, Obstacle) else delay,
        last_firing=last[0] if last else None,
    )
