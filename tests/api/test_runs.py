"""Reading, following and cancelling one run."""

from urllib.parse import quote

import pytest

from tests.api.replies import ECHO, answering, next_event, problem
from tests.flows import decision, flow, node
from tests.servers.backend import Answer

NAP = flow("req -> nap -> a -> res", nap=node("util.delay", ms=600_000))
BRANCH = flow(
    "req -> d",
    "d.yes -> perks -> res",
    "d.no -> offer -> res",
    d=decision("tier", "eq", "gold"),
    offer={"args": {"query": {"tier": "{{ request.body.tier }}"}}},
)


async def test_a_finished_run_has_its_result(product):
    reply, _ = await product.run(answering({"n": 10**30}, status=201, headers={"X-A": "b"}))
    run = await product.get(f"/v1/runs/{reply.request_id}")
    assert (run["flow"], run["version"], run["status"]) == ("example", 1, "ok")
    assert (run["result"], run["response_status"]) == ({"n": 10**30}, 201)
    assert run["response_headers"] == {"X-A": "b"}


async def test_a_failed_run_has_its_error(product, backend):
    backend.script("a", Answer(status=503))
    reply, _ = await product.run(flow("req -> a -> res"))
    run = await product.get(f"/v1/runs/{reply.request_id}")
    assert (run["status"], run["result"]) == ("failed", None)
    assert (run["error"]["code"], run["error"]["node_id"]) == ("http_503", "a")


async def test_an_overlay_keeps_the_graph_that_ran_and_explains_it(product):
    reply, trace = await product.run(BRANCH, {"tier": "basic"})
    await product.publish(ECHO)
    await product.send("DELETE", "/v1/flows/example")
    overlay = await product.get(f"/v1/runs/{reply.request_id}/overlay")
    assert (overlay["trace"], overlay["definition"]["nodes"]) == (trace, BRANCH["nodes"])
    assert "tier was basic" in overlay["explanations"]["perks"]


async def test_a_node_shows_what_it_took_sent_and_gave(product):
    reply, trace = await product.run(BRANCH, {"tier": "basic"})
    nodes = f"/v1/runs/{reply.request_id}/nodes"
    offer, perks = await product.get(f"{nodes}/offer"), await product.get(f"{nodes}/perks")
    assert offer["node"] == trace.node("offer")
    assert (offer["input"], offer["output"]) == ({"tier": "basic"}, "offer")
    assert [call["args"]["query"] for call in offer["calls"]] == [{"tier": ["basic"]}]
    assert (perks["output"], perks["calls"]) == (None, [])
    assert problem(await product.send("GET", f"{nodes}/ghost")) == (404, "not_found")


@pytest.mark.parametrize("request_id", ["ghost", "' OR 1", "注" * 200])
async def test_an_unknown_run_is_not_found(product, request_id):
    run = f"/v1/runs/{quote(request_id)}"
    for part in ("", "/trace", "/overlay", "/events", "/nodes/a"):
        assert problem(await product.send("GET", run + part)) == (404, "not_found")
    assert problem(await product.send("POST", f"{run}/cancel")) == (404, "not_found")


async def test_another_teams_workflow_cannot_be_read_or_cancelled(product):
    queue = product.settings.task_queue
    theirs = await product.services.runs.client.start_workflow("Payroll", id=queue, task_queue="hr")
    assert (await product.send("GET", f"/v1/runs/{theirs.id}")).status == 404
    assert (await product.send("POST", f"/v1/runs/{theirs.id}/cancel")).status == 404
    await theirs.terminate()


async def test_a_cancel_stops_the_run_and_may_be_repeated(product, backend):
    request_id = await product.start(NAP)
    assert (await product.send("POST", f"/v1/runs/{request_id}/cancel")).status == 202
    assert ((await product.ended(request_id))["status"], backend.names) == ("cancelled", [])
    again = await product.send("POST", f"/v1/runs/{request_id}/cancel")
    assert (again.status, again.json["status"]) == (202, "cancelled")


async def test_a_run_that_has_ended_cannot_be_cancelled(product):
    reply, _ = await product.run(ECHO)
    refused = await product.send("POST", f"/v1/runs/{reply.request_id}/cancel")
    assert problem(refused) == (409, "run_ended")


async def test_events_arrive_as_they_happen_and_add_up_to_the_trace(product, backend):
    first, second = backend.hold("a"), backend.hold("b")
    request_id = await product.start(flow("req -> a -> b -> res"))
    async with product.http.get(f"/v1/runs/{request_id}/events") as stream:
        name, trace = await next_event(stream)
        assert (stream.content_type, name) == ("text/event-stream", "trace")
        nodes = {node["node_id"]: node for node in trace["nodes"]}
        first.set()
        while (event := await next_event(stream))[0] == "change":
            assert all(nodes[node["node_id"]] != node for node in event[1]["nodes"])
            nodes |= {node["node_id"]: node for node in event[1]["nodes"]}
            if nodes["b"]["status"] == "running":
                second.set()
        assert (event, await next_event(stream)) == (("end", {"status": "ok"}), None)
    assert list(nodes.values()) == (await product.trace(request_id))["nodes"]


async def test_the_events_of_a_finished_run_are_its_trace_and_the_end(product):
    reply, trace = await product.run(ECHO)
    async with product.http.get(f"/v1/runs/{reply.request_id}/events") as stream:
        events = [await next_event(stream) for _ in range(3)]
    assert events == [("trace", trace), ("end", {"status": "ok"}), None]
