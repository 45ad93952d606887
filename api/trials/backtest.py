"""Feeds archived runs through a draft. It only reads, and calls no backend."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from api.store.database import Database, DatabaseUnavailable
from api.trials import past_runs
from api.trials.past_runs import Entry, Stored
from api.trials.reports import Backtest, Tally
from api.trials.verdicts import Judge

T = TypeVar("T")

# One for all trials, so that however many there are, live runs keep their share of the process.
_THREAD = ThreadPoolExecutor(1, thread_name_prefix="trials")

_LONGEST_HOLD_S = 0.001
_LONGEST_READ_S = 60  # A loop that has stopped would keep the thread, and so the process, alive.


class Backtesting:
    def __init__(self, database: Database, judge: Judge, entries: Sequence[Entry]) -> None:
        self._database = database
        self._judge = judge
        self._entries = entries
        self._tally = Tally(len(entries))
        self._plans: dict[str, bytes] = {}
        self._loop = asyncio.get_running_loop()

    async def reports(self) -> AsyncIterator[Backtest]:
        """One before each batch, and then the finished one."""
        batches = past_runs.batches(self._entries)
        try:
            batch = await self._read(next(batches, []))
            while batch:
                yield self._tally.report()
                judging = asyncio.ensure_future(in_turn(partial(self._judge_all, batch)))
                try:
                    batch = await self._read(next(batches, []))
                finally:
                    await judging
        except DatabaseUnavailable:
            yield self._tally.report(error="The database is unavailable. Try again shortly.")
        else:
            yield self._tally.report(is_finished=True)

    async def _read(self, event_ids: list[int]) -> list[Stored]:
        read = partial(past_runs.read, event_ids=event_ids, plans=self._plans)
        return await self._database.read(read) if event_ids else []

    def _judge_all(self, batch: list[Stored]) -> None:
        held_since = time.monotonic()
        for stored in batch:
            run = past_runs.past_run(stored, self._fetch)
            self._tally.add(run.record.trace.request_id, self._judge.verdict(run))
            if time.monotonic() - held_since > _LONGEST_HOLD_S:
                time.sleep(0)  # Or the event loop would wait 5 ms for the interpreter at each turn.
                held_since = time.monotonic()

    def _fetch(self, request_ids: list[str]) -> list[Stored]:
        read = partial(past_runs.read_by_request, ids=request_ids, plans=self._plans)
        reading = asyncio.run_coroutine_threadsafe(self._database.read(read), self._loop)
        return reading.result(_LONGEST_READ_S)


async def in_turn(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work)
