"""Finds what is known of a run."""

import asyncio

from api.services import Services
from api.store.database import DatabaseUnavailable
from dagdefs.record import RunRecord
from dagdefs.trace import Ending
from workflows.runs import TemporalUnavailable


async def find_record(using: Services, request_id: str) -> RunRecord:
    return await using.temporal.watch(using.runs.read(request_id))


async def wait_for_ending(using: Services, request_id: str) -> Ending:
    """The run has been accepted, so an outage is no reason to tell its caller that it failed."""
    while True:
        try:
            return await using.runs.wait(request_id)
        except (TemporalUnavailable, DatabaseUnavailable):
            await asyncio.sleep(0.5)
