"""An adapter's idle database connections.

The adapter's gate bounds how many are in use, so nothing waits here. psycopg_pool would connect
in the background, leaving a call to time out, with no cause, when the database is down.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from activities.secret import Secret, misconfigured
from activities.sql.columns import json_adapters
from activities.sql.errors import cannot_connect

Connection = psycopg.AsyncConnection[Any]

_IDLE_SECONDS = 60
_DEFAULTS = {"connect_timeout": "10", "fallback_application_name": "tracewalk"}


class Pool:
    def __init__(self, url: Secret) -> None:
        self._url = url
        self._adapters = json_adapters()
        self._idle: dict[Connection, asyncio.TimerHandle] = {}

    @asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[Connection]:
        """A connection on which `begin` has run. What the block does not commit is undone."""
        connection = await self._begin(begin)
        try:
            yield connection
        except psycopg.Error:
            await self._put_back(connection)
            raise
        except BaseException:  # A cancel request may still be on its way to this session.
            await connection.close()
            raise
        await self._put_back(connection)

    def close(self) -> None:
        for connection in list(self._idle):
            self._drop(connection)

    async def _begin(self, begin: str) -> Connection:
        while True:
            was_idle = bool(self._idle)
            connection = self._take() if was_idle else await self._connect()
            try:
                await connection.execute(begin)
            except BaseException as error:
                await connection.close()
                if not (was_idle and isinstance(error, psycopg.OperationalError)):
                    raise
            else:
                return connection

    def _take(self) -> Connection:
        connection, expiry = self._idle.popitem()
        expiry.cancel()
        return connection

    def _drop(self, connection: Connection) -> None:
        self._idle.pop(connection).cancel()
        connection.pgconn.finish()

    async def _put_back(self, connection: Connection) -> None:
        """No setting, lock or temporary table of one call reaches the next."""
        try:
            await connection.rollback()
            await connection.execute("DISCARD ALL")
        except BaseException as error:
            await connection.close()
            if not isinstance(error, psycopg.Error):
                raise
        else:
            loop = asyncio.get_running_loop()
            self._idle[connection] = loop.call_later(_IDLE_SECONDS, self._drop, connection)

    async def _connect(self) -> Connection:
        try:
            params = _DEFAULTS | conninfo_to_dict(self._url.reveal().strip())
            return await psycopg.AsyncConnection.connect(
                make_conninfo("", **params),
                client_encoding="utf8",
                autocommit=True,
                prepare_threshold=None,
                context=self._adapters,
            )
        except psycopg.ProgrammingError:
            raise misconfigured("The adapter's `url` is not a PostgreSQL URL.") from None
        except psycopg.Error as error:
            raise cannot_connect(error) from None
