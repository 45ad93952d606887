"""Flows that end well, on a real Temporal server and a real backend."""

import json

from temporalio.api.enums.v1 import EventType

from tests.flows import decision, flow, node, other, post, transform
from tests.servers.backend import Answer

GOLD = decision("tier", "eq", "gold")


async def events(product, request_id, kind):
    history = await product.handle(request_id).fetch_history()
    wanted = EventType.Value(f"EVENT_TYPE_{kind}")
    return [event for event in history.events if event.event_type == wanted]


async def test_the_calls_of_a_layer_are_in_flight_together(product, backend, mode):
    releases = [backend.hold("a"), backend.hold("b")]
    request_id = await product.start(flow("req -> a -> m -> res", "req -> b -> m", settings=mode))
    await backend.receives("a")
    await backend.receives("b")
    for release in releases:
        release.set()
    await product.ended(request_id)
    assert (await product.get(f"/v1/runs/{request_id}"))["result"] == {"a": "a", "b": "b"}


async def test_a_call_waits_for_the_whole_layer_before_it(product, backend):
    release = backend.hold("slow")
    request_id = await product.start(flow("req -> a -> b", "req -> slow"))
    trace = await product.trace_when(request_id, lambda trace: trace.outcome("a") == "ok")
    assert (trace.outcome("slow"), trace.outcome("b")) == ("running", "pending")
    release.set()
    assert (await product.ended(request_id)).outcome("b") == "ok"


async def test_with_ready_dispatch_a_call_waits_only_for_its_inputs(product, backend):
    backend.hold("slow")
    definition = flow("req -> a -> b", "req -> slow", settings={"dispatch": "ready"})
    request_id = await product.start(definition)
    trace = await product.trace_when(request_id, lambda trace: trace.outcome("b") == "ok")
    assert trace.outcome("slow") == "running"


async def test_the_trace_says_which_way_a_decision_went_and_why(product, backend, mode):
    definition = flow("req -> d", "d.yes -> a -> m -> res", "d.no -> b -> m", d=GOLD, settings=mode)
    reply, trace = await product.run(definition, {"tier": "basic"})
    assert (reply.status, reply.json, backend.names) == (200, {"b": "b"}, ["b"])
    assert (trace["status"], trace["branch_taken"]) == ("ok", {"d": "no"})
    assert trace.node("d")["evidence"] == {
        "data_source": "request_body",
        "field_path": "tier",
        "found": "basic",
        "operator": "eq",
        "value": "gold",
    }
    assert trace.node("a") == {
        "node_id": "a",
        "type": "slot",
        "layer": 2,
        "status": "skipped",
        "reason": "branch_not_taken",
        "caused_by": "d",
        "adapter": "Backend",
    }


async def test_each_call_is_an_activity_named_after_its_node(product, backend):
    backend.script("crm", Answer(status=503))
    definition = flow("req -> crm -> t -> res", crm={"fallback": [other("/cache")]}, t=transform(1))
    reply, _ = await product.run(definition)
    scheduled = await events(product, reply.request_id, "ACTIVITY_TASK_SCHEDULED")
    assert [
        (it.activity_task_scheduled_event_attributes.activity_id, it.user_metadata.summary.data)
        for it in scheduled
    ] == [("crm", b'"crm (Backend)"'), ("crm#2", b'"crm (fallback 1, Backend)"')]


async def test_decisions_and_transforms_cost_no_activity_and_one_task(product):
    paths = [f"t{n} -> d{n}.yes -> t{n + 1}" for n in range(100)]
    described = {f"d{n}": GOLD for n in range(100)} | {f"t{n}": transform(n) for n in range(101)}
    reply, _ = await product.run(
        flow("req -> t0", *paths, "t100 -> res", **described), {"tier": "gold"}
    )
    assert reply.json == 100
    assert await events(product, reply.request_id, "ACTIVITY_TASK_SCHEDULED") == []
    assert len(await events(product, reply.request_id, "WORKFLOW_TASK_COMPLETED")) == 1


async def test_express_runs_reads_locally_and_writes_as_activities(product):
    definition = flow("req -> a -> pay -> b -> res", pay=post(), settings={"mode": "express"})
    reply, trace = await product.run(definition)
    scheduled = await events(product, reply.request_id, "ACTIVITY_TASK_SCHEDULED")
    assert [it.activity_task_scheduled_event_attributes.activity_id for it in scheduled] == ["pay"]
    assert [trace.attempts(name) for name in ("a", "pay", "b")] == [[None]] * 3


async def test_a_dependency_hands_its_result_over(product, backend, mode):
    backend.script("quote", Answer({"total": 7}))
    await product.run(flow("req -> quote ~use_result~> pay -> res", pay=post(), settings=mode))
    assert backend.seen("pay")[0].body == {"quote": {"total": 7}}


