"""Finds what is known of a run: in the archive once it is there, and until then in its history."""

import asyncio
import contextlib
from collections.abc import Collection
from dataclasses import replace

from api.access.roles import Permission, Principal, needs
from api.archive.loading import load
from api.archive.losses import lost_run
from api.archive.recent import Sighting
from api.audit.parts import Part
from api.chores import OUTAGES
from api.errors import ApiError
from api.resumes.sequels import with_sequels
from api.runs.starting import Accepted
from api.services import Services
from dagdefs.erasure import erased
from dagdefs.masking import masked
from dagdefs.record import RunRecord
from dagdefs.resuming import RESUMABLE
from dagdefs.trace import Ending
from workflows.runs import RunNotFound, TemporalUnavailable

_RESET_CHECK_S = 1

OWN_OR_ANY_RUN = needs(Permission.RUN, Permission.READ_RUNS)
"""A route with this rule must read through `find_visible`."""


class RunLost(ApiError):
    def __init__(self, request_id: str, caller: str | None) -> None:
        message = "The run was started, but Temporal deleted its history before it was archived."
        super().__init__(410, "history_lost", message, request_id=request_id)
        self.caller = caller


async def find_visible(using: Services, who: Principal, request_id: str, *parts: Part) -> RunRecord:
    """To a runner, another's run is as one that does not exist."""
    try:
        record = await find_record(using, request_id, *parts)
    except RunLost as lost:
        _check_visible(who, lost.caller)
        raise
    _check_visible(who, record.caller)
    if record.trace.status not in RESUMABLE:
        return record
    return replace(
        record, trace=await using.database.read(lambda it: with_sequels(it, record.trace))
    )


def _check_visible(who: Principal, caller: str | None) -> None:
    if caller != who.actor and not who.may(Permission.READ_RUNS):
        raise RunNotFound


async def find_record(
    using: Services, request_id: str, *parts: Part, unmasked: bool = False, to_act_on: bool = False
) -> RunRecord:
    """Of the latest execution. Beyond its trace, it may hold only the `parts` that are named.

    One `to_act_on` is given only once Temporal has said that no reset has taken the run up again.
    """
    archived = await using.database.read(lambda it: load(it, request_id, parts, unmasked))
    was_reset = _was_reset if to_act_on else _was_reset_as_far_as_known
    if archived and not await was_reset(using, request_id, archived.execution_ids):
        return archived.latest
    try:
        record = await using.temporal.watch(using.runs.read(request_id))
    except RunNotFound:
        if lost := await using.database.read(lambda session: lost_run(session, request_id)):
            raise RunLost(request_id, lost.caller) from None
        raise
    return await present(using, record, bool(archived and archived.latest.is_erased), unmasked)


async def present(
    using: Services, record: RunRecord, is_erased: bool, unmasked: bool = False
) -> RunRecord:
    """A record from history, as the archive would give it."""
    if record.ending:
        using.recent.note(Sighting.of(record), record.ending)
    if is_erased:
        return erased(record)
    if unmasked or not record.plan.is_sensitive:
        return record
    return await asyncio.to_thread(masked, record)


async def wait_for_ending(using: Services, run: Accepted) -> Ending:
    """The run has been accepted, so an outage is no reason to tell its caller that it failed."""
    while True:
        try:
            return await _ending(using, run)
        except OUTAGES:
            await asyncio.sleep(0.5)


async def _ending(using: Services, run: Accepted) -> Ending:
    if run.launch:
        ending = await using.runs.wait(run.request_id)
        using.recent.note(run.launch, ending)
        return ending
    while True:
        record = await find_record(using, run.request_id, Part.ANSWER, unmasked=True)
        if record.is_erased:
            message = "The run with this Idempotency-Key has been erased, and its answer with it."
            raise ApiError(410, "erased", message, request_id=run.request_id)
        if record.ending:
            return record.ending
        await using.runs.wait(run.request_id)


async def _was_reset(using: Services, request_id: str, archived: Collection[str | None]) -> bool:
    with contextlib.suppress(RunNotFound):
        return (await using.temporal.watch(using.runs.describe(request_id))).run_id not in archived
    return False


async def _was_reset_as_far_as_known(
    using: Services, request_id: str, archived: Collection[str | None]
) -> bool:
    """If Temporal cannot say promptly, the archive's answer stands."""
    with contextlib.suppress(TemporalUnavailable, TimeoutError):
        async with asyncio.timeout(_RESET_CHECK_S):
            return await _was_reset(using, request_id, archived)
    return False
