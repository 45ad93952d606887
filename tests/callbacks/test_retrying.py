import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlmodel import update

from api.callbacks import outbox
from api.callbacks.tables import CallbackRow
from api.callbacks.tending import tend_callbacks
from dagdefs.calls import CallFailure, Delivery
from tests.archive.runs import events, metric
from tests.callbacks.receiving import CALLING_BACK, callbacks_when, with_shop
from tests.monitoring.scraping import counts
from tests.servers.backend import Answer
from tests.servers.product import running_product

HOUR = timedelta(hours=1)


async def change_all(product, **values):
    await product.services.database.write(lambda it: it.exec(update(CallbackRow).values(values)))


@pytest.mark.parametrize("sending", [{"timeout_ms": 500}])
async def test_a_failed_attempt_is_repeated_under_the_same_id(product, backend):
    backend.script("done", Answer(after=asyncio.Event()), Answer(status=404), Answer())
    await product.run(CALLING_BACK)
    [callback] = await callbacks_when(product, "delivered")
    assert [it.headers["webhook-id"] for it in backend.seen("done")] == [callback["id"]] * 3
    attempts = await counts(product, "callback_attempts_total")
    assert attempts == {("Shop", code, "example"): 1 for code in ("timeout", "http_404", "ok")}


@pytest.mark.parametrize("sending", [{"give_up_ms": 1}])
async def test_one_that_is_given_up_on_stays_until_it_is_retried_or_dismissed(
    product, backend, client
):
    backend.script("done", Answer(status=500))
    kept, dropped = [(await product.run(CALLING_BACK))[0].request_id for _ in range(2)]
    await callbacks_when(product, "given_up", 2)
    await change_all(product, created_at=datetime.now(UTC) - timedelta(days=400))
    await tend_callbacks(product.services)
    assert await metric(product, "callbacks_given_up") == 2
    shown = (await client("callbacks", "list", "--request-id", kept)).stdout.split()
    assert (shown[-3], shown[-1]) == ("given_up", "http_500")

    backend.script("done", Answer())
    assert (await client("callbacks", "dismiss")).returncode == 2
    assert (
        await client("callbacks", "dismiss", "--request-id", dropped)
    ).stdout == "Dismissed: 1.\n"
    assert (await client("callbacks", "retry", "--all")).stdout == "To be sent again: 1.\n"
    assert [it["request_id"] for it in await callbacks_when(product, "delivered")] == [kept]
    kinds = [it["kind"] for it in await events(product) if "callback" in it["kind"]]
    assert kinds == ["callback", "retry_callbacks", "dismiss_callbacks", "callback", "callback"]
    await tend_callbacks(product.services)
    assert await metric(product, "callbacks_given_up") == 0
    assert (await product.get("/v1/callbacks"))["total"] == 0


@pytest.mark.parametrize(
    ("sending", "complaint"),
    [
        ({"secrets": ["${UNSET_SECRET}"], "give_up_ms": 1}, "UNSET_SECRET is not set"),
        ({"secrets": ["c2hvcnQ="], "give_up_ms": 1}, "16 bytes or more"),
    ],
)
async def test_nothing_is_sent_without_a_good_secret(product, backend, complaint):
    await product.run(CALLING_BACK)
    [callback] = await callbacks_when(product, "given_up")
    assert (callback["code"], backend.names) == ("adapter_misconfigured", [])
    assert complaint in callback["detail"]


async def test_a_callback_outlives_its_worker_and_one_process_holds_it_at_a_time(
    temporal_address, tmp_path, adapters, backend, database_url
):
    settings = {"has_worker": False, "database_url": database_url}
    async with running_product(temporal_address, tmp_path, adapters, **settings) as product:
        write = product.services.database.write
        backend.hold("done")
        async with product.worker():
            await product.run(CALLING_BACK)
            await backend.receives("done")
        claims = [write(lambda it: outbox.claim(it, "Shop", 10, HOUR)) for _ in range(4)]
        [held] = [row for rows in await asyncio.gather(*claims) for row in rows]

        await change_all(product, due_at=datetime.now(UTC))  # Its holder died, and time passed.
        backend.script("done", Answer())
        async with product.worker():
            await callbacks_when(product, "delivered")
        late = CallFailure(code="http_410", message="", delivery=Delivery.REFUSED)
        assert not await write(lambda session: outbox.note_failed(session, held, late, HOUR))
        assert [it.headers["webhook-id"] for it in backend.seen("done")] == [held.id] * 2


async def test_the_wait_grows_with_the_trouble_up_to_an_hour_and_a_410_ends_it(product, backend):
    async def wait_after(trouble, code="http_503", **more):
        def fail(session):
            row = session.get_one(CallbackRow, callback["id"])
            row.state, row.tried_since, row.due_at = "pending", now - trouble, now + HOUR
            failure = CallFailure(code=code, message="", delivery=Delivery.ANSWERED, **more)
            outbox.note_failed(session, row, failure, 24 * HOUR)
            return row.due_at and (row.due_at - now) / timedelta(minutes=1)

        now = datetime.now(UTC)
        return await product.services.database.write(fail)

    await product.run(CALLING_BACK)
    [callback] = await callbacks_when(product, "delivered")
    assert 8 <= await wait_after(HOUR / 6) < 11
    assert 48 <= await wait_after(10 * HOUR) < 61
    assert 90 <= await wait_after(HOUR, retry_after_ms=90 * 60_000) < 91
    assert await wait_after(23.5 * HOUR) == 30
    assert await wait_after(24 * HOUR) is None
    assert await wait_after(HOUR, "http_410") is None


async def test_only_a_2xx_is_a_delivery_whatever_its_body(temporal_address, tmp_path, backend):
    answers = [
        b"SSH-2.0-OpenSSH\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\nok",
    ]

    async def answer(reader, writer):
        await reader.readuntil(b"}")
        writer.write(answers.pop(0))
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as receiver:
        adapters = with_shop(backend)
        adapters["Shop"]["base_url"] = f"http://127.0.0.1:{receiver.sockets[0].getsockname()[1]}"
        async with running_product(temporal_address, tmp_path, adapters) as product:
            await product.run(CALLING_BACK)
            [callback] = await callbacks_when(product, "delivered")
    assert (callback["attempts"], answers) == (2, [])
