"""How long records waited for their seal.

Whoever can write to the database needs no key to change a record: they cut the log back, and the
sealer signs the rest again. But it signs with today's date, and that shows. So does an outage,
which only a person can tell from a forgery, and then excuse.
"""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from api.audit.contents import Unverified, name_of
from api.audit.lines import Checkpoint, Record

_LATE = timedelta(hours=1)  # The last sweep finds a run half an hour after it has closed.


@dataclass(frozen=True)
class Wait:
    record: str
    sealed_at: str
    length: timedelta


class Promptness:
    def __init__(self, excused_until: datetime | None) -> None:
        self.longest: Wait | None = None
        self._excused_until = excused_until.timestamp() if excused_until else -math.inf
        self._first_late: Wait | None = None
        self._last_late_at = ""
        self._oldest: tuple[float, str] | None = None
        """Of the records that no checkpoint covers yet."""

    def add_record(self, record: Record) -> None:
        at = datetime.fromisoformat(record.event["at"]).timestamp()
        if self._oldest is None or at < self._oldest[0]:
            self._oldest = at, name_of(record)

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        if self._oldest is None:
            return
        (at, name), self._oldest = self._oldest, None
        sealed_at = datetime.fromisoformat(checkpoint.at).timestamp()
        wait = Wait(name, checkpoint.at, timedelta(seconds=max(sealed_at - at, 0)))
        if self.longest is None or wait.length > self.longest.length:
            self.longest = wait
        if wait.length >= _LATE and sealed_at > self._excused_until:
            self._first_late, self._last_late_at = self._first_late or wait, wait.sealed_at

    def check(self) -> None:
        if first := self._first_late:
            raise Unverified(
                f"{first.record} is proven only from {first.sealed_at}, "
                f"{first.length / timedelta(hours=1):.1f} h after it happened. Unless you left out "
                "an older key, or Tracewalk was down until then, the log was cut back and sealed "
                f"again. The last late seal is of {self._last_late_at}: once you have accounted "
                "for them all, give that time as --excuse-until."
            )
