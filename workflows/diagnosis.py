"""Asks Temporal what a run is waiting for, and whether anybody is there to do it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from temporalio.api.enums.v1 import PendingActivityState, PendingWorkflowTaskState, TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import (
    DescribeTaskQueueRequest,
    DescribeTaskQueueResponse,
    DescribeWorkflowExecutionResponse,
)

from workflows.messages import node_of
from workflows.runs import PROMPTLY, RunNotFound, Runs, temporal_errors

Cause = Literal["workflow_task_failing", "workflow_task_not_taken", "activity_not_taken"]

# An idle worker polls once a minute. Temporal remembers one that has died for five.
_POLLED_LATELY = timedelta(seconds=75)
_FAILING_FROM_ATTEMPT = 3  # A worker that restarts costs a task one attempt.


@dataclass(frozen=True)
class Stall:
    cause: Cause
    since: datetime
    task_queue: str
    node_id: str | None = None


async def find_stall(runs: Runs, request_id: str, began_before: datetime) -> Stall | None:
    """A run that waits for a timer, or for a call that a worker is making, has none."""
    with contextlib.suppress(RunNotFound):
        described = await runs.describe(request_id)
        stalls = _stalls(described.raw_description) if described.close_time is None else ()
        lasting = (
            it for it in stalls if it.since < began_before or it.cause == "workflow_task_failing"
        )
        return next(lasting, None)
    return None


def _stalls(run: DescribeWorkflowExecutionResponse) -> Iterator[Stall]:
    queue, task = run.execution_config.task_queue.name, run.pending_workflow_task
    if task.attempt >= _FAILING_FROM_ATTEMPT:
        yield Stall("workflow_task_failing", task.scheduled_time.ToDatetime(UTC), queue)
    elif task.state == PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_SCHEDULED:
        yield Stall("workflow_task_not_taken", task.scheduled_time.ToDatetime(UTC), queue)
    for activity in run.pending_activities:
        if activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED:
            since = activity.scheduled_time.ToDatetime(UTC)
            its_queue = activity.activity_options.task_queue.name or queue
            yield Stall("activity_not_taken", since, its_queue, node_of(activity.activity_id))


async def count_workers(runs: Runs, task_queue: str) -> int:
    """Those that take its activities, as each of ours does."""
    queue = await _describe(runs, task_queue, TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY)
    cutoff = datetime.now(UTC) - _POLLED_LATELY
    return sum(poller.last_access_time.ToDatetime(UTC) > cutoff for poller in queue.pollers)


async def count_waiting_tasks(runs: Runs) -> int:
    """Roughly, the calls and workflow tasks that no worker has taken yet."""
    kinds = TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY, TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW
    queues = [await _describe(runs, runs.task_queue, kind) for kind in kinds]
    return sum(queue.stats.approximate_backlog_count for queue in queues)


async def _describe(
    runs: Runs, task_queue: str, kind: TaskQueueType.ValueType
) -> DescribeTaskQueueResponse:
    request = DescribeTaskQueueRequest(
        namespace=runs.client.namespace,
        task_queue=TaskQueue(name=task_queue),
        task_queue_type=kind,
        report_stats=True,
    )
    with temporal_errors():
        return await runs.client.workflow_service.describe_task_queue(request, timeout=PROMPTLY)
