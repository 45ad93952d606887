"""Temporal or the database stops or freezes: callers hear of it, and the server recovers."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack, contextmanager

import psycopg
import pytest

from api.outages import Watchdog
from tests.api.replies import ECHO, next_event, problem
from tests.flows import flow, node, post
from tests.servers.api_client import ApiClient
from tests.servers.ports import free_port
from tests.servers.postgres import Postgres
from tests.servers.product import running_product
from tests.servers.temporal import headless_temporal
from tests.waiting import PATIENCE_S, until

KEY = {"Idempotency-Key": "k"}
PAY = flow("req -> pay -> res", pay=post())


@pytest.fixture
async def temporal(tmp_path):
    """A server of the test's own: `await temporal.start()` and `await temporal.aclose()`."""
    port = free_port()
    async with AsyncExitStack() as stack:

        async def start():
            stack.server = await stack.enter_async_context(headless_temporal(tmp_path / "t", port))

        stack.start = start
        await start()
        yield stack


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


async def refusals(product, *requests):
    async with asyncio.timeout(PATIENCE_S):
        replies = await asyncio.gather(*(product.send(*it.split(), headers=KEY) for it in requests))
    assert {problem(reply) for reply in replies} == {(503, "unavailable")}
    assert all("Retry-After" in reply.headers for reply in replies)
    assert await product.get("/healthz") == {"status": "ok"}
    return replies


async def is_ready(product):
    return (await product.send("GET", "/readyz")).status == 200


@pytest.mark.parametrize("is_frozen", [False, True], ids=["stopped", "frozen"])
async def test_without_temporal_a_start_is_refused_by_id_and_its_resend_acts_once(
    temporal, tmp_path, adapters, backend, is_frozen
):
    async with running_product(temporal.server.address, tmp_path, adapters) as product:
        await product.publish(PAY)
        requests = ["POST /v1/flows/example/runs", "GET /readyz", "GET /v1/runs/x/trace"]
        if is_frozen:
            with frozen(temporal.server.pid):
                start, *_ = await refusals(product, *requests)
        else:
            await temporal.aclose()
            start, *_ = await refusals(product, *requests)
            await product.publish(ECHO, "needs-no-temporal")
            await temporal.start()
        await until(lambda: is_ready(product))
        resent = await product.call(headers=KEY)
    assert start.json["request_id"] == start.request_id == resent.request_id
    assert (resent.status, backend.names) == (200, ["pay"])


async def test_a_waiting_caller_is_answered_after_temporal_comes_back(
    temporal, tmp_path, adapters, backend
):
    async with running_product(temporal.server.address, tmp_path, adapters) as product:
        release = backend.hold("a")
        await product.publish(flow("req -> a -> res"))
        caller = asyncio.create_task(product.call(headers={"Prefer": f"wait={PATIENCE_S}"}))
        await backend.receives("a")
        await temporal.aclose()
        await temporal.start()
        release.set()
        assert (await caller).json == "a"


async def test_without_the_database_requests_are_refused_until_it_is_back(
    temporal_address, tmp_path, adapters, backend
):
    requests = ["POST /v1/flows/example/runs", "GET /v1/flows", "GET /readyz"]
    async with (
        Postgres() as postgres,
        running_product(temporal_address, tmp_path, adapters, database_url=postgres.url) as product,
    ):
        await product.publish(PAY)
        await postgres.kill()
        replies = await refusals(product, *requests)
        await postgres.start()
        await asyncio.gather(*(product.get("/v1/flows") for _ in range(8)))  # Fills the pool.
        with frozen(*await processes_of(postgres)):
            replies += await refusals(product, *requests)
        assert not any(str(postgres.port).encode() in reply.body for reply in replies)
        assert ((await product.call(headers=KEY)).status, backend.names) == (200, ["pay"])


async def processes_of(postgres):
    async with await psycopg.AsyncConnection.connect(postgres.url) as connection:
        sessions = await connection.execute(
            "SELECT pid, split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::int"
            " FROM pg_stat_activity WHERE datname IS NOT NULL AND pid <> pg_backend_pid()"
        )
        return {pid for row in await sessions.fetchall() for pid in row}


async def test_slow_work_goes_on_while_its_server_answers_and_is_dropped_when_it_does_not():
    answers = [True, False]
    work = asyncio.Future()

    async def is_up():
        return answers.pop(0)

    with pytest.raises(ConnectionError):
        await Watchdog(is_up, ConnectionError).watch(work)
    assert (answers, work.cancelled()) == ([], True)


async def test_a_stopping_server_lets_go_of_those_who_wait(temporal_address, tmp_path, adapters):
    async with AsyncExitStack() as stack:
        async with running_product(temporal_address, tmp_path, adapters) as product:
            client = await stack.enter_async_context(ApiClient(product.url))
            request_id = await client.start(flow("req -> nap", nap=node("util.delay", ms=600_000)))
            stream = await stack.enter_async_context(
                client.http.get(f"/v1/runs/{request_id}/events")
            )
        names = []
        while event := await next_event(stream):
            names.append(event[0])
    assert names[0] == "trace"
    assert "end" not in names
