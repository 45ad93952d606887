"""The life of a long-running command: its log, its event loop and its end."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Coroutine
from typing import Any

import uvloop

from tracewalk.logs import LogFormat, start_logging

logger = logging.getLogger(__name__)


def run_until_stopped(main: Coroutine[Any, Any, None], log_format: LogFormat) -> None:
    """Ctrl-C or SIGTERM cancels `main`, which then drains. A further Ctrl-C is final."""
    start_logging(log_format)
    uvloop.run(_supervise(main))


async def _supervise(main: Coroutine[Any, Any, None]) -> None:
    loop = asyncio.get_running_loop()
    task = loop.create_task(main)
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def stop() -> None:
        if not task.cancelling():
            logger.info("Stopping once calls in flight have finished. Ctrl-C stops at once.")
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            task.cancel()

    for number in stops:
        if signal.getsignal(number) is not signal.SIG_IGN or number is not signal.SIGHUP:
            loop.add_signal_handler(number, stop)
    with contextlib.suppress(asyncio.CancelledError):
        await task


async def forever() -> None:
    await asyncio.Event().wait()
