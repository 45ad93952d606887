from datetime import UTC, datetime, timedelta

from api.archive.housekeeping import tidy
from api.archive.writing import write_sightings
from tests.archive.runs import archived, delete_history, events, listed, readings, reset
from tests.audit.exports import export, records, trusted, verified
from tests.flows import flow

LARGE = "x" * 200_000
NO_GRACE = timedelta(0)


async def owners(product):
    return sorted(await product.services.blobs.owners(datetime.now(UTC) + timedelta(days=1)))


async def test_blobs_go_once_every_history_of_their_run_has_gone(stored):
    services = stored.services
    reply, _ = await stored.run(flow("req -> a -> res"), LARGE)
    await reset(stored, request_id := reply.request_id)
    latest, first = await archived(stored, request_id, 2)
    before = await readings(stored, request_id)
    for event in (latest, first):
        await tidy(services, NO_GRACE)
        assert await owners(stored) == [request_id]
        await delete_history(services, request_id, event["execution_id"])
    await tidy(services, NO_GRACE)
    assert await owners(stored) == []
    assert await readings(stored, request_id) == before


async def test_blobs_of_a_start_that_temporal_never_had_go_after_a_grace(stored):
    await stored.services.blobs.put("never", "digest", b"data")
    await tidy(stored.services)
    assert await owners(stored) == ["never"]
    await tidy(stored.services, NO_GRACE)
    assert await owners(stored) == []


async def test_a_run_that_vanished_unarchived_is_lost_and_keeps_its_blobs_until_erased(stored):
    line = {"request_id": "gone", "flow": "example", "version": 1, "status": "running"}
    line |= {"started_at": datetime.now(UTC), "total_ms": 0}
    await stored.services.database.write(lambda session: write_sightings(session, [line]))
    await stored.services.blobs.put("gone", "digest", b"data")
    for _ in range(2):
        await tidy(stored.services, NO_GRACE)
    assert [it["kind"] for it in await events(stored, flow="example")] == ["run_lost"]
    assert [run["error_code"] for run in await listed(stored)] == ["history_lost"]
    assert await owners(stored) == ["gone"]
    for method, path in [("GET", ""), ("GET", "/overlay"), ("POST", "/resume")]:
        reply = await stored.send(method, f"/v1/runs/gone{path}")
        assert (reply.status, reply.json["code"]) == (410, "history_lost")

    assert (await stored.send("POST", "/v1/runs/gone/erase")).status == 200
    await tidy(stored.services, NO_GRACE)
    assert await owners(stored) == []
    lines = await export(stored, request_id="gone")
    assert [it["event"]["kind"] for it in records(lines)] == ["run_lost", "erase", "export"]
    verified(lines, await trusted(stored))


async def test_a_key_expires_after_its_lifetime_unless_its_run_is_open(stored, backend):
    async def send(name):
        headers = {"Idempotency-Key": "k", "Prefer": "wait=0" if name == "slow" else "wait=30"}
        return (await stored.call(name=name, headers=headers)).request_id

    backend.hold("slow")
    for name in ("quick", "slow"):
        await stored.publish(flow(f"req -> {name} -> res"), name)
    quick, slow = await send("quick"), await send("slow")
    await listed(stored)
    await tidy(stored.services)
    assert await send("quick") == quick
    stored.services.key_lifetime = timedelta(0)
    await tidy(stored.services)
    assert (await send("quick") == quick, await send("slow") == slow) == (False, True)
