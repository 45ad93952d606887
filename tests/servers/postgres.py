"""A real PostgreSQL server that a test can stop, kill and start again."""

import asyncio
import os
import pwd
import shutil
import signal
import stat
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

from tests.servers.ports import free_port
from tracewalk.dev.ports import LOOPBACK
from tracewalk.dev.programs import Package, fetch
from tracewalk.dev.tether import TetheredProcess

POSTGRESQL = Package(
    "postgresql",
    "18.6",
    alternative="Without a network, install PostgreSQL and put `postgres` on PATH.",
)
USER = "tracewalk"

# PostgreSQL refuses to run as root, so root runs it as `nobody`, who cannot enter root's home.
AS_ROOT = os.geteuid() == 0
CACHE = Path("/var/cache/tracewalk") if AS_ROOT else None


class Postgres:
    """Use as `async with Postgres() as server`. The port and the data outlast a restart.

    Keyword arguments are server settings: a benchmark wants `Postgres(fsync="on")`.
    """

    def __init__(self, **settings):
        self.port = free_port()
        self.url = f"postgresql://{USER}@{LOOPBACK}:{self.port}/postgres"
        self._settings = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            **settings,
        }
        self._process = None

    async def __aenter__(self):
        # Not under pytest's own folder, which no other user may enter.
        self._home = Path(tempfile.mkdtemp(prefix="tracewalk-postgres-"))
        try:
            await self._create()
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        await self.kill()
        shutil.rmtree(self._home)

    async def start(self):
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        with self._log.open("ab") as log:
            self._process = TetheredProcess(
                [self._bin / "postgres", "-D", "data", *options],
                log=log,
                stop_signal=signal.SIGQUIT,
                **self._process_options,
            )
        deadline = time.monotonic() + 60
        while not await self._accepts_connections():
            if not self._process.running or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{self._log.read_text()}")
            await asyncio.sleep(0.02)

    async def stop(self):
        """Shut down cleanly: clients are told, and the next start needs no recovery."""
        self._process.send_signal(signal.SIGINT)
        await asyncio.to_thread(self._process.wait)
        await self.kill()

    async def kill(self):
        """End every server process at once, as a crash does. The next start replays the log."""
        if self._process:
            await asyncio.to_thread(self._process.stop)
            self._process = None

    @property
    def _log(self):
        return self._home / "postgres.log"

    async def _create(self):
        self._process_options = {"cwd": self._home, "env": {"LC_ALL": "C"}}
        self._bin = await programs()
        if AS_ROOT:
            nobody = pwd.getpwnam("nobody")
            os.chown(self._home, nobody.pw_uid, nobody.pw_gid)
            self._process_options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        options = [f"--username={USER}", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        await asyncio.to_thread(
            subprocess.run,
            [self._bin / "initdb", *options, "data"],
            check=True,
            stdout=subprocess.DEVNULL,
            **self._process_options,
        )

    async def _accepts_connections(self):
        try:
            connection = await psycopg.AsyncConnection.connect(self.url)
        except psycopg.OperationalError:
            return False
        await connection.close()
        return True


async def empty_database(server_url):
    """The URL of a new one."""
    name = f"test_{uuid.uuid4().hex}"
    async with await psycopg.AsyncConnection.connect(server_url, autocommit=True) as server:
        await server.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


async def programs():
    """The folder of `postgres` and `psql`."""
    return _installed_programs() or await fetch(POSTGRESQL, CACHE)


def _installed_programs():
    """Look on PATH, then where Debian keeps the server."""
    on_path = [Path(found).resolve()] if (found := shutil.which("postgres")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"), reverse=True)
    return next((server.parent for server in on_path + debian if _can_run(server)), None)


def _can_run(program):
    return not AS_ROOT or all(folder.stat().st_mode & stat.S_IXOTH for folder in program.parents)
