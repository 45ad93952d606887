"""Servers that the whole suite shares, and the settings of its property tests."""

import pytest
from hypothesis import HealthCheck, settings

from tests.servers.postgres import Postgres
from tests.servers.temporal import headless_temporal

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
async def temporal_address(tmp_path_factory):
    async with headless_temporal(tmp_path_factory.mktemp("temporal")) as server:
        yield server.address


@pytest.fixture(scope="session")
async def postgres_url():
    async with Postgres() as server:
        yield server.url
