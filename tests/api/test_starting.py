"""What a request must be to start a run, and how long its caller waits."""

import asyncio
import codecs
import gzip
import io

import pytest

from dagdefs import limits
from tests.api.replies import AT_ONCE, ECHO, answering, problem
from tests.flows import flow, post

RUNS = "/v1/flows/example/runs"


async def count_runs(product):
    query = f"TaskQueue = '{product.settings.task_queue}'"
    return (await product.services.runs.client.count_workflows(query)).count


async def test_a_caller_gets_the_answer_in_one_call_under_an_id_of_ours(product):
    await product.publish(ECHO)
    reply = await product.call({"a": 1}, headers={"X-Request-Id": "mine"})
    assert (reply.status, reply.json, reply.headers["X-Run-Status"]) == (200, {"a": 1}, "ok")
    assert reply.request_id != "mine"
    assert (await product.call()).request_id != reply.request_id


@pytest.mark.parametrize(
    "prefer", ["respond-async", "wait=0", "handling=lenient, Wait=1", 'respond-async, wait="1"']
)
async def test_a_caller_who_will_not_wait_is_told_where_to_look(product, backend, prefer):
    release = backend.hold("a")
    await product.publish(flow("req -> a -> res"))
    async with asyncio.timeout(25):  # Less than the wait that it would get otherwise.
        reply = await product.call(headers={"Prefer": prefer})
    assert (reply.status, reply.headers["X-Run-Status"]) == (202, "running")
    assert reply.json == {"request_id": reply.request_id, "status": "running"}
    release.set()
    await product.ended(reply.request_id)
    assert (await product.get(reply.headers["Location"]))["result"] == "a"


@pytest.mark.parametrize("prefer", ["respond-async, wait=50", "wait=soon", "wait=" + "9" * 400])
async def test_a_run_that_ends_within_the_wait_is_answered(product, prefer):
    await product.publish(answering("done"))
    assert (await product.call(headers={"Prefer": prefer})).json == "done"


async def test_a_pinned_run_uses_its_own_version(product):
    for n in (1, 2):
        await product.publish(answering(n))
    reply = await product.send("POST", "/v1/flows/example/versions/1/runs")
    assert (reply.json, (await product.trace(reply.request_id))["version"]) == (1, 1)


async def test_a_publish_does_not_touch_a_run_in_flight(product, backend):
    release = backend.hold("a")
    request_id = await product.start(flow("req -> a -> b -> res"))
    await product.publish(ECHO)
    release.set()
    assert (await product.ended(request_id)).outcome("b") == "ok"


async def test_a_body_that_does_not_fit_the_schema_starts_no_run(product):
    schema = {"type": "object", "properties": {"id": {"type": "string"}}}
    await product.publish(ECHO | {"input_schema": schema})
    reply = await product.call({"id": 4111111111111111})
    assert problem(reply) == (422, "invalid_input")
    assert "body.id" in reply.json["detail"]
    assert b"4111" not in reply.body
    assert "X-Request-Id" not in reply.headers
    assert await count_runs(product) == 0


async def test_a_body_that_is_not_json_is_refused(product):
    await product.publish(ECHO)
    for body in [b"{", b"a=1", b"NaN", b"1e999", b'"\xff"', b'"\\ud800"', b"{} {}"]:
        assert problem(await product.send("POST", RUNS, data=body)) == (400, "invalid_json"), body


async def test_json_arrives_as_it_was_meant(product):
    await product.publish(ECHO)
    for sent, echoed in [
        (b"", b"null"),
        (codecs.BOM_UTF8 + b'{"z": 1,\r\n "a": 2}', b'{"z":1,"a":2}'),
        (b"[123456789012345678901234567890, 0.1]", b"[123456789012345678901234567890,0.1]"),
        ('"é\\u0000{{ request }}"'.encode(),) * 2,
    ]:
        assert (await product.send("POST", RUNS, data=sent)).body == echoed


async def test_a_body_past_the_limit_is_refused_however_it_is_sent(product):
    async def chunks():
        for _ in range(limits.PAYLOAD_BYTES // limits.MIB + 1):
            yield b" " * limits.MIB

    await product.publish(ECHO)
    for body in (io.BytesIO(b" " * (limits.PAYLOAD_BYTES + 1)), chunks()):
        reply = await product.send("POST", RUNS, data=body)
        assert problem(reply) == (413, "too_large")
        assert "20 MiB" in reply.json["detail"]


async def test_a_compressed_body_is_refused(product):
    await product.publish(ECHO)
    options = {"data": gzip.compress(b"{}"), "headers": {"Content-Encoding": "gzip"}}
    assert problem(await product.send("POST", RUNS, **options)) == (415, "unsupported_media_type")


async def test_nesting_works_up_to_the_limit_and_is_refused_past_it(product):
    await product.publish(ECHO)
    deepest = b"[" * limits.NESTING + b"]" * limits.NESTING
    reply = await product.send("POST", RUNS, data=deepest, headers={"Idempotency-Key": "k"})
    assert reply.body == deepest
    for part in ("", "/nodes/res"):
        assert deepest in (await product.send("GET", f"/v1/runs/{reply.request_id}{part}")).body
    for depth in (limits.NESTING + 2, 100_000):
        reply = await product.send("POST", RUNS, data=b"[" * depth + b"]" * depth)
        assert problem(reply) == (413, "too_large")


async def test_a_flow_reads_the_query_and_the_headers_that_it_names(product):
    await product.publish(answering(["{{ request.query }}", '{{ request.headers."X-City" }}']))
    headers = {"x-city": "Köln 東京", "X-Unread": "hunter2", "Authorization": "Bearer hunter2"}
    reply = await product.call(headers=headers, params=[("a", "1"), ("a", "ü&"), ("b", "")])
    assert reply.json == [{"a": ["1", "ü&"], "b": ""}, "Köln 東京"]
    history = await product.handle(reply.request_id).fetch_history()
    assert not any(b"hunter2" in event.SerializeToString() for event in history.events)


async def test_a_caller_who_hangs_up_cancels_nothing(product, backend):
    release = backend.hold("a")
    await product.publish(flow("req -> a -> pay -> res", pay=post()))
    key = {"Idempotency-Key": "k"}
    caller = asyncio.create_task(product.call(headers=key))
    await backend.receives("a")
    caller.cancel()
    await asyncio.wait([caller])
    request_id = (await product.call(headers=key | AT_ONCE)).request_id
    release.set()
    assert (await product.ended(request_id))["status"] == "ok"
    assert backend.names == ["a", "pay"]
