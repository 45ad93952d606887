"""From a time at which a schedule is due to its run. Every step is safe to repeat.

Overlap is judged here, by whether the last run is open. Temporal's own policy would see only the
launcher, and would skip a firing without a trace.
"""

import contextlib
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from starlette.datastructures import Headers, QueryParams
from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from api.archive.loading import is_archived
from api.chores import OUTAGES
from api.errors import ApiError, as_api_error
from api.flows.runnable import Runnable
from api.runs import starting
from api.schedules import clock, firings
from api.schedules.schemas import Obstacle
from api.schedules.tables import UNSETTLED, FiringOutcome, FiringRow, Overlap, ScheduleRow
from api.services import Services
from dagdefs.errors import FlowError, shorten
from dagdefs.values import parse_json
from workflows.launcher import ATTEMPT_TIMEOUT, FIRE_ACTIVITY
from workflows.listing import find_execution
from workflows.runs import RunNotFound

logger = logging.getLogger(__name__)

_TURN_HELD = 3 * ATTEMPT_TIMEOUT
"""How long a firing that has the turn counts as a run, before Temporal has heard of one."""


@dataclass(frozen=True)
class Alarms:
    """The launcher's activity."""

    using: Services

    @activity.defn(name=FIRE_ACTIVITY)
    async def fire(self, name: str, stamp: str, due_at: str) -> None:
        try:
            if await self._fire(name, stamp, datetime.fromisoformat(due_at).astimezone(UTC)):
                return
            why = "It waits for its turn."
        except (ApiError, *OUTAGES) as error:
            why = as_api_error(error).details.detail
        raise ApplicationError(why, category=ApplicationErrorCategory.BENIGN)

    async def _fire(self, name: str, stamp: str, due_at: datetime) -> bool:
        database = self.using.database
        schedule = await database.read(lambda session: session.get(ScheduleRow, name))
        if schedule is None:
            await clock.withdraw(self.using.runs, name)
            return True
        firing = await database.read(lambda session: session.get(FiringRow, (name, due_at)))
        if firing is None:
            if not clock.is_due(schedule, stamp, due_at):
                return True
            firing = await database.write(lambda it: firings.note_if_new(it, name, due_at))
            if firing is None:
                return False
            if firing.outcome == FiringOutcome.MISSED:
                announce(self.using, schedule, FiringOutcome.MISSED, firing.detail)
        return await Attempt(self.using, schedule, firing).make()


async def admit(using: Services, schedule: ScheduleRow) -> Runnable | Obstacle:
    """What a firing would run now, or why it could not."""
    try:
        return await starting.admit(using, _submission(schedule, datetime.now(UTC)))
    except (ApiError, FlowError) as error:
        refusal = as_api_error(error).details
        if refusal.status >= 500:
            raise
        if refusal.code == "flow_paused":  # Its own words tell a caller to send again.
            return Obstacle(code=refusal.code, detail=f"The flow `{schedule.flow}` is paused.")
        return Obstacle(code=refusal.code, detail=shorten(refusal.detail.replace("\0", "")))


@dataclass(frozen=True)
class Attempt:
    using: Services
    schedule: ScheduleRow
    firing: FiringRow

    async def make(self) -> bool:
        """Gives False if the firing must be tried again."""
        using, schedule, firing = self.using, self.schedule, self.firing
        if firing.outcome not in UNSETTLED:
            return True
        if firing.outcome == FiringOutcome.STARTING and await self._has_run():
            return await self.settle(FiringOutcome.STARTED)
        if schedule.paused and not firing.triggered_by:
            return await self._skip("schedule_paused", "The schedule was paused.")
        runnable = await admit(using, schedule)
        if isinstance(runnable, Obstacle):
            return await self.settle(FiringOutcome.REFUSED, runnable.code, runnable.detail)
        if schedule.overlap != Overlap.ALLOW:
            if await using.database.read(lambda it: firings.has_successor(it, firing)):
                return await self._skip("superseded", "A later firing took its place.")
            if ahead := await self._run_ahead():
                return await self._give_way(ahead)
        if not await using.database.write(lambda it: firings.take_turn(it, firing, schedule.turn)):
            return False
        submission = _submission(schedule, firing.due_at)
        await starting.launch(using, submission, runnable, firing.request_id)
        return await self.settle(FiringOutcome.STARTED)

    async def settle(
        self, outcome: FiringOutcome, code: str | None = None, detail: str | None = None
    ) -> bool:
        verdict = (self.firing, outcome, code, detail)
        is_news = await self.using.database.write(lambda it: firings.settle(it, *verdict))
        if is_news:
            announce(self.using, self.schedule, outcome, detail)
        return is_news or outcome is FiringOutcome.STARTED

    async def _skip(self, code: str, detail: str) -> bool:
        return await self.settle(FiringOutcome.SKIPPED, code, detail)

    async def _has_run(self) -> bool:
        request_id = self.firing.request_id
        if await find_execution(self.using.runs, request_id):
            return True
        return await self.using.database.read(lambda session: is_archived(session, request_id))

    async def _run_ahead(self) -> str | None:
        turn, since = self.schedule.turn, self.schedule.turn_at
        if turn is None or since is None or turn == self.firing.request_id:
            return None
        if run := await find_execution(self.using.runs, turn):
            return turn if run.is_open else None
        return turn if datetime.now(UTC) - since < _TURN_HELD else None

    async def _give_way(self, ahead: str) -> bool:
        if self.schedule.overlap == Overlap.SKIP:
            return await self._skip("overlap", f"The run {ahead} had not ended.")
        if self.schedule.overlap == Overlap.REPLACE:
            await self.using.database.write(lambda it: firings.note_cancel(it, self.schedule))
            with contextlib.suppress(RunNotFound):
                await self.using.runs.cancel(ahead)
        return False


def _submission(schedule: ScheduleRow, due_at: datetime) -> starting.Submission:
    due = due_at.astimezone(ZoneInfo(schedule.time_zone)).isoformat(timespec="seconds")
    headers = Headers({"X-Scheduled-At": due})
    body = parse_json(schedule.body)
    return starting.Submission(schedule.flow, None, schedule.caller, body, headers, QueryParams())


def announce(
    using: Services, schedule: ScheduleRow, outcome: FiringOutcome, detail: str | None
) -> None:
    using.metrics.firings.of(schedule.name, outcome.value).inc()
    if outcome in (FiringOutcome.MISSED, FiringOutcome.REFUSED):
        about = {"flow": schedule.flow, "actor": schedule.caller}
        logger.warning("A schedule started no run: %s", detail, extra=about)
