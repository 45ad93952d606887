from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from sqlmodel import Session

from api.access.roles import Permission, needs
from api.archive.erasing import erase
from api.archive.family import archived_family, have_archived
from api.archive.search import EventFilters, find_events
from api.audit.events import Kind, Subject, record_event
from api.audit.export import export_log, export_run
from api.audit.lines import Checkpoint
from api.audit.schemas import Erased, Erasure, EventList
from api.errors import ApiError, not_found, problems
from api.parameters import RequestIdInPath, Term
from api.resumes.links import relatives
from api.services import Actor, Using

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
        await have_archived(using, request_id)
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
    responses=problems(404, 409),
)
async def erase_run(
    request_id: RequestIdInPath, using: Using, actor: Actor, erasure: Erasure | None = None
) -> Erased:
    """Delete an ended run's data for good. Its path and its proofs stay.

    Its sub-runs, and runs that it resumed or was resumed by, hold the same data. They go with it.
    """
    family = await archived_family(using, request_id)
    reason = erasure.reason if erasure else None

    def erase_family(session: Session) -> bool:
        # In the order in which the archiver locks runs.
        were_new = {it: erase(session, it, actor, reason) for it in sorted(family.archived)}
        if not relatives(session, request_id) <= family.named:
            raise ApiError(409, "run_open", "The run is being resumed.", request_id=request_id)
        return were_new[request_id]

    is_new = await using.database.write(erase_family)
    return Erased(request_id=request_id, was_erased_before=not is_new)
