"""Finds every run that holds one run's data: its resumes, their sub-runs, and so on."""

import contextlib
from dataclasses import dataclass
from functools import partial

from sqlmodel import Session

from api.archive.loading import is_archived, load
from api.archive.losses import lost_run
from api.errors import ApiError
from api.gathering import gather_each
from api.resumes.links import relatives
from api.services import Services
from workflows.listing import Execution
from workflows.runs import RunNotFound, TemporalUnavailable


@dataclass(frozen=True)
class Family:
    archived: list[str]
    named: set[str]
    """Those that never started, too."""


async def archived_family(using: Services, request_id: str) -> Family:
    """Raises unless all of them have ended, and are in the archive."""
    await have_archived(using, request_id)
    await using.database.read(lambda session: _check_is_whole(session, request_id))
    family = Family([request_id], {request_id})

    async def add(member: str) -> None:
        with contextlib.suppress(RunNotFound):
            await have_archived(using, member)
            family.archived.append(member)

    for member in family.archived:  # It grows as it is gone through.
        new = [*await using.database.read(partial(_next_of_kin, member)) - family.named]
        family.named.update(new)
        await gather_each(add, new)
    return family


def _check_is_whole(session: Session, request_id: str) -> None:
    archived = load(session, request_id, ())
    if archived and (parent := archived.latest.trace.parent):
        message = f"The run is part of another, which has its data too: erase {parent.request_id}."
        raise ApiError(409, "sub_run", message, request_id=request_id)


def _next_of_kin(request_id: str, session: Session) -> set[str]:
    archived = load(session, request_id, ())
    nodes = archived.latest.trace.nodes if archived else ()
    below = {it for node in nodes for it in node.sub_runs or ()}
    undoing = {it for node in nodes if node.compensation for it in node.compensation.sub_runs}
    return below | undoing | relatives(session, request_id)


async def have_archived(using: Services, request_id: str) -> None:
    """Without waiting for the sweep, if the run has only just closed. Or have logged its loss."""
    fault: Exception = ApiError(503, "unavailable", "The run's history cannot be read yet.")
    try:
        latest = await using.temporal.watch(using.runs.describe(request_id))
        if latest.close_time is None:
            fault = ApiError(409, "run_open", "The run has not ended.", request_id=request_id)
        else:
            await using.archiver.keep_missing([Execution(request_id, latest.run_id)])
    except (RunNotFound, TemporalUnavailable) as error:
        fault = error
    if not await using.database.read(
        lambda session: is_archived(session, request_id) or lost_run(session, request_id)
    ):
        raise fault
