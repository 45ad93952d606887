"""Each way in which Temporal itself can hang or lose a run, and how a flow gets past it."""

import json
import time

import pytest

from dagdefs import limits
from dagdefs.nodes.contract import Node, Result
from dagdefs.registry import REGISTRY
from tests.flows import flow, node, post, transform
from tests.servers.backend import Answer

OVER_2_MIB = "x" * (3 * limits.MIB)


async def history_bytes(product, request_id):
    history = await product.handle(request_id).fetch_history()
    return sum(event.ByteSize() for event in history.events)


def fan_out(width, settings=None, **slot):
    names = [f"c{n}" for n in range(width)]
    paths = [f"req -> {name} -> m" for name in names]
    length = {"body": "{{ length(input) }}"}
    return flow(*paths, "m -> res", settings=settings, res=length, **dict.fromkeys(names, slot))


async def test_a_writes_large_result_is_carried_and_the_write_is_not_repeated(product, backend):
    backend.script("pay", Answer(OVER_2_MIB))
    reply, _ = await product.run(flow("req -> pay -> res", pay=post()))
    assert (reply.json, backend.names) == (OVER_2_MIB, ["pay"])
    assert await history_bytes(product, reply.request_id) < 20_000


async def test_a_large_request_call_result_and_answer_all_get_through(product, backend, mode):
    body = "y" * (16 * limits.MIB)
    backend.script("read", Answer(OVER_2_MIB))
    put = {"args": {"method": "PUT", "body": "{{ request.body }}"}}
    answer = {"body": ["{{ nodes.read }}"]}
    reply, _ = await product.run(
        flow("req -> read -> put -> res", put=put, res=answer, settings=mode), body
    )
    assert (reply.json, backend.seen("put")[0].body) == ([OVER_2_MIB], body)


async def test_a_plan_may_be_larger_than_a_payload(product):
    reply, trace = await product.run(flow("req -> t -> res", t=transform(OVER_2_MIB)))
    assert (reply.json, trace.outcome("t")) == (OVER_2_MIB, "ok")
    assert await history_bytes(product, reply.request_id) < 20_000


async def test_a_failure_with_large_evidence_is_recorded(product):
    guard = node("util.guard", operator="eq", value="small", message="{{ input }}")
    reply, trace = await product.run(flow("req -> g", g=guard), OVER_2_MIB)
    assert (reply.status, len(reply.json["detail"])) == (422, limits.MESSAGE_CHARS)
    assert trace.node("g")["evidence"]["found"] == OVER_2_MIB


async def test_a_call_receives_only_the_data_that_it_names(product):
    definition = flow("req -> a", a={"args": {"query": {"id": "{{ input.id }}"}}})
    reply, _ = await product.run(definition, {"id": 7, "note": "not for a"})
    history = await product.handle(reply.request_id).fetch_history()
    [scheduled] = [
        it for it in history.events if it.HasField("activity_task_scheduled_event_attributes")
    ]
    assert b"not for a" not in scheduled.SerializeToString()


async def test_a_value_that_is_only_passed_on_is_stored_once(product):
    paths = [f"log{n} -> log{n + 1}" for n in range(50)]
    logs = {f"log{n}": node("util.log", message="here") for n in range(51)}
    reply, _ = await product.run(flow("req -> log0", *paths, **logs), "z" * 100_000)
    assert await history_bytes(product, reply.request_id) < 150_000
    assert not (product.settings.data_dir / "blobs").exists()
    assert (await product.get(f"/v1/runs/{reply.request_id}/nodes/log50"))[
        "output"
    ] == "z" * 100_000


async def test_a_layer_may_send_more_than_one_task_can_hold(product, backend):
    definition = fan_out(60, args={"method": "PUT", "body": "{{ input }}"})
    reply, _ = await product.run(definition, "x" * 100_000)
    assert (reply.json, len(backend.arrivals)) == (60, 60)


async def test_local_results_may_add_up_to_more_than_one_task_can_hold(product, backend):
    backend.script("same", Answer("x" * 30_000))
    definition = fan_out(200, {"mode": "express"}, args={"path": "/same"})
    reply, _ = await product.run(definition)
    assert (reply.json, len(backend.arrivals)) == (200, 200)


