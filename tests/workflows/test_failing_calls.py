"""Retries, fallbacks and failures, as the backend, the caller and Temporal each see them."""

import pytest
from temporalio.client import WorkflowExecutionStatus, WorkflowFailureError

from tests.flows import flow, node, other, post
from tests.servers.backend import Answer

THRICE = {"attempts": 3, "backoff_ms": 10}


async def test_every_attempt_is_in_the_trace_and_has_the_same_key(product, backend, mode):
    backend.script("a", Answer(status=503), Answer(status=429), Answer("at last"))
    reply, trace = await product.run(flow("req -> a -> res", a={"retry": THRICE}, settings=mode))
    assert (reply.json, trace.outcome("a")) == ("at last", "ok")
    assert trace.attempts("a") == ["http_503", "http_429", None]
    assert len({arrival.headers["Idempotency-Key"] for arrival in backend.arrivals}) == 1


async def test_no_two_calls_share_a_key(product, backend, mode):
    backend.script("a", Answer(status=500))
    await product.publish(flow("req -> a -> b", a={"fallback": [other("/cache")]}, settings=mode))
    await product.call()
    await product.call()
    assert len({arrival.headers["Idempotency-Key"] for arrival in backend.arrivals}) == 6


async def test_retry_after_becomes_the_wait_between_attempts(product, backend):
    backend.script("a", Answer(status=429, headers={"Retry-After": "120"}))
    request_id = await product.start(flow("req -> a", a={"retry": THRICE}))
    async for event in product.handle(request_id).fetch_history_events(wait_new_event=True):
        if event.HasField("timer_started_event_attributes"):
            break
    assert event.timer_started_event_attributes.start_to_fire_timeout.seconds == 120
    trace = await product.trace(request_id)
    assert (trace.outcome("a"), trace.attempts("a")) == ("running", ["http_429"])


async def test_a_timeout_falls_back_and_is_the_reason(product, backend, mode):
    backend.hold("a")
    slot = {"timeout_ms": 100, "fallback": [{"value": {"tier": "basic"}}]}
    reply, trace = await product.run(flow("req -> a -> res", a=slot, settings=mode))
    assert (reply.json, trace.outcome("a")) == ({"tier": "basic"}, "fallback/timeout")
    assert trace.node("a")["duration_ms"] >= 99


async def test_attempts_say_which_fallback_they_were(product, backend, mode):
    backend.script("a", Answer(status=500))
    backend.script("cache", Answer(status=404))
    slot = {"fallback": [other("/cache"), other("/replica")]}
    reply, trace = await product.run(flow("req -> a -> res", a=slot, settings=mode))
    assert (reply.json, trace.outcome("a")) == ("replica", "fallback/http_500")
    assert [attempt.get("fallback") for attempt in trace.node("a")["attempts"]] == [None, 1, 2]
    detail = await product.get(f"/v1/runs/{reply.request_id}/nodes/a")
    assert [call["args"]["path"] for call in detail["calls"]] == ["/a", "/cache", "/replica"]
    assert detail["output"] == "replica"


@pytest.mark.parametrize(("status", "code"), [(502, "outcome_unknown"), (500, "http_500")])
async def test_a_write_that_may_have_acted_is_sent_once(product, backend, mode, status, code):
    backend.script("pay", Answer(status=status))
    pay = post(fallback=[other("/elsewhere", method="POST")])
    reply, trace = await product.run(flow("req -> pay -> res", pay=pay, settings=mode))
    assert (reply.status, reply.json["code"], backend.names) == (502, code, ["pay"])
    assert (trace.outcome("pay"), trace.attempts("pay")) == (f"error/{code}", [f"http_{status}"])


async def test_a_failed_flow_is_failed_in_temporal_and_names_its_cause(product, backend, mode):
    backend.script("ship", Answer(status=401))
    reply, trace = await product.run(flow("req -> ship -> res", settings=mode))
    handle = product.handle(reply.request_id)
    with pytest.raises(WorkflowFailureError) as failure:
        await handle.result()
    described = await handle.describe()
    assert failure.value.cause.message.startswith("ship failed with http_401")
    assert described.status is WorkflowExecutionStatus.FAILED
    assert {name: described.search_attributes[name] for name in ("FailedNode", "ErrorCode")} == {
        "FailedNode": ["ship"],
        "ErrorCode": ["http_401"],
    }
    assert (trace["status"], trace.outcome("res")) == ("failed", "skipped/upstream_failed")


async def test_a_failure_lets_calls_in_flight_finish_and_starts_no_more(product, backend, mode):
    backend.script("a", Answer(status=500))
    release = backend.hold("pay")
    request_id = await product.start(
        flow("req -> a", "req -> pay -> ship", pay=post(), settings=mode)
    )
    await product.trace_when(request_id, lambda trace: trace.outcome("a") == "error/http_500")
    release.set()
    trace = await product.ended(request_id)
    assert (trace.outcome("pay"), trace.outcome("ship")) == ("ok", "skipped/run_failed")
    assert backend.seen("ship") == []


async def test_a_failure_does_not_wait_for_a_timer(product, backend):
    backend.script("a", Answer(status=500))
    _, trace = await product.run(
        flow("req -> a", "req -> day", day=node("util.delay", ms=86_400_000))
    )
    assert (trace["status"], trace.outcome("day")) == ("failed", "cancelled/run_failed")
