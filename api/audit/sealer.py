"""Keeps the log sealed. Every API process may try: a lock lets one seal at a time."""

import time

from sqlmodel import func, select

from api.audit.keys import KeyFile
from api.audit.lines import Checkpoint
from api.audit.seal import has_unsealed, seal_batch
from api.audit.tables import EventRow
from api.store.database import Database


class Sealer:
    def __init__(self, database: Database, key_file: KeyFile) -> None:
        self._database = database
        self.key_file = key_file
        self._sealed_at = time.monotonic()

    def lag_s(self) -> float:
        return time.monotonic() - self._sealed_at

    async def keep_up(self) -> None:
        if await self._database.read(has_unsealed):
            await self.seal()
        self._sealed_at = time.monotonic()

    async def seal(self) -> Checkpoint | None:
        """Everything that has been committed by now. None if the log is empty."""
        keys = self.key_file.read()
        newest = await self._database.read(lambda it: it.exec(select(func.max(EventRow.id))).one())
        while True:
            checkpoint, reached = await self._database.write(lambda it: seal_batch(it, keys))
            if not 0 < reached < (newest or 0):
                return checkpoint
