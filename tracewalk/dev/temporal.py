"""Find the Temporal binary and run its development server."""

import asyncio
import json
import os
import shutil
import signal
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tracewalk.dev import temporal_tuning as tuning
from tracewalk.dev.ports import LOOPBACK, require_free
from tracewalk.dev.programs import FetchError, Package, fetch, try_lock
from tracewalk.dev.tether import TetheredProcess
from tracewalk.errors import CommandError

TEMPORAL_CLI = Package(
    "temporalio-cli",
    "1.7.0",
    alternative="Without a network, put the Temporal CLI (`temporal`) on PATH, "
    "or set TRACEWALK_TEMPORAL_BINARY to its path.",
)
DATABASE = "temporal.db"
LOG = "temporal.log"
UNFINISHED = "temporal.unfinished"  # Marks a database that has not yet served anything.
START_TIMEOUT_S = 60
HANDOVER_TIMEOUT_S = 1


@dataclass(frozen=True)
class TemporalServer:
    port: int
    ui_port: int | None
    log: Path
    _process: TetheredProcess

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.port}"

    @property
    def ui_url(self) -> str | None:
        return None if self.ui_port is None else f"http://{LOOPBACK}:{self.ui_port}"

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.running

    async def wait(self) -> None:
        """Return when the server has ended."""
        while self.running:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    def failure(self, what_happened: str) -> CommandError:
        """An error that ends with the server's last words."""
        tail = self.log.read_text(errors="replace").splitlines()[-15:]
        return CommandError("\n".join([f"Temporal {what_happened}. {self.log} ends:", *tail]))


async def find_temporal(configured: Path | None) -> Path:
    """Take the binary from the setting, else from PATH, else from conda-forge."""
    if found := shutil.which(configured or "temporal"):
        return Path(found)
    if configured:
        raise CommandError(f"TRACEWALK_TEMPORAL_BINARY is {configured}, which is not a program.")
    try:
        return await fetch(TEMPORAL_CLI) / "temporal"
    except FetchError as error:
        raise CommandError(str(error)) from error


@asynccontextmanager
async def temporal_server(
    binary: Path,
    *,
    data_dir: Path,
    port: int,
    ui_port: int | None,
    search_attributes: Mapping[str, str],
    codec_url: str | None = None,
) -> AsyncIterator[TemporalServer]:
    """Run a server on loopback that keeps its state in `data_dir`. No `ui_port`, no UI."""
    with _open_log(data_dir) as log:
        await _take_over(log, data_dir)
        _check_ports(port, ui_port)
        _discard_unfinished_database(data_dir)
        arguments = _arguments(port, ui_port, search_attributes)
        arguments += [f"--ui-codec-endpoint={codec_url}"] if codec_url else []
        with _launch(binary, arguments, log, data_dir) as process:
            server = TemporalServer(port, ui_port, data_dir / LOG, process)
            await _until_ready(server, search_attributes)
            (data_dir / UNFINISHED).unlink(missing_ok=True)
            yield server


def _open_log(data_dir: Path) -> IO[bytes]:
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        return (data_dir / LOG).open("ab")
    except OSError as error:
        raise CommandError(
            f"Cannot keep data in {data_dir}: {error.strerror}. Choose another with --data-dir."
        ) from error


async def _take_over(log: IO[bytes], data_dir: Path) -> None:
    """Lock the folder by its log. The server inherits the lock, and so holds it to its very end."""
    deadline = time.monotonic() + HANDOVER_TIMEOUT_S  # A killed owner's server takes a moment.
    while not try_lock(log.fileno()):
        if time.monotonic() > deadline:
            raise CommandError(
                f"Another `tracewalk dev` is using {data_dir}. "
                "Stop it, or choose another folder with --data-dir."
            )
        await asyncio.sleep(0.02)
    log.truncate(0)


def _check_ports(port: int, ui_port: int | None) -> None:
    if port == ui_port:
        raise CommandError(f"--temporal-port and --ui-port are both {port}. They must differ.")
    require_free(port, "--temporal-port")
    if ui_port is not None:
        require_free(ui_port, "--ui-port")


def _discard_unfinished_database(data_dir: Path) -> None:
    """Temporal creates its tables only in a new file, so it cannot finish one that it began."""
    if (data_dir / UNFINISHED).exists():
        for file in data_dir.glob(f"{DATABASE}*"):
            file.unlink()
    if not (data_dir / DATABASE).exists():
        (data_dir / UNFINISHED).touch()


def _arguments(port: int, ui_port: int | None, search_attributes: Mapping[str, str]) -> list[str]:
    config = tuning.DYNAMIC_CONFIG | tuning.SINGLE_USER_CONFIG
    return [
        "server",
        "start-dev",
        f"--ip={LOOPBACK}",
        f"--port={port}",
        "--headless" if ui_port is None else f"--ui-port={ui_port}",
        f"--db-filename={DATABASE}",  # Relative, as Temporal puts it in a URL without quoting it.
        *(f"--sqlite-pragma={name}={value}" for name, value in tuning.SQLITE_PRAGMAS.items()),
        *(f"--dynamic-config-value={key}={json.dumps(value)}" for key, value in config.items()),
        *(f"--search-attribute={name}={kind}" for name, kind in search_attributes.items()),
    ]


def _launch(binary: Path, arguments: list[str], log: IO[bytes], data_dir: Path) -> TetheredProcess:
    # Whatever Temporal has acknowledged is already in SQLite, so a graceful stop only costs time.
    return TetheredProcess(
        [binary.absolute(), *arguments],
        log=log,
        stop_signal=signal.SIGKILL,
        cwd=data_dir,
        env=tuning.ENVIRONMENT | dict(os.environ),
    )


async def _until_ready(server: TemporalServer, search_attributes: Mapping[str, str]) -> None:
    # Imported only now, so that the SDK loads while the server starts.
    from tracewalk.dev.temporal_readiness import is_ready

    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            while not await is_ready(server.port, search_attributes):
                if not server.running:
                    raise server.failure("stopped while starting")
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise server.failure(f"was not ready after {START_TIMEOUT_S} s") from None
