"""When a cron expression fires. Its rules, those for changes of the clocks too, are Debian's."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Timing:
    cron: str
    time_zone: str = "UTC"

    def after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC. Within a repeated hour, the library also gives times of its first pass."""
        for time in (it.astimezone(UTC) for it in self.parsed(moment)):
            if time > moment:
                yield (moment := time)

    def includes(self, moment: datetime) -> bool:
        return next(self.after(moment - timedelta(seconds=1)), None) == moment

    def in_words(self) -> str:
        return self.parsed(datetime.now(UTC)).explain()

    def parsed(self, start: datetime) -> CronSim:
        expression = _NICKNAMES.get(self.cron, self.cron)
        return CronSim(expression, start.astimezone(ZoneInfo(self.time_zone)))


def check_cron(text: str) -> str:
    timing = Timing(" ".join(text.split()))
    try:
        first = next(timing.after(datetime.now(UTC)), None)
    except CronSimError as error:
        advice = "write minute, hour, day of month, month and day of week, as in `30 6 * * MON-FRI`"
        raise ValueError(f"{str(error).lower()}: {advice}") from None
    if first is None:
        raise ValueError("it would never fire")
    return timing.cron


def check_time_zone(name: str) -> str:
    if name not in _time_zones():
        raise ValueError("should be an IANA time zone, such as `Europe/Berlin` or `UTC`")
    return name


@functools.cache
def _time_zones() -> set[str]:
    return available_timezones() - {"localtime", "Factory"}
