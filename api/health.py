import asyncio
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from api.access.roles import PUBLIC, Permission, needs
from api.errors import ApiError, problems
from api.services import Using
from dagdefs.model import Model

router = APIRouter(tags=["health"])


class Health(Model):
    status: Literal["ok"] = "ok"


@router.get("/healthz", dependencies=[PUBLIC])
async def is_alive() -> Health:
    """The process is up."""
    return Health()


@router.get("/readyz", dependencies=[PUBLIC], responses=problems(503))
async def is_ready(using: Using) -> Health:
    """Temporal and the database both answer."""
    answers = await asyncio.gather(using.runs.is_reachable(), using.database.is_reachable())
    if down := [
        part for part, up in zip(("Temporal", "the database"), answers, strict=True) if not up
    ]:
        raise ApiError(503, "unavailable", f"Cannot reach {' or '.join(down)}.")
    return Health()


@router.get("/metrics", dependencies=[needs(Permission.METRICS)], response_class=PlainTextResponse)
async def get_metrics(using: Using) -> Response:
    """For Prometheus."""
    return Response(generate_latest(using.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
