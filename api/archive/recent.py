"""Runs that this process has just accepted or seen end, on their way to the database.

It makes the list current and the archive prompt. Nothing depends on it to be complete: the sweep
finds whatever a crash drops from here.
"""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

from api.archive.archiver import Archiver
from api.archive.packing import Row, failure_columns
from api.archive.writing import write_sightings
from api.store.database import Database
from dagdefs.record import RunRecord
from dagdefs.trace import Ending, RunStatus
from workflows.listing import Execution

_GATHER_S = 0.25
_MAY_END_S = 0.5  # Most runs have ended by then, and their history is read only once.
_MOST = 10_000


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    request_id: str
    execution_id: str
    flow: str
    version: int
    caller: str | None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        trace = record.trace
        names = (trace.request_id, record.execution_id, trace.flow, trace.version)
        return cls(*names, record.caller, trace.started_at)


@dataclass(frozen=True, slots=True, eq=False)
class _Note:
    run: Sighting
    line: Row
    """For the list, should its history not be read in time."""
    due: float


class Recent:
    def __init__(self, database: Database, archiver: Archiver) -> None:
        self._database = database
        self._archiver = archiver
        self._notes: dict[str, _Note] = {}
        self._is_wanted = asyncio.Event()
        self._progress = asyncio.Condition()

    def note(self, run: Sighting, ending: Ending | None = None) -> None:
        due = time.monotonic() + (0 if ending else _MAY_END_S)
        self._notes[run.request_id] = _Note(run, _line(run, ending), due)
        if len(self._notes) > _MOST:
            del self._notes[next(iter(self._notes))]

    async def write_behind(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GATHER_S):
                await self._is_wanted.wait()
        is_wanted, now = self._is_wanted.is_set(), time.monotonic()
        self._is_wanted.clear()
        if notes := [note for note in self._notes.values() if is_wanted or note.due <= now]:
            await self._write(notes)

    async def flush(self, patience_s: float = 1) -> None:
        """On return, the list has every run that had been noted, at the status that was seen.

        Those whose histories could be read in `patience_s` are archived, too.
        """
        if not (notes := list(self._notes.values())):
            return
        self._is_wanted.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience_s), self._progress:
                await self._progress.wait_for(lambda: not self._unwritten(notes))
        await self._list_as_seen(self._unwritten(notes))

    async def _write(self, notes: list[_Note]) -> None:
        by_execution = {Execution(it.run.request_id, it.run.execution_id): it for it in notes}
        unread = await self._archiver.keep_missing(list(by_execution))
        await self._list_as_seen([by_execution[execution] for execution in unread])
        for note in notes:
            if self._notes.get(note.run.request_id) is note:
                del self._notes[note.run.request_id]
        async with self._progress:
            self._progress.notify_all()

    def _unwritten(self, notes: list[_Note]) -> list[_Note]:
        return [self._notes[it.run.request_id] for it in notes if it.run.request_id in self._notes]

    async def _list_as_seen(self, notes: list[_Note]) -> None:
        if lines := [note.line for note in notes]:
            await self._database.write(lambda session: write_sightings(session, lines))


def _line(run: Sighting, ending: Ending | None) -> Row:
    return failure_columns(ending.error if ending else None) | {
        "request_id": run.request_id,
        "caller": run.caller,
        "flow": run.flow,
        "version": run.version,
        "status": (ending.status if ending else RunStatus.RUNNING).value,
        "started_at": run.started_at,
        "total_ms": max(0, round((datetime.now(UTC) - run.started_at).total_seconds() * 1000)),
    }
