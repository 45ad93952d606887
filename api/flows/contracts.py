"""Routes that tell a caller how to call one flow."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request

from api.access.roles import Permission, Principal, needs
from api.errors import problems
from api.flows import store
from api.flows.openapi import describe_flow
from api.parameters import FlowNameInPath, VersionInPath
from api.services import Services, Using

router = APIRouter(
    prefix="/v1/flows/{name}",
    tags=["flows"],
    dependencies=[needs(Permission.RUN, Permission.READ_FLOWS)],
    responses=problems(404, 422, 503),
)


@router.get("/openapi.json")
async def get_flow_openapi(name: FlowNameInPath, request: Request, using: Using) -> dict[str, Any]:
    """The flow's own OpenAPI document, from the schemas of its current version."""
    return await _document(request, using, name, None)


@router.get("/versions/{version}/openapi.json")
async def get_version_openapi(
    name: FlowNameInPath, version: VersionInPath, request: Request, using: Using
) -> dict[str, Any]:
    """The same, for runs that are pinned to one version."""
    return await _document(request, using, name, version)


async def _document(
    request: Request, using: Services, name: str, pinned: int | None
) -> dict[str, Any]:
    who: Principal = request.user
    if not who.may(Permission.READ_FLOWS):
        who.require_flow(name)
    version = pinned or (await using.database.read(lambda it: store.summary(it, name))).version
    plan = (await using.runnables.get(name, version)).plan
    api = request.app.openapi()
    return await asyncio.to_thread(describe_flow, api, plan, version, bool(pinned))
