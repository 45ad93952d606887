"""Finds what is known of a run: in the archive once it is there, and until then in its history."""

import asyncio
import contextlib
from collections.abc import Collection
from dataclasses import replace

from api.access.roles import Permission, Principal, needs
from api.archive.loading import load
from api.archive.recent import Sighting
from api.audit.parts import Part
from api.chores import OUTAGES
from api.errors import ApiError
from api.resumes.links import successor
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


async def find_visible(using: Services, who: Principal, request_id: str, *parts: Part) -> RunRecord:
    """To a runner, another's run is as one that does not exist."""
    record = await find_record(using, request_id, *parts)
    if record.caller != who.actor and not who.may(Permission.READ_RUNS):
        raise RunNotFound
    return await _with_successor(using, record) if record.trace.status in RESUMABLE else record


async def _with_successor(using: Services, record: RunRecord) -> RunRecord:
    resumed_by = await using.database.read(lambda it: successor(it, record.trace.request_id))
    return replace(record, trace=record.trace.model_copy(update={"resumed_by": resumed_by}))


async def find_record(
    using: Services, request_id: str, *parts: Part, unmasked: bool = False
) -> RunRecord:
    """Of the latest execution. Beyond its trace, it may hold only the `parts` that are named."""
    archived = await using.database.read(lambda it: load(it, request_id, parts, unmasked))
    if archived and not await _was_reset(using, request_id, archived.execution_ids):
        return archived.latest
    record = await using.temporal.watch(using.runs.read(request_id))
    return await present(using, record, bool(archived and archived.latest.is_erased), unmasked)


async def present(
    using: Services, record: RunRecord, is_erased: bool, unmasked: bool = False
) -> RunRecord:
    """A record from history, as the archive would give it."""
    if record.ending:
        using.recent.note(Sighting.of(record), record.ending)
    if is_erased:
        return erased(record)
    if unmasked or not record.plan.definition.sensitive:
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
    """If Temporal cannot say promptly, the archive's answer stands."""
    with contextlib.suppress(RunNotFound, TemporalUnavailable, TimeoutError):
        async with asyncio.timeout(_RESET_CHECK_S):
            return (await using.runs.describe(request_id)).run_id not in archived
    return False
