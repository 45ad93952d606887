import asyncio

from tests.api.replies import problem
from tests.flows import flow, node
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tests.waiting import until

ASK = node("wait.signal", approval=True, message="Pay {{ request.body.total }}?")
APPROVAL = flow("req -> a -> w.approved -> pay -> res", "w.timeout -> res2", w=ASK)
YES = {"approved": True}


async def signal(product, request_id, payload=YES, name="w"):
    return await product.send("POST", f"/v1/runs/{request_id}/signals/{name}", json=payload)


async def pending(product, **query):
    return (await product.get("/v1/approvals", **query))["approvals"]


async def test_an_approval_is_listed_until_it_is_answered_and_its_answer_is_audited(product):
    request_id = await product.start(APPROVAL, {"total": 900})
    (approval,) = await until(lambda: pending(product), "the approval")
    assert (approval["request_id"], approval["message"]) == (request_id, "Pay 900?")
    assert await pending(product, flow="other") == []
    assert await pending(product, before="2020-01-01T00:00:00Z") == []

    assert (await signal(product, request_id)).status == 200
    trace = await product.ended(request_id)
    assert (trace["branch_taken"], trace.node("w")["answered_by"]) == ({"w": "approved"}, "local")
    assert await pending(product) == []
    (event,) = (await product.get("/v1/audit/events", kind="signal"))["events"]
    assert (event["actor"], event["detail"]) == ("local", {"name": "w", "approved": True})


async def test_of_answers_that_come_early_and_at_once_exactly_one_is_kept(product, backend):
    release = backend.hold("a")
    request_id = await product.start(APPROVAL, {"total": 1})
    replies = await asyncio.gather(*(signal(product, request_id) for _ in range(5)))
    assert sorted(reply.status for reply in replies) == [200, 409, 409, 409, 409]
    release.set()
    assert (await product.ended(request_id)).outcome("pay") == "ok"
    assert problem(await signal(product, request_id)) == (409, "already_signalled")


async def test_a_signal_that_is_wrong_or_late_is_refused_and_leaves_no_event(product, backend):
    release = backend.hold("a")
    definition = flow("req -> a -> w.timeout -> res", w=ASK | {"timeout_ms": 1})
    request_id = await product.start(definition, {"total": 1})
    assert problem(await signal(product, request_id, name="x")) == (404, "not_found")
    assert problem(await signal(product, request_id, {})) == (422, "invalid_input")
    release.set()
    assert (await product.ended(request_id))["branch_taken"] == {"w": "timeout"}
    assert problem(await signal(product, request_id)) == (409, "signal_late")
    assert (await product.get("/v1/audit/events", kind="signal"))["events"] == []


async def test_a_signal_that_was_kept_outlives_a_failure_and_its_resume(product, backend):
    release = backend.hold("a", status=401)
    request_id = await product.start(flow("req -> a -> w -> res", w=node("wait.signal")))
    assert (await signal(product, request_id, "x" * 5_000)).status == 200
    release.set()
    await product.ended(request_id)
    backend.script("a", Answer())
    again = (await product.send("POST", f"/v1/runs/{request_id}/resume")).json["request_id"]
    await product.ended(again)
    assert (await product.get(f"/v1/runs/{again}"))["result"] == "x" * 5_000


async def test_a_signal_that_comes_before_any_worker_is_kept(temporal_address, tmp_path, adapters):
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as product:
        request_id = await product.start(flow("req -> w -> res", w=node("wait.signal")))
        sending = asyncio.create_task(signal(product, request_id))
        await product.trace(request_id)
        async with product.worker():
            assert (await sending).status == 200
            assert (await product.ended(request_id))["branch_taken"] == {"w": "out"}
