import asyncio
from unittest.mock import patch

from tests.archive.runs import archived, events, everything_stored, listed, readings, reset
from tests.audit.exports import export, records, trusted, verified
from tests.flows import decision, flow, node, post, predicate
from tests.resuming.incident import CHECKOUT, failed_orders, finished, groups, resume
from tests.servers.backend import Answer
from tests.workflows.test_replay import replay
from workflows.runs import TemporalUnavailable

PAID = {"outcome": "happened", "reason": "The bank lists it.", "result": {"id": "ch_81"}}


async def test_a_resume_issued_many_times_at_once_is_one_run_linked_everywhere(stored, backend):
    [old] = await failed_orders(stored, backend)
    assert (await resume(stored, old, dry_run=True)).json["reused"] == ["req", "charge"]
    assert await events(stored, kind="resume") == []

    replies = await asyncio.gather(*(resume(stored, old) for _ in range(6)))
    assert sorted(reply.status for reply in replies) == [200] * 5 + [202]
    [new] = {reply.json["request_id"] for reply in replies}
    trace = await stored.ended(new)
    assert (trace["status"], trace["resumed_from"]) == ("ok", old)
    assert [node["node_id"] for node in trace["nodes"] if node.get("reused")] == ["req", "charge"]
    assert backend.names == ["charge", "ship", "ship"]
    assert len({it.headers["Idempotency-Key"] for it in backend.seen("ship")}) == 1

    assert (await stored.trace(old))["resumed_by"] == new
    assert (await stored.get(f"/v1/runs/{old}"))["resumed_by"] == new
    links = [(run.get("resumed_from"), run.get("resumed_by")) for run in await listed(stored)]
    assert links == [(old, None), (None, new)]
    [event] = await events(stored, kind="resume")
    assert (event["actor"], event["request_id"]) == ("local", old)
    assert event["detail"] == {"resumed_by": new, "to_version": 1}
    await replay(await stored.handle(new).fetch_history())


async def test_a_terminated_write_is_settled_with_a_reason_and_not_sent_again(product, backend):
    backend.hold("charge")
    definition = flow(
        "req -> charge -> ship -> res", charge=post(), ship=post(args={"body": "{{ input }}"})
    )
    old = await product.start(definition)
    await backend.receives("charge")
    assert (await resume(product, old)).json["code"] == "run_open"
    await product.handle(old).terminate()

    refusal = await resume(product, old)
    assert (refusal.status, refusal.json["code"]) == (409, "needs_settling")
    assert refusal.json["node_id"] == "charge"
    trace = await finished(product, old, settlements={"charge": PAID})
    assert (trace["status"], trace.node("charge")["settled"]) == ("ok", True)
    assert (backend.names, backend.seen("ship")[0].body) == (["charge", "ship"], {"id": "ch_81"})
    [event] = await events(product, kind="resume")
    told = {"outcome": "happened", "reason": "The bank lists it."}
    assert event["detail"]["settlements"] == {"charge": told}


async def test_a_cancelled_run_moves_to_a_mended_version_unless_that_changes_its_past(
    product, backend
):
    def version(ms, **charge):
        wait = node("util.delay", ms=ms)
        return flow("req -> charge -> wait -> ship -> res", charge=post(**charge), wait=wait)

    old = await product.start(version(3_600_000))
    await product.trace_when(old, lambda trace: trace.outcome("wait") == "running")
    await product.send("POST", f"/v1/runs/{old}/cancel")
    await product.ended(old)
    await product.publish(version(1, timeout_ms=9000))
    await product.publish(version(1) | {"input_schema": {"type": "object"}})
    await product.publish(version(1))

    changed, unfit, missing = [(await resume(product, old, version=n)).json for n in (2, 3, 9)]
    assert (changed["code"], changed["node_id"]) == ("incompatible_version", "charge")
    assert (unfit["code"], missing["code"]) == ("incompatible_version", "not_found")
    trace = await finished(product, old, version=4)
    assert (trace["status"], trace["version"], backend.names) == ("ok", 4, ["charge", "ship"])


async def test_a_resume_that_an_outage_cut_short_is_completed_on_its_first_terms(product, backend):
    backend.script("charge", Answer(status=504))
    reply, _ = await product.run(CHECKOUT, {"order": 1})
    with patch.object(product.services.runs, "start", side_effect=TemporalUnavailable):
        assert (await resume(product, reply.request_id, settlements={"charge": PAID})).status == 503
    assert len(await groups(product)) == 1

    again = await resume(product, reply.request_id)
    assert (await product.ended(again.json["request_id"]))["status"] == "ok"
    assert (backend.names, await groups(product)) == (["charge", "ship"], [])


async def test_a_large_result_and_a_dropped_branch_survive_a_chain_of_resumes(product, backend):
    definition = flow(
        "req -> charge -> m -> ship -> res",
        "req -> only -> gift -> m",
        only=node("router.filter", **predicate("gift", "present")),
        ship=post(args={"body": "{{ input }}"}),
        settings={"mode": "express"},
    )
    backend.script("charge", Answer({"z": "x" * 3_000_000, "a": 10**30}))
    [first] = await failed_orders(product, backend, definition=definition)
    backend.script("ship", Answer(status=401), Answer())
    second = await finished(product, first)
    third = await finished(product, second["request_id"])
    assert (third["status"], third["first_request_id"]) == ("ok", first)
    assert backend.names == ["charge", "ship", "ship", "ship"]
    sent = {(it.headers["Idempotency-Key"], repr(it.body)) for it in backend.seen("ship")}
    assert len(sent) == 1


async def test_a_resumed_run_is_masked_verified_and_erased_with_the_one_before(product, backend):
    card = "4242-5555-6666-7777"
    sends_card = {"body": "{{ request.body.card }}"}
    definition = flow(
        "req -> charge -> d",
        "d.yes -> ship -> res",
        charge=post(args=sends_card),
        d=decision("card", "present"),
        ship=post(args=sends_card),
        settings={"sensitive": ["request.body.card"]},
    )
    backend.script("charge", Answer({"echoed": card}))
    [old] = await failed_orders(product, backend, definition=definition, card=card)
    await export(product)  # So that the resume reads the archive.
    new = (await finished(product, old))["request_id"]
    assert backend.seen("ship")[1].body == card
    assert card.encode() not in b"".join((await readings(product, new)).values())

    lines = await export(product)
    assert card not in repr(lines)
    assert len(records(lines, "run")) == 2
    verified(lines, await trusted(product))

    assert (await product.send("POST", f"/v1/runs/{old}/erase")).status == 200
    assert card not in await everything_stored(product.services)
    assert (await resume(product, new)).status == 410
    verified(await export(product), await trusted(product))


async def test_a_run_that_a_reset_took_up_is_not_resumed_however_slow_temporal_is(
    product, backend, monkeypatch
):
    [old] = await failed_orders(product, backend)
    await archived(product, old)
    backend.hold("charge")
    await reset(product, old)
    monkeypatch.setattr("api.runs.reading._RESET_CHECK_S", 0)
    assert (await resume(product, old)).json["code"] == "run_open"
