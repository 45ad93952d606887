"""A real worker gives the reasons for cancellation that the activity relies on."""

import asyncio
import uuid
from datetime import timedelta

import pytest
from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import RetryPolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.exceptions import ActivityError, CancelledError
from temporalio.worker import Worker

from dagdefs.calls import CALL_ACTIVITY, WORKER_LOST, Call, CallOrder, CallReport, Effect
from tests.activities.calling import until
from tests.activities.scripted import Held, scripted


@workflow.defn(sandboxed=False)
class OneCall:
    @workflow.run
    async def run(self, order: CallOrder) -> str:
        self.call = workflow.start_activity(
            CALL_ACTIVITY,
            order,
            start_to_close_timeout=timedelta(minutes=1),
            heartbeat_timeout=timedelta(seconds=30),
            retry_policy=RetryPolicy(maximum_attempts=1),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        try:
            return (await self.call)["value"]
        except ActivityError as error:
            if isinstance(error.cause, CancelledError):
                return "cancelled"
            raise

    @workflow.signal
    async def withdraw(self) -> None:
        self.call.cancel()


@pytest.fixture
def held():
    return Held()


@pytest.fixture
async def start(temporal_address, dial, held, monkeypatch):
    """Starts a call that is held, and gives its run and the worker of its activity."""
    monkeypatch.setattr("activities.call.HEARTBEAT_SECONDS", 0.05)
    client = await Client.connect(temporal_address, data_converter=pydantic_data_converter)
    queue = uuid.uuid4().hex
    calls = Worker(
        client,
        task_queue=queue,
        activities=[scripted(dial, held).caller.call],
        max_heartbeat_throttle_interval=timedelta(milliseconds=50),
    )

    async def start(effect):
        named = {"node_id": "n", "adapter": "A", "idempotency_key": "k"}
        call = Call(args={}, effect=effect, timeout_ms=30_000, **named)
        order = CallOrder(request_id="r", inline_bytes=1, call=call)
        run = await client.start_workflow(OneCall.run, order, id=queue, task_queue=queue)
        await until(lambda: held.begun)
        return run, calls

    async with Worker(client, task_queue=queue, workflows=[OneCall]), calls:
        yield start


async def test_a_workflows_cancellation_stops_a_read(start, held):
    run, _ = await start(Effect.READ)
    await run.signal(OneCall.withdraw)
    assert (await run.result(), held.stopped) == ("cancelled", 1)


async def test_a_workflows_cancellation_lets_a_write_finish(start, held):
    run, _ = await start(Effect.UNSAFE)
    await run.signal(OneCall.withdraw)
    await asyncio.sleep(1)  # Many heartbeats, any of which brings the cancellation.
    held.released.set()
    assert await run.result() == "done"


async def test_a_workers_shutdown_reports_the_call_as_lost(start, caplog):
    run, worker = await start(Effect.UNSAFE)
    await worker.shutdown()
    with pytest.raises(WorkflowFailureError) as raised:
        await run.result()
    [report] = raised.value.cause.cause.details
    assert CallReport.model_validate(report).failure == WORKER_LOST
    assert "Traceback" not in caplog.text
