"""A worker process is stopped or killed while its calls are in flight."""

import functools
import time

import pytest

from tests.flows import flow, post
from tests.servers.backend import Answer
from tests.servers.processes import worker_for
from tests.servers.product import running_product

TAKE_OVER_S = 15  # What the heartbeat and task timeouts are set to achieve.


@pytest.fixture
async def api(temporal_address, tmp_path, adapters):
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as product:
        yield product


@pytest.fixture
def worker(api, adapters):
    return functools.partial(worker_for, api, adapters)


async def test_a_stopping_worker_finishes_its_calls_and_takes_no_more(api, worker, backend):
    release = backend.hold("pay")
    async with worker() as stopping:
        request_id = await api.start(flow("req -> pay -> ship -> res", pay=post(), ship=post()))
        await backend.receives("pay")
        stopping.terminate()
        await stopping.says("Stopping")
        release.set()
        assert (await stopping.exit_code(), backend.names) == (0, ["pay"])
    async with worker():
        trace = await api.ended(request_id)
    assert (trace["status"], trace.attempts("pay")) == ("ok", [None])
    assert backend.names == ["pay", "ship"]


async def test_a_read_that_outlasts_the_drain_goes_to_the_next_worker(api, worker, backend):
    backend.hold("read")
    async with worker(TRACEWALK_DRAIN_SECONDS=0.1) as stopping:
        request_id = await api.start(flow("req -> read -> res"))
        await backend.receives("read")
        stopping.terminate()
        assert await stopping.exit_code() == 0
    backend.script("read", Answer())
    async with worker():
        assert (await api.ended(request_id)).attempts("read") == ["worker_lost", None]


async def test_a_killed_workers_safe_calls_are_made_again_and_its_unsafe_one_is_not(
    api, worker, backend
):
    definitions = {
        "read": flow("req -> read -> res"),
        "express": flow("req -> express -> res", settings={"mode": "express"}),
        "put": flow("req -> put -> res", put={"args": {"method": "PUT"}}),
        "keyed": flow("req -> keyed -> res", keyed=post(idempotent=True)),
        "pay": flow("req -> pay -> res", pay=post(fallback=[{"value": "unpaid"}])),
    }
    safe, runs = definitions.keys() - {"pay"}, {}
    async with worker() as doomed:
        for name, definition in definitions.items():
            backend.hold(name)
            runs[name] = await api.start(definition, name=name)
            await backend.receives(name)
            backend.script(name, Answer())
        async with worker():
            await doomed.kill()
            killed_at = time.monotonic()
            for name in safe:
                await backend.receives(name, 2)
            assert time.monotonic() - killed_at < TAKE_OVER_S
            traces = {name: await api.ended(request_id) for name, request_id in runs.items()}
    for name in safe:  # Each had one attempt to spend.
        assert traces[name].outcome(name) == "ok"
        assert len({it.headers["Idempotency-Key"] for it in backend.seen(name)}) == 1
    assert (traces["pay"].outcome("pay"), len(backend.seen("pay"))) == ("error/outcome_unknown", 1)
