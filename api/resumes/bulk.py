"""Works through bulk resumes, in the background of every API process."""

import asyncio
import logging
from datetime import UTC, datetime

from api.chores import OUTAGES
from api.errors import as_api_error
from api.resumes import jobs
from api.resumes.jobs import Batch
from api.resumes.schemas import Refusal, Resume
from api.resumes.starting import resume
from api.services import Services
from workflows.runs import TemporalRefused

logger = logging.getLogger(__name__)

_AT_ONCE = 4  # Half of the database's connections stay free for callers.


async def work_on_jobs(using: Services) -> None:
    """Returns once no job has runs left. An outage leaves its batch to be taken up again."""
    while due_at := await using.database.read(jobs.next_due):
        await asyncio.sleep(min(max((due_at - datetime.now(UTC)).total_seconds(), 0.01), 1))
        if (batch := await using.database.write(jobs.take_batch)) and batch.request_ids:
            await _work_on(using, batch)


async def _work_on(using: Services, batch: Batch) -> None:
    waiting = iter(batch.request_ids)
    results: dict[str, Refusal | None] = {}

    async def work() -> None:
        for request_id in waiting:
            results[request_id] = await _attempt(using, batch, request_id)

    outages = await asyncio.gather(*(work() for _ in range(_AT_ONCE)), return_exceptions=True)
    await using.database.write(lambda session: jobs.finish(session, batch.job_id, results))
    if outage := next(filter(None, outages), None):
        raise outage


async def _attempt(using: Services, batch: Batch, request_id: str) -> Refusal | None:
    order = Resume(version=batch.order.version, dry_run=batch.order.dry_run)
    try:
        await resume(using, request_id, order, batch.actor, batch.job_id)
    except Exception as error:  # One bad run must not hold up the rest.
        if isinstance(error, OUTAGES) and not isinstance(error, TemporalRefused):
            raise
        told = as_api_error(error).details
        if told.status >= 500:
            logger.exception("Cannot resume a run", extra={"request_id": request_id})
        return Refusal(
            request_id=request_id, code=told.code, node_id=told.node_id, detail=told.detail
        )
    return None
