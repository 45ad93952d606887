"""The server that outage tests rely on."""

import psycopg
import pytest

from tests.servers.postgres import Postgres


@pytest.mark.parametrize("outage", [Postgres.stop, Postgres.kill])
async def test_it_refuses_connections_while_down_and_returns_with_its_data(outage):
    async with Postgres() as server:
        with psycopg.connect(server.url) as connection:
            connection.execute("create table kept as select 42 as answer")
        await outage(server)
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(server.url)
        await server.start()
        with psycopg.connect(server.url) as connection:
            assert connection.execute("select answer from kept").fetchall() == [(42,)]
