"""Opens and closes the parts that a process is made of."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

import uvicorn

from activities.adapter import AdapterConfig
from activities.call import Caller
from api.app import create_app
from api.audit.keys import BadKey, KeyFile
from api.callbacks.sender import calling_back
from api.schedules.launching import Alarms
from api.services import Services
from api.store.blobs import DatabaseBlobs
from api.store.database import Database
from api.store.migrate import migrate
from api.upkeep import keeping_up
from tracewalk.connecting import connect
from tracewalk.database import check_schema, reaching_database
from tracewalk.definitions import profiles
from tracewalk.errors import CommandError
from tracewalk.plugins import load_plugins
from tracewalk.settings import Settings
from tracewalk.telemetry import tracing
from workflows.blobs import BlobStore, DirectoryBlobs
from workflows.keys import Keyring
from workflows.payloads import data_converter
from workflows.runs import Disclosure, Runs
from workflows.worker import flow_worker

Adapters = Mapping[str, AdapterConfig]

_LAST_ANSWERS_S = 2  # In a shutdown, a caller whose run needs longer gets its 202.


@asynccontextmanager
async def open_services(
    settings: Settings, adapters: Adapters, migrates: bool = True
) -> AsyncIterator[Services]:
    async with contextlib.AsyncExitStack() as stack:
        tracer = await stack.enter_async_context(tracing())
        with reaching_database():
            database = stack.enter_context(contextlib.closing(_database(settings)))
            await (migrate if migrates else check_schema)(database)
        blobs = _blobs(settings, database)
        runs = await _runs(settings, blobs)
        yield Services(
            database,
            runs,
            blobs,
            profiles(adapters),
            audit_key=KeyFile(settings.audit_key_file.absolute(), is_own=not settings.audit_key),
            key_lifetime=timedelta(days=settings.idempotency_days),
            temporal_ui_url=settings.temporal_ui_url and settings.temporal_ui_url.rstrip("/"),
            tracer=tracer,
        )


def _database(settings: Settings) -> Database:
    if settings.database_url:
        return Database(settings.database_url.get_secret_value())
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Database(settings.data_dir.absolute() / "tracewalk.db")


def _blobs(settings: Settings, database: Database) -> BlobStore:
    if settings.database_url:
        return DatabaseBlobs(database)
    return DirectoryBlobs(settings.data_dir.absolute() / "blobs")


async def _runs(settings: Settings, blobs: BlobStore) -> Runs:
    keys, wanted = _keyring(settings), settings.temporal_business_keys
    client = await connect(settings, data_converter(blobs, keys))
    business_keys = not keys if wanted is None else wanted
    disclosure = Disclosure(settings.public_url, business_keys, descriptions=not keys)
    return Runs(client, settings.task_queue, disclosure)


def _keyring(settings: Settings) -> Keyring:
    if settings.encryption_keys is None:
        return Keyring()
    try:
        return Keyring.parse(settings.encryption_keys.get_secret_value())
    except ValueError as error:
        advice = "`tracewalk temporal new-key` prints one."
        raise CommandError(f"TRACEWALK_ENCRYPTION_KEYS: {error}. {advice}") from None


@asynccontextmanager
async def working(
    settings: Settings, services: Services, adapters: Adapters
) -> AsyncIterator[None]:
    """Runs a worker on the services' own client, so that it can start their runs eagerly."""
    caller = Caller(adapters, load_plugins(), services.metrics.calls, services.tracer)
    drain = timedelta(seconds=settings.drain_seconds)
    activities: list[Callable[..., Any]] = [caller.call, caller.read, Alarms(services).fire]
    try:
        async with (
            flow_worker(services.runs.client, settings.task_queue, activities, drain),
            calling_back(services, caller),
        ):
            yield
    finally:
        await caller.close()


@asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[None]:
    """The API, and beside it the archiver and the sealer."""
    check_audit_key(services.audit_key)
    config = uvicorn.Config(
        create_app(services),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,  # Longer than clients and proxies keep an idle connection.
        timeout_graceful_shutdown=_LAST_ANSWERS_S + 5,
    )
    server = _Server(config)
    async with keeping_up(services):
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            services.waits.end_within(_LAST_ANSWERS_S)
            server.should_exit = True
            await task


def check_audit_key(file: KeyFile) -> None:
    try:
        file.prepare()
    except BadKey as error:
        raise CommandError(
            f"{error} `tracewalk audit rotate-key` makes one that is missing."
        ) from None


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The process decides when to stop, and in what order.
