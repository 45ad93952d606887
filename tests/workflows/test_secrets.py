"""What the adapters file holds stays on the worker."""

import json
import logging

from tests.flows import flow, other, post
from tests.servers.backend import Answer
from tests.servers.product import running_product

SECRET = "hunter2-of-the-backend"


async def test_no_secret_or_host_enters_history_the_trace_the_answer_or_the_log(
    temporal_address, tmp_path, backend, mode, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("TOKEN", SECRET)
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Key": SECRET}
    adapters = {"Backend": {"kind": "http", "base_url": backend.url, "headers": headers}}
    for name in ("read", "pay"):
        backend.script(name, Answer(f"{SECRET} is not valid", status=401))
    definition = flow(
        "req -> read -> pay", read={"fallback": [other("/cache")]}, pay=post(), settings=mode
    )
    async with running_product(temporal_address, tmp_path, adapters) as product:
        reply, trace = await product.run(definition)
        history = await product.handle(reply.request_id).fetch_history()
    assert [it.headers["Authorization"] for it in backend.arrivals] == [f"Bearer {SECRET}"] * 3
    told = b"".join(event.SerializeToString() for event in history.events)
    told += reply.body + json.dumps(trace).encode() + caplog.text.encode()
    assert b"http_401" in told
    assert SECRET.encode() not in told
    assert backend.url.encode() not in told
