"""One attempt at a call: its turn, its timeout, and what a cancellation does to it."""

import asyncio
import logging
import math
import time
import traceback
from datetime import UTC, datetime

from temporalio import activity

from activities.adapter import Adapter
from activities.failures import timeout_error
from activities.gate import Gate
from activities.sending import PROGRESS, Progress
from dagdefs import limits
from dagdefs.calls import WORKER_LOST, Call, CallError, Delivery, Effect
from dagdefs.errors import FlowError
from dagdefs.values import Json, dump_json, weigh

logger = logging.getLogger(__name__)

_CLEAN_UP_SECONDS = 5


class Attempt:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._progress = Progress()
        self._start_clock()

    @property
    def duration_ms(self) -> int:
        return math.ceil((time.monotonic() - self._started) * 1000)

    async def make(self, adapter: Adapter, gate: Gate) -> Json:
        """Raises CallError, or the cancellation that the workflow asked for."""
        try:
            if gate.is_unlimited:
                return await self._supervise(adapter)
            async with gate.turn():
                self._start_clock()
                return await self._supervise(adapter)
        except asyncio.CancelledError:
            if _workflow_cancelled():
                raise
            delivery = self._progress.delivery
            raise CallError(WORKER_LOST.code, WORKER_LOST.message, delivery) from None

    def _start_clock(self) -> None:
        self.started_at = datetime.now(UTC)
        self._started = time.monotonic()

    async def _supervise(self, adapter: Adapter) -> Json:
        """The adapter has a task of its own, so that nothing it does can hold up the report."""
        task = asyncio.create_task(self._ask(adapter))
        try:
            await self._wait_for(task)
        finally:
            if not task.done():
                self._abandon(task)
        if self._progress.abandoned:
            raise timeout_error(self._call.timeout_ms, self._progress.delivery)
        return task.result()

    async def _wait_for(self, task: asyncio.Task[Json]) -> None:
        deadline = self._started + self._call.timeout_ms / 1000
        while not task.done() and (left := deadline - time.monotonic()) > 0:
            try:
                await asyncio.wait([task], timeout=left)
            except asyncio.CancelledError:
                must_finish = self._call.effect is not Effect.READ and _workflow_cancelled()
                if not must_finish and not task.done():
                    raise

    def _abandon(self, task: asyncio.Task[Json]) -> None:
        self._progress.abandoned = True
        task.cancel()
        # A clean-up that hangs is cancelled in turn. Until then, the timer keeps the task alive.
        again = asyncio.get_running_loop().call_later(_CLEAN_UP_SECONDS, task.cancel)
        task.add_done_callback(lambda _: again.cancel())
        # asyncio logs an exception that nobody fetched, with its text.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())

    async def _ask(self, adapter: Adapter) -> Json:
        PROGRESS.set(self._progress)
        self._progress.delivery = Delivery.UNKNOWN
        try:
            value = await adapter.call(self._call)
        except CallError:
            raise
        except (Exception, asyncio.CancelledError) as error:
            if self._progress.abandoned:
                raise
            raise self._unexpected(error) from None
        return value if adapter.checks_results else _checked(value)

    def _unexpected(self, error: BaseException) -> CallError:
        # An exception's own text may quote a secret, so only its type and stack are told.
        name = type(error).__name__
        stack = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Adapter %s raised %s at:\n%s", self._call.adapter, name, stack)
        message = f"The adapter raised {name}. The worker's log says where."
        return CallError("adapter_error", message, self._progress.delivery)


def _workflow_cancelled() -> bool:
    details = activity.cancellation_details()
    return details is not None and details.cancel_requested


def _checked(value: Json) -> Json:
    try:
        weigh(value, limits.PAYLOAD_BYTES)
        dump_json(value)  # Finds text that is not Unicode.
    except FlowError as error:
        raise CallError(error.code, error.message, Delivery.ANSWERED) from None
    except (TypeError, ValueError):
        message = "The adapter's result is not JSON."
        raise CallError("invalid_response", message, Delivery.ANSWERED) from None
    return value
