"""Reads histories and writes their records, a batch at a time."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

from opentelemetry.trace import Tracer

from api.archive import backlog
from api.archive.announcing import announce
from api.archive.packing import Entry, pack
from api.archive.writing import not_yet_kept, write_entries
from api.metrics import Metrics
from api.store.database import Database, DatabaseUnavailable
from dagdefs import limits
from workflows.listing import Execution
from workflows.runs import RunNotFound, Runs, TemporalUnavailable

logger = logging.getLogger(__name__)

_READERS = 16  # As many as start at once. Fewer get too small a share of a busy server to keep up.
_BATCH_RUNS = 200
_BATCH_BYTES = 8 * limits.MIB
_HEAVY_BYTES = limits.MIB


class Archiver:
    def __init__(
        self, database: Database, runs: Runs, metrics: Metrics, tracer: Tracer | None
    ) -> None:
        self._database = database
        self._runs = runs
        self._metrics = metrics
        self._tracer = tracer
        self._turn = asyncio.Lock()
        self._heavy_turn = asyncio.Lock()

    async def keep_missing(self, executions: Sequence[Execution]) -> list[Execution]:
        """Callers take turns, or under load the sweeps would read what is being read already."""
        failed = []
        for start in range(0, len(executions), _BATCH_RUNS):
            batch = executions[start : start + _BATCH_RUNS]
            async with self._turn:
                missing = await self._database.read(partial(not_yet_kept, executions=batch))
                failed += await self.keep(missing)
        return failed

    async def keep(self, executions: Sequence[Execution]) -> list[Execution]:
        """Gives those that had to go into the backlog. An outage raises, and loses nothing."""
        waiting = iter(executions)
        failed: list[Execution] = []
        while outcomes := await self._read_batch(waiting):
            entries = {it: entry for it, entry in outcomes.items() if isinstance(entry, Entry)}
            errors = {it: error for it, error in outcomes.items() if isinstance(error, Exception)}
            errors |= await self._write(entries)
            await self._check_for_outage(errors)
            for execution, error in errors.items():
                await self._set_aside(execution, error)
            failed += errors
        return failed

    async def retry_backlog(self) -> None:
        queue = self._runs.task_queue
        due, size = await self._database.read(
            lambda session: (backlog.due(session, queue), backlog.count(session, queue))
        )
        self._metrics.archive_backlog.set(size)
        await self.keep(due)

    async def give_up(self, execution: Execution) -> None:
        if await self._database.write(lambda session: backlog.give_up(session, execution)):
            self._metrics.lost.inc()
            about = {"request_id": execution.request_id}
            logger.error("Temporal deleted a run before it was read.", extra=about)

    async def _read_batch(self, waiting: Iterator[Execution]) -> dict[Execution, Entry | Exception]:
        outcomes: dict[Execution, Entry | Exception] = {}
        room = _BATCH_BYTES

        async def read() -> None:
            nonlocal room
            while room > 0 and len(outcomes) < _BATCH_RUNS and (it := next(waiting, None)):
                try:
                    outcomes[it] = entry = await self._entry(it)
                    room -= entry.size
                except Exception as error:
                    outcomes[it] = error
                    room = 0 if isinstance(error, TemporalUnavailable) else room

        await asyncio.gather(*(read() for _ in range(_READERS)))
        return outcomes

    async def _entry(self, execution: Execution) -> Entry:
        """Parsed values take many times their size, so heavy runs are read one at a time."""
        opened = 0

        async def meter(size: int) -> None:
            nonlocal opened
            if opened <= _HEAVY_BYTES < opened + size:
                await held.enter_async_context(self._heavy_turn)
            opened += size

        async with AsyncExitStack() as held:
            record = await self._runs.read(execution.request_id, execution.execution_id, meter)
            return await asyncio.to_thread(pack, record)

    async def _write(self, entries: dict[Execution, Entry]) -> dict[Execution, Exception]:
        """If the database refuses a batch, halving it finds the entry at fault."""
        if not entries:
            return {}
        try:
            added = await self._database.write(lambda it: write_entries(it, [*entries.values()]))
        except DatabaseUnavailable:
            raise
        except Exception as error:
            if len(entries) == 1:
                return dict.fromkeys(entries, error)
            pairs = list(entries.items())
            return await self._write(dict(pairs[::2])) | await self._write(dict(pairs[1::2]))
        self._metrics.archived.inc(len(added))
        for run in filter(None, (entry.closed for entry in added)):
            announce(run, self._metrics, self._tracer)
        return {}

    async def _check_for_outage(self, errors: dict[Execution, Exception]) -> None:
        """Temporal may also fail for one history alone, which must not hold up the rest."""
        outage = next((it for it in errors.values() if isinstance(it, TemporalUnavailable)), None)
        if outage and not await self._runs.is_reachable():
            raise outage

    async def _set_aside(self, execution: Execution, error: Exception) -> None:
        if isinstance(error, RunNotFound):
            return await self.give_up(execution)
        about = {"request_id": execution.request_id}
        logger.warning("Cannot archive a run yet: %s", type(error).__name__, extra=about)
        queue = self._runs.task_queue
        return await self._database.write(lambda it: backlog.put_off(it, execution, queue, error))
