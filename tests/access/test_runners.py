import pytest

from tests.api.replies import AT_ONCE, ECHO, problem
from tests.flows import flow
from tests.waiting import until

READS = ("", "/trace", "/overlay", "/events")


@pytest.fixture(scope="module")
async def shop(guarded):
    for name in ("orders", "orders-eu", "billing-daily"):
        await guarded.admin.publish(ECHO, name)
    await guarded.admin.publish(flow("req -> slow -> res"), "billing-slow")
    return await guarded.caller("shop", "runner", flows=["orders", "billing-*"])


@pytest.fixture(scope="module")
async def rival(guarded):
    return await guarded.caller("rival", "runner", flows=["*"])


async def listed(caller, **filters):
    return {run["request_id"] for run in (await caller.get("/v1/runs", **filters))["runs"]}


async def test_a_runner_starts_only_the_flows_that_it_was_granted(shop):
    assert (await shop.call({}, "orders")).status == 200
    assert (await shop.call({}, "billing-daily")).status == 200
    for path in ("orders-eu", "orders-eu/versions/1", "no-such-flow"):
        assert problem(await shop.call({}, path)) == (403, "forbidden")


async def test_anothers_run_is_as_one_that_does_not_exist(guarded, backend, shop, rival):
    release = backend.hold("slow")
    run = (await shop.call({}, "billing-slow", headers=AT_ONCE)).request_id
    missing = await rival.send("GET", "/v1/runs/no-such-run")

    async def check_hidden():
        for method, route in [*(("GET", it) for it in READS), ("POST", "/cancel")]:
            reply = await rival.send(method, f"/v1/runs/{run}{route}")
            assert (reply.status, reply.body) == (404, missing.body)
        assert run in await listed(shop) & await listed(guarded.admin)
        assert run not in await listed(rival) | await listed(rival, flow="billing-slow")

    await check_hidden()
    release.set()
    assert (await shop.ended(run))["status"] == "ok"

    async def is_archived():
        return (await guarded.admin.get("/v1/audit/events", request_id=run))["events"]

    assert [event["actor"] for event in await until(is_archived)] == ["key:shop"]
    await check_hidden()
    assert {(await shop.send("GET", f"/v1/runs/{run}{it}")).status for it in READS} == {200}


async def test_only_its_caller_or_an_operator_cancels_a_run(guarded, backend, shop):
    backend.hold("slow")
    reader = await guarded.caller("reader", "author", "auditor")
    for canceller, actor in ((shop, "shop"), (await guarded.caller("sre", "operator"), "sre")):
        run = (await shop.call({}, "billing-slow", headers=AT_ONCE)).request_id
        assert problem(await reader.send("POST", f"/v1/runs/{run}/cancel")) == (403, "forbidden")
        assert (await canceller.send("POST", f"/v1/runs/{run}/cancel")).status == 202
        events = await reader.get("/v1/audit/events", request_id=run, kind="cancel")
        assert [event["actor"] for event in events["events"]] == [f"key:{actor}"]


async def test_an_idempotency_key_belongs_to_one_caller(guarded, provider, shop, rival):
    grant = {"roles": ["tracewalk-runner"], "flows": ["orders"]}
    namesakes = [
        await guarded.client(provider.token(sub=it, **grant)) for it in ("shop", "key:shop")
    ]
    rotated = await guarded.caller("shop", "runner", flows=["orders"])
    first, after_rotation, *others = [
        (await caller.call({}, "orders", headers={"Idempotency-Key": "k"})).request_id
        for caller in (shop, rotated, rival, *namesakes)
    ]
    assert after_rotation == first
    assert len({first, *others}) == 4
    assert [await listed(it) for it in namesakes] == [{others[1]}, {others[2]}]
