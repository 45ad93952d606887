"""Sub-flows, for-each and compensation, on Temporal and through the API."""

import pytest

from api.runs.reading import find_record
from dagdefs import limits
from tests.api.replies import problem
from tests.archive.runs import reset
from tests.flows import each, flow, node, post, transform, undone
from tests.servers.backend import Answer
from tests.waiting import until
from workflows.runs import RunNotFound

PAY = flow("req -> charge -> res", charge=post(args={"body": "{{ input }}"}))
CALLS_PAY = flow("req -> n -> res", n=node("flow.call", flow="pay"))
WAITS = flow("req -> w -> res", w=node("wait.signal"))


async def only_sub_run(product, request_id, node_id="n"):
    trace = await product.trace_when(request_id, lambda it: "sub_runs" in it.node(node_id))
    (sub_run,) = trace.node(node_id)["sub_runs"]

    async def has_started():
        return (await product.send("GET", f"/v1/runs/{sub_run}")).status == 200

    await until(has_started, "the sub-run")
    return sub_run


async def resume(product, request_id, **order):
    return await product.send("POST", f"/v1/runs/{request_id}/resume", json=order)


async def resumed(product, request_id, **order):
    reply = await resume(product, request_id, **order)
    assert reply.status == 202, reply.body
    return await product.ended(reply.json["request_id"])


@pytest.mark.parametrize("mode", ["standard", "express"])
async def test_a_sub_flow_is_a_run_of_its_own_that_names_its_parent(product, mode):
    await product.publish(PAY, "pay")
    definition = flow("req -> a -> n -> res", "req -> b", n=node("flow.call", flow="pay"))
    reply, trace = await product.run(definition | {"mode": mode})
    child = await product.trace(*trace.node("n")["sub_runs"])
    assert (reply.json, child["flow"], child.outcome("charge")) == ("charge", "pay", "ok")
    assert child["parent"] == {"request_id": reply.request_id, "node_id": "n", "key": "n"}


async def test_the_version_is_pinned_when_the_parent_starts(product, backend):
    await product.publish(flow("req -> res", res={"body": "old"}), "pay")
    release = backend.hold("a")
    first = await product.start(flow("req -> a -> n -> res", n=node("flow.call", flow="pay")))
    await product.publish(flow("req -> res", res={"body": "new"}), "pay")
    release.set()
    await product.ended(first)
    assert (await product.get(f"/v1/runs/{first}"))["result"] == "old"
    assert (await product.call(headers={"Idempotency-Key": "k"})).json == "new"


async def test_a_missing_flow_and_a_circle_are_refused_at_publish_and_at_rollback(product):
    async def refusal(method, path, body=None):
        reply = await product.send(method, f"/v1/flows/{path}", json=body)
        return reply.json["problems"][0]["code"]

    calls_example = flow("req -> n", n=node("flow.call", flow="example"))
    assert await refusal("PUT", "example", CALLS_PAY) == "unknown_flow"
    await product.publish(PAY, "pay")
    await product.publish(CALLS_PAY)
    assert await refusal("PUT", "pay", calls_example) == "recursive_flow"
    await product.publish(PAY)
    await product.publish(calls_example, "pay")
    assert await refusal("POST", "example/rollback") == "recursive_flow"
    await product.send("DELETE", "/v1/flows/example")
    assert problem(await product.call(name="pay")) == (409, "unknown_flow")


@pytest.mark.parametrize("how", ["cancel", "terminate"])
async def test_stopping_the_parent_stops_the_child(product, how):
    await product.publish(WAITS, "pay")
    parent = await product.start(CALLS_PAY)
    child = await only_sub_run(product, parent)
    await product.trace_when(child, lambda trace: trace.outcome("w") == "running")
    await getattr(product.handle(parent), how)()
    status = {"cancel": "cancelled", "terminate": "terminated"}[how]
    assert [(await product.ended(it))["status"] for it in (parent, child)] == [status, status]


async def test_a_reset_leaves_an_open_sub_flow_alone_and_a_resume_takes_its_result(
    product, backend
):
    await product.publish(PAY, "pay")
    release = backend.hold("charge")
    parent = await product.start(CALLS_PAY)
    await backend.receives("charge")
    await reset(product, parent)
    trace = await product.trace_when(parent, lambda trace: trace["status"] == "failed")
    assert trace.outcome("n") == "error/run_open"
    release.set()
    await product.ended(*trace.node("n")["sub_runs"])
    assert ((await resumed(product, parent))["status"], backend.names) == ("ok", ["charge"])


