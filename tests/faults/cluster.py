"""Temporal, the API and a worker as three processes, any of which can be killed and restarted."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack, asynccontextmanager

from tests.servers.ports import free_port
from tests.servers.processes import Dev, Server, write_json
from tests.servers.temporal import headless_temporal

PARTS = ("api", "worker", "temporal")


class Cluster:
    def __init__(self, folder, backend_url, database_url):
        self._folder = folder
        self._port = free_port()
        adapters = {"Backend": {"kind": "http", "base_url": backend_url}}
        env = {
            "TRACEWALK_TEMPORAL_ADDRESS": f"127.0.0.1:{self._port}",
            "TRACEWALK_ADAPTERS": write_json(folder / "adapters.json", adapters),
            "TRACEWALK_DATABASE_URL": database_url or "",
        }
        self._api = Dev(folder, "--no-worker", env=env)
        self._worker = Server(folder, "worker", env=env)
        self._temporal = AsyncExitStack()

    @asynccontextmanager
    async def running(self):
        async with self._temporal:
            await self._start_temporal()
            async with self._api, self._worker:
                yield self._api.api

    async def crash(self, part, down_s):
        """SIGKILL, a pause and a restart. The API comes back with and without a worker in turn."""
        if part == "temporal":
            os.kill(self._temporal_pid, signal.SIGKILL)
            await self._temporal.aclose()
            await asyncio.sleep(down_s)
            await self._start_temporal()
            return
        server = self._api if part == "api" else self._worker
        assert server.is_running, server.output
        await server.kill()
        await asyncio.sleep(down_s)
        if part == "api":
            has_worker = server.arguments[-1] == "--worker"
            server.arguments[-1] = "--no-worker" if has_worker else "--worker"
        await server.start()

    async def _start_temporal(self):
        server = headless_temporal(self._folder / "temporal", self._port)
        self._temporal_pid = (await self._temporal.enter_async_context(server)).pid