async def test_a_wide_layer_never_has_more_activities_pending_than_the_limit(
    product, backend, monkeypatch
):
    assert limits.PARALLEL_CALLS < 2000
    monkeypatch.setattr(limits, "PARALLEL_CALLS", 10)
    release = backend.hold("same")
    request_id = await product.start(fan_out(35, args={"path": "/same"}))
    await backend.receives("same", 10)
    described = await product.handle(request_id).describe()
    assert len(described.raw_description.pending_activities) == 10
    release.set()
    assert (await product.ended(request_id))["status"] == "ok"
    assert len(backend.arrivals) == 35


async def test_a_flood_of_results_does_not_fail_the_task_that_it_arrives_during(product):
    reply, _ = await product.run(fan_out(1200, args={"path": "/same"}))
    history = await product.handle(reply.request_id).fetch_history()
    assert reply.json == 1200
    assert not any(it.HasField("workflow_task_failed_event_attributes") for it in history.events)


@pytest.mark.parametrize(("limit", "value"), [("HISTORY_EVENTS", 40), ("HISTORY_BYTES", 15_000)])
async def test_a_run_fails_in_good_order_before_its_history_is_full(
    product, backend, monkeypatch, limit, value
):
    monkeypatch.setattr(limits, limit, value)
    reply, trace = await product.run(flow(" -> ".join(["req", *(f"c{n}" for n in range(30))])))
    assert (reply.json["code"], trace["status"]) == ("too_large", "failed")
    assert "history" in reply.json["detail"]
    assert (trace.outcome("c0"), trace.outcome("c29")) == ("ok", "skipped/run_failed")


async def test_heavy_work_is_spread_over_several_tasks(product):
    names = [f"t{n}" for n in range(6)]
    heavy = dict.fromkeys(names, transform("{{ length(request.body[?@ > `0`]) }}"))
    reply, _ = await product.run(flow(" -> ".join(["req", *names, "res"]), **heavy), [1] * 40_000)
    history = await product.handle(reply.request_id).fetch_history()
    assert reply.json == 40_000
    assert sum(it.HasField("workflow_task_completed_event_attributes") for it in history.events) > 1


class Misbehaving(Node):
    type_name = "test.misbehaving"

    how: str

    def run(self, scope):
        if self.how == "slow":
            time.sleep(2.2)
        return Result({"raises": lambda: 1 / 0, "not_json": set, "slow": str}[self.how]())


@pytest.fixture
def misbehaving(monkeypatch):
    monkeypatch.setitem(REGISTRY._types, Misbehaving.type_name, Misbehaving)
    return lambda how: flow("req -> x -> res", x=node(Misbehaving.type_name, how=how))


@pytest.mark.parametrize("how", ["raises", "not_json"])
async def test_a_fault_in_a_nodes_code_fails_that_node(product, misbehaving, how):
    reply, trace = await product.run(misbehaving(how))
    assert (reply.status, trace.outcome("x")) == (500, "error/internal_error")


async def test_a_node_that_works_past_the_sdks_two_seconds_still_finishes(product, misbehaving):
    reply, _ = await product.run(misbehaving("slow"))
    assert (reply.status, reply.json) == (200, "")


async def test_a_worker_that_lacks_a_node_type_fails_the_run(product, misbehaving, monkeypatch):
    await product.publish(misbehaving("never loaded"))
    monkeypatch.delitem(REGISTRY._types, Misbehaving.type_name)
    reply = await product.call()
    assert (reply.status, reply.headers["X-Run-Status"]) == (500, "failed")


async def test_a_value_nested_to_the_limit_goes_through_a_whole_run(product, backend, mode):
    deep = json.loads("[" * 100 + "]" * 100)
    backend.script("a", Answer(deep))
    put = {"args": {"method": "PUT", "body": "{{ input }}"}}
    definition = flow(
        "req -> a -> t -> put", "t -> res", t=transform(["{{ input }}"]), put=put, settings=mode
    )
    reply, _ = await product.run(definition, deep)
    assert (reply.json, backend.seen("put")[0].body) == ([deep], [deep])
