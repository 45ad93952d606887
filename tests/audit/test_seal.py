"""The log in the database: who did what, and what becomes of a log that is altered there."""

import asyncio
import hashlib
import re
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import delete, update

from api.audit import seal
from api.audit.contents import Unverified
from api.audit.events import Kind, record_event
from api.audit.keys import KeyFile
from api.audit.lines import Checkpoint
from api.audit.tables import CheckpointRow, EventRow
from api.audit.tree import Frontier, root_by_proof, root_of, siblings, subtrees
from tests.archive.runs import ORDER, events, order, sql
from tests.audit.exports import export, records, trusted, verified
from tests.flows import flow


async def add_events(product, count):
    await product.services.database.write(
        lambda session: [record_event(session, Kind.RETIRE, "filler") for _ in range(count)]
    )


async def checkpoint(product):
    return Checkpoint.model_validate(await product.get("/v1/audit/checkpoint"))


async def test_each_change_is_an_event_with_its_actor_and_a_refused_one_is_none(stored, backend):
    backend.hold("slow")
    first = await stored.publish(ORDER)
    await stored.publish(ORDER)
    request_id = await stored.start(flow("req -> slow -> res"))
    await stored.send("POST", f"/v1/runs/{request_id}/cancel")
    await stored.ended(request_id)
    for method, path in 2 * [("POST", "/rollback"), ("DELETE", "")]:
        await stored.send(method, f"/v1/flows/example{path}")
    await stored.send("POST", f"/v1/runs/{request_id}/erase", json={"reason": "Ticket 7"})
    await export(stored)
    log = (await events(stored, actor="local"))[::-1]
    kinds = ["publish", "publish", "cancel", "run", "rollback", "retire", "erase", "export"]
    assert [event["kind"] for event in log] == kinds
    assert (log[4]["digest"], log[4]["detail"]) == (first["digest"], {"from_version": 2})
    assert (log[6]["request_id"], log[6]["detail"]) == (request_id, {"reason": "Ticket 7"})


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_an_event_that_commits_after_a_higher_id_is_still_sealed(stored, database_url):
    async with await psycopg.AsyncConnection.connect(database_url) as slow:
        await slow.execute("INSERT INTO audit_events (kind, at, size) VALUES ('retire', now(), 0)")
        await stored.publish(ORDER)
        assert (await checkpoint(stored)).size == 1
    lines = await export(stored)
    assert [it["event"]["kind"] for it in records(lines)] == ["publish", "retire", "export"]
    assert verified(lines, await trusted(stored)).records == 3


async def test_a_log_of_many_batches_verifies_and_one_runs_proof_stays_small(stored, monkeypatch):
    monkeypatch.setattr(seal, "_BATCH_EVENTS", 70)
    await stored.publish(ORDER)
    await stored.call(order(name="Another Person"))
    await add_events(stored, 300)
    reply = await stored.call(order())
    earlier, keys = await checkpoint(stored), await trusted(stored)
    await asyncio.gather(add_events(stored, 300), export(stored), export(stored))
    assert verified(await export(stored), keys, earlier).records == 606
    one_run = await export(stored, request_id=reply.request_id)
    assert verified(one_run, keys).decisions == {None: 1}
    assert len(records(one_run)[0]["proof"]) == 10
    assert "Another Person" not in str(one_run)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE audit_events SET status = 'failed' WHERE position = 2", "Record 2 .* was changed"),
        ("DELETE FROM audit_events WHERE position = 1", "Record 1 is missing"),
        ("DELETE FROM run_parts", "Record 2 .* no erase event"),
        ("UPDATE audit_events SET hashes = NULL WHERE position = 2", "Record 2"),
        ("DELETE FROM audit_checkpoints", "does not end at its last checkpoint"),
    ],
)
async def test_a_change_in_the_database_fails_the_next_export(product, statement, words):
    await product.run(ORDER, order())
    await checkpoint(product)
    await sql(product.services, statement)
    with pytest.raises(Unverified, match=words):
        verified(await export(product), await trusted(product))


