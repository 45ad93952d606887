import contextlib
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from sqlmodel import Session

from api.access.roles import Permission, needs
from api.archive.erasing import erase
from api.archive.loading import is_archived
from api.archive.losses import lost_run
from api.archive.search import EventFilters, Term, find_events
from api.audit.events import Kind, Subject, record_event
from api.audit.export import export_log, export_run
from api.audit.lines import Checkpoint
from api.audit.schemas import Erased, Erasure, EventList
from api.errors import ApiError, not_found, problems
from api.parameters import RequestIdInPath
from api.resumes.links import relatives
from api.services import Actor, Services, Using
from workflows.listing import Execution
from workflows.runs import RunNotFound, TemporalUnavailable

router = APIRouter(prefix="/v1", tags=["audit"], responses=problems(422, 503))

_ARCHIVING_S = 10


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


class Pem(Response):
    media_type = "application/x-pem-file"


@router.get("/audit/events", dependencies=[needs(Permission.AUDIT)])
async def list_events(filters: Annotated[EventFilters, Query()], using: Using) -> EventList:
    """Closed runs and who did what, newest first."""
    await using.recent.flush()
    return await using.database.read(lambda session: find_events(session, filters))


@router.get(
    "/audit/export",
    dependencies=[needs(Permission.AUDIT)],
    response_class=JsonLines,
    status_code=200,
    responses=problems(404, 409),
)
async def export_audit_log(
    using: Using, actor: Actor, request_id: Annotated[Term | None, Query(min_length=1)] = None
) -> Response:
    """The log, sealed up to now, for `tracewalk audit verify`. Or one run, with its proof."""
    keys = using.sealer.key_file.read()
    await using.recent.flush(_ARCHIVING_S)
    if request_id is not None:
        await _have_archived(using, request_id)
    about = Subject(request_id=request_id)
    await using.database.write(lambda session: record_event(session, Kind.EXPORT, actor, about))
    if request_id is None:
        return JsonLines(export_log(using.database, using.sealer))
    await using.sealer.seal()
    lines = await using.database.write(lambda session: export_run(session, keys, request_id))
    return Response(lines, media_type=JsonLines.media_type)


@router.get("/audit/key", dependencies=[needs(Permission.AUDIT)], response_class=Pem)
async def get_audit_key(using: Using) -> Response:
    """The public key that signs the log, then each that did so before it."""
    return Pem(using.sealer.key_file.read().public_pem())


@router.get("/audit/checkpoint", dependencies=[needs(Permission.AUDIT)], responses=problems(404))
async def get_checkpoint(using: Using) -> Checkpoint:
    """Signs the log as it is now. Keep this where the database's owner cannot reach it."""
    await using.recent.flush(_ARCHIVING_S)
    if checkpoint := await using.sealer.seal():
        return checkpoint
    raise not_found("The audit log is empty.")


@router.post(
    "/runs/{request_id}/erase",
    dependencies=[needs(Permission.ERASE)],
    responses=problems(400, 404, 409),
)
async def erase_run(
    request_id: RequestIdInPath, using: Using, actor: Actor, erasure: Erasure | None = None
) -> Erased:
    """Delete an ended run's data for good. Its path and its proofs stay.

    Runs that it resumed or was resumed by hold the same data, and are erased with it.
    """
    await _have_archived(using, request_id)
    chain = [request_id]
    for other in (others := await using.database.read(lambda it: relatives(it, request_id))):
        with contextlib.suppress(RunNotFound):
            await _have_archived(using, other)
            chain.append(other)
    reason = erasure.reason if erasure else None

    def erase_chain(session: Session) -> bool:
        # In the order in which the archiver locks runs.
        were_new = {it: erase(session, it, actor, reason) for it in sorted(chain)}
        if relatives(session, request_id) != others:
            raise ApiError(409, "run_open", "The run is being resumed.", request_id=request_id)
        return were_new[request_id]

    is_new = await using.database.write(erase_chain)
    return Erased(request_id=request_id, was_erased_before=not is_new)


async def _have_archived(using: Services, request_id: str) -> None:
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
