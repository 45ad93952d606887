import uuid

import psycopg
import pytest

from tests.servers.product import running_product


@pytest.fixture(params=["sqlite", "postgresql"])
async def database_url(request, postgres_url):
    """That of an empty database, or None for SQLite."""
    if request.param == "sqlite":
        return None
    name = f"test_{uuid.uuid4().hex}"
    async with await psycopg.AsyncConnection.connect(postgres_url, autocommit=True) as connection:
        await connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_url.rpartition('/')[0]}/{name}"


@pytest.fixture
async def stored(temporal_address, tmp_path, adapters, database_url):
    """The product, on each database in turn."""
    async with running_product(
        temporal_address, tmp_path, adapters, database_url=database_url
    ) as product:
        yield product
