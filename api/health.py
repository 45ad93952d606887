import asyncio
import logging
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest

from api.access.roles import PUBLIC, Permission, needs
from api.errors import ApiError, problems
from api.services import Using
from api.store.database import Database
from dagdefs.model import Model
from workflows.runs import PROMPTLY, Runs, TemporalRefused, TemporalUnavailable, temporal_errors

logger = logging.getLogger(__name__)

router = APIRouter(tags=["health"])


class Health(Model):
    status: Literal["ok"] = "ok"


@router.get("/healthz", dependencies=[PUBLIC])
async def is_alive() -> Health:
    """The process is up."""
    return Health()


@router.get("/readyz", dependencies=[PUBLIC], responses=problems(503))
async def is_ready(using: Using) -> Health:
    """The database answers, and Temporal lets this server use its namespace."""
    faults = await asyncio.gather(_temporal_fault(using.runs), _database_fault(using.database))
    if any(faults):
        raise ApiError(503, "unavailable", " ".join(filter(None, faults)))
    return Health()


@router.get("/metrics", dependencies=[needs(Permission.METRICS)], response_class=PlainTextResponse)
async def get_metrics(using: Using) -> Response:
    """For Prometheus."""
    return Response(generate_latest(using.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _temporal_fault(runs: Runs) -> str | None:
    """Temporal passes anybody's health check, so only another call shows a revoked credential."""
    if not await runs.is_reachable():
        return "Cannot reach Temporal."
    request = DescribeNamespaceRequest(namespace=runs.client.namespace)
    try:
        with temporal_errors():
            await runs.client.workflow_service.describe_namespace(request, timeout=PROMPTLY)
    except TemporalRefused as error:
        logger.error("Temporal refuses this server its namespace: %s", error)
        return "Temporal refuses this server. The server's log has the cause."
    except TemporalUnavailable:
        pass  # It is only busy, and to call every server unready would make that an outage.
    return None


async def _database_fault(database: Database) -> str | None:
    return None if await database.is_reachable() else "Cannot reach the database."
