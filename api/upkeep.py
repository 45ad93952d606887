"""What an API process does in the background. A worker does none of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from api.access import keys, oidc
from api.archive.housekeeping import tidy
from api.archive.sweep import DELAYS_S, Sweep
from api.callbacks.tending import tend_callbacks
from api.chores import OUTAGES, repeat
from api.resumes.bulk import work_on_jobs
from api.schedules import clock
from api.schedules.triggers import take_up_stranded
from api.schedules.watching import watch_schedules
from api.services import Services


@asynccontextmanager
async def keeping_up(using: Services) -> AsyncIterator[None]:
    sweeps = [Sweep(using.database, using.runs, using.archiver, delay) for delay in DELAYS_S]
    using.metrics.archive_lag.set_function(sweeps[0].lag_s)
    using.metrics.seal_lag.set_function(using.sealer.lag_s)
    chores = [
        repeat("Sealing", using.sealer.keep_up, 1),
        repeat("Housekeeping", lambda: tidy(using), 3600),
        repeat("Resuming in bulk", lambda: work_on_jobs(using), 0.5),
        repeat("Applying schedules", lambda: clock.apply_changes(using), 5),
        repeat("Checking schedules", lambda: clock.check_all(using), 60),
        repeat("Watching schedules", lambda: watch_schedules(using), 60),
        repeat("Taking up triggers", lambda: take_up_stranded(using), 15),
        repeat("Tending callbacks", lambda: tend_callbacks(using), 15),
        repeat("Archiving", using.recent.write_behind, 0),
        repeat("The archive's backlog", using.archiver.retry_backlog, 1),
        *(repeat("The archive's sweep", sweep.advance, sweep.pause_s) for sweep in sweeps),
    ]
    if credentials := using.credentials:
        chores.append(repeat("Reading API keys", credentials.keyring.refresh, keys.REFRESH_S))
        if provider := credentials.provider:
            chores.append(repeat("Reading OIDC keys", provider.keys.refresh, oidc.REFRESH_S))
    tasks = [asyncio.create_task(chore) for chore in chores]
    try:
        yield
    finally:
        with suppress(*OUTAGES):
            await using.recent.flush()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
