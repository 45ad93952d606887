import asyncio

import pytest

from api.runs import admission
from tests.flows import flow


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