async def test_run_data_stays_data_in_a_url_and_a_body(product, backend, mode):
    text = 'x/../y?a=1&b=2#"{{ input.text }}'
    args = {
        "path": "/a/{{ input.text }}",
        "query": {"q": "{{ input.text }}"},
        "body": "{{ input }}",
    }
    await product.run(flow("req -> a", a=post(args=args), settings=mode), {"text": text})
    [arrival] = backend.arrivals
    assert arrival.target.partition("?")[0].count("/") == 2
    assert (arrival.query, arrival.body) == ({"q": text}, {"text": text})


async def test_large_integers_and_the_order_of_keys_survive_temporal(product, backend, mode):
    value = {"z": 2**80 + 1, "a": [0.1, None, "é😀"]}
    backend.script("a", Answer(value))
    reply, _ = await product.run(flow("req -> a -> res", settings=mode))
    assert list(reply.json.items()) == list(value.items())


async def test_a_race_goes_on_with_its_winner_and_cancels_the_losing_read(product, backend):
    backend.hold("slow")
    definition = flow("req -> a -> r -> res", "req -> slow -> r", r=node("router.race"))
    reply, trace = await product.run(definition)
    assert (reply.json, trace.outcome("slow")) == ("a", "cancelled/race_lost")
    assert trace.attempts("slow") == ["cancelled"]


async def test_a_write_that_loses_a_race_finishes_and_is_recorded(product, backend):
    win, finish = backend.hold("a"), backend.hold("pay")
    paths = "req -> a -> r -> res", "req -> pay -> r"
    request_id = await product.start(flow(*paths, r=node("router.race"), pay=post()))
    await backend.receives("pay")
    win.set()
    await product.trace_when(request_id, lambda trace: trace.outcome("res") == "ok")
    finish.set()
    trace = await product.ended(request_id)
    assert (trace["status"], trace.outcome("pay")) == ("ok", "ok")


async def test_a_delay_is_a_timer_that_holds_no_other_branch_back(product):
    paths = "req -> brief -> a -> b", "req -> long -> c"
    delays = {"brief": node("util.delay", ms=150), "long": node("util.delay", ms=3_600_000)}
    request_id = await product.start(flow(*paths, **delays))
    trace = await product.trace_when(request_id, lambda trace: trace.outcome("b") == "ok")
    assert trace.node("brief")["duration_ms"] >= 149
    assert (trace.outcome("long"), trace.outcome("c")) == ("running", "pending")


async def test_a_log_node_writes_to_the_log_and_the_trace(product, caplog):
    caplog.set_level("INFO")
    definition = flow("req -> log", log=node("util.log", message="saw {{ input }}"))
    _, trace = await product.run(definition, "two\nlines")
    assert trace.node("log")["message"] == "saw two\nlines"
    assert r"log logs 'saw two\nlines'" in caplog.text


async def test_only_the_headers_that_a_flow_names_enter_its_history(product):
    definition = flow("req -> res", res={"body": '{{ request.headers."X-Tier" }}'})
    headers = {"x-tier": "gold", "Authorization": "Bearer hunter2", "X-Other": "unread"}
    reply, _ = await product.run(definition, headers=headers)
    history = await product.handle(reply.request_id).fetch_history()
    recorded = b"".join(event.SerializeToString() for event in history.events)
    assert reply.json == "gold"
    assert b"hunter2" not in recorded
    assert b"unread" not in recorded


async def test_a_publish_does_not_touch_a_run_in_flight(product, backend):
    release = backend.hold("a")
    request_id = await product.start(flow("req -> a -> res", res={"body": "old"}))
    await product.publish(flow("req -> res", res={"body": "new"}))
    release.set()
    assert (await product.ended(request_id))["version"] == 1
    assert (await product.get(f"/v1/runs/{request_id}"))["result"] == "old"


async def test_a_business_key_may_come_from_a_result(product, backend, mode):
    backend.script("a", Answer({"number": 17}))
    settings = mode | {"business_key": "order-{{ nodes.a.number }}"}
    reply, trace = await product.run(flow("req -> a -> res", settings=settings))
    described = await product.handle(reply.request_id).describe()
    assert trace["business_key"] == "order-17"
    assert described.search_attributes["BusinessKey"] == ["order-17"]


async def test_express_makes_a_layers_reads_in_one_local_activity(product, backend):
    backend.script("b", Answer(status=500))
    paths = "req -> a -> m -> res", "req -> b -> m", "req -> c -> m"
    definition = flow(*paths, b={"fallback": [other("/cache")]}, settings={"mode": "express"})
    reply, trace = await product.run(definition)
    markers = await events(product, reply.request_id, "MARKER_RECORDED")
    assert [json.loads(marker.user_metadata.summary.data) for marker in markers] == [
        "a (Backend), b (Backend), c (Backend)",
        "b (fallback 1, Backend)",
    ]
    assert [trace.attempts(name) for name in "abc"] == [[None], ["http_500", None], [None]]


async def test_a_call_in_flight_shows_its_input(product, backend):
    backend.hold("b")
    request_id = await product.start(flow("req -> a -> b", "req -> b", a={"name": "first"}), 7)
    await backend.receives("b")
    detail = await product.get(f"/v1/runs/{request_id}/nodes/b")
    assert (detail["node"]["status"], detail["input"]) == ("running", {"first": "a", "req": 7})
