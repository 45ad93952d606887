"""Which version of a flow a start uses, without asking the database for each start.

An answer is used for a short lease, counted from before it was asked for. A change waits that long
before it is reported. So once a publish has been answered, no process starts the version before it.
"""

import asyncio
import time

from api.flows import store
from api.store.database import Database

LEASE_S = 0.1


class CurrentVersions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._leases: dict[str, tuple[int, float]] = {}

    async def to_start(self, name: str) -> int:
        """Refuses a flow that is retired or paused. A refusal is never kept."""
        version, expires_at = self._leases.get(name, (0, 0))
        if (now := time.monotonic()) >= expires_at:
            version = await self._database.read(lambda it: store.version_to_start(it, name))
            self._leases[name] = version, now + LEASE_S
        return version


async def outlast_leases() -> None:
    """Call it once a change has been committed to a flow that could be started."""
    await asyncio.sleep(LEASE_S)
