"""Runs that are cancelled, time out or are terminated, and what their traces then say."""

import asyncio

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.client import WorkflowExecutionStatus

from tests.flows import flow, node, other, post
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tests.waiting import until


async def cancel(product, request_id):
    assert (await product.send("POST", f"/v1/runs/{request_id}/cancel")).status == 202


async def test_cancelling_drops_reads_and_timers_and_lets_a_write_finish(product, backend):
    backend.hold("read")
    release = backend.hold("pay", json="receipt")
    paths = "req -> read", "req -> wait", "req -> pay -> ship"
    request_id = await product.start(flow(*paths, pay=post(), wait=node("util.delay", ms=600_000)))
    await backend.receives("read")
    await backend.receives("pay")
    await cancel(product, request_id)
    await product.trace_when(request_id, lambda trace: trace.outcome("read") != "running")
    release.set()
    trace = await product.ended(request_id)
    assert {name: trace.outcome(name) for name in ("read", "wait", "pay", "ship")} == {
        "read": "cancelled/cancelled",
        "wait": "cancelled/cancelled",
        "pay": "ok",
        "ship": "skipped/run_failed",
    }
    assert (trace["status"], backend.seen("ship")) == ("cancelled", [])
    assert (await product.get(f"/v1/runs/{request_id}/nodes/pay"))["output"] == "receipt"
    assert (await product.handle(request_id).describe()).status is WorkflowExecutionStatus.CANCELED


async def test_a_write_that_waits_its_turn_is_never_sent_once_cancelled(
    temporal_address, tmp_path, backend
):
    adapters = {"Backend": {"kind": "http", "base_url": backend.url, "concurrency": 1}}
    releases = [backend.hold("one"), backend.hold("two")]
    async with running_product(temporal_address, tmp_path, adapters) as product:
        request_id = await product.start(flow("req -> one", "req -> two", one=post(), two=post()))
        [sent] = await until(lambda: backend.names)
        waiting = "two" if sent == "one" else "one"
        await cancel(product, request_id)
        await product.trace_when(request_id, lambda trace: trace.outcome(waiting) != "running")
        for release in releases:
            release.set()
        trace = await product.ended(request_id)
    assert (trace.outcome(sent), trace.outcome(waiting)) == ("ok", "cancelled/cancelled")
    assert backend.names == [sent]


async def test_a_run_cancelled_before_any_worker_saw_it_calls_nothing(
    temporal_address, tmp_path, adapters, backend
):
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as product:
        request_id = await product.start(flow("req -> pay", pay=post()))
        assert (await product.trace(request_id)).outcome("req") == "pending"
        await cancel(product, request_id)
        async with product.worker():
            trace = await product.ended(request_id)
    assert (trace["status"], backend.arrivals) == ("cancelled", [])


async def test_the_flows_timeout_stops_a_read_and_takes_no_fallback(product, backend, mode):
    backend.hold("a")
    settings = mode | {"timeout_ms": 1500}
    definition = flow("req -> a -> b -> res", a={"fallback": [other("/cache")]}, settings=settings)
    reply, trace = await product.run(definition)
    assert (reply.status, reply.json["code"], trace["status"]) == (504, "timeout", "timed_out")
    assert (trace.outcome("a"), trace.outcome("b")) == ("cancelled/timeout", "skipped/run_failed")
    assert backend.names == ["a"]


async def test_the_flows_timeout_waits_to_record_a_write(product, backend, mode):
    release = backend.hold("pay")
    backend.hold("read")
    definition = flow(
        "req -> pay -> ship", "req -> read", pay=post(), settings=mode | {"timeout_ms": 2000}
    )
    request_id = await product.start(definition)
    await product.trace_when(request_id, lambda trace: trace.outcome("read") == "cancelled/timeout")
    release.set()
    trace = await product.ended(request_id)
    assert (trace["status"], trace.outcome("pay"), backend.seen("ship")) == ("timed_out", "ok", [])


async def test_the_flows_timeout_counts_the_wait_for_a_worker(
    temporal_address, tmp_path, adapters, backend
):
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as product:
        request_id = await product.start(
            flow("req -> pay", pay=post(), settings={"timeout_ms": 500})
        )
        await asyncio.sleep(0.5)
        async with product.worker():
            trace = await product.ended(request_id)
    assert (trace["status"], backend.arrivals) == ("timed_out", [])


async def test_a_flow_with_a_timeout_ends_even_with_no_worker(product):
    request_id = await product.start(
        flow("req -> a", a={"timeout_ms": 50}, settings={"timeout_ms": 900})
    )
    config = (await product.handle(request_id).describe()).raw_description.execution_config
    assert 950 < config.workflow_run_timeout.ToMilliseconds() < 120_000


async def test_a_terminated_run_keeps_what_was_committed(product, backend):
    backend.hold("read")
    backend.hold("pay")
    definition = flow("req -> first -> read -> res", "first -> pay", pay=post())
    request_id = await product.start(definition)
    await backend.receives("pay")
    await product.handle(request_id).terminate()
    trace = await product.ended(request_id)
    assert {name: trace.outcome(name) for name in ("first", "read", "pay", "res")} == {
        "first": "ok",
        "read": "cancelled/terminated",
        "pay": "cancelled/outcome_unknown",
        "res": "skipped/run_failed",
    }
    assert (trace["status"], trace.attempts("pay")) == ("terminated", ["outcome_unknown"])


async def test_a_run_that_is_reset_sends_the_same_key_again(product, backend):
    backend.script("a", Answer(status=500), Answer("mended"))
    reply, _ = await product.run(flow("req -> a -> res"))
    request = ResetWorkflowExecutionRequest(
        namespace="default",
        workflow_execution=WorkflowExecution(workflow_id=reply.request_id),
        workflow_task_finish_event_id=4,
        request_id="reset",
    )
    await product.services.runs.client.workflow_service.reset_workflow_execution(request)
    trace = await product.trace_when(reply.request_id, lambda trace: trace["status"] == "ok")
    assert trace.attempts("a") == [None]
    first, second = backend.arrivals
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]
