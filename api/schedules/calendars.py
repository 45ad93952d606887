"""Calendars in UTC that make Temporal fire at every time of a cron expression, and at few others.

Temporal could be given the expression and its zone, but it reads them in its own way: it needs both
day fields to match, drops a time that the clocks jump over, and fires twice, or on the wrong day,
around some changes of the clocks. So Tracewalk decides, and ignores a firing that is not due.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from zoneinfo import ZoneInfo

from cronsim import CronSim
from temporalio.client import ScheduleCalendarSpec, ScheduleRange

from api.schedules.timing import Timing

_MINUTE, _QUARTER_HOUR, _DAY = timedelta(minutes=1), timedelta(minutes=15), timedelta(days=1)
_DAYS_AHEAD = 3 * 366
_MONTH_ENDS = range(26, 32)


@functools.lru_cache(maxsize=4096)
def calendars_of(timing: Timing, year: int) -> tuple[ScheduleCalendarSpec, ...]:
    """They hold for `year` and the two after it."""
    cron = timing.parsed(datetime.now(UTC))
    months_by_offset, jumps = _clocks(ZoneInfo(timing.time_zone), year)
    usual = (it for pair in months_by_offset.items() for it in _at_offset(cron, *pair))
    return (*usual, *(_once(jump) for jump in jumps if timing.includes(jump)))


def covers(calendars: Iterable[ScheduleCalendarSpec], at: datetime) -> bool:
    def matches(it: ScheduleCalendarSpec) -> bool:
        fields = (it.second, it.minute, it.hour, it.day_of_month, it.month, it.day_of_week, it.year)
        values = (at.second, at.minute, at.hour, at.day, at.month, at.isoweekday() % 7, at.year)
        pairs = zip(fields, values, strict=True)
        return all(ScheduleRange(value) in field for field, value in pairs if field)

    return any(map(matches, calendars))


def _at_offset(cron: CronSim, offset: int, months: set[int]) -> Iterator[ScheduleCalendarSpec]:
    """For the `months` in which the zone is `offset` minutes ahead of UTC."""
    groups: dict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
    for hour, minute in product(sorted(cron.hours), sorted(cron.minutes)):
        carry, utc_minute = divmod(minute - offset, 60)
        shift, utc_hour = divmod(hour + carry, 24)
        groups[shift, carry].add((utc_hour, utc_minute))
    for (shift, _), times in groups.items():
        all_months = {month for it in cron.months for month in (it, (it + shift - 1) % 12 + 1)}
        daily = ScheduleCalendarSpec(
            second=_ranges(cron.seconds),
            minute=_ranges(minute for _, minute in times),
            hour=_ranges(hour for hour, _ in times),
            day_of_month=_ranges(range(1, 32)),
            month=_ranges(months & all_months),
            day_of_week=_ranges(range(7)),
        )
        days = _ranges(_shifted_days(cron, shift))
        weekdays = _ranges(
            ((it if isinstance(it, int) else it[0]) + shift) % 7 for it in cron.weekdays
        )
        if daily.month and cron.day_and:
            yield replace(daily, day_of_month=days, day_of_week=weekdays)
        elif daily.month:
            yield from (replace(daily, day_of_month=days), replace(daily, day_of_week=weekdays))


def _shifted_days(cron: CronSim, shift: int) -> set[int]:
    """A negative day stands for the month's last day, or its last weekday."""
    days = {day for it in cron.days for day in ([it] if it > 0 else _MONTH_ENDS)}
    moved = {day + shift for day in days}
    if 0 in moved:
        moved.update(range(28, 32))
    if shift > 0 and max(days) >= 28:
        moved.add(1)
    return moved - {0, 32}


def _ranges(values: Iterable[int]) -> list[ScheduleRange]:
    return [ScheduleRange(value) for value in sorted(set(values))]


def _once(at: datetime) -> ScheduleCalendarSpec:
    fields = (at.second, at.minute, at.hour, at.day, at.month, at.year)
    second, minute, hour, day, month, year = ([ScheduleRange(it)] for it in fields)
    return ScheduleCalendarSpec(second, minute, hour, day, month, year, _ranges(range(7)))


@functools.lru_cache(maxsize=256)
def _clocks(zone: ZoneInfo, year: int) -> tuple[dict[int, set[int]], list[datetime]]:
    """The months in which each offset is in force, and when the clocks jump forward."""

    def offset(moment: datetime) -> int:
        return (moment.astimezone(zone).utcoffset() or timedelta()) // _MINUTE

    months: dict[int, set[int]] = defaultdict(set)
    jumps = []
    for day in (datetime(year, 1, 1, tzinfo=UTC) + n * _DAY for n in range(_DAYS_AHEAD)):
        before, after = offset(day), offset(day + _DAY)
        months[before].add(day.month)
        months[after].add(day.month)
        if after > before:
            moments = (day + n * _QUARTER_HOUR for n in range(97))
            jumps.append(next(it for it in moments if offset(it) == after))
    return months, jumps