async def test_a_cancelled_run_whose_sub_run_is_lost_is_not_resumed(product, monkeypatch):
    await product.publish(WAITS, "pay")
    parent = await product.start(CALLS_PAY)
    child = await only_sub_run(product, parent)
    await product.handle(parent).cancel()
    await product.ended(parent)

    async def without_the_child(using, request_id, *parts, **options):
        if request_id == child:
            raise RunNotFound
        return await find_record(using, request_id, *parts, **options)

    monkeypatch.setattr("api.resumes.starting.find_record", without_the_child)
    assert problem(await resume(product, parent)) == (409, "sub_run_lost")


async def test_a_resume_goes_on_inside_the_sub_flow_and_may_move_it(product, backend):
    await product.publish(flow("req -> charge -> ship", charge=post(), ship=post()), "pay")
    backend.script("ship", Answer(status=401))
    reply, trace = await product.run(CALLS_PAY)
    assert problem(reply) == (502, "http_401")
    assert problem(await resume(product, *trace.node("n")["sub_runs"])) == (409, "sub_run")
    groups = (await product.get("/v1/triage/failures"))["groups"]
    assert [group["flow"] for group in groups] == ["example"]

    mended = flow("req -> charge -> ship", charge=post(), ship=post(args={"path": "/post"}))
    await product.publish(mended, "pay")
    again = await resumed(product, reply.request_id)
    assert (await resumed(product, again["request_id"], version=1))["status"] == "ok"
    assert backend.names == ["charge", "ship", "ship", "post"]
    assert len({it.headers["Idempotency-Key"] for it in backend.arrivals[1:]}) == 1


async def test_a_call_in_doubt_inside_a_sub_flow_is_settled_by_its_path(product, backend):
    await product.publish(PAY, "pay")
    backend.script("charge", Answer(status=504))
    reply, _ = await product.run(CALLS_PAY)
    assert (await resume(product, reply.request_id)).json["node_id"] == "n.charge"
    found = {"outcome": "happened", "reason": "The bank lists it.", "result": "ch_1"}
    trace = await resumed(product, reply.request_id, settlements={"n.charge": found})
    assert (await product.get(f"/v1/runs/{trace['request_id']}"))["result"] == "ch_1"
    assert backend.names == ["charge"]


async def test_a_resume_that_stops_before_its_sub_runs_forgets_none(product, backend):
    sending = each(post(), items=[1, 2], concurrency=1)
    backend.script("each", Answer(), Answer(status=401), Answer())
    reply, _ = await product.run(flow("req -> n", n=sending))
    later = flow("req -> n", "req -> t", n=sending, t=transform("{{ input.missing }}"))
    await product.publish(later)
    stopped = await resumed(product, reply.request_id, version=2)
    assert stopped.outcome("n") == "skipped/run_failed"
    assert (await resumed(product, stopped["request_id"], version=1))["status"] == "ok"
    assert [it.target for it in backend.arrivals] == ["/each/1", "/each/2", "/each/2"]


async def test_items_are_paged_across_batches_and_a_resume_sends_only_the_rest(product, backend):
    count = limits.BATCH_ITEMS + 3
    backend.script("each", *[Answer()] * (count - 2), Answer(status=401), Answer())
    call = each(concurrency=limits.BATCH_ITEMS)
    reply, trace = await product.run(
        flow("req -> n -> res", n=call, settings={"mode": "express"}), [*range(count)]
    )
    assert trace.node("n")["items"] == {"total": count, "ok": count - 1, "failed": 1}

    path = f"/v1/runs/{reply.request_id}/nodes/n/items"
    page = await product.get(path, start=limits.BATCH_ITEMS - 1, limit=2)
    assert [(it["index"], it["calls"][0]["args"]["path"]) for it in page["items"]] == [
        (499, "/each/499"),
        (500, "/each/500"),
    ]
    assert page["next_start"] == 501
    (failed,) = (await product.get(path, status="error"))["items"]
    assert failed["node"]["reason"] == "http_401"

    trace = await resumed(product, reply.request_id)
    assert (trace["status"], len(backend.arrivals)) == ("ok", count + 1)
    assert backend.arrivals[-1].target == f"/each/{failed['index']}"


