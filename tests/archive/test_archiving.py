"""Every closed run is archived once, whatever was down or broken meanwhile."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

from api.archive import sweep
from api.archive.packing import pack
from dagdefs import limits
from tests.archive.runs import (
    ORDER,
    archived,
    delete_history,
    events,
    listed,
    metric,
    order,
    readings,
    sql,
    start_unseen,
)
from tests.flows import flow
from tests.servers.postgres import Postgres
from tests.servers.product import running_product
from tests.servers.temporal import headless_temporal
from tests.waiting import until
from tracewalk import wiring
from workflows.facts import RunFacts
from workflows.listing import executions_between, find_execution

ECHO = flow("req -> res")


async def test_a_run_is_archived_with_its_caller_and_its_definition(product):
    published = await product.publish(ORDER)
    reply = await product.call(order())
    [event] = await events(product, kind="run")
    assert (event["request_id"], event["actor"]) == (reply.request_id, "local")
    assert (event["digest"], event["business_key"]) == (published["digest"], "A-1")
    assert event["execution_id"] == (await product.handle(reply.request_id).describe()).run_id
    assert await metric(product, "archived_runs_total") == 1


async def test_runs_that_closed_while_no_api_ran_are_archived_but_not_another_queues(
    temporal_address, tmp_path, adapters, product
):
    await product.run(ECHO)
    folder = tmp_path / "other"
    async with running_product(temporal_address, folder, adapters) as first:
        await first.publish(ECHO)
    settings = first.settings
    async with (
        wiring.open_services(settings, first.adapters) as services,
        wiring.working(settings, services, first.adapters),
    ):
        ids = {await start_unseen(services) for _ in range(3)}
        await asyncio.gather(*map(services.runs.wait, ids))
        assert await sql(services, "SELECT request_id FROM runs") == []
    queue = settings.task_queue
    async with running_product(temporal_address, folder, adapters, task_queue=queue) as second:
        for request_id in ids:
            await archived(second, request_id)
        assert {run["request_id"] for run in await listed(second)} == ids


async def test_a_run_that_visibility_shows_late_is_found_by_a_later_sweep(product, monkeypatch):
    async def late(runs, since, until):
        is_settled = datetime.now(UTC) - until >= timedelta(seconds=sweep.DELAYS_S[1])
        async for page in executions_between(runs, since, until):
            yield page if is_settled else []

    monkeypatch.setattr(sweep, "executions_between", late)
    await product.publish(ECHO)
    assert await archived(product, await start_unseen(product.services))


async def test_several_archivers_neither_miss_nor_double_a_run(
    stored, temporal_address, tmp_path, adapters, database_url
):
    shared = {"database_url": database_url, "task_queue": stored.settings.task_queue}
    async with running_product(temporal_address, tmp_path, adapters, **shared) as other:
        await stored.publish(ORDER)
        ids = [await start_unseen(stored.services, order()) for _ in range(20)]
        await asyncio.gather(*map(stored.services.runs.wait, ids))
        found = [await find_execution(stored.services.runs, it) for it in ids]
        failures = await asyncio.gather(
            *(it.services.archiver.keep(found[::way]) for it in (stored, other) for way in (1, -1))
        )
        assert failures == [[]] * 4
        await asyncio.gather(stored.services.sealer.seal(), other.services.sealer.seal())
        runs = await events(stored, kind="run")
        assert sorted(it["request_id"] for it in runs) == sorted(ids)
        assert sorted(it["position"] for it in runs) == list(range(2, 22))
        assert len(await listed(stored, branch="d:no")) == 20


async def unreadable_run(product, monkeypatch):
    """Its request is in the blob store, which has lost it for now."""

    async def fail(*_):
        raise FileNotFoundError

    await product.publish(ECHO)
    request_id = await start_unseen(product.services, "x" * 200_000)
    await product.services.runs.wait(request_id)
    monkeypatch.setattr(product.services.blobs, "get", fail)
    return request_id


async def has_backlog(product, size):
    async def probe():
        return await metric(product, "archive_backlog_runs") == size

    await until(probe, f"a backlog of {size}")


async def test_an_unreadable_history_blocks_no_other_and_is_tried_again(stored, monkeypatch):
    bad = await unreadable_run(stored, monkeypatch)
    await archived(stored, await start_unseen(stored.services))
    await has_backlog(stored, 1)
    assert await events(stored, request_id=bad) == []
    monkeypatch.undo()
    await archived(stored, bad)
    await has_backlog(stored, 0)


async def test_a_history_deleted_before_it_could_be_read_is_logged_as_lost(product, monkeypatch):
    bad = await unreadable_run(product, monkeypatch)
    await has_backlog(product, 1)
    await delete_history(product.services, bad)
    await has_backlog(product, 0)
    assert [it["kind"] for it in await events(product, request_id=bad)] == ["run_lost"]
    assert await metric(product, "lost_runs_total") == 1


async def test_a_run_that_the_database_refuses_does_not_take_its_batch_with_it(product):
    await product.publish(ECHO)
    ids = [await start_unseen(product.services) for _ in range(3)]
    refuse = f"WHEN NEW.request_id = '{ids[1]}' BEGIN SELECT RAISE(ABORT, 'no'); END"
    await sql(product.services, f"CREATE TRIGGER refuse BEFORE INSERT ON audit_events {refuse}")
    await asyncio.gather(*map(product.services.runs.wait, ids))
    found = [await find_execution(product.services.runs, it) for it in ids]
    assert await product.services.archiver.keep(found) == [found[1]]
    assert {it["request_id"] for it in await events(product, kind="run")} == {ids[0], ids[2]}


async def test_a_database_outage_loses_no_run_and_shows_as_lag(
    temporal_address, tmp_path, adapters, backend
):
    async with (
        Postgres() as postgres,
        running_product(temporal_address, tmp_path, adapters, database_url=postgres.url) as product,
    ):
        release = backend.hold("a")
        request_id = await product.start(flow("req -> a -> res"))
        await backend.receives("a")
        await postgres.kill()
        release.set()
        await product.services.runs.wait(request_id)

        async def lags():
            return await metric(product, "archive_lag_seconds") > 4

        await until(lags, "the lag to show")
        await postgres.start()
        await until(product.services.database.is_reachable)
        assert (await archived(product, request_id))[0]["status"] == "ok"


async def test_without_temporal_the_archive_answers_and_later_catches_up(
    tmp_path, adapters, backend
):
    async with AsyncExitStack() as running, AsyncExitStack() as later:
        server = await running.enter_async_context(headless_temporal(tmp_path / "t"))
        async with running_product(server.address, tmp_path, adapters) as product:
            reply, _ = await product.run(ECHO, {"a": 1})
            await archived(product, reply.request_id)
            before = await readings(product, reply.request_id)
            unseen = await start_unseen(product.services)
            await product.services.runs.wait(unseen)
            await running.aclose()

            overlay = await product.send("GET", f"/v1/runs/{reply.request_id}/overlay")
            assert overlay.body == before["/overlay"]
            assert reply.request_id in [run["request_id"] for run in await listed(product)]
            port = int(server.address.rpartition(":")[2])
            await later.enter_async_context(headless_temporal(tmp_path / "t", port))
            await archived(product, unseen)


async def test_runs_with_large_values_are_held_in_memory_one_at_a_time(product, monkeypatch):
    await product.publish(ECHO)
    services, held, most = product.services, set(), 0
    ids = [await start_unseen(services, "x" * 2 * limits.MIB) for _ in range(4)]
    await asyncio.gather(*map(services.runs.wait, ids))
    executions = [await find_execution(services.runs, it, None) for it in ids]

    def read(run, *rest):
        nonlocal most
        held.add(run.request_id)
        most = max(most, len(held))
        return RunFacts(run, *rest)

    def packed(record):
        held.remove(record.trace.request_id)
        return pack(record)

    for request_id in ids:  # Or the sweep would be reading them too.
        await archived(product, request_id)
    monkeypatch.setattr("workflows.history.RunFacts", read)
    monkeypatch.setattr("api.archive.archiver.pack", packed)
    assert await services.archiver.keep(executions) == []
    assert most == 1
