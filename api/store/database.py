"""PostgreSQL in production and SQLite under `dev`, behind one way to run a transaction."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel

from api.outages import Watchdog

T = TypeVar("T")

_CONNECTIONS = 8
_PROMPTLY_S = 3
_OVER_A_LIMIT = "54"  # A class of SQLSTATE.
_READ_ONLY = "25006"


class DatabaseUnavailable(Exception):
    pass


class Lock(IntEnum):
    """Any numbers, as long as every process takes the same ones."""

    MIGRATION = 0x7472_6163
    SEAL = 0x7365_616C


class Database:
    """Work runs on a thread, so a transaction costs the event loop one hop however long it is."""

    def __init__(self, place: str | Path) -> None:
        """`place` is a PostgreSQL URL or an SQLite file."""
        if isinstance(place, Path):
            self.engine = self._reader = _sqlite_engine(place)
        else:
            # Whatever the server's default: what is read after taking a lock must be current.
            self.engine = _postgres_engine(place, "READ COMMITTED", pool_pre_ping=True)
            # Each statement has its own snapshot anyway, so a read needs only one round trip.
            self._reader = _postgres_engine(place, "AUTOCOMMIT")
            sa.event.listen(self._reader, "before_cursor_execute", _fetch_in_binary)
        self._writer = self.engine.execution_options(writes=True)
        self._threads = ThreadPoolExecutor(_CONNECTIONS, thread_name_prefix="database")
        self._watchdog = Watchdog(lambda: _is_awake(place), DatabaseUnavailable)

    async def read(self, work: Callable[[Session], T]) -> T:
        try:
            return await self._run(self._reader, work)
        except DatabaseUnavailable as error:
            if not getattr(error.__cause__, "connection_invalidated", False):
                raise
        return await self._run(self._reader, work)  # The pool's connections had gone stale.

    async def write(self, work: Callable[[Session], T]) -> T:
        return await self._run(self._writer, work)

    async def is_reachable(self) -> bool:
        try:
            return await self.read(lambda session: session.scalar(sa.select(1)) == 1)
        except DatabaseUnavailable:
            return False

    def close(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()
        self._reader.dispose()

    async def _run(self, engine: sa.Engine, work: Callable[[Session], T]) -> T:
        def transact() -> T:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                return work(session)

        try:
            work_done = asyncio.get_running_loop().run_in_executor(self._threads, transact)
            return await self._watchdog.watch(work_done)
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            if not _is_outage(error):
                raise
            raise DatabaseUnavailable(str(getattr(error, "orig", error))) from error


def insert(session: Session, table: type[SQLModel]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    is_sqlite = session.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)


def take_lock(session: Session, lock: Lock) -> None:
    """Until the transaction ends. SQLite needs none, since it has one writer at a time."""
    if session.get_bind().dialect.name == "postgresql":
        session.scalar(sa.select(sa.func.pg_advisory_xact_lock(lock.value)))


def _is_outage(error: Exception) -> bool:
    """psycopg counts a row that is too large as operational, and a write to a standby as not."""
    state = getattr(getattr(error, "orig", None), "sqlstate", None) or ""
    if isinstance(error, sa.exc.OperationalError):
        return not state.startswith(_OVER_A_LIMIT)
    return state == _READ_ONLY or isinstance(error, sa.exc.InterfaceError | sa.exc.TimeoutError)


async def _is_awake(place: str | Path) -> bool:
    """A frozen server leaves open connections waiting for ever, but a new one times out."""
    if isinstance(place, Path):
        return True
    import psycopg  # Slow to import, and SQLite has no need of it.

    try:
        await (await psycopg.AsyncConnection.connect(place, connect_timeout=2)).close()
    except psycopg.OperationalError as error:
        return not isinstance(error, psycopg.errors.ConnectionTimeout)
    return True


def _postgres_engine(url: str, isolation_level: str, **options: Any) -> sa.Engine:
    promptly = {"connect_timeout": _PROMPTLY_S, "tcp_user_timeout": _PROMPTLY_S * 1000}
    return sa.create_engine(
        "postgresql+psycopg://",
        isolation_level=isolation_level,
        pool_size=_CONNECTIONS,
        pool_use_lifo=True,  # Each connection in use keeps buffers as large as its largest row.
        hide_parameters=True,
        connect_args=promptly | _libpq_params(url),
        **options,
    )


def _fetch_in_binary(_connection: sa.Connection, cursor: Any, *_: Any) -> None:
    """As text, bytes travel in hexadecimal, and take eight times as long to fetch."""
    cursor.format = type(cursor.format).BINARY  # Named so, since psycopg is slow to import.


def _libpq_params(url: str) -> dict[str, Any]:
    """SQLAlchemy would misread a URL with several hosts, or with the path of a socket."""
    import psycopg.conninfo

    try:
        return psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its words can quote the password.
        raise DatabaseUnavailable("its URL is malformed, or has an unknown parameter") from None


def _sqlite_engine(file: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(file))
    options = {"timeout": 30, "isolation_level": None}
    engine = sa.create_engine(
        url, pool_size=_CONNECTIONS, hide_parameters=True, connect_args=options
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # What is erased is overwritten.

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A transaction that reads first and takes the write lock later fails rather than waits.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
