import asyncio
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from sqlmodel import Session

from api.access.roles import Permission, needs
from api.bodies import read_body
from api.errors import problems
from api.flows import store
from api.flows.current import outlast_leases
from api.flows.drafts import FLOW_FILE
from api.flows.preconditions import Preconditions
from api.flows.schemas import (
    Flow,
    FlowList,
    FlowSummary,
    Pause,
    Published,
    Rollback,
    Version,
    VersionList,
)
from api.parameters import FlowNameInPath, VersionInPath
from api.services import Actor, Services, Using
from dagdefs import limits
from dagdefs.plan import Plan
from dagdefs.registry import REGISTRY
from dagdefs.warnings import warnings_about

router = APIRouter(prefix="/v1/flows", tags=["flows"], responses=problems(404, 422, 503))


@router.put(
    "/{name}",
    dependencies=[needs(Permission.PUBLISH)],
    status_code=201,
    responses={200: {"model": Published, "description": "Unchanged"}} | problems(412),
    openapi_extra=FLOW_FILE,
)
async def publish_flow(
    name: FlowNameInPath,
    request: Request,
    response: Response,
    using: Using,
    actor: Actor,
    if_match: Annotated[str | None, Header(description="The version that was edited.")] = None,
    if_none_match: Annotated[str | None, Header(description="`*` for a new flow.")] = None,
) -> Published:
    """Add an immutable version from JSON or YAML, and use it for new runs."""
    source = await read_body(request, limits.DEFINITION_BYTES)
    plan = await asyncio.to_thread(REGISTRY.compile, source, using.adapters, name)
    expected = Preconditions(if_match, if_none_match)
    flow, is_new = await using.database.write(
        lambda session: store.publish(session, plan, source, actor, expected)
    )
    if flow.version > 1:
        await outlast_leases()
    response.status_code = 201 if is_new else 200
    response.headers["ETag"] = f'"{flow.version}"'
    warnings = await asyncio.to_thread(warnings_about, plan, source)
    return Published(**dict(flow), warnings=warnings)


@router.get("", dependencies=[needs(Permission.READ_FLOWS)])
async def list_flows(using: Using, retired: bool = False) -> FlowList:
    """Every flow by name. With `retired`, those too."""
    return FlowList(flows=await using.database.read(lambda it: store.summaries(it, retired)))


@router.get("/{name}", dependencies=[needs(Permission.READ_FLOWS)])
async def get_flow(name: FlowNameInPath, response: Response, using: Using) -> Flow:
    """The version that new runs use."""

    def fetch(session: Session) -> Flow:
        flow = store.summary(session, name)
        return Flow(**dict(_version(session, name, flow.version)) | dict(flow))

    flow = await using.database.read(fetch)
    response.headers["ETag"] = f'"{flow.version}"'
    return flow


@router.get("/{name}/versions", dependencies=[needs(Permission.READ_FLOWS)])
async def list_versions(name: FlowNameInPath, using: Using) -> VersionList:
    return VersionList(versions=await using.database.read(lambda it: store.versions(it, name)))


@router.get("/{name}/versions/{version}", dependencies=[needs(Permission.READ_FLOWS)])
async def get_version(name: FlowNameInPath, version: VersionInPath, using: Using) -> Version:
    return await using.database.read(lambda session: _version(session, name, version))


@router.post(
    "/{name}/rollback",
    dependencies=[needs(Permission.PUBLISH, Permission.OPERATE)],
    responses=problems(409),
)
async def roll_back_flow(
    name: FlowNameInPath, using: Using, actor: Actor, to: Rollback | None = None
) -> FlowSummary:
    """Use another stored version for new runs. Runs in flight keep theirs."""
    version = to.version if to else None
    return await _change(using, lambda it: store.roll_back(it, name, version, actor))


@router.delete("/{name}", dependencies=[needs(Permission.PUBLISH)])
async def retire_flow(name: FlowNameInPath, using: Using, actor: Actor) -> FlowSummary:
    """Refuse new runs. Versions and past runs stay, and a publish or rollback revives it."""
    return await _change(using, lambda session: store.retire(session, name, actor))


@router.post("/{name}/pause", dependencies=[needs(Permission.OPERATE)])
async def pause_flow(
    name: FlowNameInPath, using: Using, actor: Actor, pause: Pause | None = None
) -> FlowSummary:
    """Refuse new starts. Runs in flight, resumes and known idempotency keys go on."""
    reason = pause.reason if pause else None
    return await _change(using, lambda it: store.set_paused(it, name, True, actor, reason))


@router.post("/{name}/unpause", dependencies=[needs(Permission.OPERATE)])
async def unpause_flow(name: FlowNameInPath, using: Using, actor: Actor) -> FlowSummary:
    return await using.database.write(lambda it: store.set_paused(it, name, False, actor))


async def _change(using: Services, work: Callable[[Session], FlowSummary]) -> FlowSummary:
    flow = await using.database.write(work)
    await outlast_leases()
    return flow


def _version(session: Session, name: str, version: int) -> Version:
    row = store.version_row(session, name, version)
    return Version(
        **row.model_dump(exclude={"flow", "plan", "source"}),
        name=name,
        definition=Plan.model_validate_json(row.plan).definition.as_written(),
        source=row.source.decode("utf-8-sig"),
    )
