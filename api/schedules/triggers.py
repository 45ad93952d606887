"""Firings that somebody asked for. Each is stored, and then handed to a launcher in Temporal."""

import contextlib
from datetime import UTC, datetime

from temporalio.common import WorkflowIDConflictPolicy

from api.chores import OUTAGES
from api.errors import ApiError
from api.schedules import clock, firings, store
from api.schedules.launching import Attempt
from api.schedules.tables import FiringOutcome, FiringRow
from api.services import Services
from workflows.captions import Caption
from workflows.launcher import Launcher
from workflows.listing import find_execution
from workflows.runs import PROMPTLY, Runs, TemporalUnavailable, temporal_errors


async def trigger(using: Services, name: str, actor: str) -> datetime:
    """Gives the firing's time. Its launcher goes on if it must wait, or this server dies."""
    now = datetime.now(UTC)
    firing = await using.database.write(lambda it: firings.note(it, name, now, actor))
    attempt = Attempt(using, await using.database.read(lambda it: store.find(it, name)), firing)
    try:
        await using.temporal.watch(_start_launcher(using.runs, firing))
    except TemporalUnavailable:
        await attempt.settle(FiringOutcome.REFUSED, "unavailable", "Temporal was unavailable.")
        raise
    with contextlib.suppress(ApiError, *OUTAGES):
        await attempt.make()
    return now


async def take_up_stranded(using: Services) -> None:
    """Those with no launcher, as when their server died between the two steps."""
    for schedule, firing in await using.database.read(firings.unsettled_triggers):
        launcher = await find_execution(using.runs, _launcher_id(using.runs, firing))
        if launcher and launcher.is_open:
            continue
        if firing.outcome == FiringOutcome.WAITING and schedule.is_too_late_for(firing.due_at):
            await Attempt(using, schedule, firing).settle(*firings.TOO_LATE)
        else:
            await _start_launcher(using.runs, firing)


async def _start_launcher(runs: Runs, firing: FiringRow) -> None:
    with temporal_errors():
        await runs.client.start_workflow(
            Launcher.run,
            args=[Caption(firing.schedule), Caption(), Caption(firing.due_at.isoformat())],
            id=_launcher_id(runs, firing),
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            task_queue=runs.task_queue,
            rpc_timeout=PROMPTLY,
        )


def _launcher_id(runs: Runs, firing: FiringRow) -> str:
    return f"{clock.temporal_id(runs, firing.schedule)}-{firing.due_at.astimezone(UTC).isoformat()}"
