"""Cron, and whether a real Temporal server fires at the same times."""

import uuid
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import available_timezones

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from temporalio.api.workflowservice.v1 import ListScheduleMatchingTimesRequest
from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleSpec,
    ScheduleState,
)

from api.schedules.calendars import calendars_of, covers
from api.schedules.timing import Timing, check_cron

FIELDS = ("0 10,50 */20", "0 2 23 1-3 */6", "* * 1 28 L", "* * 3,10 1,12", "* * SUN MON-FRI")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def following(timing, moment, count):
    return [f"{it:%m-%d %H:%M}" for it in islice(timing.after(utc(moment)), count)]


def test_a_time_that_the_clocks_jump_over_fires_as_they_land():
    timing = Timing("30 2 * * *", "Europe/Berlin")
    assert following(timing, "2027-03-27", 3) == ["03-27 01:30", "03-28 01:00", "03-29 00:30"]


def test_a_fixed_time_that_comes_twice_fires_once_but_an_hourly_one_goes_on():
    daily, hourly = (Timing(it, "Europe/Berlin") for it in ("30 2 * * *", "30 * * * *"))
    assert following(daily, "2027-10-31", 2) == ["10-31 00:30", "11-01 01:30"]
    assert following(daily, "2027-10-31T01:10", 1) == ["11-01 01:30"]
    assert following(hourly, "2027-10-31", 2) == ["10-31 00:30", "10-31 01:30"]


@pytest.mark.parametrize(
    ("cron", "complaint"),
    [
        ("", "wrong number of fields"),
        ("60 * * * *", "bad minute"),
        ("0 0 30 2 *", "bad day-of-month"),
        ("0 0 */31 2 MON#2", "never fire"),
        ("TZ=Asia/Tokyo 0 0 * * *", "bad second"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(cron, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_cron(cron)


@pytest.mark.parametrize(
    ("cron", "zone"),
    [
        ("30 2 * * *", "Europe/Berlin"),
        ("30 1,2 * * SUN", "America/New_York"),
        ("0,15 2,3 * 3,10 7", "Europe/Berlin"),
        ("20 30 2 * * SUN", "Europe/Berlin"),
        ("30 * 28-31 3,10 *", "Europe/Berlin"),
        ("15 2 * * SUN", "Australia/Lord_Howe"),
        ("45 1 * * SUN", "Australia/Lord_Howe"),
        ("@daily", "America/Santiago"),
        ("30 23 * * SAT", "America/Santiago"),
        ("0 9 13 * FRI", "Asia/Kathmandu"),
        ("0 9 */2 * FRI", "UTC"),
        ("0,45 0,5 1 * *", "Asia/Kolkata"),
        ("0 22 L * *", "America/Los_Angeles"),
        ("0 1 LW * *", "Pacific/Auckland"),
        ("0 23 * * MON#1,5L", "America/St_Johns"),
    ],
)
async def test_temporal_fires_at_every_time_of_a_year(temporal_address, cron, zone):
    timing, year = Timing(cron, zone), datetime.now(UTC).year + 1
    start = datetime(year, 1, 1, tzinfo=UTC) + timedelta(seconds=1)
    end = start + timedelta(days=364)
    client = await Client.connect(temporal_address)
    action = ScheduleActionStartWorkflow("None", id="none", task_queue="none")
    spec = ScheduleSpec(calendars_of(timing, year - 1))
    paused = Schedule(action, spec, state=ScheduleState(paused=True))
    handle = await client.create_schedule(uuid.uuid4().hex, paused)
    matching = await client.workflow_service.list_schedule_matching_times(
        ListScheduleMatchingTimesRequest(
            namespace="default", schedule_id=handle.id, start_time=start, end_time=end
        )
    )
    await handle.delete()
    theirs = [it.ToDatetime(UTC) for it in matching.start_time]
    ours = list(takewhile(lambda it: it <= end, timing.after(start)))
    assert len(ours) > 10
    assert [it for it in theirs if timing.includes(it)] == ours
    assert all(covers(spec.calendars, it) for it in theirs)
    assert len(theirs) < 8 * len(ours)


@given(
    st.tuples(*(st.sampled_from(field.split()) for field in FIELDS)).map(" ".join),
    st.sampled_from(sorted(available_timezones() - {"localtime"})),
    st.sampled_from(["01-01", "02-27", "03-13", "03-27", "09-04", "10-30", "11-06", "12-30"]),
)
@settings(max_examples=150)
def test_no_time_in_any_zone_is_missing_from_the_calendars(cron, zone, day):
    timing = Timing(cron, zone)
    times = islice(timing.after(utc(f"2027-{day}")), 30)
    for time in takewhile(lambda it: it.year < 2030, times):
        assert covers(calendars_of(timing, 2027), time)
        assert timing.includes(time)