async def test_a_compensated_run_shows_it_and_only_its_failed_undoing_resumes(product, backend):
    definition = flow(
        "req -> hold -> charge -> ship", hold=undone("/release"), charge=undone("/refund")
    )
    backend.script("ship", Answer(status=400))
    backend.script("refund", Answer(status=401), Answer())
    reply, trace = await product.run(definition)
    assert backend.names[3:] == ["refund", "release"]
    statuses = [trace.node(it)["compensation"]["status"] for it in ("hold", "charge")]
    assert (statuses, trace["compensation"]) == (["ok", "failed"], "failed")
    assert problem(await resume(product, reply.request_id)) == (409, "compensated")

    async def is_in_triage():
        groups = (await product.get("/v1/triage/failures"))["groups"]
        return "example:charge:undo" in [group["flow"] for group in groups]

    await until(is_in_triage, "the failed compensation in triage")
    undoing = await resumed(product, *trace.node("charge")["compensation"]["sub_runs"])
    assert (undoing["status"], backend.names[5:]) == ("ok", ["refund"])


async def test_a_terminated_run_undoes_nothing_until_its_resume_fails(product, backend):
    definition = flow("req -> hold -> ship", hold=undone("/release"))
    backend.hold("ship")
    first = await product.start(definition)
    await backend.receives("ship")
    await product.handle(first).terminate()
    backend.script("ship", Answer(status=400))
    assert (await resumed(product, first))["compensation"] == "ok"
    assert backend.names == ["hold", "ship", "ship", "release"]


@pytest.mark.parametrize("call", [undone("/undo"), post()], ids=["undoable", "plain"])
async def test_a_resume_that_fails_before_its_items_shows_what_it_left_undone(
    product, backend, call
):
    items = each(call | {"idempotent": True}, items=[1, 2], concurrency=1)
    backend.script("each", Answer(), Answer(status=503))
    items["call"]["retry"] = {"attempts": 2, "backoff_ms": 600_000}
    first = await product.start(flow("req -> n", n=items))
    batch = await only_sub_run(product, first)
    await product.trace_when(batch, lambda trace: trace.attempts("n[1]") == ["http_503"])
    await product.handle(first).terminate()
    await product.ended(batch)
    await product.publish(flow("req -> n", "req -> t", n=items, t=transform("{{ input.missing }}")))
    trace = await resumed(product, first, version=2)
    assert trace.get("compensation") == ("unknown" if "compensate" in call else None)


async def test_sub_runs_mask_what_their_parent_marks_and_are_erased_with_it(product):
    await product.publish(PAY, "pay")
    definition = flow(
        "req -> n",
        "req -> cards",
        n=node("flow.call", flow="pay"),
        cards=each(items=["{{ input.card }}"]),
        settings={"sensitive": ["request.body.card"]},
    )
    reply, trace = await product.run(definition, {"card": "4111-1111", "id": "c-1"})
    (child,) = trace.node("n")["sub_runs"]
    charge = f"/v1/runs/{child}/nodes/charge"
    assert (await product.get(charge))["calls"][0]["args"]["body"] == {
        "card": "[masked]",
        "id": "c-1",
    }
    items = await product.get(f"/v1/runs/{reply.request_id}/nodes/cards/items")
    assert items["items"]
    assert "4111" not in str(items["items"][0]["calls"])

    assert problem(await product.send("POST", f"/v1/runs/{child}/erase")) == (409, "sub_run")
    assert (await product.send("POST", f"/v1/runs/{reply.request_id}/erase")).status == 200
    for erased in (child, items["items"][0]["batch"]):
        assert (await product.get(f"/v1/runs/{erased}"))["erased"]


async def test_a_parent_does_not_export_what_its_sub_flow_masks_in_a_compensation(product, backend):
    backend.script("charge", Answer("token-4111"))
    marked = {"sensitive": ["nodes.charge"]}
    await product.publish(flow("req -> charge", charge=undone("/refund"), settings=marked), "pay")
    reply, _ = await product.run(CALLS_PAY)

    async def exported():
        bundle = (await product.send("GET", "/v1/audit/export")).body
        return bundle.count(b'"composite_trace"') == 2 and bundle

    assert reply.status == 200
    assert b"token-4111" not in await until(exported, "both runs in the archive")
