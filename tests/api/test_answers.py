"""The status, headers and body that a run's caller receives."""

import asyncio

import pytest

from tests.api.replies import AT_ONCE, answering, problem
from tests.flows import decision, flow, node, post, predicate, transform
from tests.servers.backend import Answer
from tests.servers.ports import free_port
from tracewalk.dev.ports import LOOPBACK, claim

NEVER = decision("go", "present")
SECRET = "table users is locked"


@pytest.fixture
def adapters(backend):
    with claim(free_port(), "") as listener:
        closed = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    return {
        "Backend": {"kind": "http", "base_url": backend.url},
        "Closed": {"kind": "http", "base_url": closed},
    }


async def test_a_flow_sets_its_own_status_and_headers(product):
    headers = {"Location": "/orders/{{ input.id }}", "X-City": "{{ input.city }}"}
    definition = answering({"ok": True}, status=201, headers=headers)
    reply, _ = await product.run(definition, {"id": 7, "city": "Köln\t東京"})
    assert (reply.status, reply.json) == (201, {"ok": True})
    assert (reply.headers["Location"], reply.headers["X-City"]) == ("/orders/7", "Köln\t東京")


async def test_a_flows_own_error_status_is_an_answer_and_not_a_failure(product):
    reply, _ = await product.run(answering({"sorry": 1}, status=404))
    assert (reply.status, reply.json, reply.headers["X-Run-Status"]) == (404, {"sorry": 1}, "ok")


async def test_data_cannot_add_a_header(product):
    definition = answering(1, headers={"X-Name": "{{ input }}"})
    reply, _ = await product.run(definition, "a\r\nSet-Cookie: b=c")
    assert problem(reply) == (422, "template_error")
    assert "Set-Cookie" not in reply.headers


async def test_text_with_a_type_of_its_own_is_sent_as_it_is_and_cannot_run_scripts(product):
    reply, _ = await product.run(answering("<b>é</b>", headers={"content-type": "text/html"}))
    assert (reply.body.decode(), reply.headers.getall("Content-Type")) == (
        "<b>é</b>",
        ["text/html"],
    )
    assert reply.headers["Content-Security-Policy"] == "sandbox"


@pytest.mark.parametrize(
    "definition", [flow("req -> d", "d.yes -> res", d=NEVER), answering("unsent", status=204)]
)
async def test_no_answer_is_a_204(product, definition):
    reply, _ = await product.run(definition, {})
    assert (reply.status, reply.body, reply.headers["X-Run-Status"]) == (204, b"", "ok")


async def test_skipped_required_slots_give_a_206_that_names_them(product):
    definition = flow(
        "req -> d",
        "d.yes -> a -> b -> m -> res",
        "req -> c -> m",
        d=NEVER,
        a={"required": True},
        b={"required": True, "name": "größe, netto"},
    )
    reply, _ = await product.run(definition, {})
    assert (reply.status, reply.json, reply.headers["X-Run-Status"]) == (206, {"c": "c"}, "partial")
    assert reply.headers["X-Skipped-Slots"] == "a,gr%C3%B6%C3%9Fe%2C%20netto"


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"args": {"path": "/slow"}, "timeout_ms": 50}, 504, "timeout"),
        ({"args": {"path": "/broken"}}, 502, "http_500"),
        ({"args": {"path": "/missing"}}, 502, "http_404"),
        ({"adapter": "Closed"}, 502, "connection_error"),
        ({"args": {"path": "/garbled"}}, 502, "invalid_response"),
        (post(args={"path": "/gateway"}), 502, "outcome_unknown"),
        (node("util.guard", **predicate("n", "eq", 2)), 422, "guard_failed"),
        (transform("{{ input.nothing }}"), 422, "context_miss"),
        ({"args": {"path": "/{{ input.nothing }}"}}, 422, "context_miss"),
        (node("router.filter", **predicate("word", "gt", 1)), 422, "not_comparable"),
        (node("merge", strategy="concat"), 422, "type_mismatch"),
        ({"args": {"path": "/x/{{ input.word }}"}}, 422, "template_error"),
    ],
)
async def test_a_failure_names_its_node_and_hides_the_backend(
    product, backend, fields, status, code
):
    backend.hold("slow")
    backend.script("garbled", Answer([SECRET, float("nan")]))
    for name, answered in {"broken": 500, "missing": 404, "gateway": 502}.items():
        backend.script(name, Answer(SECRET, answered, {"X-Cause": SECRET}))
    reply, trace = await product.run(flow("req -> a -> res", a=fields), {"n": 1, "word": ".."})
    assert problem(reply) == (status, code)
    assert (reply.json["node_id"], reply.json["request_id"]) == ("a", reply.request_id)
    assert reply.headers["X-Run-Status"] == "failed"
    told = f"{reply.body} {reply.headers} {trace}"
    assert SECRET not in told
    assert LOOPBACK not in told


async def test_a_race_that_every_call_loses_is_a_backends_fault(product, backend):
    for name in "ab":
        backend.script(name, Answer(status=500))
    definition = flow("req -> a -> r -> res", "req -> b -> r", r=node("router.race"))
    assert problem((await product.run(definition))[0]) == (502, "http_500")


async def test_a_flow_that_runs_out_of_time_is_a_504(product, backend):
    backend.hold("a")
    reply, _ = await product.run(flow("req -> a -> res", settings={"timeout_ms": 200}))
    assert (problem(reply), reply.headers["X-Run-Status"]) == ((504, "timeout"), "timed_out")


@pytest.mark.parametrize(("verb", "code"), [("cancel", "cancelled"), ("terminate", "terminated")])
async def test_a_waiting_caller_hears_that_its_run_was_stopped(product, verb, code):
    await product.publish(flow("req -> nap -> res", nap=node("util.delay", ms=600_000)))
    key = {"Idempotency-Key": "k"}
    request_id = (await product.call(headers=key | AT_ONCE)).request_id
    caller = asyncio.create_task(product.call(headers=key))
    await getattr(product.handle(request_id), verb)()
    reply = await caller
    assert (problem(reply), reply.headers["X-Run-Status"]) == ((409, code), code)
