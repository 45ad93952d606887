import asyncio
from datetime import UTC, datetime

import pytest

from api.access.snapshot import Snapshot
from api.store.database import DatabaseUnavailable
from tests.api.replies import problem
from tests.waiting import until


async def test_a_key_works_at_once_and_until_it_is_revoked(guarded):
    caller = await guarded.caller("brief", "auditor")
    assert (await caller.get("/v1/auth/me"))["actor"] == "key:brief"
    await guarded.revoke("brief")

    async def is_refused():
        return (await caller.send("GET", "/v1/flows")).status == 401

    await until(is_refused)


async def test_an_expired_altered_or_made_up_key_is_refused(guarded):
    expired = await guarded.key("old", "admin", expires_at=datetime.now(UTC))
    good = await guarded.key("good", "admin")
    for key in (expired, good[:-1], good.upper(), "twk_", "é", "a.b.c"):
        reply = await (await guarded.client(key)).send("GET", "/v1/flows")
        assert problem(reply) == (401, "unauthorized")


class Source:
    def __init__(self):
        self.loads, self.is_down = 0, False

    async def load(self):
        if self.is_down:
            raise DatabaseUnavailable
        self.loads += 1
        return {"known": 1}


async def test_a_known_key_costs_no_round_trip_and_unknown_ones_share_one():
    source = Source()
    snapshot = Snapshot(source.load, trusted_s=600, gap_s=0)
    assert [await snapshot.find("known") for _ in range(100)] == [1] * 100
    assert source.loads == 1
    assert set(await asyncio.gather(*(snapshot.find(str(n)) for n in range(100)))) == {None}
    assert source.loads == 2


async def test_an_outage_does_not_keep_a_key_trusted():
    source = Source()
    snapshot = Snapshot(source.load, trusted_s=0, gap_s=0)
    assert await snapshot.find("known")
    source.is_down = True
    with pytest.raises(DatabaseUnavailable):
        await snapshot.find("known")
