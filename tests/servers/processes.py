"""The `tracewalk` command, as real processes."""

import asyncio
import json
import os
import signal
import subprocess
import sysconfig
from pathlib import Path

from tests.servers.api_client import ApiClient
from tests.servers.ports import free_port
from tests.waiting import PATIENCE_S, until
from tracewalk.dev.tether import TetheredProcess

COMMAND = Path(sysconfig.get_path("scripts")) / "tracewalk"
_INHERITED = "TRACEWALK_TEMPORAL_BINARY"
_WITHHELD = ("TRACEWALK_", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "COLUMNS")


def environment(variables=None):
    """The developer's own settings must not reach a test."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == _INHERITED or not name.startswith(_WITHHELD)
    }
    return inherited | {name: str(value) for name, value in (variables or {}).items()}


async def tracewalk(*arguments, env=None, **options):
    """Runs a command to its end. The options are those of `subprocess.run`."""
    usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "input": ""}
    command = [COMMAND, *map(str, arguments)]
    return await asyncio.to_thread(
        subprocess.run, command, env=environment(env), **{"timeout": PATIENCE_S} | usual | options
    )


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


class Server:
    """A command that keeps running, in `folder`. It can be started again once it has ended."""

    def __init__(self, folder, *arguments, env=None):
        self.folder = folder
        self.arguments = [*map(str, arguments)]
        self._env = environment(env)
        self._log = folder / f"{arguments[0]}-{id(self):x}.log"
        self._process = None

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.kill()
            raise
        return self

    async def __aexit__(self, *_):
        await self.kill()

    @property
    def pid(self):
        return self._process.pid

    @property
    def is_running(self):
        return self._process.running

    @property
    def output(self):
        """Both streams, since it last started."""
        return self._log.read_bytes()[self._offset :].decode(errors="replace")

    async def start(self):
        await self.kill()
        with self._log.open("ab") as log:
            self._offset = log.tell()
            self._process = TetheredProcess(
                [COMMAND, *self.arguments],
                log=log,
                stop_signal=signal.SIGKILL,
                cwd=self.folder,
                env=self._env,
            )
        await self.says("is ready")

    async def says(self, words):
        await until(lambda: words in self.output or not self.is_running, repr(words))
        assert words in self.output, self.output

    def signal(self, number):
        """To its whole process group, as a terminal sends Ctrl-C."""
        os.killpg(self.pid, number)

    def terminate(self):
        self._process.send_signal(signal.SIGTERM)

    async def exit_code(self):
        await until(lambda: not self.is_running, "the process to end")
        return self._process.returncode

    async def kill(self):
        if self._process:
            process, self._process = self._process, None
            process.send_signal(signal.SIGKILL)
            await asyncio.to_thread(process.stop)


def worker_for(product, adapters, **env):
    """A process that shares the queue and the data of a product in the test's own process."""
    settings = product.settings
    env |= {
        "TRACEWALK_TEMPORAL_ADDRESS": settings.temporal_address,
        "TRACEWALK_TASK_QUEUE": settings.task_queue,
        "TRACEWALK_DATA_DIR": settings.data_dir,
        "TRACEWALK_ADAPTERS": write_json(settings.data_dir / "adapters.json", adapters),
    }
    return Server(settings.data_dir, "worker", env=env)


class Dev(Server):
    """`tracewalk dev` on free ports. `api` is a client of it."""

    def __init__(self, folder, *flags, env=None):
        self.ports = free_ports()
        super().__init__(folder, "dev", *port_flags(self.ports), *flags, env=env)
        self.url = f"http://127.0.0.1:{self.ports['--port']}"

    async def __aenter__(self):
        await super().__aenter__()
        self.api = ApiClient(self.url)
        return self

    async def __aexit__(self, *_):
        await self.api.__aexit__()
        await super().__aexit__()


def free_ports():
    ports = set()
    while len(ports) < 3:
        ports.add(free_port())
    return dict(zip(("--port", "--temporal-port", "--ui-port"), ports, strict=True))


def port_flags(ports):
    return [f"{flag}={port}" for flag, port in ports.items()]
