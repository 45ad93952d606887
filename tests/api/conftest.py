import pytest

from tests.servers.postgres import empty_database
from tests.servers.product import running_product


@pytest.fixture(params=["sqlite", "postgresql"])
async def database_url(request, postgres_url):
    """That of an empty database, or None for SQLite."""
    return None if request.param == "sqlite" else await empty_database(postgres_url)


@pytest.fixture
async def stored(temporal_address, tmp_path, adapters, database_url):
    """The product, on each database in turn."""
    async with running_product(
        temporal_address, tmp_path, adapters, database_url=database_url
    ) as product:
        yield product
