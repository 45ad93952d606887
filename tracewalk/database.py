"""The production database, for the commands that use it with no API in between."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from api.store.database import Database, DatabaseUnavailable
from api.store.migrate import is_behind
from tracewalk.errors import CommandError
from tracewalk.settings import read_settings

T = TypeVar("T")


def on_database(work: Callable[[Database], Awaitable[T]]) -> T:
    url = read_settings().database_url
    if url is None:
        raise CommandError("Set TRACEWALK_DATABASE_URL to the database of `tracewalk serve`.")

    async def run() -> T:
        with reaching_database(), contextlib.closing(Database(url.get_secret_value())) as database:
            return await work(database)

    return asyncio.run(run())


@contextlib.contextmanager
def reaching_database() -> Iterator[None]:
    try:
        yield
    except DatabaseUnavailable as error:
        raise CommandError(f"Cannot reach the database: {error}") from None


async def check_schema(database: Database) -> None:
    if await is_behind(database):
        raise CommandError("The database's schema is not up to date. Run `tracewalk migrate`.")
