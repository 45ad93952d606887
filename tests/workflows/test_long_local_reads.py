"""A local read holds its workflow task open, which keeps events out and timers back."""

import asyncio

import pytest
from temporalio.worker import Replayer

from dagdefs import limits
from tests.flows import flow, post
from tests.servers.backend import Answer
from tests.servers.product import running_product
from workflows.flow import Flow

EXPRESS = {"mode": "express"}
LONG_S = 0.5


@pytest.fixture
def adapters(adapters):
    return adapters | {
        "Outside": {"kind": "activity", "task_queue": "deserted", "wait_ms": 100},
        "Narrow": adapters["Backend"] | {"concurrency": 1},
    }


async def replayed_events(product, request_id):
    history = await product.handle(request_id).fetch_history()
    converter = product.services.runs.client.data_converter
    await Replayer(workflows=[Flow], data_converter=converter).replay_workflow(history)
    return history.events


@pytest.mark.parametrize("pay", [post(), {"adapter": "Outside", "args": {"name": "pay"}}])
async def test_a_cancel_during_a_long_read_stops_the_write_after_it(product, backend, pay):
    release = backend.hold("read")
    request_id = await product.start(flow("req -> read -> pay", pay=pay, settings=EXPRESS))
    await backend.receives("read")
    await product.handle(request_id).cancel()
    await asyncio.sleep(LONG_S)
    release.set()
    trace = await product.ended(request_id)
    assert (trace.outcome("pay"), trace.attempts("pay")) == ("cancelled/cancelled", [])
    assert (trace["status"], trace.outcome("read"), backend.names) == ("cancelled", "ok", ["read"])
    await replayed_events(product, request_id)


async def test_a_cancel_stops_a_write_that_a_read_beside_it_holds_back(product, backend):
    release = backend.hold("slow")
    settings = EXPRESS | {"dispatch": "ready"}
    request_id = await product.start(
        flow("req -> quick -> pay", "req -> slow", pay=post(), settings=settings)
    )
    await backend.receives("slow")
    await asyncio.sleep(LONG_S)
    await product.handle(request_id).cancel()
    release.set()
    assert ((await product.ended(request_id))["status"], backend.seen("pay")) == ("cancelled", [])
    await replayed_events(product, request_id)


@pytest.mark.parametrize("dispatch", ["layers", "ready"])
async def test_a_write_follows_long_reads_once(product, backend, dispatch):
    releases = [backend.hold("one"), backend.hold("two")]
    settings = EXPRESS | {"dispatch": dispatch, "timeout_ms": 60_000}
    definition = flow("req -> one -> pay", "req -> two", pay=post(), settings=settings)
    request_id = await product.start(definition)
    await backend.receives("two")
    for release in releases:
        await asyncio.sleep(LONG_S)
        release.set()
    assert (await product.ended(request_id))["status"] == "ok"
    assert len(backend.seen("pay")) == 1
    await replayed_events(product, request_id)


async def test_a_long_read_does_not_put_off_the_flows_timeout(product, backend):
    release = backend.hold("read", status=503, headers={"Retry-After": "600"})
    settings = EXPRESS | {"timeout_ms": 60_000}
    definition = flow("req -> read", read={"retry": {"attempts": 2}}, settings=settings)
    request_id = await product.start(definition)
    await backend.receives("read")
    await asyncio.sleep(2 * LONG_S)
    release.set()
    await product.trace_when(request_id, lambda trace: trace.attempts("read") == ["http_503"])
    await product.handle(request_id).cancel()
    await product.ended(request_id)
    timers = [
        it.timer_started_event_attributes.start_to_fire_timeout.ToSeconds()
        for it in await replayed_events(product, request_id)
        if it.HasField("timer_started_event_attributes")
    ]
    alarm, retry = sorted(timers)
    assert (alarm < 59, retry) == (True, 600)


async def test_the_flows_timeout_keeps_reads_that_ended_and_drops_those_that_queue(
    product, backend, mode
):
    backend.hold("slow")
    backend.script("absent", Answer(status=404))
    queued = {name: {"adapter": "Narrow", "args": {"path": "/slow"}} for name in "abc"}
    paths = [f"req -> {name}" for name in (*queued, "quick", "absent")]
    reply, trace = await product.run(flow(*paths, **queued, settings=mode | {"timeout_ms": 2000}))
    assert (trace["status"], len(backend.seen("slow"))) == ("failed", 1)
    assert (trace.outcome("quick"), trace.outcome("absent")) == ("ok", "error/http_404")
    assert [trace.attempts(name) for name in queued] == [["cancelled"]] * 3
    await replayed_events(product, reply.request_id)


async def test_a_long_read_that_outlasts_the_drain_goes_to_the_next_worker(
    temporal_address, tmp_path, adapters, backend
):
    backend.script("slow", Answer(after=asyncio.Event()), Answer())
    paths = "req -> quick -> m", "req -> slow -> m -> res"
    definition = flow(*paths, slow={"timeout_ms": 30_000}, settings=EXPRESS)
    async with running_product(
        temporal_address, tmp_path, adapters, has_worker=False, drain_seconds=1
    ) as product:
        async with product.worker():
            request_id = await product.start(definition)
            await backend.receives("slow")
        async with product.worker():
            trace = await product.ended(request_id)
        await replayed_events(product, request_id)
    assert (trace.attempts("quick"), trace.attempts("slow")) == ([None], ["worker_lost", None])


@pytest.mark.parametrize("dispatch", ["layers", "ready"])
async def test_reads_that_a_full_worker_declines_are_made_once_as_regular_activities(
    product, backend, monkeypatch, dispatch
):
    monkeypatch.setattr(limits, "RUNS_READING_LOCALLY", 1)
    backend.script("flaky", Answer(status=503), Answer("b"))
    settings = EXPRESS | {"dispatch": dispatch}
    paths = "req -> a -> m", "req -> flaky -> m -> last -> res"
    definition = flow(*paths, flaky={"retry": {"attempts": 2, "backoff_ms": 0}}, settings=settings)
    release = backend.hold("slow")
    waiting = await product.start(flow("req -> slow", settings=EXPRESS))
    await backend.receives("slow")

    async def regular_activities():
        reply, trace = await product.run(definition)
        events = await replayed_events(product, reply.request_id)
        scheduled = (it.activity_task_scheduled_event_attributes.activity_id for it in events)
        return trace, sorted(filter(None, scheduled))

    trace, regular = await regular_activities()
    assert regular == ["a", "flaky", "flaky#2", "last"]
    assert (trace.attempts("a"), trace.attempts("flaky")) == ([None], ["http_503", None])
    assert sorted(backend.names) == ["a", "flaky", "flaky", "last", "slow"]
    release.set()
    await product.ended(waiting)
    assert (await regular_activities())[1] == []


async def test_a_slow_backend_under_many_express_runs_holds_up_no_other_flow(product, backend):
    release = backend.hold("slow")
    await product.publish(flow("req -> slow", settings=EXPRESS), "stuck")
    many, unawaited = limits.RUNS_READING_LOCALLY + 40, {"Prefer": "respond-async"}
    await asyncio.gather(*(product.call(name="stuck", headers=unawaited) for _ in range(many)))
    await backend.receives("slow", many)
    reply, _ = await product.run(flow("req -> quick -> res", settings=EXPRESS))
    release.set()
    assert reply.json == "quick"
