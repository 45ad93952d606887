"""Work that an API process repeats for as long as it serves."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from api.errors import ApiError
from api.store.database import DatabaseUnavailable
from workflows.runs import TemporalUnavailable

logger = logging.getLogger(__name__)

OUTAGES = (DatabaseUnavailable, TemporalUnavailable)


async def repeat(name: str, chore: Callable[[], Awaitable[object]], pause_s: float) -> None:
    """Outlives any failure, and logs one when it begins rather than each time it recurs."""
    trouble: type[Exception] | None = None
    while True:
        try:
            await chore()
        except Exception as error:
            if type(error) is not trouble:
                is_fault = not isinstance(error, (*OUTAGES, ApiError))
                logger.warning("%s is held up: %s", name, error, exc_info=is_fault)
            trouble = type(error)
            await asyncio.sleep(min(max(pause_s, 1), 60))
        else:
            if trouble:
                logger.info("%s has resumed.", name)
            trouble = None
            await asyncio.sleep(pause_s)
