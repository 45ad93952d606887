"""What PostgreSQL's URLs, settings and errors mean to the store."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from api.store.database import Database, DatabaseUnavailable
from tests.servers.ports import free_port
from tracewalk.dev.ports import LOOPBACK


async def written(url, sql):
    with closing(Database(url)) as database:
        return await database.write(lambda session: session.scalar(sa.text(sql)))


async def test_a_url_may_name_several_hosts(postgres_url):
    url = postgres_url.replace("@", f"@{LOOPBACK}:{free_port()},")
    assert await written(f"{url}?target_session_attrs=read-write", "SELECT 1") == 1


def test_a_malformed_url_is_refused_without_being_quoted():
    with pytest.raises(DatabaseUnavailable, match=r"^its URL is malformed[^%]*$"):
        Database(f"postgresql://u:100%secret@{LOOPBACK}/db")


async def test_a_write_sees_what_was_committed_whatever_the_servers_default(postgres_url):
    url = f"{postgres_url}?options=-cdefault_transaction_isolation%3Dserializable"
    assert await written(url, "SHOW transaction_isolation") == "read committed"


async def test_a_database_that_takes_no_writes_is_unavailable(postgres_url):
    url = f"{postgres_url}?options=-cdefault_transaction_read_only%3Don"
    with pytest.raises(DatabaseUnavailable, match="read-only"):
        await written(url, "CREATE TABLE refused ()")


async def test_a_value_over_a_limit_is_no_outage(postgres_url):
    with pytest.raises(sa.exc.OperationalError, match="too large"):
        await written(postgres_url, "SELECT repeat('xx', 2000000000)")
