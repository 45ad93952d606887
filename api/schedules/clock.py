"""Keeps a Temporal Schedule for each stored one, to start a launcher at each of its times."""

import contextlib
import functools
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime, timedelta

from temporalio import client as temporal
from temporalio.api.schedule.v1 import Schedule as Described

from api.schedules import store
from api.schedules.calendars import calendars_of, covers
from api.schedules.tables import ScheduleRow
from api.services import Services
from dagdefs.values import parse_json
from workflows.captions import Caption
from workflows.launcher import Launcher
from workflows.runs import PROMPTLY, RunNotFound, Runs, TemporalUnavailable, temporal_errors


def temporal_id(runs: Runs, name: str) -> str:
    """Deployments that share a namespace differ in their task queues."""
    return f"{runs.task_queue}/{name}"


def stamp_of(row: ScheduleRow) -> str:
    """It changes with the row, and with the changes of the clocks that lie ahead."""
    state = (row.changed_at.timestamp(), _calendars(row))
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def is_due(row: ScheduleRow, stamp: str, at: datetime) -> bool:
    """A current copy that fires outside its calendars was triggered in Temporal, by hand."""
    return row.timing.includes(at) or (stamp == stamp_of(row) and not covers(_calendars(row), at))


async def apply(using: Services, row: ScheduleRow) -> None:
    runs, schedule = using.runs, _schedule(using.runs, row)
    handle = _handle(runs, row.name)
    try:
        with temporal_errors():
            try:
                await runs.client.create_schedule(handle.id, schedule, rpc_timeout=PROMPTLY)
            except temporal.ScheduleAlreadyRunningError:
                change = temporal.ScheduleUpdate(schedule)
                await handle.update(lambda _: change, rpc_timeout=PROMPTLY)
    except RunNotFound:
        raise TemporalUnavailable("its copy was deleted meanwhile") from None
    await using.database.write(lambda session: store.note_applied(session, row))


async def withdraw(runs: Runs, name: str) -> None:
    with contextlib.suppress(RunNotFound), temporal_errors():
        await _handle(runs, name).delete(rpc_timeout=PROMPTLY)


async def apply_changes(using: Services) -> None:
    """Those that Temporal could not be told of when they were made."""
    rows = await using.database.read(functools.partial(store.matching, is_applied=False))
    await _for_each(using, rows, apply)


async def check_all(using: Services) -> None:
    """Temporal may have lost its copy, or the task queue or the namespace may have changed."""
    rows = await using.database.read(functools.partial(store.matching, is_applied=True))
    await _for_each(using, rows, _check)


async def _for_each(
    using: Services,
    rows: Sequence[ScheduleRow],
    act: Callable[[Services, ScheduleRow], Awaitable[None]],
) -> None:
    """One that Temporal refuses must not hold up the rest."""
    refusal = None
    for row in rows:
        try:
            await act(using, row)
        except TemporalUnavailable as error:
            if not await using.runs.is_reachable():
                raise
            refusal = TemporalUnavailable(f"for the schedule `{row.name}`, {error}")
    if refusal:
        raise refusal


async def _check(using: Services, row: ScheduleRow) -> None:
    copy = None
    with contextlib.suppress(RunNotFound), temporal_errors():
        described = await _handle(using.runs, row.name).describe(rpc_timeout=PROMPTLY)
        copy = described.raw_description.schedule
    if copy is None or _stamp_in(copy) != stamp_of(row):
        await apply(using, row)
    elif (paused := copy.state.paused) != row.paused:
        await using.database.write(lambda session: store.adopt_pause(session, row, paused))


def _stamp_in(copy: Described) -> object:
    arguments = copy.action.start_workflow.input.payloads
    return parse_json(arguments[1].data) if len(arguments) > 1 else None


def _schedule(runs: Runs, row: ScheduleRow) -> temporal.Schedule:
    return temporal.Schedule(
        temporal.ScheduleActionStartWorkflow(
            Launcher.run,
            # In the clear, since a schedule outlives any encryption key.
            args=[Caption(row.name), Caption(stamp_of(row)), Caption()],
            id=temporal_id(runs, row.name),
            task_queue=runs.task_queue,
        ),
        temporal.ScheduleSpec(_calendars(row)),
        # Overlap is between runs, which Temporal's own policy does not see: see `launching`.
        temporal.SchedulePolicy(
            temporal.ScheduleOverlapPolicy.ALLOW_ALL, timedelta(milliseconds=row.catch_up_ms)
        ),
        temporal.ScheduleState(f"Runs {row.flow} at `{row.cron}`, {row.time_zone}.", row.paused),
    )


def _calendars(row: ScheduleRow) -> Sequence[temporal.ScheduleCalendarSpec]:
    return calendars_of(row.timing, datetime.now(UTC).year)


def _handle(runs: Runs, name: str) -> temporal.ScheduleHandle:
    return runs.client.get_schedule_handle(temporal_id(runs, name))
