from api.audit import seal
from api.audit.export import export_log
from api.audit.verify import verify
from tests.archive.runs import (
    ORDER,
    archived,
    events,
    everything_stored,
    listed,
    order,
    readings,
    reset,
)
from tests.audit.exports import export, records, trusted, verified
from tests.flows import flow, node, predicate
from tests.servers.backend import Answer

KEY = {"Idempotency-Key": "k"}
PERSON = {"order": "Quill-1", "name": "Ada Quill", "tier": "Quill's"}


async def erase(product, request_id):
    return await product.send("POST", f"/v1/runs/{request_id}/erase")


async def test_erasing_leaves_nothing_of_the_person_and_every_proof_whole(stored, backend):
    backend.script("plain", Answer("other"), Answer({"Quill": "Ada"}))
    await stored.run(ORDER, order(name="Bo Reed"))
    request_id = (await stored.call(PERSON, headers=KEY)).request_id
    before, keys = await export(stored), await trusted(stored)
    assert "Quill" in await everything_stored(stored.services)

    assert (await erase(stored, request_id)).json["was_erased_before"] is False
    assert (await erase(stored, request_id)).json["was_erased_before"] is True
    after, one_run = await export(stored), await export(stored, request_id=request_id)
    said = [await readings(stored, request_id), await listed(stored), await events(stored)]
    assert "Quill" not in str([said, after, one_run, await everything_stored(stored.services)])
    assert "Bo Reed" in str(after)
    assert verified(after, keys).decisions == {None: 1, "erased": 1}
    assert verified(one_run, keys).decisions == {"erased": 1}
    assert [it["hash"] for it in records(before)] == [it["hash"] for it in records(after)[:4]]
    assert len(await events(stored, kind="erase")) == 1
    overlay = await stored.get(f"/v1/runs/{request_id}/overlay")
    assert overlay["explanations"]["d"] == "Took no: tier was [erased], not premium."
    assert (await stored.get(f"/v1/runs/{request_id}"))["erased"] is True


async def test_messages_and_templated_values_are_erased_too(product):
    compared = predicate("name", "eq", "{{ request.body.order }}")
    guard = node("util.guard", **{"not": {"not": {"any": [compared]}}}, message="{{ input.name }}")
    reply, trace = await product.run(flow("req -> g -> res", g=guard), PERSON)
    assert str(trace).count("Quill") == 4
    await erase(product, reply.request_id)
    said = await readings(product, reply.request_id)
    assert "Quill" not in str([said, await everything_stored(product.services)])


async def test_the_key_of_an_erased_run_starts_nothing_and_confirms_no_guess(product, backend):
    await product.publish(ORDER)
    await erase(product, (await product.call(PERSON, headers=KEY)).request_id)
    for body in (PERSON, order()):
        reply = await product.call(body, headers=KEY)
        assert (reply.status, reply.json["code"]) == (410, "erased")
    assert backend.names == ["plain"]


async def test_a_reset_does_not_bring_erased_data_back(stored, backend):
    reply, _ = await stored.run(ORDER, PERSON)
    await erase(stored, request_id := reply.request_id)
    release = backend.hold("plain")
    await reset(stored, request_id)
    await backend.receives("plain", 2)
    async with stored.http.get(f"/v1/runs/{request_id}/events") as stream:
        live = [
            await stored.trace(request_id),
            await stored.get(f"/v1/runs/{request_id}/nodes/req"),
        ]
        release.set()
        live.append(await stream.read())
    assert live[0]["status"] == "running"
    await archived(stored, request_id, 2)
    assert "Quill" not in str([live, await everything_stored(stored.services)])
    assert verified(await export(stored), await trusted(stored)).decisions == {"erased": 2}


async def test_an_erasure_during_an_export_raises_no_false_alarm(product, monkeypatch):
    monkeypatch.setattr(seal, "_BATCH_EVENTS", 1)
    reply, _ = await product.run(ORDER, PERSON)
    await archived(product, reply.request_id)
    pages = export_log(product.services.database, product.services.sealer)
    text = await anext(pages) + await anext(pages)
    await erase(product, reply.request_id)
    text += b"".join([page async for page in pages])
    assert verify(text.splitlines(), await trusted(product)).decisions == {"erased": 1}


async def test_only_a_run_that_has_ended_can_be_erased_or_exported(product, backend):
    backend.hold("slow")
    for request_id, status in [(await product.start(flow("req -> slow")), 409), ("unknown", 404)]:
        assert (await erase(product, request_id)).status == status
        reply = await product.send("GET", "/v1/audit/export", params={"request_id": request_id})
        assert reply.status == status
    assert [event["kind"] for event in await events(product)] == ["publish"]
