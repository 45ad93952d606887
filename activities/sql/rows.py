"""Runs a statement and gathers its rows one at a time, so that a limit stops it early."""

from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, cast

import psycopg
from psycopg.rows import RowMaker

from activities.sql.pool import Connection
from activities.sql.statement import Statement
from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.values import Json, too_large, weigh

Row = dict[str, Json]


async def fetch_rows(connection: Connection, statement: Statement, most: int) -> list[Row]:
    # `stream` always uses the extended protocol, in which the server refuses a second statement.
    stream = connection.cursor(row_factory=_by_column_name).stream(*statement)
    try:
        async with aclosing(cast(AsyncGenerator[Row, None], stream)) as rows:
            return await _gather(rows, most)
    except psycopg.ProgrammingError as error:
        if error.sqlstate is None and "didn't produce a result" in str(error):
            return []  # It ran, as an UPDATE without RETURNING does.
        raise
    except (ValueError, RecursionError):
        raise FlowError("invalid_response", "A column's value cannot be read as JSON.") from None


async def _gather(stream: AsyncGenerator[Row, None], most: int) -> list[Row]:
    rows: list[Row] = []
    size = 0
    async for row in stream:
        rows.append(row)
        size += weigh([row])
        if size > limits.PAYLOAD_BYTES:
            raise too_large("The result", limits.PAYLOAD_BYTES)
        if len(rows) > most:
            raise FlowError("too_large", f"The result is over the adapter's limit of {most} rows.")
    return rows


def _by_column_name(cursor: psycopg.AsyncCursor[Any]) -> RowMaker[Row]:
    names = [column.name for column in cursor.description or ()]
    for name, count in Counter(names).items():
        if count > 1:
            message = f"The result has {count} columns named `{name}`: tell them apart with AS."
            raise FlowError("invalid_response", message)

    def make_row(values: Sequence[Json]) -> Row:
        return dict(zip(names, values, strict=True))

    return make_row
