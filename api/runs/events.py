"""A run's trace as server-sent events."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterable, AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse, ServerSentEvent

from api.access.roles import Calling
from api.errors import problems
from api.parameters import RequestIdInPath
from api.runs.reading import OWN_OR_ANY_RUN, find_visible, present
from api.services import Services, Using
from dagdefs.trace import RunStatus, Trace
from workflows.runs import RunNotFound, TemporalUnavailable

router = APIRouter(prefix="/v1/runs", tags=["runs"], responses=problems(404, 422, 503))


async def _run_so_far(
    request_id: RequestIdInPath, using: Using, who: Calling
) -> tuple[Trace, bool]:
    record = await find_visible(using, who, request_id)
    return record.trace, record.is_erased


@router.get(
    "/{request_id}/events", dependencies=[OWN_OR_ANY_RUN], response_class=EventSourceResponse
)
async def follow_run(
    using: Using, so_far: Annotated[tuple[Trace, bool], Depends(_run_so_far)]
) -> AsyncIterable[ServerSentEvent]:
    """First `trace`, the whole of it so far. Then `change`: the same, but with only the nodes that
    have changed. Last, `end`. A client that reconnects catches up from its new `trace`.
    """
    sent, is_erased = so_far
    yield ServerSentEvent(event="trace", raw_data=sent.model_dump_json(), retry=500)
    if sent.status is RunStatus.RUNNING:
        async for trace in _later_traces(using, sent.request_id, is_erased):
            changed = tuple(
                new for old, new in zip(sent.nodes, trace.nodes, strict=True) if old != new
            )
            if changed or trace.status is not sent.status:
                change = trace.model_copy(update={"nodes": changed})
                yield ServerSentEvent(event="change", raw_data=change.model_dump_json())
            sent = trace
    if sent.status is not RunStatus.RUNNING:
        yield ServerSentEvent(event="end", data={"status": sent.status})


async def _later_traces(using: Services, request_id: str, is_erased: bool) -> AsyncIterator[Trace]:
    """Ends early in an outage or a shutdown, and the client then reconnects."""
    readers = using.runs.follow(request_id)
    with contextlib.suppress(TemporalUnavailable, RunNotFound, TimeoutError, StopAsyncIteration):
        while True:
            async with using.waits.up_to(None):
                reader = await anext(readers)
            began = time.monotonic()
            trace = (await present(using, reader.record(), is_erased)).trace
            cost = time.monotonic() - began
            yield trace
            if trace.status is RunStatus.RUNNING:
                await asyncio.sleep(4 * cost)  # A large run is told less often.
