"""Stored versions, ready to start. A version never changes, so each is loaded once."""

from collections import OrderedDict
from dataclasses import dataclass

from api.flows import store
from api.store.database import Database
from dagdefs.input_schema import InputSchema
from dagdefs.nodes.contract import Adapters
from dagdefs.plan import Plan

_CACHED = 256


@dataclass(frozen=True)
class Runnable:
    version: int
    plan: Plan
    input_schema: InputSchema | None


class Runnables:
    def __init__(self, database: Database, adapters: Adapters) -> None:
        self._database = database
        self._adapters = adapters
        self._loaded: OrderedDict[tuple[str, int], Runnable] = OrderedDict()

    async def to_start(self, name: str, pinned: int | None) -> Runnable:
        """Refuses a flow that is retired or paused."""
        current = await self._database.read(lambda session: store.version_to_start(session, name))
        return await self.get(name, pinned or current)

    async def get(self, name: str, version: int) -> Runnable:
        runnable = self._loaded.pop((name, version), None) or await self._load(name, version)
        self._loaded[name, version] = runnable
        if len(self._loaded) > _CACHED:
            self._loaded.popitem(last=False)
        return runnable

    async def _load(self, name: str, version: int) -> Runnable:
        row = await self._database.read(lambda session: store.version_row(session, name, version))
        plan = Plan.model_validate_json(row.plan).rebound(self._adapters)
        schema = plan.definition.input_schema
        return Runnable(version, plan, None if schema is None else InputSchema(schema))
