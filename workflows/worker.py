"""A Temporal worker, set up for flows."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from temporalio.client import Client
from temporalio.worker import Worker

from workflows.flow import Flow


def flow_worker(
    client: Client, task_queue: str, activities: Sequence[Callable[..., Any]], drain: timedelta
) -> Worker:
    """When it is stopped, calls in flight get `drain` to finish."""
    return Worker(
        client,
        task_queue=task_queue,
        workflows=[Flow],
        activities=activities,
        graceful_shutdown_timeout=drain,
        # Calls only wait, so they are cheap. Each adapter has its own limits.
        max_concurrent_activities=2_000,
        max_concurrent_local_activities=2_000,
        max_eager_activity_reservations_per_workflow_task=100,
        # These two bound how long a dead worker's runs, and a cancelled call, go unnoticed.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        max_heartbeat_throttle_interval=timedelta(seconds=2),
        # Despite its name, this only runs workflow code on the event loop, with no two-second
        # limit. Past that limit a slow task would fail for ever. The driver bounds a task itself.
        debug_mode=True,
    )
