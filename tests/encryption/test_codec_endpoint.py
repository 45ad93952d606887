"""`/v1/codec/decode`, as the Temporal UI and CLI call it."""

import asyncio
import base64
import json
import subprocess

import pytest
from google.protobuf.json_format import MessageToDict

from tests.archive.runs import archived
from tests.encryption.keys import OLD
from tests.flows import flow
from tests.servers.guarded import guarded_product
from tests.servers.product import running_product
from tests.servers.temporal import temporal_binary

PATH = "/v1/codec/decode"
UI = "https://temporal.example"
SETTINGS = {"encryption_keys": OLD, "temporal_ui_url": f"{UI}/ui/"}
ECHO = flow("req -> res")


@pytest.fixture
async def product(temporal_address, tmp_path, adapters):
    async with running_product(temporal_address, tmp_path, adapters, **SETTINGS) as running:
        yield running


async def stored_input(product, body):
    reply, _ = await product.run(ECHO, body)
    [started, *_] = (await product.handle(reply.request_id).fetch_history()).events
    payloads = MessageToDict(started.workflow_execution_started_event_attributes.input)
    return reply.request_id, payloads


async def decoded(product, payloads):
    reply = await product.send("POST", PATH, json=payloads)
    assert reply.status == 200, reply.body
    return [json.loads(base64.b64decode(it["data"])) for it in reply.json["payloads"]]


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("body", ["small", "large" * 50_000], ids=["inline", "blob"])
async def test_it_shows_a_run_until_that_is_erased(product, body):
    request_id, payloads = await stored_input(product, body)
    run, plan = await decoded(product, payloads)
    assert (run["request"]["body"], plan["flow"]) == (body, "example")
    await archived(product, request_id)
    await product.send("POST", f"/v1/runs/{request_id}/erase")
    assert await decoded(product, payloads) == ["[erased]", "[erased]"]
    payloads["payloads"][0]["metadata"]["tracewalk-run"] = in_base64("another")
    assert "does not open this data" in (await decoded(product, payloads))[0]


async def test_it_says_so_when_a_blob_is_gone(product):
    request_id, payloads = await stored_input(product, "large" * 50_000)
    await product.services.blobs.delete(request_id)
    assert "does not have this payload" in (await decoded(product, payloads))[0]


async def test_the_temporal_cli_reads_through_it(product, temporal_address):
    request_id, _ = await stored_input(product, "Quillfeather")
    show = [await temporal_binary(), "workflow", "show", "--address", temporal_address]
    show += ["-w", request_id]
    without = await asyncio.to_thread(subprocess.check_output, show)
    show += ["--codec-endpoint", f"{product.url}/v1/codec"]
    assert b"Quillfeather" in await asyncio.to_thread(subprocess.check_output, show)
    assert b"Quillfeather" not in without


async def test_what_is_not_a_list_of_payloads_is_refused(product):
    claim = {"metadata": {"tracewalk-blob-of": in_base64("run")}, "data": in_base64("[1]")}
    bodies = ["{", "[1]", '{"payloads": 1}', json.dumps({"payloads": [claim]}), b"\xff"]
    assert {(await product.send("POST", PATH, data=it)).status for it in bodies} == {400}
    assert (await product.send("POST", PATH, json={"payloads": [{}] * 1001})).status == 413


async def test_only_the_ui_may_call_it_from_a_page_and_may_call_nothing_else(product):
    async def from_page(origin, method="POST", path=PATH):
        asks = {"Access-Control-Request-Method": "POST"} if method == "OPTIONS" else {}
        asks |= {"Access-Control-Request-Headers": "authorization,content-type,x-namespace"}
        reply = await product.send(method, path, json={}, headers={"Origin": origin, **asks})
        return reply.status, reply.headers.get("Access-Control-Allow-Origin")

    assert await from_page(UI, "OPTIONS") == await from_page(UI) == (200, UI)
    assert await from_page(f"{UI}.other") == await from_page(f"{UI}:8443", "OPTIONS") == (403, None)
    assert await from_page(UI, "GET", "/v1/flows") == (403, None)


async def test_with_sign_in_the_ui_must_show_an_operators_token(
    temporal_address, tmp_path, adapters
):
    async with guarded_product(temporal_address, tmp_path, adapters, **SETTINGS) as guarded:
        callers = [await guarded.caller(role, role) for role in ("auditor", "operator")]
        replies = [
            await it.send("POST", PATH, json={}, headers={"Origin": UI})
            for it in (await guarded.client(), *callers)
        ]
    assert [it.status for it in replies] == [401, 403, 200]
    assert {it.headers["Access-Control-Allow-Origin"] for it in replies} == {UI}
