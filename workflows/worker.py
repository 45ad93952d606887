"""A Temporal worker, set up for flows."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import (
    ActivityInboundInterceptor,
    ExecuteActivityInput,
    Interceptor,
    Worker,
)

from dagdefs import limits
from workflows.flow import Flow
from workflows.launcher import Launcher


def flow_worker(
    client: Client, task_queue: str, activities: Sequence[Callable[..., Any]], drain: timedelta
) -> Worker:
    """When it is stopped, calls in flight get `drain` to finish."""
    return Worker(
        client,
        task_queue=task_queue,
        workflows=[Flow, Launcher],
        activities=activities,
        graceful_shutdown_timeout=drain,
        interceptors=[_DrainLocalActivities(drain)],
        # Calls only wait, so they are cheap. Each adapter has its own limits.
        max_concurrent_activities=2_000,
        max_concurrent_local_activities=2_000,
        # Some are left for runs that are not reading. With many more, an overloaded worker would
        # let them all time out, and finish no run.
        max_concurrent_workflow_tasks=limits.RUNS_READING_LOCALLY + 25,
        max_eager_activity_reservations_per_workflow_task=100,
        # These two bound how long a dead worker's runs, and a cancelled call, go unnoticed.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        max_heartbeat_throttle_interval=timedelta(seconds=2),
        # Despite its name, this only runs workflow code on the event loop, with no two-second
        # limit. Past that limit a slow task would fail for ever. The driver bounds a task itself.
        debug_mode=True,
    )


class _DrainLocalActivities(Interceptor):
    """The SDK cancels only regular activities after the drain, and waits for local ones."""

    def __init__(self, drain: timedelta) -> None:
        self._drain = drain
        self._running: set[asyncio.Task[Any]] = set()
        self._watcher: asyncio.Task[None] | None = None

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _Draining(next, self)

    def watch(self, running: asyncio.Task[Any]) -> None:
        self._running.add(running)
        running.add_done_callback(self._running.discard)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._cancel_after_drain())

    async def _cancel_after_drain(self) -> None:
        await activity.wait_for_worker_shutdown()
        await asyncio.sleep(self._drain.total_seconds())
        for running in self._running:
            running.cancel()


class _Draining(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, drain: _DrainLocalActivities) -> None:
        super().__init__(next)
        self._drain = drain

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        if activity.info().is_local and (running := asyncio.current_task()):
            self._drain.watch(running)
        return await self.next.execute_activity(input)
