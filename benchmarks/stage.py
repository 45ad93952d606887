"""Starts the servers that a benchmark needs, each as a process of its own."""

import signal
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from temporalio.client import Client

from tests.servers.ports import free_port
from tests.servers.postgres import Postgres
from tests.servers.processes import Dev, write_json
from tests.servers.temporal import headless_temporal
from tests.waiting import until
from tracewalk.dev.ports import is_listening
from tracewalk.dev.tether import TetheredProcess


class Stage:
    """One tuned Temporal server, one PostgreSQL with fsync on, one backend, and Tracewalk."""

    async def open(self, stack, env):
        self._stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.temporal = await stack.enter_async_context(headless_temporal(self.folder / "temporal"))
        self.client = await Client.connect(self.temporal.address)
        self.postgres = await stack.enter_async_context(Postgres(fsync="on"))
        self.backend_url, _ = await self.launch("benchmarks.backend")
        backend = {"Backend": {"kind": "http", "base_url": self.backend_url}}
        adapters = write_json(self.folder / "adapters.json", backend)
        places = {
            "TRACEWALK_TEMPORAL_ADDRESS": self.temporal.address,
            "TRACEWALK_DATABASE_URL": self.postgres.url,
        }
        self.tracewalk = Dev(self.folder, f"--adapters={adapters}", env=places | env)
        await stack.enter_async_context(self.tracewalk)
        self.api = self.tracewalk.api

    async def launch(self, module, *arguments):
        """Gives its URL and its process id."""
        port = free_port()
        command = [sys.executable, "-m", module, str(port), *arguments]
        root = Path(__file__).parents[1]
        process = TetheredProcess(
            command, log=sys.stderr.buffer, stop_signal=signal.SIGKILL, cwd=root
        )
        self._stack.enter_context(process)
        await until(lambda: is_listening(port), module)
        return f"http://127.0.0.1:{port}", process.pid

    async def history_events(self, request_id):
        return (await self.client.get_workflow_handle(request_id).describe()).history_length

    async def archived_runs(self):
        async with await psycopg.AsyncConnection.connect(self.postgres.url) as connection:
            query = "SELECT count(*) FROM audit_events WHERE kind = 'run'"
            return (await (await connection.execute(query)).fetchone())[0]

    async def archive_catches_up(self):
        async def has_every_run():
            started = await self.client.count_workflows("WorkflowType = 'Flow'")
            return await self.archived_runs() >= started.count

        await until(has_every_run, "the archive")


@asynccontextmanager
async def stage(**env):
    async with AsyncExitStack() as stack:
        await (opened := Stage()).open(stack, env)
        yield opened


def cpu_seconds(pid=None):
    """Of one process, or of every server that this one has started."""
    processes = [psutil.Process(pid)] if pid else psutil.Process().children(recursive=True)
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def memory_mb(pid):
    return psutil.Process(pid).memory_info().rss / 1e6
