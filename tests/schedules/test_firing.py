import asyncio
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from sqlmodel import update
from temporalio.exceptions import ApplicationError

from api.schedules import clock, store
from api.schedules.firings import note
from api.schedules.launching import Alarms, Attempt
from api.schedules.tables import ScheduleRow
from api.schedules.watching import watch_schedules
from tests.api.replies import ECHO, answering
from tests.archive.runs import archived, events, listed, metric
from tests.encryption.keys import NEW, OLD
from tests.flows import flow
from tests.monitoring.scraping import counts
from tests.schedules.setting import (
    EACH_SECOND,
    PATH,
    do,
    firings,
    firings_when,
    in_temporal,
    outcomes,
    schedule,
)
from tests.servers.product import running_product
from tests.waiting import until
from workflows.runs import TemporalUnavailable

SLOW = flow("req -> slow -> res")


async def ring(product, due_at):
    """As a launcher's activity would be called for that time."""
    row = await product.services.database.read(lambda session: store.find(session, "nightly"))
    await Alarms(product.services).fire("nightly", clock.stamp_of(row), due_at.isoformat())


async def result_of(product, firing):
    await product.ended(firing["request_id"])
    return (await product.get(f"/v1/runs/{firing['request_id']}"))["result"]


async def test_the_clock_starts_the_current_version_as_the_schedules_own_run(product):
    told = {"id": "{{ request.body.id }}", "at": '{{ request.headers."x-scheduled-at" }}'}
    await product.publish(answering(told))
    await schedule(product, cron=EACH_SECOND, time_zone="Asia/Tokyo", body={"id": 7})
    first, *_ = await firings_when(product, lambda found: outcomes(found)[:1] == ["ok"])
    await product.publish(answering("second"))
    await until(lambda: listed(product, version=2), "a run of the new version")
    assert (await product.send("DELETE", PATH)).status == 204

    result = await result_of(product, first)
    assert (result["id"], result["at"][-6:]) == (7, "+09:00")
    assert datetime.fromisoformat(result["at"]) == datetime.fromisoformat(first["due_at"])
    assert (await archived(product, first["request_id"]))[0]["actor"] == "schedule:nightly"
    assert {run["caller"] for run in await listed(product)} == {"schedule:nightly"}


async def test_each_firing_pins_the_sub_flows_that_are_current(product):
    await product.publish(answering("old"), "inner")
    await product.publish(flow("req -> n -> res", n={"type": "flow.call", "flow": "inner"}))
    await schedule(product)
    assert await result_of(product, await do(product, "trigger")) == "old"
    await product.publish(answering("new"), "inner")
    assert await result_of(product, await do(product, "trigger")) == "new"


async def test_by_default_a_firing_is_skipped_while_the_last_run_is_open(stored, backend):
    release = backend.hold("slow")
    await stored.publish(SLOW)
    await schedule(stored)
    together = await asyncio.gather(*(do(stored, "trigger") for _ in range(4)))
    settled = await firings_when(stored, lambda found: "waiting" not in outcomes(found))
    assert sorted(it["outcome"] for it in settled) == ["skipped"] * 3 + ["started"], together
    [started] = [it for it in settled if "request_id" in it]
    assert started["request_id"] in (await do(stored, "trigger"))["detail"]
    release.set()
    await stored.ended(started["request_id"])
    assert (await do(stored, "trigger"))["outcome"] == "started"


async def test_a_queue_holds_the_latest_firing_until_the_last_run_has_ended(product, backend):
    release = backend.hold("slow")
    await product.publish(SLOW)
    await schedule(product, overlap="queue")
    assert [(await do(product, "trigger"))["outcome"] for _ in range(3)] == [
        "started",
        "waiting",
        "waiting",
    ]
    await firings_when(product, lambda it: outcomes(it) == ["running", "superseded", "waiting"])
    release.set()
    await firings_when(product, lambda found: outcomes(found) == ["ok", "superseded", "ok"])
    assert len(backend.seen("slow")) == 2


async def test_replace_cancels_the_last_run_and_allow_runs_beside_it(product):
    await product.publish(flow("req -> nap -> res", nap={"type": "util.delay", "ms": 3_600_000}))
    await schedule(product, overlap="replace")
    first, _ = await do(product, "trigger"), await do(product, "trigger")
    await firings_when(product, lambda found: outcomes(found) == ["cancelled", "running"])
    [cancel] = await events(product, kind="cancel")
    assert (cancel["actor"], cancel["request_id"]) == ("schedule:nightly", first["request_id"])
    await schedule(product, overlap="allow")
    await do(product, "trigger")
    assert outcomes(await firings(product)) == ["cancelled", "running", "running"]


