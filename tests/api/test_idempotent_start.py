"""A resend with the same `Idempotency-Key` never acts twice."""

import asyncio

from tests.api.replies import AT_ONCE, ECHO, answering, problem
from tests.flows import flow, post
from tests.servers.backend import Answer

KEY = {"Idempotency-Key": "order-1"}
PAY = flow("req -> pay -> res", pay=post(), res={"status": 201, "headers": {"X-Paid": "yes"}})


def whole(reply):
    headers = {name: value for name, value in reply.headers.items() if name.lower() != "date"}
    return reply.status, reply.body, headers


async def test_a_resend_gets_the_same_answer_during_the_run_and_after(stored, backend):
    release = backend.hold("pay")
    await stored.publish(PAY)
    first = asyncio.create_task(stored.call({"n": 1}, headers=KEY))
    await backend.receives("pay")
    during = asyncio.create_task(stored.call({"n": 1}, headers=KEY))
    impatient = await stored.call({"n": 1}, headers=KEY | AT_ONCE)
    release.set()
    first, during = await first, await during
    after = await stored.call({"n": 1}, headers=KEY)
    assert whole(first) == whole(during) == whole(after)
    assert (first.status, first.request_id, backend.names) == (201, impatient.request_id, ["pay"])


async def test_concurrent_resends_start_one_run(stored, backend):
    await stored.publish(PAY)
    replies = await asyncio.gather(*(stored.call(headers=KEY) for _ in range(20)))
    assert {(it.status, it.request_id) for it in replies} == {(201, replies[0].request_id)}
    assert backend.names == ["pay"]


async def test_of_concurrent_different_requests_only_one_gets_the_key(stored):
    await stored.publish(ECHO)
    replies = await asyncio.gather(*(stored.call(n, headers=KEY) for n in range(10)))
    assert sorted(reply.status for reply in replies) == [200] + [422] * 9
    assert all(reply.json == n for n, reply in enumerate(replies) if reply.status == 200)


async def test_a_resend_of_a_failed_run_gets_the_same_failure(product, backend):
    backend.script("pay", Answer(status=500), Answer())
    await product.publish(PAY)
    first, second = await product.call(headers=KEY), await product.call(headers=KEY)
    assert (first.status, whole(first), backend.names) == (502, whole(second), ["pay"])


async def test_a_key_outlasts_new_versions_and_retirement(stored):
    first, _ = await stored.run(answering("old"), headers=KEY)
    await stored.publish(answering("new") | {"input_schema": {"type": "object"}})
    resent = await stored.call(headers=KEY)
    pinned = await stored.send("POST", "/v1/flows/example/versions/2/runs", headers=KEY)
    await stored.send("DELETE", "/v1/flows/example")
    retired = await stored.call(headers=KEY)
    assert whole(first) == whole(resent) == whole(pinned) == whole(retired)


async def test_a_key_belongs_to_one_flow(product):
    for name in ("one", "two"):
        await product.publish(answering(name), name)
        assert (await product.call(name=name, headers=KEY)).json == name


async def test_another_request_cannot_use_the_key(product):
    await product.publish(answering("{{ not_null(request.headers.tenant, 'none') }}"))
    await product.call({"n": 1}, headers=KEY)
    for body, more in [
        ({"n": 2}, {"headers": KEY}),
        ({"n": True}, {"headers": KEY}),
        ({"n": 1}, {"headers": KEY, "params": {"dry_run": "1"}}),
        ({"n": 1}, {"headers": KEY | {"Tenant": "other"}}),
    ]:
        assert problem(await product.call(body, **more)) == (422, "idempotency_key_reused")


async def test_spacing_key_order_and_unread_headers_do_not_make_another_request(product):
    first, _ = await product.run(ECHO, {"a": 1, "b": 2}, headers=KEY)
    options = {"data": '{ "b":2,\n"a":1 }', "headers": KEY | {"Traceparent": "another"}}
    assert whole(await product.send("POST", "/v1/flows/example/runs", **options)) == whole(first)


async def test_a_refused_request_does_not_use_up_the_key(stored):
    assert (await stored.call(headers=KEY)).status == 404
    await stored.publish(ECHO | {"input_schema": {"type": "object"}})
    assert problem(await stored.call([], headers=KEY)) == (422, "invalid_input")
    assert (await stored.call({}, headers=KEY)).status == 200


async def test_a_key_is_1_to_255_characters_of_any_script(stored):
    await stored.publish(ECHO)
    for key, status in [("", 422), ("k" * 256, 422), ("k" * 255, 200), ("注文 '; --", 200)]:
        assert (await stored.call(headers={"Idempotency-Key": key})).status == status
