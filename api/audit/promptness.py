"""How long records waited for their seal.

Whoever can write to the database needs no key to change a record: they cut the log back, and the
sealer signs the rest again. But it signs with today's date, and that shows.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from api.audit.contents import name_of
from api.audit.lines import Checkpoint, Record


@dataclass(frozen=True)
class Wait:
    record: str
    sealed_at: str
    length: timedelta


class Promptness:
    def __init__(self) -> None:
        self.longest: Wait | None = None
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
        length = timedelta(seconds=max(datetime.fromisoformat(checkpoint.at).timestamp() - at, 0))
        if self.longest is None or length > self.longest.length:
            self.longest = Wait(name, checkpoint.at, length)
