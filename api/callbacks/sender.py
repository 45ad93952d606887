"""Empties the outbox. Every worker does, since workers hold the adapters' secrets."""

import asyncio
import contextlib
import functools
import logging
import traceback
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import timedelta

from activities.call import Caller
from activities.http.config import GIVE_UP_MS
from api.callbacks import outbox
from api.callbacks.notices import notice_of
from api.callbacks.posting import LONGEST, config_of, post
from api.callbacks.tables import CallbackRow
from api.chores import repeat
from api.services import Services
from api.store.database import DatabaseUnavailable
from dagdefs.calls import CallError, CallFailure, Delivery

logger = logging.getLogger(__name__)

_HOLD = LONGEST + timedelta(seconds=30)
_AT_ONCE = 16  # For each adapter, so that a receiver that hangs holds up no other.
_POLL_S, _IDLE_POLL_S = 0.5, 30
_FAULT = CallFailure(
    code="internal_error", message="The worker's log has the cause.", delivery=Delivery.UNKNOWN
)


@contextlib.asynccontextmanager
async def calling_back(using: Services, caller: Caller) -> AsyncIterator[None]:
    sender = _Sender(using, caller)
    chore = asyncio.create_task(repeat("Calling back", sender.advance, 0))
    try:
        yield
    finally:
        chore.cancel()
        await asyncio.wait([chore])
        await sender.stop()


class _Sender:
    def __init__(self, using: Services, caller: Caller) -> None:
        self._using = using
        self._caller = caller
        self._flights: dict[str, set[asyncio.Task[None]]] = defaultdict(set)
        self._has_room = asyncio.Event()
        is_used = any(config_of(caller, name) for name in using.adapters)
        self._poll_s = _POLL_S if is_used else _IDLE_POLL_S

    async def advance(self) -> None:
        self._has_room.clear()
        for adapter in await self._using.database.read(outbox.adapters_with_work):
            if room := _AT_ONCE - len(self._flights[adapter]):
                claim = functools.partial(outbox.claim, adapter=adapter, most=room, hold=_HOLD)
                for callback in await self._using.database.write(claim):
                    self._begin(callback)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._poll_s):
                await self._has_room.wait()

    async def stop(self) -> None:
        tasks = [task for flights in self._flights.values() for task in flights]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _begin(self, callback: CallbackRow) -> None:
        flights, task = self._flights[callback.adapter], asyncio.create_task(self._send(callback))
        flights.add(task)
        task.add_done_callback(flights.discard)
        task.add_done_callback(lambda _: self._has_room.set())

    async def _send(self, callback: CallbackRow) -> None:
        with contextlib.suppress(DatabaseUnavailable):  # It is due again when its hold ends.
            try:
                failure = await self._attempt(callback)
            except asyncio.CancelledError:
                await self._using.database.write(lambda it: outbox.release(it, callback))
                raise
            await self._record(callback, failure)

    async def _attempt(self, callback: CallbackRow) -> CallFailure | None:
        try:
            notice = await self._using.database.read(lambda it: notice_of(it, callback))
            await post(self._caller, callback, notice)
        except CallError as error:
            return error.failure
        except DatabaseUnavailable:
            raise
        except Exception as error:  # Its text could quote the run's data or a secret.
            stack = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A callback raised %s at:\n%s", type(error).__name__, stack)
            return _FAULT
        return None

    async def _record(self, callback: CallbackRow, failure: CallFailure | None) -> None:
        database, code = self._using.database, failure.code if failure else "ok"
        self._using.metrics.callback_attempts.of(callback.flow, callback.adapter, code).inc()
        if failure is None:
            return await database.write(lambda session: outbox.note_delivered(session, callback))
        config = config_of(self._caller, callback.adapter)
        patience = timedelta(milliseconds=config.give_up_ms if config else GIVE_UP_MS)
        about = callback.model_dump(include={"request_id", "flow", "adapter"}) | {"code": code}
        if await database.write(lambda it: outbox.note_failed(it, callback, failure, patience)):
            return logger.error("A callback was given up on: %s", failure.message, extra=about)
        return logger.warning("A callback failed: %s", failure.message, extra=about)
