"""Notices the times at which a schedule was due and nothing fired, as when Temporal was down."""

import functools
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

from sqlmodel import Session

from api.schedules import firings, store
from api.schedules.launching import announce
from api.schedules.tables import FiringOutcome, FiringRow, ScheduleRow
from api.services import Services

_FAILURES = (FiringOutcome.MISSED, FiringOutcome.REFUSED)


async def watch_schedules(using: Services) -> None:
    failing = 0
    for row in await using.database.read(functools.partial(store.matching, paused=False)):
        for missed in await using.database.write(functools.partial(_note_missed, name=row.name)):
            announce(using, row, FiringOutcome.MISSED, missed.detail)
        last = await using.database.read(functools.partial(firings.latest, name=row.name, limit=1))
        failing += any(firing.outcome in _FAILURES for firing in last)
    using.metrics.schedules_failing.set(failing)


def _note_missed(session: Session, name: str) -> list[FiringRow]:
    """Of a long outage, only the first times."""
    row = session.get(ScheduleRow, name, with_for_update=True)
    if row is None or row.paused:
        return []
    since = max(row.changed_at, row.watched_until or row.changed_at)
    row.watched_until = until = datetime.now(UTC) - timedelta(milliseconds=row.catch_up_ms)
    due = takewhile(lambda time: time < until, row.timing.after(since))
    noted = (firings.note_if_new(session, name, time) for time in due)
    return list(islice(filter(None, noted), firings.KEPT))
