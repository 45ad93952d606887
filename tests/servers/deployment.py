"""`tracewalk serve` and `worker` as real processes on PostgreSQL, set up as an operator would."""

import uuid

from tests.servers.ports import free_port
from tests.servers.postgres import empty_database
from tests.servers.processes import Server, tracewalk, write_json


class Deployment:
    def __init__(self, folder, env):
        self.folder = folder
        self.env = env

    @classmethod
    async def planned(cls, folder, temporal_address, postgres_url, adapters):
        """Its database is empty, and its audit key has not been made."""
        env = {
            "TRACEWALK_DATABASE_URL": await empty_database(postgres_url),
            "TRACEWALK_TEMPORAL_ADDRESS": temporal_address,
            "TRACEWALK_TASK_QUEUE": f"test-{uuid.uuid4().hex}",
            "TRACEWALK_ADAPTERS": write_json(folder / "adapters.json", adapters),
            "TRACEWALK_AUDIT_KEY": folder / "audit-key.pem",
        }
        return cls(folder, env)

    async def attempt(self, *arguments, **env):
        return await tracewalk(*arguments, env=self.env | env, cwd=self.folder)

    async def do(self, *arguments, **env):
        """Gives what the command printed."""
        done = await self.attempt(*arguments, **env)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def serve(self):
        port = free_port()
        server = Server(self.folder, "serve", "--port", port, env=self.env)
        server.url = f"http://127.0.0.1:{port}"
        return server

    def worker(self):
        return Server(self.folder, "worker", env=self.env)
