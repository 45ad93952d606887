"""Stored versions, ready to start. A version never changes, so each is loaded once."""

from dataclasses import dataclass, field, replace
from functools import partial

from cachetools import LRUCache

from api.errors import ApiError
from api.flows import store
from api.flows.current import CurrentVersions
from api.store.database import Database
from dagdefs.errors import InvalidDefinition
from dagdefs.linking import link
from dagdefs.nodes.contract import Adapters
from dagdefs.plan import Pinned, Plan
from dagdefs.plan_cache import plan_cache
from dagdefs.value_schema import ValueSchema, schema_of


@dataclass(frozen=True)
class Runnable:
    version: int
    plan: Plan
    input_schema: ValueSchema | None
    linked: dict[tuple[int, ...], "Runnable"] = field(default_factory=dict, compare=False)
    """Its latest linking, by the versions of the flows that it reaches."""


class Runnables:
    def __init__(self, database: Database, adapters: Adapters) -> None:
        self._database = database
        self._adapters = adapters
        self._current = CurrentVersions(database)
        self._loaded: LRUCache[tuple[str, int], Runnable] = plan_cache(lambda it: it.plan.packed)

    async def to_start(self, name: str, pinned: int | None) -> Runnable:
        """Refuses a flow that is retired or paused."""
        current = await self._current.to_start(name)
        return await self.linked(await self.get(name, pinned or current))

    async def linked(self, runnable: Runnable) -> Runnable:
        """With the flows that it calls pinned at their current versions."""
        if not runnable.plan.has_sub_runs:
            return runnable
        reached = await self._reached(runnable.plan)
        versions = tuple(it.version for it in reached.values())
        if versions not in runnable.linked:
            try:
                plan = link(runnable.plan, reached.get)
            except InvalidDefinition as error:
                raise ApiError(409, error.problems[0].code, str(error)) from None
            runnable.linked.clear()
            runnable.linked[versions] = replace(runnable, plan=plan, linked={})
        return runnable.linked[versions]

    async def _reached(self, plan: Plan) -> dict[str, Pinned]:
        reached: dict[str, Pinned] = {}
        names = list(plan.callees)
        for name in names:  # It grows as it is gone through.
            version = await self._database.read(partial(store.version_to_call, name=name))
            if version:
                callee = (await self.get(name, version)).plan
                reached[name] = Pinned(version=version, plan=callee)
                names += [it for it in callee.callees if it not in names]
        return reached

    async def get(self, name: str, version: int) -> Runnable:
        if (runnable := self._loaded.get((name, version))) is None:
            runnable = self._loaded[name, version] = await self._load(name, version)
        return runnable

    async def _load(self, name: str, version: int) -> Runnable:
        row = await self._database.read(lambda session: store.version_row(session, name, version))
        plan = Plan.model_validate_json(row.plan).rebound(self._adapters)
        return Runnable(version, plan, schema_of(plan.definition.input_schema))