async def test_what_keeps_a_flow_from_starting_shows_before_and_after_a_firing(product):
    async def refusal():
        problem = (await product.get(PATH))["problem"]
        firing = await do(product, "trigger")
        assert (firing["outcome"], firing["detail"]) == ("refused", problem["detail"])
        return firing["code"]

    await product.publish(ECHO)
    assert "problem" not in await schedule(product, body={})
    await product.publish(ECHO | {"input_schema": {"required": ["id"]}})
    assert await refusal() == "invalid_input"
    await product.send("POST", "/v1/flows/example/pause")
    assert await refusal() == "flow_paused"
    await product.send("DELETE", "/v1/flows/example")
    assert await refusal() == "not_found"
    assert await listed(product) == []
    assert await counts(product, "schedule_firings_total") == {("refused", "nightly"): 3}


async def test_a_firing_that_is_late_or_meets_a_pause_starts_nothing(product):
    await product.publish(ECHO)
    await schedule(product, catch_up_ms=60_000)
    now = datetime.now(UTC)
    await ring(product, now - timedelta(seconds=90))
    await ring(product, now - timedelta(seconds=5))
    await do(product, "pause")
    await ring(product, now)
    await do(product, "trigger")
    expected = ["too_late", "ok", "schedule_paused", "ok"]
    await firings_when(product, lambda found: outcomes(found) == expected)


async def test_times_at_which_nothing_fired_are_listed_as_missed_once(stored):
    await stored.publish(ECHO)
    await schedule(stored, catch_up_ms=10_000)
    hour = (datetime.now(UTC) - timedelta(minutes=20)).replace(second=0, microsecond=0)
    since = hour - timedelta(minutes=150)
    outage = update(ScheduleRow).values(cron=f"{hour.minute} * * * *", changed_at=since)
    await stored.services.database.write(lambda session: session.exec(outage))
    await ring(stored, hour - timedelta(hours=1))
    for _ in range(2):
        await watch_schedules(stored.services)
    assert outcomes(await firings(stored)) == ["too_late"] * 3
    assert (await counts(stored, "schedule_firings_total"))["missed", "nightly"] == 3
    assert await metric(stored, "schedules_failing") == 1


async def test_a_firing_that_is_cut_short_starts_one_run_however_often_it_is_tried(stored):
    await stored.publish(ECHO)
    await schedule(stored, overlap="allow")
    now = datetime.now(UTC)
    crash = patch.object(Attempt, "settle", side_effect=TemporalUnavailable)
    with crash, pytest.raises(ApplicationError):
        await ring(stored, now)
    await stored.send("POST", "/v1/flows/example/pause")
    await asyncio.gather(ring(stored, now), ring(stored, now))
    [firing], [run] = await firings(stored), await listed(stored)
    assert (firing["outcome"], firing["request_id"]) == ("started", run["request_id"])


async def test_a_trigger_whose_server_died_before_temporal_heard_of_it_is_taken_up(
    temporal_address, tmp_path, adapters, database_url
):
    def server():
        settings = {"task_queue": tmp_path.name, "database_url": database_url}
        return running_product(temporal_address, tmp_path, adapters, **settings)

    def store_triggers(session):
        now = datetime.now(UTC)
        note(session, "nightly", now, "ann")
        note(session, "nightly", now - timedelta(seconds=1), "ann").due_at -= timedelta(hours=1)

    async with server() as product:
        await product.publish(ECHO)
        await schedule(product, paused=True)
        await product.services.database.write(store_triggers)
    async with server() as product:
        await firings_when(product, lambda found: outcomes(found) == ["too_late", "ok"])


def test_temporals_spare_and_outdated_times_are_not_due_but_its_trigger_is():
    row = ScheduleRow(cron="30 2 * * *", time_zone="Europe/Berlin", changed_at=datetime.now(UTC))
    first, again = (datetime(2027, 10, 31, hour, 30, tzinfo=UTC) for hour in (0, 1))
    stamp, other = clock.stamp_of(row), first + timedelta(hours=5)
    assert [clock.is_due(row, stamp, it) for it in (first, again, other)] == [True, False, True]
    assert [clock.is_due(row, "outdated", it) for it in (first, other)] == [True, False]


async def test_a_schedule_keeps_no_data_in_temporal_and_outlives_its_key(
    temporal_address, tmp_path, adapters
):
    def product_with(keys):
        settings = {"task_queue": tmp_path.name, "encryption_keys": keys}
        return running_product(temporal_address, tmp_path, adapters, **settings)

    async with product_with(OLD) as product:
        await product.publish(ECHO)
        await schedule(product, body="Ada Quill")
        assert "Ada" not in str((await in_temporal(product).describe()).raw_description)
    async with product_with(NEW) as product:
        await in_temporal(product).trigger()
        [firing] = await firings_when(product, lambda found: outcomes(found) == ["ok"])
        assert await result_of(product, firing) == "Ada Quill"
