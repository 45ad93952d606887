"""Runs one statement in a transaction of its own.

A read is held in four ways: it must be a single query, its transaction is read-only, that
transaction is always rolled back, and the session is then reset.
"""

import psycopg

from activities.sending import not_sent_yet, sending
from activities.sql.columns import OUTPUT_SETTINGS
from activities.sql.config import SqlConfig
from activities.sql.errors import failure_of, not_a_read
from activities.sql.pool import Connection, Pool
from activities.sql.rows import fetch_rows
from activities.sql.statement import statement_of
from dagdefs.calls import Call, CallError, Delivery, Effect
from dagdefs.errors import FlowError
from dagdefs.values import Json


class SqlClient:
    def __init__(self, config: SqlConfig) -> None:
        self._config = config
        self._pool = Pool(config.url)

    async def call(self, call: Call) -> Json:
        not_sent_yet()
        statement = statement_of(call)
        writes = self._config.allow_writes and call.effect is not Effect.READ
        if not writes and not statement.is_query:
            raise not_a_read()
        timeout_ms = min(call.timeout_ms, self._config.statement_timeout_ms or call.timeout_ms)
        try:
            async with self._pool.transaction(_begin(writes, timeout_ms)) as connection:
                rows = await fetch_rows(connection, statement, self._config.max_rows)
                await (_commit if writes else _check_still_read_only)(connection)
                return rows
        except psycopg.Error as error:
            raise failure_of(error, committing=False) from None
        except FlowError as error:
            raise CallError(error.code, error.message, Delivery.REFUSED) from None

    def close(self) -> None:
        self._pool.close()


def _begin(writes: bool, timeout_ms: int) -> str:
    """The server keeps time too, in case this worker dies. A stricter limit of its own stands.

    The SELECT also takes a snapshot, after which a transaction cannot be made writable.
    """
    own_limit = "nullif(extract(epoch FROM current_setting('statement_timeout')::interval), 0)"
    return (
        f"BEGIN {'' if writes else 'READ ONLY'}; {OUTPUT_SETTINGS}; "
        "SELECT set_config("
        f"'statement_timeout', least({timeout_ms}, {own_limit} * 1000)::int::text, true)"
    )


async def _commit(connection: Connection) -> None:
    sending()
    try:
        await connection.commit()
    except psycopg.Error as error:
        raise failure_of(error, committing=True) from None


async def _check_still_read_only(connection: Connection) -> None:
    """Before PostgreSQL 16, `set_config` can reset the mode. The rollback undoes what followed."""
    if connection.info.server_version < 160000:
        cursor = await connection.execute("SHOW transaction_read_only")
        if await cursor.fetchone() != ("on",):
            raise not_a_read()
