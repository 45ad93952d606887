"""A run reads the same from its history and from the archive."""

import asyncio

import pytest
import sqlalchemy as sa

from api.archive.archiver import Archiver
from tests.archive.runs import ORDER, archived, delete_history, listed, order, readings, reset, sql
from tests.flows import flow, node, post
from tests.servers.backend import Answer
from tests.waiting import until

KEY = {"Idempotency-Key": "k"}
AWKWARD = {"b": 10**40, "a": [1.0, 1e-7, -0.0, 1e300], "nul\0": "\0 \u2028 Müller 😀", "": {}}


@pytest.fixture
def release(monkeypatch):
    """Until the event that this gives is set, reads come from Temporal."""
    release = asyncio.Event()
    keep = Archiver.keep

    async def held(*arguments):
        await release.wait()
        return await keep(*arguments)

    monkeypatch.setattr(Archiver, "keep", held)
    return release


async def test_every_kind_of_run_reads_the_same_once_its_history_and_flow_are_gone(
    release, stored, backend
):
    backend.script("perks", Answer({"large": "x" * 300_000, **AWKWARD}))
    backend.script("bad", Answer(status=500))
    backend.hold("slow")
    guarded = flow("req -> g -> res", g=node("util.guard", operator="absent", message="No\0!"))
    ids = [
        await stored.start(ORDER, order(tier="premium", **AWKWARD)),
        await stored.start(ORDER, order(tier=AWKWARD)),
        await stored.start(flow("req -> bad -> res")),
        await stored.start(guarded, 1),
        await stored.start(flow("req -> slow", settings={"timeout_ms": 50})),
        cancelled := await stored.start(flow("req -> slow -> res")),
        terminated := await stored.start(flow("req -> slow -> res", slow=post())),
    ]
    await stored.send("POST", f"/v1/runs/{cancelled}/cancel")
    await stored.handle(terminated).terminate()
    statuses = [(await stored.ended(it))["status"] for it in ids]
    assert statuses == ["ok", "ok", "failed", "failed", "timed_out", "cancelled", "terminated"]
    before = [await readings(stored, it) for it in ids]
    assert await sql(stored.services, "SELECT id FROM audit_events WHERE kind = 'run'") == []

    release.set()
    assert [(await archived(stored, it))[0]["status"] for it in ids] == statuses
    await asyncio.gather(*(delete_history(stored.services, it) for it in ids))
    await stored.publish(flow("req -> other -> res"))
    await stored.send("DELETE", "/v1/flows/example")
    assert [await readings(stored, it) for it in ids] == before
    assert len(await sql(stored.services, "SELECT hash FROM plans")) == 6


async def test_a_resend_gets_the_same_answer_after_the_history_is_deleted(stored, backend):
    await stored.publish(ORDER)
    first = await stored.call(order(**AWKWARD), headers=KEY)
    await archived(stored, first.request_id)
    await delete_history(stored.services, first.request_id)
    # As if the database had been down just after the start.
    await sql(stored.services, "UPDATE idempotency_keys SET has_started = false")
    again = await stored.call(order(**AWKWARD), headers=KEY)
    assert (again.status, again.request_id, again.body) == (200, first.request_id, first.body)
    assert backend.names == ["plain"]


async def test_a_reset_adds_an_execution_and_reads_give_the_latest(stored, backend):
    mended = asyncio.Event()
    backend.script("a", Answer(status=500), Answer("mended", after=mended))
    reply, _ = await stored.run(flow("req -> a -> res"))
    request_id = reply.request_id
    await archived(stored, request_id)
    await reset(stored, request_id)
    assert (await stored.trace(request_id))["status"] == "running"
    await until(lambda: listed(stored, status="running"), "the list to show the reset")

    mended.set()
    second, first = await archived(stored, request_id, 2)
    assert (first["status"], second["status"]) == ("failed", "ok")
    assert [(it["status"], it["error_code"]) for it in await listed(stored)] == [("ok", None)]
    await delete_history(stored.services, request_id)
    assert (await stored.get(f"/v1/runs/{request_id}"))["result"] == "mended"


async def test_an_overlay_loads_no_payload(product):
    reply, _ = await product.run(ORDER, order(large="x" * 1_000_000))
    await archived(product, reply.request_id)
    asked = []

    @sa.event.listens_for(product.services.database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, *_):
        asked.extend(parameters if "run_parts" in statement else ())

    await product.get(f"/v1/runs/{reply.request_id}/overlay")
    assert [it for it in asked if isinstance(it, str)] == ["values"]
