"""Opens and closes the parts that a process is made of."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta

import uvicorn
from temporalio.client import Client

from activities.adapter import AdapterConfig
from activities.call import Caller
from api.app import create_app
from api.audit.keys import BadKey, KeyFile
from api.services import Services
from api.store.blobs import DatabaseBlobs
from api.store.database import Database
from api.store.migrate import migrate
from api.upkeep import keeping_up
from tracewalk.database import check_schema, reaching_database
from tracewalk.definitions import profiles
from tracewalk.errors import CommandError
from tracewalk.plugins import load_plugins
from tracewalk.settings import Settings
from workflows.blobs import BlobStore, DirectoryBlobs
from workflows.payloads import data_converter
from workflows.runs import Runs
from workflows.worker import flow_worker

Adapters = Mapping[str, AdapterConfig]

_LAST_ANSWERS_S = 2  # In a shutdown, a caller whose run needs longer gets its 202.


@asynccontextmanager
async def open_services(
    settings: Settings, adapters: Adapters, migrates: bool = True
) -> AsyncIterator[Services]:
    with contextlib.closing(_database(settings)) as database:
        with reaching_database():
            await (migrate if migrates else check_schema)(database)
        blobs = _blobs(settings, database)
        runs = Runs(await _connect(settings, blobs), settings.task_queue)
        yield Services(
            database,
            runs,
            blobs,
            profiles(adapters),
            audit_key=KeyFile(settings.audit_key_file.absolute(), is_own=not settings.audit_key),
            key_lifetime=timedelta(days=settings.idempotency_days),
            temporal_ui_url=settings.temporal_ui_url,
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


async def _connect(settings: Settings, blobs: BlobStore) -> Client:
    address = settings.temporal_address
    if address is None:
        raise CommandError("Set TRACEWALK_TEMPORAL_ADDRESS to a Temporal server's host:port.")
    try:
        return await Client.connect(
            address, namespace=settings.temporal_namespace, data_converter=data_converter(blobs)
        )
    except (RuntimeError, ValueError) as error:
        raise CommandError(f"Cannot reach Temporal at {address}: {error}") from None


@asynccontextmanager
async def working(
    settings: Settings, services: Services, adapters: Adapters
) -> AsyncIterator[None]:
    """Runs a worker on the services' own client, so that it can start their runs eagerly."""
    caller = Caller(adapters, load_plugins())
    drain = timedelta(seconds=settings.drain_seconds)
    try:
        async with flow_worker(
            services.runs.client, settings.task_queue, [caller.call, caller.read], drain
        ):
            yield
    finally:
        await caller.close()


@asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[None]:
    """The API, and beside it the archiver and the sealer."""
    _check_audit_key(services.audit_key)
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


def _check_audit_key(file: KeyFile) -> None:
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
