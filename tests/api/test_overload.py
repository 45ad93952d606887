import asyncio

import pytest
from temporalio.worker import Worker

from api.runs import admission
from tests.flows import flow
from tests.servers.product import running_product
from tests.waiting import until
from workflows.flow import Flow


@pytest.mark.parametrize(("limit", "room"), [("QUEUE", 5), ("QUEUE_BYTES", 550)])
async def test_starts_past_the_queue_are_refused_and_the_accepted_ones_finish(
    product, backend, monkeypatch, limit, room
):
    monkeypatch.setattr(admission, limit, room)
    await product.publish(flow("req -> a -> res"))
    slow_temporal, start = asyncio.Event(), product.services.runs.start

    async def held_start(*arguments, **options):
        await slow_temporal.wait()
        return await start(*arguments, **options)

    monkeypatch.setattr(product.services.runs, "start", held_start)
    replies = asyncio.as_completed([product.call("x" * 100) for _ in range(12)])
    refused = [await next(replies) for _ in range(7)]
    slow_temporal.set()
    accepted = [await reply for reply in replies]

    assert {(it.status, it.json["code"], it.headers["Retry-After"]) for it in refused} == {
        (429, "overloaded", "1")
    }
    assert [reply.json for reply in accepted] == ["a"] * 5
    assert len(backend.arrivals) == 5
    assert (await product.call("x" * 100)).status == 200


async def test_starts_are_refused_while_the_workers_are_far_behind(
    temporal_address, tmp_path, adapters, backend, monkeypatch
):
    monkeypatch.setattr(admission, "TASKS_WAITING", 4)

    def answers(status):
        async def probe():
            return (await product.call(name="unpublished")).status == status

        return probe

    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as product:
        runs = product.services.runs
        async with Worker(runs.client, task_queue=runs.task_queue, workflows=[Flow]):  # No calls.
            with_calls = await product.start(flow("req -> a", "req -> b", "req -> c"))
            await product.trace_when(with_calls, lambda trace: trace.outcome("c") == "running")
        untaken = await product.start(flow("req -> res"))
        await until(answers(429), "a refusal")
        async with product.worker():
            for request_id in (with_calls, untaken):
                assert (await product.ended(request_id))["status"] == "ok"
            await until(answers(404), "a start to be let in")
