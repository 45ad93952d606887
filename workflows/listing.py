"""Asks Temporal which executions it has."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from temporalio.api.workflowservice.v1 import ListWorkflowExecutionsRequest

from workflows.messages import WORKFLOW_TYPE
from workflows.runs import PROMPTLY, RunNotFound, Runs, temporal_errors

_PAGE = 1000
_BETWEEN_PAGES_S = 0.25  # A production server allows ten lists a second, for everyone.
_PATIENCE = timedelta(seconds=20)


@dataclass(frozen=True, slots=True)
class Execution:
    request_id: str
    execution_id: str
    """Temporal's run id. A reset gives one request a second execution."""
    is_open: bool = False


async def executions_between(
    runs: Runs, since: datetime, until: datetime
) -> AsyncIterator[list[Execution]]:
    """This task queue's that closed in the window, then those that began in it and are open."""
    for query in _queries(runs, since, until):
        async for page in _pages(runs, query):
            yield page


async def _pages(runs: Runs, query: str) -> AsyncIterator[list[Execution]]:
    request = ListWorkflowExecutionsRequest(
        namespace=runs.client.namespace, page_size=_PAGE, query=query
    )
    service = runs.client.workflow_service
    while True:
        with temporal_errors():
            page = await service.list_workflow_executions(request, timeout=_PATIENCE)
        yield [
            Execution(it.execution.workflow_id, it.execution.run_id, not it.HasField("close_time"))
            for it in page.executions
        ]
        if not page.next_page_token:
            return
        request.next_page_token = page.next_page_token
        await asyncio.sleep(_BETWEEN_PAGES_S)


async def find_execution(
    runs: Runs, request_id: str, execution_id: str | None = None
) -> Execution | None:
    """By default the latest. None if Temporal has deleted it, or never had it."""
    handle = runs.client.get_workflow_handle(request_id, run_id=execution_id)
    with contextlib.suppress(RunNotFound), temporal_errors():
        described = await handle.describe(rpc_timeout=PROMPTLY)
        return Execution(request_id, described.run_id, described.close_time is None)
    return None


def equals(attribute: str, text: str) -> str:
    """A term of a visibility query."""
    return f"{attribute} = {json.dumps(text, ensure_ascii=False)}"


def _queries(runs: Runs, since: datetime, until: datetime) -> list[str]:
    """Each has an index. Joined by OR, they would read every execution that Temporal retains."""
    start, end = (it.astimezone(UTC).isoformat() for it in (since, until))
    window = f'BETWEEN "{start}" AND "{end}"'
    on_queue = equals("TaskQueue", runs.task_queue)
    ours = f'WorkflowType = "{WORKFLOW_TYPE}" AND {on_queue}'
    return [
        f"{ours} AND CloseTime {window}",
        f'{ours} AND ExecutionStatus = "Running" AND StartTime {window}',
    ]
