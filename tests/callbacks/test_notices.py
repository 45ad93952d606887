"""Which runs call back, and what they say."""

import base64
import hmac
import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from api.access.webhooks import SCHEMES, Webhook
from api.archive.housekeeping import tidy
from api.archive.writing import write_sightings
from tests.api.replies import ECHO, problem
from tests.archive.runs import archived, events, everything_stored, reset
from tests.callbacks.receiving import (
    CALLBACK,
    CALLING_BACK,
    KEY,
    OTHER_KEY,
    callbacks_when,
    notices,
    secret,
)
from tests.flows import flow, node
from tests.servers.backend import Answer
from tests.servers.guarded import guarded_product

NAP = flow("req -> nap -> res", nap=node("util.delay", ms=3_600_000), settings=CALLBACK)


@pytest.mark.parametrize("sending", [{"secrets": ["${SHOP_SECRET}", secret(OTHER_KEY)]}])
async def test_a_callback_is_signed_with_each_secret_and_none_is_stored(
    product, backend, monkeypatch
):
    monkeypatch.setenv("SHOP_SECRET", secret(KEY) + "\n")
    request_id = await product.start(CALLING_BACK, {"name": "Zoë", "n": 2**70})
    [callback] = await callbacks_when(product, "delivered")
    [arrival] = backend.seen("done")
    notice, headers = arrival.body, arrival.headers
    assert (arrival.method, notice["request_id"], notice["status"]) == ("POST", request_id, "ok")
    assert (notice["result"], notice["caller"]) == ({"name": "Zoë", "n": 2**70}, "local")
    assert notice["id"] == callback["id"] == headers["webhook-id"] == headers["Idempotency-Key"]

    body = json.dumps(notice, separators=(",", ":"), ensure_ascii=False).encode()
    assert len(body) == int(headers["Content-Length"])
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    macs = [base64.b64encode(hmac.digest(key, signed, "sha256")) for key in (KEY, OTHER_KEY)]
    assert headers["webhook-signature"].split() == [f"v1,{mac.decode()}" for mac in macs]
    hook = Webhook("any", SCHEMES["standard"], (KEY,))
    assert hook.verify(hook.scheme.read(headers, time.time()), body) == notice["id"]

    [event] = await events(product, kind="callback")
    assert (event["request_id"], event["detail"]["state"]) == (request_id, "delivered")
    history = (await product.handle(request_id).fetch_history()).to_json()
    assert secret(KEY)[6:] not in history + await everything_stored(product.services)


async def test_every_ending_calls_back_once_and_a_flow_without_one_does_not(stored, backend):
    backend.script("broken", Answer(status=400))
    await stored.run(flow("req -> a -> res", a={"adapter": "Shop", "args": {"path": "/plain"}}))
    ids = {
        "ok": await stored.start(CALLING_BACK),
        "failed": await stored.start(flow("req -> broken -> res", settings=CALLBACK)),
        "timed_out": await stored.start(NAP | {"timeout_ms": 50}),
        "cancelled": await stored.start(NAP),
        "terminated": await stored.start(NAP),
    }
    await stored.send("POST", f"/v1/runs/{ids['cancelled']}/cancel")
    await stored.handle(ids["terminated"]).terminate()
    lost = {"request_id": "gone", "flow": "example", "version": 2, "status": "running"}
    lost |= {"started_at": datetime.now(UTC) - timedelta(days=1), "total_ms": 0}
    await stored.services.database.write(lambda session: write_sightings(session, [lost]))
    await tidy(stored.services)

    await callbacks_when(stored, "delivered", 6)
    told = notices(backend)
    assert {told[it]["status"]: it for it in ids.values()} == ids
    assert told[ids["failed"]]["error"]["node_id"] == "broken"
    assert told["gone"]["error"]["code"] == "history_lost"
    assert (len(backend.seen("done")), (await stored.get("/v1/callbacks"))["total"]) == (6, 6)
    assert "webhook-signature" not in backend.seen("plain")[0].headers


async def test_neither_a_sub_run_nor_a_compensation_calls_back(product, backend):
    await product.publish(CALLING_BACK, "inner")
    backend.script("broken", Answer(status=400))
    undo = {"compensate": {"adapter": "Backend", "args": {"method": "DELETE", "path": "/undo"}}}
    inner = node("flow.call", flow="inner")
    definition = flow("req -> n -> a -> broken -> res", n=inner, a=undo, settings=CALLBACK)
    request_id = await product.start(definition)
    await callbacks_when(product, "delivered")
    trace = await product.trace(request_id)
    for sub_run in (*trace.node("n")["sub_runs"], *trace.node("a")["compensation"]["sub_runs"]):
        await archived(product, sub_run)
    assert (await product.get("/v1/callbacks"))["total"] == 1
    assert notices(backend)[request_id]["compensation"] == "ok"


async def test_a_reset_run_calls_back_again_under_another_id(product, backend):
    request_id = await product.start(flow("req -> a -> res", settings=CALLBACK))
    await backend.receives("done")
    await reset(product, request_id)
    await backend.receives("done", 2)
    first, second = (it.body for it in backend.seen("done"))
    assert first["request_id"] == second["request_id"] == request_id
    assert first["id"] != second["id"]


async def test_a_notice_is_masked_and_leaves_out_what_is_large_or_erased(product, backend):
    backend.script("done", Answer(status=503))
    settings = {"sensitive": ["request.body.card"], "business_key": "{{ request.body.name }}"}
    await product.publish(CALLING_BACK | settings)
    person = (await product.call({"card": "4111-1111", "name": "Ada Quill"})).request_id
    large = (await product.call({"name": "L", "text": "x" * 300_000})).request_id
    await backend.receives("done", 2)
    assert notices(backend)[person]["result"] == {"card": "[masked]", "name": "Ada Quill"}
    assert notices(backend)[large]["result_omitted"] == "too_large"

    assert (await product.send("POST", f"/v1/runs/{person}/erase")).status == 200
    backend.script("done", Answer(status=503), Answer(status=503), Answer())
    await callbacks_when(product, "delivered", 2)
    last = notices(backend)[person]
    assert (last["status"], last["result_omitted"]) == ("ok", "erased")
    assert "Ada" not in json.dumps(last) + await everything_stored(product.services)


async def test_a_callback_that_could_not_be_sent_is_refused_at_publish(product):
    faults = [
        ({"adapter": "Shoop"}, "unknown_adapter", "Did you mean `Shop`?"),
        ({"adapter": "Backend"}, "invalid_definition", "cannot sign"),
        ({"adapter": "Shop", "path": "/a/../b"}, "invalid_definition", "plain path"),
        ({"adapter": "Shop", "path": "/{{ request.body }}"}, "invalid_definition", "plain path"),
    ]
    for callback, code, complaint in faults:
        reply = await product.send("PUT", "/v1/flows/f", json=ECHO | {"callback": callback})
        assert problem(reply) == (422, "invalid_definition")
        [found] = reply.json["problems"]
        assert (found["code"], complaint in found["message"]) == (code, True)


async def test_a_runner_sees_only_the_callbacks_of_its_own_runs(
    temporal_address, tmp_path, adapters
):
    async with guarded_product(temporal_address, tmp_path, adapters) as guarded:
        runner = await guarded.caller("shop", "runner", flows=["*"])
        await guarded.admin.run(CALLING_BACK)
        own = (await runner.call()).request_id
        await callbacks_when(guarded.admin, "delivered", 2)
        assert [it["request_id"] for it in await callbacks_when(runner, "delivered")] == [own]