async def rewrite(product, keys=None, **columns):
    """Changes every event and takes its seal off. With keys, it then seals them again."""

    def forge(session):
        session.exec(delete(CheckpointRow))
        session.exec(update(EventRow).values(position=None, **columns))
        if keys:
            seal.seal_batch(session, keys)

    await product.services.database.write(forge)


@pytest.mark.parametrize("was_ours", [False, True], ids=["foreign", "stolen_and_dropped"])
async def test_a_log_that_another_key_has_sealed_is_never_signed(product, tmp_path, was_ours):
    await product.publish(ORDER)
    await checkpoint(product)
    (foreign := KeyFile(tmp_path / "forger.pem")).create()
    ours = product.services.audit_key
    forger = (ours if was_ours else foreign).read()
    ours.rotate()
    await checkpoint(product)
    ours.path.write_text(ours.path.read_text().partition("-----BEGIN PUBLIC")[0])
    verified(await export(product), await trusted(product))

    await rewrite(product, forger, actor="x")
    assert (await product.send("GET", "/v1/audit/checkpoint")).json["code"] == "seal_broken"
    with pytest.raises(Unverified, match="not signed by a key in the key file"):
        verified(await export(product), await trusted(product))


async def test_a_record_that_was_changed_and_left_to_the_sealer_fails_as_sealed_late(product):
    reply, _ = await product.run(ORDER, order())
    first, keys = await checkpoint(product), await trusted(product)
    await add_events(product, 3)
    queries = ({}, {"request_id": reply.request_id})
    for query in queries:
        lines = await export(product, **query)
        assert verified(lines, keys).longest_wait.length < timedelta(minutes=1)
    assert records(lines, "run")[0]["first_seal"]["checkpoint"] == first.model_dump()

    before = datetime.now(UTC)
    await rewrite(product, actor="x", at=before - timedelta(days=500))
    for query in queries:
        lines = await export(product, **query)
        for excuse in (None, before):
            with pytest.raises(Unverified, match=r"proven only from .* 12000.0 h after") as late:
                verified(lines, keys, excused_until=excuse)
        last = datetime.fromisoformat(re.search(r"seal is of (\S+Z)", str(late.value))[1])
        assert verified(lines, keys, excused_until=last).longest_wait.length.days == 500


async def test_a_first_seal_by_a_key_that_was_not_given_dates_nothing(product):
    reply, _ = await product.run(ORDER, order())
    await checkpoint(product)
    product.services.audit_key.rotate()
    lines, keys = await export(product, request_id=reply.request_id), await trusted(product)
    found = verified(lines, keys[:1])
    assert found.longest_wait.sealed_at == found.checkpoint.at
    assert found.longest_wait.length > verified(lines, keys).longest_wait.length


@pytest.mark.parametrize(
    ("added", "words"), [(0, "it ends at record 1"), (5, "no longer the same")]
)
async def test_a_log_that_began_again_does_not_extend_an_earlier_checkpoint(product, added, words):
    await add_events(product, 3)
    earlier, keys = await checkpoint(product), await trusted(product)
    for table in ("audit_checkpoints", "audit_events"):
        await sql(product.services, f"DELETE FROM {table}")
    await add_events(product, added)
    lines = await export(product)
    assert verified(lines, keys).records == added + 1
    with pytest.raises(Unverified, match=words):
        verified(lines, keys, earlier)


def plain_root(leaves):
    """RFC 6962's definition, directly."""
    if len(leaves) == 1:
        return leaves[0]
    split = max(2**n for n in range(20) if 2**n < len(leaves))
    return hashlib.sha256(b"\1" + plain_root(leaves[:split]) + plain_root(leaves[split:])).digest()


@given(st.integers(1, 130), st.data())
def test_any_record_of_any_tree_is_proved_from_the_stored_hashes(size, data):
    position = data.draw(st.integers(1, size))
    leaves = [hashlib.sha256(b"%d" % n).digest() for n in range(size)]
    frontier = Frontier()
    stored = {n: frontier.append(leaf) for n, leaf in enumerate(leaves, 1)}
    proof = [
        root_of([seal.hash_at(stored[end], height) for end, height in subtrees(span)])
        for span in siblings(position, size)
    ]
    assert frontier.root() == plain_root(leaves)
    assert root_by_proof(leaves[position - 1], position, size, proof) == frontier.root()
