from tests.api.replies import problem
from tests.flows import flow, node

WAITS = flow(
    "req -> paid", "req -> ok", paid=node("wait.signal"), ok=node("wait.signal", approval=True)
)


async def test_a_service_of_the_flow_sends_events_and_only_an_approver_approves(guarded):
    await guarded.admin.publish(WAITS, "waits")
    shop, bank = [await guarded.caller(it, "runner", flows=["waits"]) for it in ("shop", "bank")]
    stranger = await guarded.caller("stranger", "runner", flows=["other"])
    operator, approver = [await guarded.caller(role, role) for role in ("operator", "approver")]
    request_id = (await shop.call(None, "waits", headers={"Prefer": "respond-async"})).request_id

    async def send(client, name):
        path = f"/v1/runs/{request_id}/signals/{name}"
        return await client.send("POST", path, json={"approved": True})

    assert problem(await send(stranger, "paid")) == (404, "not_found")
    for client, name in ((shop, "ok"), (operator, "ok"), (approver, "paid")):
        assert problem(await send(client, name)) == (403, "forbidden")
    assert [(await send(*it)).status for it in ((bank, "paid"), (approver, "ok"))] == [200, 200]
    trace = await shop.ended(request_id)
    assert [trace.node(it)["answered_by"] for it in ("paid", "ok")] == ["key:bank", "key:approver"]
